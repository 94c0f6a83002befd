//! What the spans have in common.

use std::fmt::Debug;

use tracing::{Span, field};

/// Marks a span as failed. It must have declared both fields.
pub(crate) fn record_failure(span: &Span, kind: impl Debug) {
    span.record("error.type", field::debug(kind)).record("otel.status_code", "ERROR");
}
