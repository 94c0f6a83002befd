//! A file is left out for good only if the server really refuses it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use test_support::{
    agent::{agent, count_starting, logging_events, reloaded},
    provider, registry,
    server::{Answer, Request, Server},
};
use toolwright::{Agent, Conversation, Format, Input, Message, Model, Output, Turn, tool};

const TOO_WIDE: &str = "At least one of the image dimensions exceed max allowed size: 8000 pixels";

fn failure(status: u16, message: &str) -> Answer {
    Answer::status(status, "", json!({"error": {"message": message}}).to_string())
}

fn saying(text: &str) -> Answer {
    Answer::ok(provider::saying(Format::Chat, text))
}

fn model(server: &Server) -> Model {
    provider::model(Format::Chat, &server.url).max_retry_wait(Duration::ZERO)
}

fn has(request: &Request, image: &str) -> bool {
    request.text.contains(&format!(",{}\"", BASE64_STANDARD.encode(image)))
}

fn image_count(request: &Request) -> usize {
    request.text.matches("data:image").count()
}

/// One answered prompt for each image.
fn shown(images: &[&str]) -> Conversation {
    Conversation::from_messages(images.iter().flat_map(|image| {
        let prompt = Input::from("See.").with_image("image/png", *image);
        [Message::User(prompt), Message::Assistant(Turn::saying("Yes."))]
    }))
}

/// The requests of the run after this one, which has the conversation from storage.
async fn next_requests(agent: &Agent, server: &Server, after: &Conversation) -> Vec<Request> {
    let before = server.requests().len();
    agent.run(&mut reloaded(after), "Again?").await.unwrap();
    server.requests().split_off(before)
}

#[tokio::test]
async fn an_outage_of_any_length_in_any_words_costs_no_image() {
    for (status, message) in [
        (400, "Please retry immediately."),
        (404, "No capacity is provisioned."),
        (400, "Could not process image."),
        (413, "Request too large."),
        (500, "failed to pull image"),
        (502, "The image service is down."),
    ] {
        for failures in 1..=7 {
            let answers = vec![failure(status, message); failures];
            let server = Server::answering(answers.into_iter().chain([saying("Hi")]));
            let (agent, mut conversation) = (agent(model(&server)).0, shown(&["cat"]));
            while agent.run(&mut conversation, "And?").await.is_err() {}
            let next = next_requests(&agent, &server, &conversation).await;
            assert!(has(&next[0], "cat"), "{failures} of {message}");
        }
    }
}

#[tokio::test]
async fn a_server_that_fails_every_other_request_costs_no_image() {
    let server = Server::new(|number, _| match number % 2 {
        0 => failure(400, "failed to pull image"),
        _ => saying("Hi"),
    });
    agent(model(&server)).0.run(&mut shown(&["cat"]), "And?").await.unwrap();
    assert!(server.requests().iter().all(|request| has(request, "cat")));
}

