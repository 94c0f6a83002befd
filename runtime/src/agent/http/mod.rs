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
mod ollama;
mod recoveries;
mod retry;
mod span;
mod stall;
mod words;

use std::fmt;

use toolwright_schema::text::quote;

use self::{
    config::HttpConfig,
    exchange::{Exchange, Exchanges},
    files::{RefusedFiles, check_suspects},
    recoveries::{FILES, Recovery, Refused, recover},
};
use super::model::{
    backend::{Backend, EventSink},
    cost::turn_of,
    request::ModelRequest,
};
use crate::{
    agent::{message::Message, requests::request::Omitted},
    error::Error,
    message::{
        Event, Turn, UsageByModel, attachment::Attachment, key::random_key, turn::RequestNotes,
    },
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
        let (url, endpoint) = (config.endpoint(false)?, config.origin()?);
        let origin = request.refusals.new_origins.get(&endpoint).unwrap_or(&endpoint);
        let recipient = config.recipient(&url, origin);
        if recipient.is_ollama {
            ollama::check_tool_choice(request)?;
        }
        let mut exchanges =
            Exchanges { config, request, recipient, wasted: UsageByModel::default() };
        self.warn_of_unsent_documents(request, events);
        let at_first = config.known_refusals.omitted(request, &endpoint);
        let (mut exchange, recoveries) = send_until_accepted(&exchanges, &at_first, events).await?;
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
        // The checks may have put every file back.
        let lacks_files = omitted.attachments.len() > at_first.attachments.len();
        for Recovery { part, instead, .. } in recoveries {
            if *part != FILES || lacks_files {
                events.warn(format!("the provider refused {part}, so {instead}"));
            }
        }
        if body.has.surplus_pdfs && request.history().last().is_some_and(has_documents) {
            events.warn("the request has more PDFs than the provider takes, so the model got a note in place of the oldest".to_owned());
        }
        omitted.attachments.retain(|key| !suspects.contains(key) || refused.all.contains(key));
        if let Some(turn) = turn_of(&mut answer) {
            if omitted.container {
                turn.container.get_or_insert_default();
            }
            // Under a new origin, the earlier turns stay foreign, and the later ones are the endpoint's own.
            if omitted.reasoning {
                turn.origin = Some(random_key());
            }
            turn.request_notes = Some(Box::new(RequestNotes {
                prefix: body.prefix,
                refused_strict: omitted.strict && !at_first.strict,
                refused_constraints: omitted.constraints && !at_first.constraints,
                endpoint: Some(endpoint.clone()).filter(|own| Some(own) != turn.origin.as_ref()),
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
/// without that part. Gives the last exchange, and the recoveries that led to it.
async fn send_until_accepted(
    exchanges: &Exchanges<'_>,
    at_first: &Omitted,
    events: &EventSink,
) -> Result<(Exchange, Vec<&'static Recovery>), Error> {
    let mut recoveries: Vec<&Recovery> = Vec::new();
    let has_suspects = |omitted: &Omitted| omitted.attachments.len() > at_first.attachments.len();
    let (mut omitted, mut has_repeated) = (at_first.clone(), false);
    loop {
        let exchange = match has_suspects(&omitted) {
            true => exchanges.send_unseen(omitted.clone()).await?,
            false => exchanges.send(omitted.clone(), events).await?,
        };
        let Err(refusal) = &exchange.answer else { return Ok((exchange, recoveries)) };
        let refused = Refused { error: refusal, body: &exchange.body, exchanges };
        let Some(recovery @ Recovery { part, .. }) = recover(&mut omitted, &refused) else {
            return Ok((exchange, recoveries));
        };
        recoveries.retain(|earlier| earlier.part != *part);
        recoveries.push(recovery);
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

fn has_documents(message: &Message) -> bool {
    let calls = message.turn().map_or(&[][..], Turn::calls);
    matches!(message, Message::User(prompt) if !prompt.documents().is_empty())
        || calls.iter().filter_map(|call| call.outcome()).any(|it| !it.documents().is_empty())
}

impl HttpBackend {
    pub fn takes_pdf(&self) -> bool {
        let (Ok(api), Ok(url)) = (self.0.api(), self.0.endpoint(false)) else {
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
