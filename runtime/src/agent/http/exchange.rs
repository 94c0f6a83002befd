//! Sends one request in its several forms, each of which leaves out other parts.

use std::sync::{Arc, Mutex, PoisonError};

use tracing::Instrument;

use super::{config::HttpConfig, ollama, retry::send_with_retries, span};
use crate::{
    agent::{
        model::{backend::EventSink, body::Body, cost::turn_of, request::ModelRequest},
        requests::request::{Omitted, Recipient},
    },
    error::Error,
    message::{Event, Turn, UsageByModel},
};

pub(super) struct Exchanges<'a> {
    pub config: &'a HttpConfig,
    pub request: &'a ModelRequest,
    pub recipient: Recipient<'a>,
    /// The tokens of the answers that were discarded.
    pub wasted: UsageByModel,
}

/// One form of the request, and what the server said to it after any retries.
pub(super) struct Exchange {
    pub omitted: Omitted,
    pub body: Body,
    pub answer: Result<Turn, Error>,
    /// The events that the listeners have not been given.
    pub unseen: Vec<Event>,
}

impl Exchange {
    /// The error, unless the model began to answer.
    pub fn refusal(&self) -> Option<&Error> {
        self.answer.as_ref().err().filter(|error| error.turn().is_none())
    }
}

impl Exchanges<'_> {
    pub async fn send(&self, omitted: Omitted, events: &EventSink) -> Result<Exchange, Error> {
        let Self { config, request, recipient, .. } = self;
        let body = request.body(config.api()?, *recipient, &omitted)?;
        let span = span::open(config.provider(), &config.name);
        let sending = send_with_retries(config, &body.json, request.is_streamed(), events);
        let mut answer = sending.instrument(span.clone()).await;
        if let (Err(error), true) = (&mut answer, recipient.is_ollama) {
            ollama::mark_full_context(error, &body.json);
        }
        span::record(&span, &answer);
        if let Some(turn) = turn_of(&mut answer) {
            turn.provider = Some(config.provider().to_owned());
            turn.model.get_or_insert_with(|| config.name.clone());
            turn.origin = Some(recipient.origin.to_owned());
        }
        Ok(Exchange { omitted, body, answer, unseen: Vec::new() })
    }

    /// Holds the events back, since a better answer may take this one's place.
    pub async fn send_unseen(&self, omitted: Omitted) -> Result<Exchange, Error> {
        let held = Arc::new(Mutex::new(Vec::new()));
        let events = EventSink::new({
            let held = held.clone();
            move |event| held.lock().unwrap_or_else(PoisonError::into_inner).push(event.clone())
        });
        let exchange = self.send(omitted, &events).await?;
        let unseen = std::mem::take(&mut *held.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Exchange { unseen, ..exchange })
    }

    pub fn discard(&mut self, exchange: Exchange) {
        self.wasted.add_all(&exchange.answer.as_ref().map_or_else(Error::cost, Turn::cost));
    }
}
