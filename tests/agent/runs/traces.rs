use serde_json::json;
use test_support::{
    Log,
    agent::tools,
    child_test, is_child, pipe, provider,
    server::{Answer, Server},
};
use toolwright::{Agent, Conversation, Format};
use tracing_subscriber::fmt::format::FmtSpan;

/// In a process of its own, since `tracing` caches for all threads whether a span is wanted.
#[tokio::test]
async fn spans_follow_the_conventions_and_hold_content_only_when_asked() {
    if !is_child() {
        let mut child =
            child_test("traces::spans_follow_the_conventions_and_hold_content_only_when_asked");
        return assert!(pipe(&mut child, "").contains("1 passed"));
    }
    for content in [false, true] {
        let (trace, calls) =
            (Log::default(), [("look", json!({"seconds": 0})), ("fail", json!({}))]);
        let writer = trace.clone();
        let subscriber = tracing_subscriber::fmt()
            .with_span_events(FmtSpan::CLOSE)
            .with_writer(move || writer.clone());
        let _guard = tracing::subscriber::set_default(subscriber.finish());
        let answers =
            [provider::calling(Format::Chat, &calls), provider::saying(Format::Chat, "Done")];
        let server = Server::answering(answers.map(Answer::ok));
        let model = provider::model(Format::Chat, &server.url).api_key("sk-secret");
        let agent = Agent::new(model, tools().with_state(Log::default()).trace_content(content));
        agent.run(&mut Conversation::new(), "Private prompt").await.unwrap();

        let trace = trace.all().concat();
        let fields = [
            "invoke_agent",
            "otel.name=\"execute_tool look\"",
            "gen_ai.tool.call.id=\"id:0\"",
            "error.type=Failed",
            "gen_ai.usage.input_tokens=100",
        ];
        assert!(fields.iter().all(|field| trace.contains(field)), "{trace}");
        assert!(!trace.contains("sk-secret") && !trace.contains("Private prompt"));
        assert_eq!([trace.contains("{\"seconds\":0}"), trace.contains("\"seen\"")], [content; 2]);
    }
}
