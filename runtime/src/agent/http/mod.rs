//! The backend for the providers' HTTP APIs.

mod attempt;
mod client;
mod clouds;
mod config;
mod constructors;
pub(crate) mod credentials;
mod env;
mod failed_generation;
mod refusals;
mod retry;
mod span;

use std::fmt;

use tracing::Instrument;

use self::{config::HttpConfig, refusals::omit_refused, retry::send_with_retries};
use super::model::{
    backend::{Backend, EventSink},
    body::{Body, api_of},
    cost::turn_of,
    request::ModelRequest,
};
use crate::{
    error::Error,
    message::{Event, Message, RequestNotes, Turn, attachment::Attachment},
    text::quote,
};

#[derive(Clone)]
pub(super) struct HttpBackend(HttpConfig);

impl Backend for HttpBackend {
    fn provider(&self) -> &str {
        self.0.provider()
    }

    /// Asks and, each time that the server refuses a part which can go, asks again without it.
    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let config = &self.0;
        config.check_credentials()?;
        let (url, origin) = (config.endpoint(false)?, config.origin()?);
        let (api, recipient) = (api_of(config.format)?, config.recipient(&url, &origin));
        self.warn_of_unsent_documents(request, events);
        let at_first = config.known_refusals.omitted(request, &origin);
        let mut omitted = at_first.clone();
        let (mut answer, prefix) = loop {
            let body = request.body(recipient, &omitted)?;
            let answer = self.send(&body, request.is_streamed(), events).await;
            let Err(refusal) = &answer else { break (answer, body.prefix) };
            let Some(part) = omit_refused(&mut omitted, refusal, api, request, &body) else {
                break (answer, body.prefix);
            };
            tracing::warn!(%refusal, "the provider refused {part}; asking again without");
            events.emit(&Event::retry(format!("the provider refused {part}: {refusal}")));
        };
        let Some(turn) = turn_of(&mut answer) else { return answer };
        config.known_refusals.remember(&omitted);
        if omitted.attachments.len() > at_first.attachments.len() {
            events.warn("the provider refused an image or a document, and the model got a note in its place".to_owned());
        }
        if omitted.container {
            turn.container.get_or_insert_default();
        }
        turn.provider = Some(self.provider().to_owned());
        turn.model.get_or_insert_with(|| config.name.clone());
        turn.origin = Some(origin);
        turn.request_notes = Some(Box::new(RequestNotes {
            prefix,
            refused_strict: omitted.strict && !at_first.strict,
            refused_tool_search: omitted.tool_search,
            refused_attachments: omitted.attachments,
            ..RequestNotes::default()
        }));
        answer
    }
}

impl HttpBackend {
    async fn send(&self, body: &Body, stream: bool, events: &EventSink) -> Result<Turn, Error> {
        let span = span::open(self.provider(), &self.0.name);
        let answer =
            send_with_retries(&self.0, &body.json, stream, events).instrument(span.clone()).await;
        span::record(&span, &answer);
        answer
    }

    pub fn takes_pdf(&self) -> bool {
        let (Ok(api), Ok(url)) = (api_of(self.0.format), self.0.endpoint(false)) else {
            return true;
        };
        (api.takes_pdf)(&self.0.recipient(&url, ""))
    }

    /// Only the last turn's results count, so that each document is warned of once.
    fn warn_of_unsent_documents(&self, request: &ModelRequest, events: &EventSink) {
        let calls = request.history().last().and_then(Message::turn).map_or(&[][..], Turn::calls);
        for document in calls.iter().filter_map(|call| call.outcome()).flat_map(|it| it.documents())
        {
            let reason = match document.to_attachment() {
                Attachment::Unreadable(_) => "it is neither a PDF nor text in UTF-8",
                Attachment::Pdf(_) if !self.takes_pdf() => "the provider takes no PDF",
                _ => continue,
            };
            let name = quote(document.name());
            events.warn(format!("the model got a note in place of the document {name}: {reason}"));
        }
    }

    pub fn describe(&self, model: &mut fmt::DebugStruct<'_, '_>) {
        let origin = self.0.endpoint(false).map(|url| url.origin().ascii_serialization());
        model
            .field("format", &self.0.format)
            .field("name", &self.0.name)
            .field("origin", &origin.unwrap_or_default());
    }
}
