//! The built-in driver of the step machine: it runs calls side by side, and saves.

use std::mem;

use futures_util::{
    StreamExt,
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
        session::Session,
    },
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
            "error.type" = Empty,
        );
        let reply = async {
            self.check_start(conversation, prompt.as_ref())?;
            let run = self.begin(mem::take(conversation), prompt);
            Driver::new(self, run, conversation).reply().await
        };
        let reply = reply.instrument(span.clone()).await;
        span.record(
            "error.type",
            reply.as_ref().err().map(|error| tracing::field::debug(error.kind())),
        );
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
    running: FuturesUnordered<BoxFuture<'static, CallResult>>,
    has_unsaved_result: bool,
}

impl<'a> Driver<'a> {
    fn new(agent: &'a Agent, run: Run, borrowed: &'a mut Conversation) -> Self {
        let (slots, running) = (agent.registry.session(), FuturesUnordered::new());
        Self { agent, run, borrowed, session: None, slots, running, has_unsaved_result: false }
    }

    async fn reply(&mut self) -> Result<Reply, Error> {
        let mut stop = self.drive().await;
        // After a failed save, the calls that are running still finish.
        while let Some(result) = self.running.next().await {
            self.record(result);
        }
        let has_save_failed = stop.as_ref().is_err_and(|error| error.kind() == ErrorKind::Save);
        if !has_save_failed && let Err(error) = self.save().await {
            stop = stop.and(Err(error));
        }
        let stop = stop?;
        let answer = self.run.conversation().last_turn().filter(|_| stop == Stop::Done);
        let (text, value) = (answer.map(|turn| turn.text().to_owned()), answer.map(drop));
        Ok(Reply { stop, text, value, usage: self.run.usage(), steps: self.run.steps() })
    }

    async fn drive(&mut self) -> Result<Stop, Error> {
        loop {
            let step = self.agent.next(&self.run);
            // Calls that start now share their save with the results before them.
            if self.has_unsaved_result && !matches!(step, Ok(Step::Execute(_))) {
                self.save().await?;
                continue;
            }
            match step? {
                Step::Route(query) => self.run.routed(self.agent.rank(&query).await?),
                Step::Ask(_) if !self.has_tokens_from_caller() => return Ok(Stop::TokenLimit),
                Step::Ask(request) => self.ask(*request).await?,
                Step::Review(request) => {
                    let review = self.session()?.review(&request).await;
                    self.run.reviewed(review);
                }
                Step::Execute(requests) => self.start(requests).await?,
                Step::Wait => {
                    if let Some(result) = self.running.next().await {
                        self.record(result);
                    }
                }
                Step::Stop(stop) => return Ok(stop),
            }
        }
    }

    /// A sub-agent shares its caller's tokens with the calls that run beside it.
    fn has_tokens_from_caller(&self) -> bool {
        self.agent.settings.caller.as_ref().is_none_or(|caller| caller.has_tokens_left())
    }

    async fn ask(&mut self, request: ModelRequest) -> Result<(), Error> {
        self.session = None;
        let turn = self.agent.ask(request).await.inspect_err(|error| self.run.failed(error))?;
        self.run.answered(turn)
    }

    fn session(&mut self) -> Result<&Session, Error> {
        let session = match self.session.take() {
            Some(session) => session,
            None => self.agent.session(&self.run)?.sharing_slots(&self.slots),
        };
        Ok(self.session.insert(session))
    }

    /// Executes the calls. One that cannot be repeated waits until its start has been saved.
    async fn start(&mut self, requests: Vec<CallRequest>) -> Result<(), Error> {
        let session = self.session()?.clone();
        let mut unsaved = Vec::new();
        for request in requests {
            self.run.started(request.key());
            if request.is_repeatable() || self.agent.settings.save.is_none() {
                self.running.push(execute(session.clone(), request));
            } else {
                unsaved.push(request);
            }
        }
        if !unsaved.is_empty()
            && let Err(error) = self.save().await
        {
            unsaved.iter().for_each(|request| self.run.not_started(request.key()));
            return Err(error);
        }
        self.running.extend(unsaved.into_iter().map(|request| execute(session.clone(), request)));
        Ok(())
    }

    fn record(&mut self, result: CallResult) {
        if let Some(event) = self.run.finished(result) {
            self.agent.emit(&event);
        }
        self.has_unsaved_result = self.agent.settings.save.is_some();
    }

    /// Saves any change. Running calls go on meanwhile, since the store may wait for one of them.
    async fn save(&mut self) -> Result<(), Error> {
        self.has_unsaved_result = false;
        let mut snapshot = self.run.conversation().clone();
        let revision = snapshot.revision();
        let replaces = mem::replace(&mut snapshot.stored, revision);
        let Some(hook) = self.agent.settings.save.as_ref().filter(|_| revision != replaces) else {
            return Ok(());
        };
        let mut saving = hook(snapshot, replaces);
        let saved = loop {
            match select(self.running.next(), &mut saving).await {
                Either::Left((Some(result), _)) => self.record(result),
                Either::Left((None, saving)) => break saving.await,
                Either::Right((saved, _)) => break saved,
            }
        };
        saved.map_err(|cause| {
            Error::caused_by(ErrorKind::Save, "the conversation was not saved", cause.into())
        })?;
        self.run.conversation.stored = revision;
        Ok(())
    }
}

fn execute(session: Session, request: CallRequest) -> BoxFuture<'static, CallResult> {
    Box::pin(async move { session.execute(&request).await })
}

impl Drop for Driver<'_> {
    fn drop(&mut self) {
        *self.borrowed = mem::take(&mut self.run.conversation);
    }
}
