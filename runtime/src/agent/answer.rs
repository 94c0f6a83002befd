//! Runs that end in a typed value.

use std::panic::{AssertUnwindSafe, catch_unwind};

use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use toolwright_schema::{JsonView, Schema};

use super::{
    conversation::Conversation, message::Input, reply::Reply, settings::Agent, toolset::ANSWER,
};
use crate::{
    error::Error,
    formats::Format,
    message::{Outcome, Output, Stop, ToolCall},
    tool::{
        Tool,
        body::{Body, Handler},
        derived::derive,
        work::Work,
    },
};

impl Agent {
    /// Like [`run`](Self::run), and ends in a [value](Reply::value) of type `T`.
    ///
    /// The model gets one more tool, `final_answer`, with the schema, checks and feedback of any
    /// other. No call is forced: a model that answers in text is reminded, which takes a step.
    ///
    /// ```
    /// # async fn example(agent: toolwright::Agent) -> Result<(), toolwright::Error> {
    /// let mut conversation = toolwright::Conversation::new();
    /// let reply = agent.run_for::<Vec<String>>(&mut conversation, "Name three fjords.").await?;
    /// println!("{:?}", reply.value());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// Those of [`run`](Self::run), and [`ErrorKind::Config`](crate::ErrorKind::Config) under
    /// [`ToolChoice::None`](crate::ToolChoice::None), which forbids that call.
    pub async fn run_for<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: &mut Conversation,
        input: impl Into<Input>,
    ) -> Result<Reply<T>, Error> {
        self.run_typed(conversation, Some(input.into())).await
    }

    /// [`resume`](Self::resume) for a run that began with [`run_for`](Self::run_for).
    ///
    /// # Errors
    /// Those of [`resume`](Self::resume).
    pub async fn resume_for<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: &mut Conversation,
    ) -> Result<Reply<T>, Error> {
        self.run_typed(conversation, None).await
    }

    /// Makes each run end in a value of type `T`, as [`run_for`](Self::run_for) does, for a
    /// [driver of your own](crate::Step). Read the value with [`typed_answer`](Self::typed_answer).
    #[must_use]
    pub fn with_answer_type<T: DeserializeOwned + JsonSchema + 'static>(self) -> Self {
        self.edit(|settings| settings.answer_tool = Some(answer_tool::<T>()))
    }

    /// The typed answer that the conversation ends in, if it ends in one.
    ///
    /// # Errors
    /// [`ErrorKind::Config`](crate::ErrorKind::Config) if the answer is not a `T`.
    pub fn typed_answer<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        conversation: &Conversation,
    ) -> Result<Option<T>, Error> {
        let Some((format, call)) = conversation.accepted_answer() else { return Ok(None) };
        let (tool, settings) = (answer_tool::<T>(), self.registry.limits.decoding);
        let lowered = tool.0.body.lowered(format);
        let decode = || lowered.decode(&call.arguments, settings, JsonView::Never, |it| it.take());
        let decoded = catch_unwind(AssertUnwindSafe(decode)).map_err(Outcome::panicked);
        match decoded.and_then(|decoded| decoded.map_err(Outcome::from_refusal)) {
            Ok(decoded) => Ok(Some(decoded.value)),
            Err(refusal) => Err(Error::config(format!(
                "the answer in the conversation has another type: {}",
                refusal.text()
            ))),
        }
    }

    pub(super) async fn run_typed<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        conversation: &mut Conversation,
        prompt: Option<Input>,
    ) -> Result<Reply<T>, Error> {
        let agent = self.clone().with_answer_type::<T>();
        let Reply { stop, text, usage, usage_by_model, steps, .. } =
            agent.run_to_stop(conversation, prompt).await?;
        let value = agent.typed_answer(conversation)?.filter(|_| stop == Stop::Done);
        Ok(Reply { stop, text, value, usage, usage_by_model, steps })
    }
}

fn answer_tool<T: DeserializeOwned + JsonSchema + 'static>() -> Tool {
    let description = "Give your final answer. Call this once, when all other work is done.";
    let schema = Schema::from_derived(&|it| derive(&[SchemaGenerator::subschema_for::<T>], it));
    let handler: Handler = Box::new(|input, _| {
        input.take::<T>()?;
        let work: Work = Box::pin(async { Output::text("The answer was accepted.").into() });
        Ok(work.into())
    });
    let tool = Tool::new(ANSWER, description.to_owned(), Body::derived(schema, true, handler));
    tool.builtin().edit(|tool| tool.is_uncounted = true)
}

impl Conversation {
    /// The last successful call of the answer tool in the last turn.
    pub(super) fn accepted_answer(&self) -> Option<(Format, &ToolCall)> {
        let turn = self.last_turn()?;
        let is_accepted = |call: &&ToolCall| {
            call.tool_name() == ANSWER && call.outcome().is_some_and(|outcome| !outcome.is_error())
        };
        Some((turn.format, turn.calls.iter().rfind(is_accepted)?))
    }
}
