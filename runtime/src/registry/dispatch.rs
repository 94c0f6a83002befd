//! Runs one call, or all the calls of a turn.

use std::{cell::OnceCell, pin::pin};

use futures_util::{
    StreamExt,
    future::{Either, select},
    stream::FuturesUnordered,
};
use tracing::Level;

use super::{
    Registry,
    schedule::{Action, Schedule},
};
use crate::{
    error::Error,
    formats::Format,
    message::{Outcome, Status, Turn},
    tool::{
        Tool,
        call::CancelOnDrop,
        work::{Work, catch_panic},
    },
};

/// How many calls past the limit of a turn are kept and answered.
const MAX_REFUSED_CALLS: usize = 128;

impl Registry {
    /// Decodes and runs one call. Whatever goes wrong is in the outcome.
    ///
    /// This cannot see why the model stopped, so it cannot tell a call without arguments from one
    /// that was cut off before them. Give whole responses to [`dispatch`](Self::dispatch).
    pub async fn call(&self, format: Format, name: &str, arguments: &str) -> Outcome {
        let unguarded = self.get(name).filter(|tool| self.is_unguarded(tool));
        let decoded = unguarded.and_then(|tool| self.decode_unguarded(tool, format, arguments));
        let Some((mut work, mut unfinished)) = decoded else {
            return Box::pin(self.call_guarded(format, name, arguments, unguarded)).await;
        };
        let mut outcome = catch_panic(work.as_mut()).await.unwrap_or_else(|panic| panic);
        unfinished.finish();
        let own_limit = unguarded.and_then(|tool| tool.0.max_result_bytes);
        outcome.fit(own_limit.unwrap_or(self.limits.result_bytes));
        outcome
    }

    /// Whether nothing goes around a call of the tool: no approval, hook, timeout or span.
    #[inline]
    fn is_unguarded(&self, tool: &Tool) -> bool {
        !tool.can_demand_approval()
            && !tool.is_answered_later()
            && !self.is_watched(&tool.0.layers)
            && tool.0.timeout.or(self.limits.timeout).is_none()
            && !tracing::span_enabled!(Level::INFO)
    }

    #[inline]
    fn decode_unguarded(
        &self,
        tool: &Tool,
        format: Format,
        arguments: &str,
    ) -> Option<(Work, CancelOnDrop)> {
        let context = self.context(tool, OnceCell::new());
        let decoded = self.decode_in_one_pass(tool, format, arguments, &context)?;
        Some((decoded.work, CancelOnDrop(context.call.into_inner())))
    }

    /// `tried` is the tool, if the one-pass decoder has already given up on this call.
    async fn call_guarded(
        &self,
        format: Format,
        name: &str,
        arguments: &str,
        tried: Option<&Tool>,
    ) -> Outcome {
        let mut prepared = match tried {
            None => self.prepare(format, name, arguments, None),
            Some(tool) => {
                let mut prepared = self.undecoded(Some(tool), name, None);
                self.decode_into(&mut prepared, format, name, arguments);
                prepared
            }
        };
        prepared.refuse_to_suspend();
        if prepared.needs_approval() {
            Box::pin(prepared.ask_approver()).await;
        }
        prepared.run().await
    }

    /// Reads a response and runs its calls: short for [`Turn::read`], then [`run`](Self::run).
    ///
    /// # Errors
    /// Those of [`Turn::read`]. Nothing has run then.
    pub async fn dispatch(&self, format: Format, body: &str) -> Result<Turn, Error> {
        let mut turn = Turn::read(format, body)?;
        self.run(&mut turn).await;
        Ok(turn)
    }

    /// Runs each call of `turn` that has no result, concurrently, and writes the results into it.
    ///
    /// A call that needs approval and has none gets an error result. After a
    /// [fatal](crate::ToolError::fatal) result no further call starts. If this future is dropped,
    /// the turn keeps the results so far and can be run again: a call that had started is then
    /// reported as interrupted, or repeated if it is read-only.
    pub async fn run(&self, turn: &mut Turn) {
        self.drop_excess_calls(turn);
        let session = self.session();
        let mut schedule = Schedule::new(&turn.calls, false);
        let mut running = FuturesUnordered::new();
        loop {
            match schedule.next(turn, &self.limits) {
                Action::Review(request) => {
                    schedule.record_review(turn, session.review(&request).await);
                }
                Action::Execute(keys) => {
                    for key in keys {
                        let reserving = pin!(session.reserve(schedule.slots_needed(turn, &key)));
                        let slots = match select(reserving, running.next()).await {
                            Either::Left((slots, _)) => slots,
                            Either::Right((None, reserving)) => reserving.await,
                            // A result can change what starts next.
                            Either::Right((Some(result), _)) => {
                                schedule.record_result(turn, result);
                                break;
                            }
                        };
                        if let Some(request) = schedule.start(turn, &key) {
                            running.push(session.clone().execute_in(slots, request));
                        }
                    }
                }
                Action::Wait => {
                    let Some(result) = running.next().await else { return };
                    schedule.record_result(turn, result);
                }
                Action::Pause | Action::Done => return,
            }
        }
    }

    /// Bounds what is kept of a turn with far too many calls. The last that stays tells the model.
    pub(crate) fn drop_excess_calls(&self, turn: &mut Turn) {
        let limit = self.limits.calls_per_turn;
        let kept = limit.saturating_add(MAX_REFUSED_CALLS);
        let Some(excess) = turn.calls.get(kept..).filter(|excess| !excess.is_empty()) else {
            return;
        };
        // A turn that ran under a higher limit keeps its results.
        if turn.calls[kept - 1..].iter().any(|call| !matches!(call.status, Status::New)) {
            return;
        }
        let reason = format!(
            "the limit is {limit} calls in one turn, and {} more were dropped",
            excess.len()
        );
        turn.truncate_calls(kept);
        turn.calls[kept - 1].finish(Outcome::not_run(reason));
    }
}
