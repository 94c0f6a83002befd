//! The built-in driver of the step machine: it runs calls side by side, and saves.

use std::{mem, pin::pin};

use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, Either, select},
    stream::FuturesUnordered,
};

use super::{
    conversation::Conversation, reply::Reply, report::Report, run::Run, settings::Agent, step::Step,
};
use crate::{
    error::{Error, ErrorKind},
    message::Stop,
    registry::{
        request::{CallRequest, CallResult},
        session::Session,
        slots::Slots,
    },
};

pub(super) struct Driver<'a> {
    agent: &'a Agent,
    run: Run,
    /// Gets the run's conversation back when the driver is dropped.
    borrowed: &'a mut Conversation,
    /// The running calls, and at most one save, since each names the revision that it replaces.
    in_flight: FuturesUnordered<BoxFuture<'static, Completion>>,
    is_saving: bool,
    needs_save: bool,
    /// Calls that may be executed once the next save has succeeded.
    unsaved_starts: Vec<StartedCall>,
}

struct StartedCall {
    session: Session,
    slots: Slots,
    request: CallRequest,
}

enum Completion {
    Call(CallResult),
    /// The saved revision, and the calls that waited for this save.
    Save(Result<u64, Error>, Vec<StartedCall>),
}

impl<'a> Driver<'a> {
    pub fn new(agent: &'a Agent, run: Run, borrowed: &'a mut Conversation) -> Self {
        Self {
            agent,
            run,
            borrowed,
            in_flight: FuturesUnordered::new(),
            is_saving: false,
            needs_save: agent.settings.save.is_some(),
            unsaved_starts: Vec::new(),
        }
    }

    pub async fn reply(&mut self) -> Result<Reply, Error> {
        let mut stop = self.drive().await;
        if stop.as_ref().is_err_and(|error| error.kind() == ErrorKind::Save) {
            // The calls that are running still finish.
            while let Some(Completion::Call(result)) = self.in_flight.next().await {
                self.record_result(result)?;
            }
        } else {
            self.needs_save = true;
            if let Err(error) = self.wait().await {
                stop = stop.and(Err(error));
            }
        }
        Ok(self.run.reply(stop?))
    }

    async fn drive(&mut self) -> Result<Stop, Error> {
        let settings = &self.agent.settings;
        loop {
            if settings.is_cancelled() {
                self.run.cancel();
            }
            let step = self.agent.next_step(&self.run);
            // Only further calls may begin while calls run or results are unsaved.
            if self.is_busy() && !matches!(step, Ok(Step::Execute(_))) {
                self.wait().await?;
                continue;
            }
            match step? {
                Step::Ask(_) | Step::Compact(_) if !self.has_tokens_from_caller() => {
                    return Ok(Stop::TokenLimit);
                }
                Step::Stop(stop) => return Ok(stop),
                // A step keeps its calls and saves in `in_flight`, so a cancel can drop it.
                step => settings.unless_cancelled(self.take_step(step)).await.unwrap_or(Ok(()))?,
            }
        }
    }

    async fn take_step(&mut self, step: Step) -> Result<(), Error> {
        match step {
            Step::Execute(keys) => self.start_calls(keys).await,
            Step::Wait => self.wait().await,
            step => {
                // A route or a review is saved with the next change, since it can be done again.
                let is_paid_for = matches!(step, Step::Ask(_) | Step::Compact(_));
                let report = self.agent.perform(&self.run, step).await;
                self.record(report, is_paid_for)
            }
        }
    }

    fn is_busy(&self) -> bool {
        self.needs_save || !self.in_flight.is_empty()
    }

    /// A sub-agent shares its caller's tokens with the calls that run beside it.
    fn has_tokens_from_caller(&self) -> bool {
        self.agent.settings.caller.as_ref().is_none_or(|caller| caller.has_tokens_left())
    }

    async fn start_calls(&mut self, keys: Vec<String>) -> Result<(), Error> {
        let session = self.agent.session(&self.run)?;
        for key in keys {
            let Some(turn) = self.run.conversation().last_turn() else { break };
            let reserving = pin!(
                session
                    .slots
                    .reserve(self.run.progress.schedule.slots_needed(turn, &key.as_str().into()))
            );
            let slots = if self.is_busy() {
                match select(reserving, pin!(self.wait())).await {
                    Either::Left((slots, _)) => slots,
                    // A result can change what starts next.
                    Either::Right((completed, _)) => return completed,
                }
            } else {
                reserving.await
            };
            if self.agent.settings.is_cancelled() {
                break;
            }
            let Some(request) = self.run.start_call(&key) else { continue };
            let call = StartedCall { session: session.clone(), slots, request };
            if call.request.is_repeatable() || self.agent.settings.save.is_none() {
                self.execute(call);
            } else {
                self.unsaved_starts.push(call);
                self.needs_save = true;
            }
        }
        Ok(())
    }

    fn execute(&mut self, StartedCall { session, slots, request }: StartedCall) {
        self.in_flight.push(Box::pin(session.execute_in(slots, request).map(Completion::Call)));
    }

    /// Begins a save if one is needed, and waits until it or a call completes.
    async fn wait(&mut self) -> Result<(), Error> {
        if self.needs_save && !self.is_saving {
            self.begin_save();
        }
        match self.in_flight.next().await {
            Some(Completion::Call(result)) => self.record_result(result)?,
            Some(Completion::Save(saved, calls)) => self.end_save(saved, calls)?,
            None => {}
        }
        Ok(())
    }

    fn record_result(&mut self, result: CallResult) -> Result<(), Error> {
        self.record(result.into(), true)
    }

    fn record(&mut self, report: Report, needs_save: bool) -> Result<(), Error> {
        self.run.record(report)?.iter().for_each(|event| self.agent.emit(event));
        self.needs_save |= needs_save && self.agent.settings.save.is_some();
        Ok(())
    }

    fn begin_save(&mut self) {
        self.needs_save = false;
        let mut snapshot = self.run.conversation().clone();
        snapshot.stamp = self.run.conversation.stamp.shared();
        let revision = snapshot.revision();
        let replaces = mem::replace(&mut snapshot.stored, revision);
        let Some(hook) = self.agent.settings.save.as_ref().filter(|_| revision != replaces) else {
            return;
        };
        let (saving, calls) = (hook(snapshot, replaces), mem::take(&mut self.unsaved_starts));
        self.is_saving = true;
        self.in_flight.push(Box::pin(async move {
            let saved = saving.await.map(|()| revision).map_err(|cause| {
                Error::caused_by(ErrorKind::Save, "the conversation was not saved", cause.into())
            });
            Completion::Save(saved, calls)
        }));
    }

    fn end_save(
        &mut self,
        saved: Result<u64, Error>,
        mut calls: Vec<StartedCall>,
    ) -> Result<(), Error> {
        self.is_saving = false;
        if saved.is_err() {
            calls.append(&mut self.unsaved_starts);
        }
        for call in calls {
            let must_stop = self.run.progress.fatal.is_some() || self.agent.settings.is_cancelled();
            if saved.is_err() || must_stop {
                self.run.undo_start(&call.request);
                continue;
            }
            self.execute(call);
            // A call that is fatal at once stops those behind it.
            while let Some(Some(Completion::Call(result))) = self.in_flight.next().now_or_never() {
                self.record_result(result)?;
            }
        }
        self.run.conversation.stored = saved?;
        Ok(())
    }
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        *self.borrowed = mem::take(&mut self.run.conversation).after_run();
    }
}
