//! The built-in driver of the step machine: it runs calls side by side, and saves.

use std::{mem, pin::pin};

use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, Either, select},
    stream::FuturesUnordered,
};
use tracing::{Instrument, field::Empty};

use super::{
    Agent,
    conversation::Conversation,
    model::{backend::Backend, request::ModelRequest},
    reply::{Reply, Stop},
    run::Run,
    step::Step,
};
use crate::{
    error::{Error, ErrorKind},
    message::Input,
    registry::{
        request::{CallRequest, CallResult},
        session::{Session, Slots},
    },
    trace::record_failure,
};

impl Agent {
    /// Adds a prompt, and goes on until the model answers, a call needs approval or a limit is met.
    ///
    /// Calls that an earlier run left unstarted are reported to the model as not run.
    ///
    /// # Errors
    /// Missing state, pending approvals and a blank prompt are found first, and change nothing.
    /// After any other error the conversation keeps the prompt and every finished result.
    pub async fn run(
        &self,
        conversation: &mut Conversation,
        input: impl Into<Input>,
    ) -> Result<Reply, Error> {
        self.run_to_stop(conversation, Some(input.into())).await
    }

    /// Goes on after an approval, a limit or an error, and repeats neither prompt nor finished call.
    ///
    /// ```
    /// # async fn example(agent: toolwright::Agent, saved: &str, key: &str) -> Result<(), toolwright::Error> {
    /// let mut conversation = toolwright::Conversation::from_json(saved)?;
    /// conversation.approve(key)?;
    /// let reply = agent.resume(&mut conversation).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// Those of [`run`](Self::run), and [`ErrorKind::Config`](crate::ErrorKind::Config) for an
    /// empty conversation.
    pub async fn resume(&self, conversation: &mut Conversation) -> Result<Reply, Error> {
        self.run_to_stop(conversation, None).await
    }

    pub(super) async fn run_to_stop(
        &self,
        conversation: &mut Conversation,
        prompt: Option<Input>,
    ) -> Result<Reply, Error> {
        let span = tracing::info_span!(
            "invoke_agent",
            gen_ai.operation.name = "invoke_agent",
            gen_ai.provider.name = self.model.provider(),
            otel.status_code = Empty,
            "error.type" = Empty,
        );
        let reply = async {
            self.check_start(conversation, prompt.as_ref())?;
            let run = self.begin(mem::take(conversation), prompt);
            Driver::new(self, run, conversation).reply().await
        };
        let reply = reply.instrument(span.clone()).await;
        if let Err(error) = &reply {
            record_failure(&span, error.kind());
        }
        reply
    }
}

struct Driver<'a> {
    agent: &'a Agent,
    run: Run,
    /// Gets the run's conversation back when the driver is dropped.
    borrowed: &'a mut Conversation,
    /// The session of the last turn. Each turn has its own, since the tools can change.
    session: Option<Session>,
    /// All turns share these slots, since blocking code can outlive its turn.
    slots: Session,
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
    fn new(agent: &'a Agent, run: Run, borrowed: &'a mut Conversation) -> Self {
        Self {
            agent,
            run,
            borrowed,
            session: None,
            slots: agent.registry.session(),
            in_flight: FuturesUnordered::new(),
            is_saving: false,
            needs_save: agent.settings.save.is_some(),
            unsaved_starts: Vec::new(),
        }
    }

    async fn reply(&mut self) -> Result<Reply, Error> {
        let mut stop = self.drive().await;
        if stop.as_ref().is_err_and(|error| error.kind() == ErrorKind::Save) {
            // The calls that are running still finish.
            while let Some(Completion::Call(result)) = self.in_flight.next().await {
                self.record_result(result);
            }
        } else {
            self.needs_save = true;
            if let Err(error) = self.wait().await {
                stop = stop.and(Err(error));
            }
        }
        let stop = stop?;
        let is_done = stop == Stop::Done;
        let answer = self.run.conversation().last_turn().filter(|_| is_done);
        let text = answer.map(|turn| turn.text().to_owned());
        Ok(Reply {
            stop,
            text,
            value: is_done.then_some(()),
            usage: self.run.usage(),
            usage_by_model: self.run.usage_by_model(),
            steps: self.run.steps(),
        })
    }

    async fn drive(&mut self) -> Result<Stop, Error> {
        loop {
            let step = self.agent.next_step(&self.run);
            // Only further calls may begin while calls run or results are unsaved.
            if self.is_busy() && !matches!(step, Ok(Step::Execute(_))) {
                self.wait().await?;
                continue;
            }
            match step? {
                Step::Route(query) => self.run.record_route(self.agent.rank_tools(&query).await?),
                Step::Ask(_) if !self.has_tokens_from_caller() => return Ok(Stop::TokenLimit),
                Step::Ask(request) => self.ask_model(*request).await?,
                Step::Review(request) => {
                    let review = self.session()?.review(&request).await;
                    self.run.record_review(review).iter().for_each(|event| self.agent.emit(event));
                }
                Step::Execute(keys) => self.start_calls(keys).await?,
                Step::Wait => self.wait().await?,
                Step::Stop(stop) => return Ok(stop),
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

    async fn ask_model(&mut self, request: ModelRequest) -> Result<(), Error> {
        self.session = None;
        let id = request.id();
        match self.agent.ask_model(request).await {
            Ok(turn) => self.run.record_turn(id, turn),
            Err(error) => {
                self.run.record_model_error(id, &error);
                return Err(error);
            }
        };
        self.needs_save = self.agent.settings.save.is_some();
        Ok(())
    }

    fn session(&mut self) -> Result<&Session, Error> {
        let session = match self.session.take() {
            Some(session) => session,
            None => self.agent.session(&self.run)?.sharing_slots(&self.slots),
        };
        Ok(self.session.insert(session))
    }

    async fn start_calls(&mut self, keys: Vec<String>) -> Result<(), Error> {
        let session = self.session()?.clone();
        for key in keys {
            let Some(turn) = self.run.conversation().last_turn() else { break };
            let reserving =
                pin!(session.reserve(self.run.progress.schedule.slots_needed(turn, &key)));
            let slots = if self.is_busy() {
                match select(reserving, pin!(self.wait())).await {
                    Either::Left((slots, _)) => slots,
                    // A result can change what starts next.
                    Either::Right((completed, _)) => return completed,
                }
            } else {
                reserving.await
            };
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
            Some(Completion::Call(result)) => self.record_result(result),
            Some(Completion::Save(saved, calls)) => self.end_save(saved, calls)?,
            None => {}
        }
        Ok(())
    }

    fn record_result(&mut self, result: CallResult) {
        if let Some(event) = self.run.record_result(result) {
            self.agent.emit(&event);
        }
        self.needs_save = self.agent.settings.save.is_some();
    }

    fn begin_save(&mut self) {
        self.needs_save = false;
        let mut snapshot = self.run.conversation().clone();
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
            if saved.is_err() || self.run.progress.fatal.is_some() {
                self.run.undo_start(&call.request);
                continue;
            }
            self.execute(call);
            // A call that is fatal at once stops those behind it.
            while let Some(Some(Completion::Call(result))) = self.in_flight.next().now_or_never() {
                self.record_result(result);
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
