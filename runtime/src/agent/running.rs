//! Runs an agent until it stops.

use std::{mem, sync::Arc};

use tracing::{Instrument, field::Empty};

use super::{
    conversation::Conversation,
    driver::Driver,
    message::Input,
    model::backend::Backend,
    reply::Reply,
    settings::{Agent, RunHook},
};
use crate::{error::Error, trace::record_failure};

impl Agent {
    /// Adds a prompt, and goes on until the model answers, a call must wait or a limit is met.
    ///
    /// Calls that an earlier run left unstarted are reported to the model as not run.
    ///
    /// # Errors
    /// Missing state, calls that wait and a blank prompt are found first, and change nothing.
    /// After any other error the conversation keeps the prompt and every finished result.
    pub async fn run(
        &self,
        conversation: &mut Conversation,
        input: impl Into<Input>,
    ) -> Result<Reply, Error> {
        self.run_to_stop(conversation, Some(input.into())).await
    }

    /// Goes on after an approval, an answer, a limit or an error. It repeats neither prompt nor
    /// finished call.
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

    /// Adds a hook that gets this agent and the conversation before each [`run`](Self::run) or
    /// [`resume`](Self::resume), and gives the agent for that one run. That agent is dropped when the
    /// run ends or is dropped, so its hooks can hold a lock or a lease. An error changes nothing, and
    /// is the run's error. A [driver of your own](crate::Step) does not call the hook.
    #[must_use]
    pub fn before_run<F, R>(self, hook: F) -> Self
    where
        F: Fn(Self, Conversation) -> R + Send + Sync + 'static,
        R: Future<Output = Result<Self, Error>> + Send + 'static,
    {
        let hook: RunHook =
            Arc::new(move |agent, conversation| Box::pin(hook(agent, conversation)));
        self.edit(|settings| settings.run_hooks.push(hook))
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
            let mut agent = self.clone();
            for hook in &self.settings.run_hooks {
                agent = hook(agent, conversation.clone()).await?;
            }
            agent.check_start(conversation, prompt.as_ref())?;
            let run = agent.begin(mem::take(conversation), prompt);
            Driver::new(&agent, run, conversation).reply().await
        };
        let reply = reply.instrument(span.clone()).await;
        if let Err(error) = &reply {
            record_failure(&span, error.kind());
        }
        reply
    }
}
