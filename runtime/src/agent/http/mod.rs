//! The backend for the providers' HTTP APIs.

mod attempt;
mod client;
mod config;
mod constructors;
mod env;
mod retry;
mod secrets;

use std::fmt;

use tracing::{Instrument, field::Empty};

use self::{config::HttpConfig, retry::send_with_retries};
use super::model::{
    backend::{Backend, EventSink},
    body::{Body, Recipient},
    request::ModelRequest,
};
use crate::{
    error::{Error, ErrorKind},
    message::{Event, RequestNotes, Turn},
};

#[derive(Clone)]
pub(super) struct HttpBackend(HttpConfig);

impl Backend for HttpBackend {
    fn provider(&self) -> &str {
        self.0.provider()
    }

    /// Asks with strict schemas and, if the provider refuses those, once more without.
    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let config = &self.0;
        let (url, origin) = (config.endpoint(false)?, config.origin()?);
        let recipient = Recipient {
            format: config.format,
            model: &config.name,
            provider: config.provider.as_deref().unwrap_or_default(),
            host: url.host_str().unwrap_or_default(),
            origin: &origin,
        };
        let strict = request.is_strict() && !request.not_strict.contains(&origin);
        let mut body = request.body(&recipient, strict)?;
        let mut answer = self.send(&body, request.is_streamed(), events).await;
        let mut refused_strict = false;
        if let Err(refusal) = &answer
            && body.has_strict_schemas
            && refuses_schema(refusal)
        {
            tracing::warn!(%refusal, "the provider refused strict schemas; sending them without `strict`");
            events.emit(&Event::retry(format!("strict schemas were refused: {refusal}")));
            refused_strict = true;
            body = request.body(&recipient, false)?;
            answer = self.send(&body, request.is_streamed(), events).await;
        }
        let turn = match &mut answer {
            Ok(turn) => Some(turn),
            Err(error) => error.0.turn.as_mut(),
        };
        if let Some(turn) = turn {
            turn.origin = Some(origin);
            turn.request_notes =
                Some(Box::new(RequestNotes { prefix: body.prefix, refused_strict }));
        }
        answer
    }
}

impl HttpBackend {
    async fn send(&self, body: &Body, stream: bool, events: &EventSink) -> Result<Turn, Error> {
        let span = tracing::info_span!(
            "chat",
            otel.name = format!("chat {}", self.0.name),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = self.provider(),
            gen_ai.request.model = self.0.name,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            "error.type" = Empty,
        );
        let answer =
            send_with_retries(&self.0, &body.json, stream, events).instrument(span.clone()).await;
        match &answer {
            Ok(turn) => span
                .record("gen_ai.usage.input_tokens", turn.usage.input)
                .record("gen_ai.usage.output_tokens", turn.usage.output),
            Err(error) => span.record("error.type", tracing::field::debug(error.kind())),
        };
        answer
    }

    pub fn describe(&self, model: &mut fmt::DebugStruct<'_, '_>) {
        let origin = self.0.endpoint(false).map(|url| url.origin().ascii_serialization());
        model
            .field("format", &self.0.format)
            .field("name", &self.0.name)
            .field("origin", &origin.unwrap_or_default());
    }
}

/// Providers give these refusals no code of their own, so the message must tell.
fn refuses_schema(error: &Error) -> bool {
    let message = error.message().to_lowercase();
    let signs = ["strict", "schema", "grammar", "too many optional", "union types", "validated"];
    error.kind() == ErrorKind::Provider
        && matches!(error.status(), Some(400 | 422))
        && signs.iter().any(|sign| message.replace("restrict", "").contains(sign))
}
