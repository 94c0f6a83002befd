//! Models for tests, which need no network.

use super::{
    Model,
    backend::{Backend, EventSink},
    request::ModelRequest,
};
use crate::{
    agent::message::Message,
    error::Error,
    message::{ToolCall, Turn},
};

struct Scripted<F>(F);

impl<F> Backend for Scripted<F>
where
    F: Fn(&ModelRequest) -> Result<Turn, Error> + Send + Sync + 'static,
{
    fn provider(&self) -> &str {
        "scripted"
    }

    async fn ask(&self, request: &ModelRequest, _: &EventSink) -> Result<Turn, Error> {
        let mut turn = self.0(request)?;
        // A script gives the same turn many times, and its calls need new ids each time.
        for call in &mut turn.calls {
            *call = ToolCall::new(call.name.clone(), call.arguments.clone());
        }
        Ok(turn)
    }
}

impl Model {
    /// A stand-in for tests, which gives each conversation these turns in order, with no network.
    /// A request for a [summary](crate::Agent::compaction) gets a fixed text, and takes no turn.
    ///
    /// ```
    /// use serde_json::json;
    /// use toolwright::{Model, Turn};
    ///
    /// let model = Model::scripted([
    ///     Turn::calling([("get_weather", json!({"city": "Oslo"}))]),
    ///     Turn::saying("It is cold."),
    /// ]);
    /// ```
    pub fn scripted(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns: Vec<_> = turns.into_iter().collect();
        Self::try_from_fn(move |request| {
            if request.is_for_summary() {
                return Ok(Turn::saying("A scripted summary."));
            }
            let answered = request.history().iter().filter_map(Message::turn).count();
            turns
                .get(request.summarised_turns + answered)
                .cloned()
                .ok_or_else(|| Error::config("the scripted model has no more turns"))
        })
    }

    /// A stand-in for tests, which computes each turn from the history so far.
    pub fn from_fn(answer: impl Fn(&[Message]) -> Turn + Send + Sync + 'static) -> Self {
        Self::try_from_fn(move |request| Ok(answer(request.history())))
    }

    /// A stand-in for tests, which sees the whole request and can fail.
    ///
    /// ```
    /// use toolwright::{Error, ErrorKind, Model, Turn, Usage};
    ///
    /// let model = Model::try_from_fn(|request| match request.tools().len() {
    ///     0 => Ok(Turn::saying("I have no tools.").with_usage(Usage::new(20, 5))),
    ///     _ => Err(Error::new(ErrorKind::RateLimited, "Slow down.")),
    /// });
    /// ```
    pub fn try_from_fn(
        answer: impl Fn(&ModelRequest) -> Result<Turn, Error> + Send + Sync + 'static,
    ) -> Self {
        Self::custom(Scripted(answer))
    }
}
