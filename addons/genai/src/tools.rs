//! A registry, as genai's client needs it.

use genai::chat::{ChatMessage, ChatResponse, StreamEnd, Tool};
use toolwright::{Definition, Error, ErrorKind, Format, OutcomeKind, Registry, Turn};

use crate::{response::Response, results};

/// A registry's tools in one format: their definitions for a request, and the running of a
/// response's calls.
#[derive(Clone, Debug)]
pub struct RegistryTools {
    registry: Registry,
    format: Format,
}

impl RegistryTools {
    /// The tools of `registry`, for a model that speaks `format`.
    pub fn new(registry: &Registry, format: Format) -> Self {
        Self { registry: registry.clone(), format }
    }

    /// The tools for `ChatRequest::with_tools`. Each is strict if the provider can enforce it.
    pub fn definitions(&self) -> Vec<Tool> {
        let tool = |definition: &Definition| Tool {
            description: Some(definition.description().to_owned()).filter(|it| !it.is_empty()),
            schema: Some(definition.schema()),
            strict: definition.is_strict().then_some(true),
            ..Tool::new(definition.name())
        };
        self.registry.definitions(self.format).iter().map(tool).collect()
    }

    /// Runs the calls of `response` as [`Registry::run`] does, then adds the model's message and
    /// the results to `messages`. Ask the model again unless the turn [is final](Turn::is_final).
    ///
    /// # Errors
    /// - The response was cut off or filtered, or its stop reason is missing or unknown. Nothing
    ///   has run then, and `messages` is unchanged.
    /// - [`ErrorKind::Fatal`]: a tool failed fatally. `messages` has a result for every call.
    ///
    /// [`Error::turn`] has the turn in both cases.
    pub async fn run(
        &self,
        response: &ChatResponse,
        messages: &mut Vec<ChatMessage>,
    ) -> Result<Turn, Error> {
        self.answer(response.into(), messages).await
    }

    /// [`run`](Self::run) for the last event of a stream. The request's `ChatOptions` must capture
    /// the content and the tool calls, and the reasoning if the model thinks.
    ///
    /// # Errors
    /// Those of [`run`](Self::run).
    pub async fn run_streamed(
        &self,
        end: &StreamEnd,
        messages: &mut Vec<ChatMessage>,
    ) -> Result<Turn, Error> {
        self.answer(end.into(), messages).await
    }

    async fn answer(
        &self,
        response: Response,
        messages: &mut Vec<ChatMessage>,
    ) -> Result<Turn, Error> {
        let mut turn = response.turn(self.format)?;
        self.registry.run(&mut turn).await;
        let results = results::messages(&response.calls(), &turn);
        messages.extend(response.into_message().into_iter().chain(results));
        match fatal_error(&turn) {
            Some(error) => Err(error.with_turn(turn)),
            None => Ok(turn),
        }
    }
}

fn fatal_error(turn: &Turn) -> Option<Error> {
    turn.calls().iter().find_map(|call| {
        let outcome = call.outcome().filter(|outcome| outcome.kind() == OutcomeKind::Fatal)?;
        let message = format!("tool `{}` ended the run: {}", call.tool_name(), outcome.cause());
        Some(Error::new(ErrorKind::Fatal, message))
    })
}
