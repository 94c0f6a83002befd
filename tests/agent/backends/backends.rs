//! Models that an application brings, and the scripted model.

use std::{error::Error as _, io, time::Duration};

use serde_json::{Value, json};
use test_support::{
    Log, PROVIDERS,
    agent::{agent, plain, reloaded},
    provider, registry,
    server::{Answer, Server},
};
use toolwright::{
    Agent, Backend, Conversation, Error, ErrorKind, Event, EventSink, Format, Message, Model,
    ModelRequest, Stop, Turn, Usage,
};

struct FromFn<F>(&'static str, F);

impl<F> Backend for FromFn<F>
where
    F: Fn(&ModelRequest, &EventSink) -> Result<Turn, Error> + Send + Sync + 'static,
{
    fn provider(&self) -> &str {
        self.0
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        tokio::task::yield_now().await;
        self.1(request, events)
    }
}

fn custom(
    ask: impl Fn(&ModelRequest, &EventSink) -> Result<Turn, Error> + Send + Sync + 'static,
) -> Model {
    Model::custom(FromFn("acme", ask))
}

fn last_turn(request: &ModelRequest) -> Option<&Turn> {
    request.history().last()?.turn()
}

#[tokio::test]
async fn a_backend_gets_back_its_ids_and_opaque_data_after_a_save() {
    let model = custom(|request, _| {
        let Some(turn) = last_turn(request) else {
            let turn = Turn::new(Format::Chat, "").with_call("c1", "pay", r#"{"cents": 5}"#);
            return Ok(turn.with_opaque("acme", json!("signed")));
        };
        Ok(Turn::saying(format!("{} {}", turn.calls()[0].id(), turn.opaque("acme").unwrap())))
    });
    let (agent, mut conversation) = (agent(model).0, Conversation::new());
    agent.run(&mut conversation, "Pay.").await.unwrap();
    let mut conversation = reloaded(&conversation);
    conversation.approve(conversation.pending()[0].key()).unwrap();
    assert_eq!(agent.resume(&mut conversation).await.unwrap().text(), Some(r#"c1 "signed""#));
}

#[test]
fn an_empty_or_repeated_id_is_replaced() {
    let turn =
        ["a", "a", ""].iter().fold(Turn::saying(""), |turn, id| turn.with_call(*id, "t", "{}"));
    assert_eq!(turn.calls().iter().map(|call| call.id().len()).collect::<Vec<_>>(), [1, 9, 9]);
}

#[tokio::test]
async fn a_replayed_turn_brings_no_approval_with_it() {
    let mut turn = Turn::calling([("pay", json!({"cents": 5}))]);
    let key = turn.calls()[0].key().to_owned();
    turn.approve(&key).unwrap();
    let (agent, log) = agent(custom(move |_, _| Ok(turn.clone())));
    let mut conversation = Conversation::new();
    let reply = agent.run(&mut conversation, "Pay.").await.unwrap();
    assert_eq!((reply.stop(), log.all()), (Stop::NeedsApproval, vec![]));
    assert_ne!(conversation.pending()[0].key(), key);
}

#[tokio::test]
async fn listeners_get_the_text_once_whether_or_not_the_backend_streams() {
    for pieces in [&[][..], &["Hel", "lo."]] {
        let model = custom(move |_, events| {
            pieces.iter().for_each(|piece| events.emit(&Event::Text((*piece).to_owned())));
            Ok(Turn::saying("Hello."))
        });
        let (log, seen) = (Log::default(), Log::default());
        let listening = seen.clone();
        let agent = agent(model).0.with_state(log).on_event(move |event| {
            if let Event::Text(text) = event {
                listening.add(text);
            }
        });
        agent.run(&mut Conversation::new(), "Hi.").await.unwrap();
        assert_eq!(seen.all().concat(), "Hello.", "{pieces:?}");
    }
}

#[tokio::test]
async fn a_backends_error_reaches_the_application_whole() {
    let model = custom(|_, _| {
        let error =
            Error::new(ErrorKind::RateLimited, "slow down").with_status(429).with_code("rate");
        let error = error.with_request_id("r1").with_retry_after(Duration::from_secs(3));
        Err(error.with_source(io::Error::other("queue full")))
    });
    let error = agent(model).0.run(&mut Conversation::new(), "Hi.").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.code(), error.retry_after(), error.to_string()),
        (
            ErrorKind::RateLimited,
            Some("rate"),
            Some(Duration::from_secs(3)),
            "HTTP 429: slow down (request r1)".into()
        )
    );
    assert!(error.source().unwrap().is::<io::Error>(), "{error:?}");
}

#[tokio::test]
async fn a_scripted_failure_counts_its_tokens() {
    let model = Model::try_from_fn(|request| match last_turn(request) {
        None => Ok(Turn::calling([plain("look")]).with_usage(Usage::new(10, 1))),
        Some(_) => Err(Error::new(ErrorKind::CutOff, "cut")
            .with_turn(Turn::saying("").with_usage(Usage::new(20, 2)))),
    });
    let mut conversation = Conversation::new();
    let error = agent(model).0.run(&mut conversation, "Go.").await.unwrap_err();
    assert_eq!((error.kind(), conversation.usage()), (ErrorKind::CutOff, Usage::new(30, 3)));
}

/// Writes each body with `to_json`, and answers as a provider of `format` would.
fn transport(name: &'static str, format: Format, bodies: &Log) -> Model {
    let bodies = bodies.clone();
    Model::custom(FromFn(name, move |request: &ModelRequest, _: &EventSink| {
        bodies.add(request.to_json(format, "m")?);
        match last_turn(request) {
            None => Turn::read(format, &provider::calling(format, &[plain("look")])),
            Some(_) => Turn::read(format, &provider::saying(format, "Seen.")),
        }
    }))
}

#[tokio::test]
async fn to_json_writes_the_bodies_that_the_http_backend_sends() {
    for format in PROVIDERS {
        let answers =
            [provider::calling(format, &[plain("look")]), provider::saying(format, "Seen.")];
        let (server, bodies) = (Server::answering(answers.map(Answer::ok)), Log::default());
        let own = transport("acme", provider::schema_format(format), &bodies);
        for model in [provider::model(format, &server.url), own] {
            let agent = agent(model.temperature(0.5)).0.instructions("Be brief.");
            agent.run(&mut Conversation::new(), "Look.").await.unwrap();
        }
        let written: Vec<Value> =
            bodies.all().iter().map(|body| serde_json::from_str(body).unwrap()).collect();
        let sent: Vec<_> = server.requests().into_iter().map(|request| request.json).collect();
        assert_eq!(written, sent, "{format}");
    }
}

#[tokio::test]
async fn one_backends_signatures_do_not_go_to_another() {
    let (mut conversation, bodies) = (Conversation::new(), Log::default());
    for name in ["first", "second"] {
        let agent = agent(transport(name, Format::Gemini, &bodies)).0;
        agent.run(&mut conversation, "Look.").await.unwrap();
    }
    let has_signature: Vec<_> = bodies.all().iter().map(|body| body.contains("SIGNED")).collect();
    assert_eq!(has_signature, [false, true, false, true]);
}

struct Fallback(Model, Model);

impl Backend for Fallback {
    fn provider(&self) -> &str {
        self.0.provider()
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        match self.0.ask(request, events).await {
            Err(_) => self.1.ask(request, events).await,
            turn => turn,
        }
    }
}

#[tokio::test]
async fn a_wrapped_model_gets_the_outer_options_and_has_its_strict_refusal_remembered() {
    let refusal = Answer::status(400, "", r#"{"error": {"message": "strict is not supported"}}"#);
    let answers = [
        provider::calling(Format::Chat, &[plain("look")]),
        provider::saying(Format::Chat, "Seen."),
    ];
    let server = Server::answering([refusal].into_iter().chain(answers.map(Answer::ok)));
    let down = Model::try_from_fn(|_| Err(Error::new(ErrorKind::Connection, "down")));
    let model = Model::custom(Fallback(down, provider::model(Format::Chat, &server.url)));
    agent(model.temperature(0.5)).0.run(&mut Conversation::new(), "Look.").await.unwrap();
    let sent = |body: Value| {
        (body["tools"][0]["function"]["strict"] == true, body["temperature"].as_f64())
    };
    let sent: Vec<_> = server.requests().into_iter().map(|request| sent(request.json)).collect();
    assert_eq!(sent, [true, false, false].map(|strict| (strict, Some(0.5))));
}

#[tokio::test]
async fn a_model_can_be_asked_outside_a_run() {
    let request = ModelRequest::new([Message::User("Hi.".into())], registry([]));
    let model = Model::from_fn(|history| Turn::saying(history[0].text()));
    assert_eq!(model.ask(&request, &EventSink::new(|_| {})).await.unwrap().text(), "Hi.");
}

#[tokio::test]
async fn sub_agents_side_by_side_share_the_token_limit() {
    let costly = |name: &'static str, arguments: Value, calls: usize| {
        let turn = Turn::calling(vec![(name, arguments); calls]).with_usage(Usage::new(100, 0));
        custom(move |_, _| Ok(turn.clone()))
    };
    let helper = agent(costly("look", json!({}), 1)).0.into_tool("helper", "Help.").unwrap();
    let agent = Agent::new(costly("helper", json!({"task": "Look."}), 3), registry([helper]));
    let reply = agent.max_total_tokens(700).run(&mut Conversation::new(), "Go.").await.unwrap();
    // Each of the three may have one request under way when the limit is met.
    assert!((700..=900).contains(&reply.usage().total_tokens()), "{reply:?}");
}
