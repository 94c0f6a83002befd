//! Other models, for when one fails.

use std::sync::Arc;

use super::{
    Model,
    backend::{Backend, EventSink},
    request::ModelRequest,
};
use crate::{
    agent::message::Message,
    error::{Error, ErrorKind},
    formats::shared::failure::mentions,
    message::{Event, Turn, UsageByModel},
};

impl Model {
    /// Adds a model to ask when this one has failed, after its retries, in a way that another
    /// provider could cure. It can have any format. No tool runs again, and each step begins with
    /// the first model.
    ///
    /// A refusal, a filter, a cut-off answer, a context overflow and a request that is not valid
    /// end the run as usual. If every model fails, the error is the last one's. A fallback with a
    /// wrong setting is skipped with a warning, and so is one that cannot read the prompt's
    /// documents.
    ///
    /// Each model keeps its own settings, and a setting made after this call is the first model's.
    /// Only [`stream`](Self::stream) passes on, to a model that has not set it.
    ///
    /// ```
    /// # #[cfg(feature = "agent")]
    /// # fn example() -> Result<(), toolwright::Error> {
    /// use toolwright::Model;
    ///
    /// let model = Model::from_env("anthropic:claude-sonnet-5-6")?
    ///     .fallback(Model::from_env("openai:gpt-5.5")?);
    /// # Ok(()) }
    /// ```
    #[must_use]
    pub fn fallback(mut self, other: Self) -> Self {
        Arc::make_mut(&mut self.fallbacks).push(other);
        self
    }

    pub(super) async fn ask_fallbacks(
        &self,
        mut answer: Result<Turn, Error>,
        request: &ModelRequest,
        events: &EventSink,
    ) -> Result<Turn, Error> {
        let mut request = request.clone();
        request.options.stream = self.options.stream.or(request.options.stream);
        let mut wasted = UsageByModel::default();
        for next in self.fallbacks.iter() {
            let Some(error) = answer.as_ref().err().filter(|error| another_could_cure(error))
            else {
                break;
            };
            if let Err(flaw) = next.check_latest_prompt(&request) {
                next.warn_skipped(&flaw, events);
                continue;
            }
            tracing::warn!(%error, next = next.provider(), "the model failed; asking its fallback");
            events.emit(&Event::retry(format!("{error}; asking {} instead", next.provider())));
            match next.boxed(&request, events).await {
                // A wrong setting of a fallback must not hide the outage, or the models behind it.
                Err(flaw) if flaw.kind() == ErrorKind::Config => next.warn_skipped(&flaw, events),
                next_answer => {
                    wasted.add_all(&error.cost());
                    answer = next_answer;
                }
            }
        }
        match &mut answer {
            _ if wasted.is_empty() => {}
            Ok(turn) => turn.request_notes.get_or_insert_default().wasted.add_all(&wasted),
            Err(error) => error.0.wasted.add_all(&wasted),
        }
        answer
    }

    fn check_latest_prompt(&self, request: &ModelRequest) -> Result<(), Error> {
        match request.history().iter().rfind(|message| message.turn().is_none()) {
            Some(Message::User(prompt)) => self.check_prompt(prompt),
            _ => Ok(()),
        }
    }

    fn warn_skipped(&self, flaw: &Error, events: &EventSink) {
        events.warn(format!("the fallback {} was skipped: {flaw}", self.provider()));
    }
}

fn another_could_cure(error: &Error) -> bool {
    use ErrorKind as Kind;
    match error.kind() {
        // These two statuses blame the request, but some providers also use them for the model.
        Kind::Provider => !matches!(error.status(), Some(400 | 422)) || is_missing_model(error),
        Kind::Authentication
        | Kind::RateLimited
        | Kind::QuotaExhausted
        | Kind::Connection
        | Kind::Timeout
        | Kind::TooLarge
        | Kind::InvalidResponse
        | Kind::Incomplete
        | Kind::MalformedCall => true,
        _ => false,
    }
}

/// Whether the provider does not have the model, or has retired it.
fn is_missing_model(error: &Error) -> bool {
    let words = [
        "invalid model",
        "not a valid model",
        "model identifier is invalid",
        "supported api model names",
    ];
    matches!(error.code(), Some("model_not_found" | "model_decommissioned"))
        || mentions(error.message(), &words)
}
