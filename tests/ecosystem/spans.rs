//! Spans as tracing-opentelemetry exports them.

use std::sync::LazyLock;

use opentelemetry::{
    Value,
    trace::{Status, TracerProvider},
};
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider, SpanData};
use serde_json::json;
use test_support::{
    provider, registry,
    server::{Answer, Server},
};
use toolwright::{Agent, Conversation, Format};
use tracing_subscriber::layer::SubscriberExt;

/// One run: a response with a call of an unknown tool, and then a refusal.
static SPANS: LazyLock<Vec<SpanData>> = LazyLock::new(|| {
    let exporter = InMemorySpanExporter::default();
    let tracers = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
    let layer = tracing_opentelemetry::layer().with_tracer(tracers.tracer("test"));
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut calling = provider::whole(Format::Chat, "", &[("missing", json!({}))]);
        (calling["id"], calling["model"]) = (json!("response-1"), json!("traced-2026"));
        let server =
            Server::answering([Answer::ok(calling.to_string()), Answer::status(400, "", "No.")]);
        let agent = Agent::new(provider::model(Format::Chat, &server.url), registry([]));
        agent.run(&mut Conversation::new(), "Go.").await.unwrap_err();
    });
    let mut spans = exporter.get_finished_spans().unwrap();
    let trace = spans
        .iter()
        .find(|span| span.name.starts_with("execute_tool"))
        .unwrap()
        .span_context
        .trace_id();
    spans.retain(|span| span.span_context.trace_id() == trace);
    spans
        .retain(|span| span.attributes.iter().any(|it| it.key.as_str() == "gen_ai.operation.name"));
    spans
});

#[test]
fn a_response_is_described_with_integers_for_its_counts() {
    let expected: [(_, Value); 8] = [
        ("gen_ai.usage.input_tokens", 100.into()),
        ("gen_ai.usage.output_tokens", 10.into()),
        ("gen_ai.usage.cache_read.input_tokens", 40.into()),
        ("gen_ai.usage.cache_write.input_tokens", 0.into()),
        ("gen_ai.usage.reasoning.output_tokens", 0.into()),
        ("gen_ai.response.id", "response-1".into()),
        ("gen_ai.response.model", "traced-2026".into()),
        ("gen_ai.response.finish_reasons", r#"["stop"]"#.into()),
    ];
    for (key, value) in expected {
        let found = SPANS[0].attributes.iter().find(|it| it.key.as_str() == key).unwrap();
        assert_eq!(
            (found.value.as_str(), matches!(found.value, Value::I64(_))),
            (value.as_str(), matches!(value, Value::I64(_)))
        );
    }
}

#[test]
fn each_failure_has_an_error_status() {
    let statuses: Vec<_> = SPANS
        .iter()
        .map(|span| (&*span.name, matches!(span.status, Status::Error { .. })))
        .collect();
    assert_eq!(
        statuses,
        [
            ("chat m", false),
            ("execute_tool unknown", true),
            ("chat m", true),
            ("invoke_agent", true)
        ]
    );
}
