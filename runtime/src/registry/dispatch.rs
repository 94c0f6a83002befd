//! Runs one call, or all the calls of a turn.

use std::pin::pin;

use futures_util::{
    StreamExt,
    future::{Either, poll_immediate, select},
    stream::FuturesUnordered,
};

use super::{Registry, request::RequestRef, schedule::Schedule};
use crate::{
    error::Error,
    formats::Format,
    message::{Outcome, Pending, Status, Turn},
};

/// How many calls past the limit of a turn are kept and answered.
const MAX_REFUSED_CALLS: usize = 128;

impl Registry {
    /// Decodes and runs one call. Whatever goes wrong is in the outcome.
    ///
    /// This cannot see why the model stopped, so it cannot tell a call without arguments from one
    /// that was cut off before them. Give whole responses to [`dispatch`](Self::dispatch).
    pub async fn call(&self, format: Format, name: &str, arguments: &str) -> Outcome {
        let request = RequestRef::new(format, name, arguments);
        let mut decoded = self.decode(format, name, arguments, None);
        decoded.apply_request(&request);
        decoded.review(&request).await;
        decoded.run(decoded.span(None)).await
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
        self.scope.sources.iter().for_each(|sources| sources.add_providers_results(turn));
        let session = self.session();
        let mut schedule = Schedule::new(&turn.calls, false);
        while let Some(request) = schedule.next_review(turn, &self.limits) {
            let review = session.review_borrowed(&request).await;
            schedule.record_review(turn, review);
        }
        // Most turns have no call that waits, and never need this set.
        let mut running: Option<FuturesUnordered<_>> = None;
        'turn: loop {
            let keys = schedule.startable_keys(turn, &self.limits);
            if keys.is_empty() {
                let Some(result) = next_result(&mut running).await else { return };
                schedule.record_outcome(turn, result);
            }
            for key in keys {
                let reserving = pin!(session.slots.reserve(schedule.slots_needed(turn, &key)));
                let slots = match select(reserving, pin!(next_result(&mut running))).await {
                    Either::Left((slots, _)) => slots,
                    Either::Right((None, reserving)) => reserving.await,
                    // A result can change what starts next.
                    Either::Right((Some(result), _)) => {
                        schedule.record_outcome(turn, result);
                        continue 'turn;
                    }
                };
                let Some(request) = schedule.mark_started(turn, &key) else { continue };
                let mut call =
                    Box::pin(session.start(session.decode(&request), request.id(), slots));
                match poll_immediate(&mut call).await {
                    Some(result) => schedule.record_outcome(turn, result),
                    None => running.get_or_insert_default().push(call),
                }
            }
        }
    }

    /// The calls of `turn` that need approval, and that neither have an answer nor will get one from
    /// a [callback](Self::on_approval). Nothing runs but the previews.
    ///
    /// Answer with [`Turn::approve`] or [`Turn::deny`], then [`run`](Self::run) the turn.
    ///
    /// ```
    /// # use toolwright::{Error, Format, Registry, Turn};
    /// # async fn example(registry: Registry, body: &str) -> Result<(), Error> {
    /// let mut turn = Turn::read(Format::Chat, body)?;
    /// for pending in registry.review(&mut turn).await {
    ///     turn.deny(pending.key(), "Not outside office hours.")?;
    /// }
    /// registry.run(&mut turn).await;
    /// # Ok(()) }
    /// ```
    pub async fn review(&self, turn: &mut Turn) -> Vec<Pending> {
        self.drop_excess_calls(turn);
        self.scope.sources.iter().for_each(|sources| sources.add_providers_results(turn));
        let (session, mut waiting) = (self.session(), Vec::new());
        let calls = turn.calls.iter_mut().take(self.limits.calls_per_turn);
        for call in calls.filter(|call| {
            matches!(call.status, Status::New | Status::Pending(_) | Status::Approved(_))
        }) {
            let request = RequestRef { skips_callback: true, ..RequestRef::of(turn.format, call) };
            if let Some(pending) = session.review_borrowed(&request).await.pending() {
                call.status = Status::Pending(Box::new(pending.clone()));
                call.edited_arguments = None;
                waiting.push(pending.clone());
            }
        }
        waiting
    }

    /// Drops the end of a turn that has far too many calls. The last call that stays tells the model.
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

async fn next_result<F: Future>(running: &mut Option<FuturesUnordered<F>>) -> Option<F::Output> {
    running.as_mut()?.next().await
}
