//! PDF and text files in prompts and results.

use test_support::{
    ALL_PROVIDERS,
    agent::{count_starting, logging_events, plain},
    provider, registry,
    server::{Answer, Server},
};
use toolwright::{
    Agent, Conversation, ErrorKind, Format, Input, Message, Model, ModelRequest, Output, tool,
};

fn body(format: Format, prompts: impl IntoIterator<Item = Input>) -> String {
    ModelRequest::new(prompts.into_iter().map(Message::User), registry([]))
        .to_json(format, "m")
        .unwrap()
}

fn with_file(bytes: &[u8]) -> Input {
    Input::from("Read this.").with_document("Q3 report (final).txt", "text/plain", bytes)
}

#[test]
fn a_pdf_given_as_an_image_is_a_document() {
    for (media_type, bytes) in [("Application/PDF; a=b", &b""[..]), ("image/png", b"%PDF-1.7")] {
        let prompt = Input::from("").with_image(media_type, bytes);
        assert_eq!(
            (prompt.images().len(), prompt.documents()[0].media_type()),
            (0, "application/pdf")
        );
    }
}

#[test]
fn a_byte_order_mark_changes_no_request() {
    for format in ALL_PROVIDERS {
        assert_eq!(
            body(format, [with_file("\u{feff}Sales".as_bytes())]),
            body(format, [with_file(b"Sales")])
        );
    }
}

#[test]
fn converse_gets_document_names_that_are_plain_and_all_different() {
    let body = body(Format::Converse, [with_file(b"%PDF-"), with_file(b"%PDF-")]);
    assert!(
        body.contains("Q3 report final txt (1-1)") && body.contains("Q3 report final txt (2-1)"),
        "{body}"
    );
}

#[tokio::test]
async fn a_prompt_with_a_document_that_cannot_be_sent_changes_nothing() {
    for bytes in [&b"PK\x03\x04\xff"[..], b"H\0i\0", b"caf\xe9"] {
        let (agent, mut conversation) =
            (test_support::agent::agent(test_support::agent::script(&[])).0, Conversation::new());
        let error = agent.run(&mut conversation, with_file(bytes)).await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Config
                && error.message().contains("Q3 report")
                && conversation.revision() == 0
        );
    }
}

#[tokio::test]
async fn a_pdf_for_a_server_that_takes_none_is_refused_first() {
    // The proxy keeps the request on this machine, should one be sent.
    let server = Server::answering([Answer::nothing()]);
    let model = Model::chat("m").base_url("http://api.deepseek.com").proxy(&server.url);
    let mut conversation = Conversation::new();
    let error = Agent::new(model, registry([]))
        .run(&mut conversation, with_file(b"%PDF-1.7"))
        .await
        .unwrap_err();
    assert!(
        error.message().contains("takes no PDF")
            && conversation.revision() == 0
            && server.requests().is_empty()
    );
}

#[tokio::test]
async fn a_result_with_a_document_that_cannot_be_sent_has_a_note_and_warns() {
    /// Export.
    #[tool]
    async fn export() -> Output {
        Output::text("Exported.").with_document("a.zip", "application/zip", b"PK\xff")
    }
    for format in ALL_PROVIDERS {
        let answers =
            [provider::calling(format, &[plain("export")]), provider::saying(format, "Done")];
        let server = Server::answering(answers.map(Answer::ok));
        let (agent, events) = logging_events(Agent::new(
            provider::model(format, &server.url),
            registry([export_tool()]),
        ));
        agent.run(&mut Conversation::new(), "Go.").await.unwrap();
        assert!(
            server.requests()[1].text.contains("is left out")
                && count_starting(&events, "Warning") == 1
        );
    }
}

#[tokio::test]
async fn a_prompts_file_that_the_provider_refuses_fails_that_prompt_alone() {
    let server = Server::new(|_, request| match request.text.contains("application/pdf") {
        true => Answer::status(400, "", r#"{"error": {"message": "The PDF has a password."}}"#),
        false => Answer::ok(provider::saying(Format::Anthropic, "Hi")),
    });
    let (agent, mut conversation) = (
        test_support::agent::agent(provider::model(Format::Anthropic, &server.url)).0,
        Conversation::new(),
    );
    for _ in 0..2 {
        agent.run(&mut conversation, with_file(b"%PDF-1.7")).await.unwrap_err();
        assert_eq!(agent.run(&mut conversation, "Never mind.").await.unwrap().text(), Some("Hi"));
    }
}
