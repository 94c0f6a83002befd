//! The backend for the providers' HTTP APIs.

mod attempt;
mod client;
mod clouds;
mod config;
mod constructors;
pub(crate) mod credentials;
mod env;
mod exchange;
mod failed_generation;
mod file_errors;
mod files;
mod known_refusals;
mod refusals;
mod retry;
mod span;
mod stall;

use std::fmt;

use toolwright_schema::text::quote;

use self::{
    config::HttpConfig,
    exchange::{Exchange, Exchanges},
    files::{RefusedFiles, check_suspects},
    refusals::omit_refused,
};
use super::{
    model::{
        backend::{Backend, EventSink},
        cost::turn_of,
        request::ModelRequest,
    },
    requests::api_of,
};
use crate::{
    agent::{message::Message, requests::request::Omitted},
    error::Error,
    message::{Event, Turn, UsageByModel, attachment::Attachment, turn::RequestNotes},
};

#[derive(Clone)]
pub(super) struct HttpBackend(HttpConfig);

impl Backend for HttpBackend {
    fn provider(&self) -> &str {
        self.0.provider()
    }

    async fn ask(&self, request: &ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        let config = &self.0;
        config.check_credentials()?;
        let (url, origin) = (config.endpoint(false)?, config.origin()?);
        let recipient = config.recipient(&url, &origin);
        let mut exchanges =
            Exchanges { config, request, recipient, wasted: UsageByModel::default() };
        self.warn_of_unsent_documents(request, events);
        let at_first = config.known_refusals.omitted(request, &origin);
        let mut exchange = send_until_accepted(&exchanges, &at_first, events).await?;
        if exchange.refusal().is_some() {
            return exchange.answer;
        }
        let suspects = exchange.omitted.attachments[at_first.attachments.len()..].to_vec();
        let mut refused = RefusedFiles::default();
        if !suspects.is_empty() {
            (exchange, refused) = check_suspects(&mut exchanges, exchange, &suspects).await;
        }
        let Exchange { mut omitted, body, mut answer, unseen } = exchange;
        unseen.iter().for_each(|event| events.emit(event));
        config.known_refusals.remember(&omitted);
        if omitted.attachments.len() > at_first.attachments.len() {
            events.warn("the provider refused an image or a document, and the model got a note in its place".to_owned());
        }
        omitted.attachments.retain(|key| !suspects.contains(key) || refused.all.contains(key));
        if let Some(turn) = turn_of(&mut answer) {
            if omitted.container {
                turn.container.get_or_insert_default();
            }
            turn.request_notes = Some(Box::new(RequestNotes {
                prefix: body.prefix,
                refused_strict: omitted.strict && !at_first.strict,
                refused_tool_search: omitted.tool_search,
                refused_attachments: omitted.attachments,
                refused_until_prompt: refused.until_next_prompt,
                wasted: exchanges.wasted,
            }));
        }
        answer
    }
}

/// Sends the request and, each time that the server refuses a part which can go, sends it again
/// without that part. Gives the last exchange.
async fn send_until_accepted(
    exchanges: &Exchanges<'_>,
    at_first: &Omitted,
    events: &EventSink,
) -> Result<Exchange, Error> {
    let api = api_of(exchanges.config.format)?;
    let has_suspects = |omitted: &Omitted| omitted.attachments.len() > at_first.attachments.len();
    let (mut omitted, mut has_repeated) = (at_first.clone(), false);
    loop {
        let exchange = match has_suspects(&omitted) {
            true => exchanges.send_unseen(omitted.clone()).await?,
            false => exchanges.send(omitted.clone(), events).await?,
        };
        let Err(refusal) = &exchange.answer else { return Ok(exchange) };
        let Some(part) = omit_refused(&mut omitted, refusal, api, exchanges, &exchange.body) else {
            return Ok(exchange);
        };
        // A refusal is free and an answer is not, so a passing failure gets the chance to pass.
        // A 500 has had its retries.
        if has_suspects(&omitted)
            && !std::mem::replace(&mut has_repeated, true)
            && refusal.status() != Some(500)
        {
            omitted = exchange.omitted.clone();
        }
        tracing::warn!(%refusal, "the provider refused {part}; asking again");
        events.emit(&Event::retry(format!("the provider refused {part}: {refusal}")));
    }
}

impl HttpBackend {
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