#[tokio::test]
async fn a_word_inside_another_blames_no_file() {
    let server = Server::answering([failure(400, "Your provisioned profile ends immediately.")]);
    agent(model(&server)).0.run(&mut shown(&["cat"]), "And?").await.unwrap_err();
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn after_an_outage_only_the_answer_that_saw_the_image_is_shown_and_both_are_counted() {
    let server = Server::new(|number, request| match number {
        0..3 => failure(500, "failed to pull image"),
        _ => saying(if has(request, "cat") { "A cat." } else { "No idea." }),
    });
    let (agent, events) = logging_events(agent(model(&server)).0);
    let reply = agent.run(&mut shown(&["cat"]), "And?").await.unwrap();
    assert_eq!((reply.text(), reply.usage().total_tokens()), (Some("A cat."), 220));
    let mut told = events.all();
    told.retain(|event| event.starts_with("Text") || event.starts_with("Warning"));
    assert_eq!(told, [r#"Text("A cat.")"#]);
}

#[tokio::test]
async fn a_check_that_meets_a_rate_limit_proves_nothing() {
    let mut answers = vec![failure(400, TOO_WIDE), failure(400, TOO_WIDE), saying("Hi")];
    answers.extend([failure(429, "Slow down."), saying("Hi")]);
    let server = Server::answering(answers);
    let (agent, mut conversation) = (agent(model(&server).max_retries(0)).0, shown(&["cat"]));
    agent.run(&mut conversation, "And?").await.unwrap();
    assert!(has(&next_requests(&agent, &server, &conversation).await[0], "cat"));
}

#[tokio::test]
async fn of_many_images_only_the_refused_one_is_left_out() {
    let images = ["ant", "big", "cat", "dog", "eel"];
    for status in [400, 500] {
        let server = Server::new(move |_, request| match has(request, "big") {
            true => failure(status, TOO_WIDE),
            false => saying("Hi"),
        });
        let (agent, mut conversation) = (agent(model(&server)).0, shown(&images));
        agent.run(&mut conversation, "And?").await.unwrap();
        let next = next_requests(&agent, &server, &conversation).await;
        assert_eq!(images.map(|image| has(&next[0], image)), [true, false, true, true, true]);
    }
}

#[tokio::test]
async fn a_refused_image_of_a_result_becomes_a_note_and_its_other_image_stays() {
    /// Draw.
    #[tool]
    async fn draw() -> Output {
        Output::image("image/png", "big").with_image("image/png", "low")
    }
    let server = Server::new(|number, request| match number {
        0 => Answer::ok(provider::calling(Format::Chat, &[("draw", json!({}))])),
        _ if has(request, "big") => failure(400, TOO_WIDE),
        _ => saying("Done"),
    });
    let (agent, events) = logging_events(Agent::new(model(&server), registry([draw_tool()])));
    let mut conversation = Conversation::new();
    agent.run(&mut conversation, "Draw.").await.unwrap();
    let next = next_requests(&agent, &server, &conversation).await;
    assert!(has(&next[0], "low") && next[0].text.contains("cannot be sent to you"));
    assert_eq!((next.len(), count_starting(&events, "Warning")), (1, 1));
}

#[tokio::test]
async fn a_model_that_takes_no_image_is_sent_none_after_one_step() {
    for (status, message) in [
        (400, "unknown variant `image_url`, expected `text`"),
        (400, "This model does not support image input"),
        (500, "image input is not supported - hint: you may need to provide the mmproj"),
    ] {
        let server = Server::new(move |_, request| match image_count(request) {
            0 => saying("Hi"),
            _ => failure(status, message),
        });
        let images: Vec<_> = (0..60).map(|number| number.to_string()).collect();
        let mut conversation = shown(&Vec::from_iter(images.iter().map(String::as_str)));
        let agent = agent(model(&server).max_retries(0)).0;
        agent.run(&mut conversation, "And?").await.unwrap();
        assert!(server.requests().len() <= 4, "{message}");
        assert_eq!(next_requests(&agent, &server, &conversation).await.len(), 1, "{message}");
    }
}

#[tokio::test]
async fn an_outage_of_the_image_path_alone_costs_no_image() {
    for (status, message) in [
        (400, "Image processing is temporarily unavailable. Please try again later."),
        (400, "Image input is not supported right now."),
        (400, "Could not process image."),
        (500, "failed to process image: vision encoder unavailable, try again later"),
        (500, "failed to pull image"),
    ] {
        for failures in [4, 6, 7, 18] {
            let server = Server::new(move |number, request| match image_count(request) {
                1.. if number < failures => failure(status, message),
                _ => saying("Hi"),
            });
            let agent = agent(model(&server)).0;
            let mut conversation = shown(&["ant", "cat", "dog"]);
            while server.requests().len() < failures {
                agent.run(&mut conversation, "And?").await.unwrap();
            }
            let next = next_requests(&agent, &server, &conversation).await;
            assert_eq!(image_count(&next[0]), 3, "{failures} of {message}");
        }
    }
}

#[tokio::test]
async fn an_outage_that_pauses_for_one_request_costs_no_image() {
    let server = Server::new(|number, _| match number {
        0..=2 | 4..=6 => failure(500, "failed to pull image"),
        _ => saying("Hi"),
    });
    let (agent, mut conversation) = (agent(model(&server)).0, shown(&["cat"]));
    agent.run(&mut conversation, Input::from("And?").with_image("image/png", "dog")).await.unwrap();
    assert!(has(&next_requests(&agent, &server, &conversation).await[0], "cat"));
}

#[tokio::test]
async fn a_vague_refusal_lasts_if_the_server_takes_another_image() {
    for message in ["Could not process image.", "This model does not support image/bmp."] {
        let server = Server::new(move |_, request| match has(request, "odd") {
            true => failure(400, message),
            false => saying("Hi"),
        });
        let (agent, mut conversation) = (agent(model(&server)).0, shown(&["odd", "cat"]));
        agent.run(&mut conversation, "And?").await.unwrap();
        let next = next_requests(&agent, &server, &conversation).await;
        assert_eq!(["odd", "cat"].map(|image| has(&next[0], image)), [false, true]);
    }
}

#[tokio::test]
async fn over_a_limit_on_their_number_the_oldest_images_go_first() {
    /// Take a screenshot.
    #[tool]
    async fn shoot(number: usize) -> Output {
        Output::image("image/png", number.to_string().as_str())
    }
    for message in ["At most 3 image(s) may be provided in one request.", "Too many images."] {
        let server = Server::new(move |_, request| {
            let number = request.text.matches("tool_call_id").count();
            let call = [("shoot", json!({"number": number}))];
            match number {
                _ if image_count(request) > 3 => failure(400, message),
                0..7 => Answer::ok(provider::calling(Format::Chat, &call)),
                _ => saying("Done"),
            }
        });
        let agent = Agent::new(model(&server), registry([shoot_tool()]));
        agent.run(&mut Conversation::new(), "Go.").await.unwrap();
        let mut answered = server.requests();
        answered.retain(|request| image_count(request) <= 3);
        assert_eq!(answered.len(), 8, "{message}");
        assert!(["4", "5", "6"].iter().all(|image| has(&answered[7], image)), "{message}");
    }
}

#[tokio::test]
async fn another_model_on_the_same_server_gets_the_image() {
    let server = Server::new(|_, request| match request.json["model"] != "vision" {
        true if has(request, "cat") => failure(400, "This model takes no images."),
        _ => saying("Hi"),
    });
    let mut conversation = shown(&["cat"]);
    agent(model(&server)).0.run(&mut conversation, "And?").await.unwrap();
    let other = agent(Model::chat("vision").base_url(&server.url)).0;
    assert!(has(&next_requests(&other, &server, &conversation).await[0], "cat"));
}
