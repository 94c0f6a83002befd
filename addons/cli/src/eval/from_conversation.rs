//! Makes a case of a saved conversation.

use serde::Serialize;
use serde_json::Value;
use toolwright::{
    Conversation, Error, ErrorKind, Format, Message, OutcomeKind, Registry, Tool, ToolCall, Turn,
};

use super::{
    calls::ExpectedCall,
    recorded::{RecordedCall, RecordedMessage},
};

#[derive(Serialize)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    history: Vec<RecordedMessage>,
    prompt: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    results: Vec<RecordedCall>,
    calls: Vec<ExpectedCall>,
}

/// The last prompt of a conversation as a case: one line of JSON for [`Eval::new`](super::Eval::new).
///
/// The messages before that prompt are its `history`. The expected `calls` are those of the first
/// answer with an effect, or else of the last answer with calls. The calls before them are its
/// `results`. A denied call counts too. Calls that were invalid or over a limit are left out, and so
/// are images and documents.
///
/// # Errors
/// [`ErrorKind::Config`] if the last prompt has no answer, or if these tools refuse one of its calls.
pub async fn case_from(registry: &Registry, conversation: &Conversation) -> Result<String, Error> {
    let failed = |message: String| Error::new(ErrorKind::Config, message);
    let (messages, decoders) = (conversation.messages(), registry.dry_run());
    let place = messages.iter().rposition(|message| message.turn().is_none());
    let place = place.filter(|place| place + 1 < messages.len());
    let place =
        place.ok_or_else(|| failed("the conversation ends in no prompt with an answer".into()))?;
    let mut history = Vec::new();
    for message in &messages[..place] {
        history.extend(earlier_message(&decoders, message).await);
    }
    let (mut results, mut calls) = (Vec::new(), Vec::new());
    for turn in messages[place + 1..].iter().filter_map(Message::turn) {
        if !turn.calls().iter().any(is_accepted) {
            continue;
        }
        results.append(&mut calls);
        for call in turn.calls().iter().filter(|call| is_accepted(call)) {
            calls.push(recorded(call, natural(&decoders, turn, call).await.map_err(failed)?));
        }
        if calls.iter().any(|call| !registry.get(&call.name).is_some_and(Tool::is_read_only)) {
            break;
        }
    }
    let calls = calls.iter().map(RecordedCall::call).collect();
    let line = Line { history, prompt: messages[place].text(), results, calls };
    serde_json::to_string(&line).map_err(|cause| failed(cause.to_string()))
}

/// A denied call was the model's answer all the same. The agent's own tools are in no registry.
fn is_accepted(call: &ToolCall) -> bool {
    use OutcomeKind::{InvalidArguments, NotRun, UnknownTool};
    let kind = call.outcome().map(|outcome| outcome.kind());
    !matches!(kind, Some(InvalidArguments | NotRun | UnknownTool))
        && !matches!(call.tool_name(), "find_tools" | "final_answer")
}

async fn earlier_message(decoders: &Registry, message: &Message) -> Option<RecordedMessage> {
    let text = Some(message.text().to_owned());
    let Some(turn) = message.turn() else {
        return Some(RecordedMessage { user: text, ..Default::default() });
    };
    let mut calls = Vec::new();
    for call in turn.calls().iter().filter(|call| is_accepted(call)) {
        // A model only reads the history, so its calls need not fit today's tools.
        let as_written = |_| serde_json::from_str(call.arguments()).unwrap_or_default();
        calls.push(recorded(call, natural(decoders, turn, call).await.unwrap_or_else(as_written)));
    }
    let assistant = text.filter(|text| !text.is_empty());
    (assistant.is_some() || !calls.is_empty()).then_some(RecordedMessage {
        user: None,
        assistant,
        calls,
    })
}

/// The arguments that the call ran on, as natural JSON.
async fn natural(decoders: &Registry, turn: &Turn, call: &ToolCall) -> Result<Value, String> {
    let (format, written) = match call.edited_arguments() {
        Some(edit) => (Format::Mcp, edit.to_string()),
        // Routing's tool holds natural arguments, as an object or as text.
        None if call.name() == "call_tool" && call.tool_name() != "call_tool" => {
            let outer: Value = serde_json::from_str(call.arguments()).unwrap_or_default();
            let inner = &outer["arguments"];
            (Format::Mcp, inner.as_str().map_or_else(|| inner.to_string(), str::to_owned))
        }
        None => (turn.format(), call.arguments().to_owned()),
    };
    let outcome = decoders.call(format, call.tool_name(), &written).await;
    let decoded = serde_json::from_str(outcome.full_text()).ok().filter(|_| !outcome.is_error());
    decoded.ok_or_else(|| {
        format!("the call of `{}` is now refused: {}", call.tool_name(), outcome.text())
    })
}

fn recorded(call: &ToolCall, arguments: Value) -> RecordedCall {
    let (result, error) = match call.outcome() {
        Some(outcome) if outcome.is_error() => (None, Some(outcome.text().to_owned())),
        outcome => (Some(outcome.map_or("", |it| it.text()).into()), None),
    };
    let (name, arguments) = (call.tool_name().to_owned(), Some(arguments));
    RecordedCall { name, arguments, ignore: Vec::new(), result, error }
}
