//! The span of one request, in OpenTelemetry's conventions for generative AI.

use tracing::{Span, field::Empty};

use crate::{error::Error, message::Turn, trace::record_failure};

pub(super) fn open(provider: &str, model: &str) -> Span {
    tracing::info_span!(
        "chat",
        otel.name = format!("chat {model}"),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider,
        gen_ai.request.model = model,
        gen_ai.response.model = Empty,
        gen_ai.response.id = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_write.input_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        "error.type" = Empty,
    )
}

pub(super) fn record(span: &Span, answer: &Result<Turn, Error>) {
    if let Err(error) = answer {
        record_failure(span, error.kind());
    }
    let Some(turn) = answer.as_ref().map_or_else(Error::turn, Some) else { return };
    // OpenTelemetry has no unsigned integer, so a `u64` would be exported as a string.
    let signed = |tokens| i64::try_from(tokens).unwrap_or(i64::MAX);
    // A field cannot be a list, so the conventions' list is JSON text.
    let reasons = Some(&turn.stop_reason).filter(|reason| !reason.is_empty());
    span.record("gen_ai.response.model", turn.model())
        .record("gen_ai.response.id", Some(&turn.response_id).filter(|id| !id.is_empty()))
        .record(
            "gen_ai.response.finish_reasons",
            reasons.map(|it| serde_json::json!([it]).to_string()),
        )
        .record("gen_ai.usage.input_tokens", signed(turn.usage.input))
        .record("gen_ai.usage.output_tokens", signed(turn.usage.output))
        .record("gen_ai.usage.cache_read.input_tokens", signed(turn.usage.cache_read))
        .record("gen_ai.usage.cache_write.input_tokens", signed(turn.usage.cache_write))
        .record("gen_ai.usage.reasoning.output_tokens", signed(turn.usage.reasoning));
}
