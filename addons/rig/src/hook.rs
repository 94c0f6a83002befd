//! What a tool cannot see from inside its call: the whole response, and calls that rig turns away.

use rig_agent::{
    AgentHook, HookContext,
    agent::{
        InvalidToolCallAction, InvalidToolCallContext, InvalidToolCallReason, ModelTurnAction,
        ModelTurnFinished, OutcomeAction, OutcomeEvent,
    },
};
use rig_core::{completion::FinishReason, message::AssistantContent};
use toolwright::CallRequest;

use crate::{
    content::flagged_text,
    tools::{FATAL, RegistryTools},
};

impl AgentHook for RegistryTools {
    /// rig reads blank arguments as `{}`, so a call that was cut off before them would run.
    async fn on_model_turn_finished(
        &self,
        _: &HookContext,
        turn: ModelTurnFinished<'_>,
    ) -> ModelTurnAction {
        let calls_ours = turn.content.iter().any(
            |part| matches!(part, AssistantContent::ToolCall(call) if self.has(call.function.name.as_str())),
        );
        match turn.finish_reason.and_then(abnormal_end).filter(|_| calls_ours) {
            Some(end) => {
                ModelTurnAction::stop(format!("the response {end}, so none of its calls ran"))
            }
            None => ModelTurnAction::Continue,
        }
    }

    async fn on_invalid_tool_call(
        &self,
        _: &HookContext,
        call: &InvalidToolCallContext,
    ) -> Option<InvalidToolCallAction> {
        match call.reason {
            InvalidToolCallReason::UnknownTool => {
                let mut text = self.refusal(call).await?;
                let others = call.allowed_tools.iter().filter(|name| !self.has(name));
                let others: Vec<_> = others.map(String::as_str).collect();
                if !others.is_empty() {
                    text += &format!("\nYou can also call: {}.", others.join(", "));
                }
                Some(InvalidToolCallAction::skip(text))
            }
            InvalidToolCallReason::MalformedArguments { .. } if self.has(&call.tool_name) => {
                self.refusal(call).await.map(InvalidToolCallAction::retry)
            }
            _ => None,
        }
    }

    async fn on_outcome(&self, _: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        match (event.tool_name(), event.tool_result().and_then(|result| result.error())) {
            (Some(name), Some(error)) if error.code() == Some(FATAL) => {
                OutcomeAction::stop(format!("tool `{name}` ended the run: {error}"))
            }
            _ => OutcomeAction::Proceed,
        }
    }
}

impl RegistryTools {
    fn has(&self, name: &str) -> bool {
        self.registry.get(name).is_some()
    }

    /// The registry's feedback on a call that rig will not dispatch. The tool never runs.
    async fn refusal(&self, call: &InvalidToolCallContext) -> Option<String> {
        let offered =
            self.registry.filter(|tool| call.allowed_tools.iter().any(|name| name == tool.name()));
        // rig would not run a repaired call, so the model must make the repair.
        let session = offered.repairs(false).session();
        let arguments = call.args.as_deref().unwrap_or_default();
        let mut request = CallRequest::new(self.format, &call.tool_name, arguments);
        let review = session.review(&request).await;
        review.refusal()?;
        request.apply_review(&review);
        // Executing a refused call shows it to the registry's hooks.
        Some(flagged_text(session.execute(&request).await.outcome(), self.format))
    }
}

fn abnormal_end(reason: &FinishReason) -> Option<String> {
    match reason {
        FinishReason::Stop | FinishReason::ToolCalls => None,
        // Compatible servers' words for a normal end, which rig does not know.
        FinishReason::Other(word) if matches!(&**word, "eos" | "eos_token" | "tool_call") => None,
        FinishReason::Length => Some("was cut off by the token limit".to_owned()),
        FinishReason::ContentFilter => Some("was refused or filtered".to_owned()),
        other => Some(format!("did not end normally ({other:?})")),
    }
}
