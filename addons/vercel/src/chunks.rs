//! A run's events as the chunks of a UI message stream.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    mem,
};

use serde_json::{Value, json};
use toolwright::{Event, Outcome, OutcomeKind, Pending, Registry, Stop, ToolCall, Turn};

use crate::input_text::InputText;

#[derive(Default)]
pub(crate) struct Chunks {
    /// Server-sent events that have not been taken.
    text: String,
    step: Step,
    /// `text` or `reasoning`, while a part of that kind is open.
    open_part: Option<&'static str>,
    parts: usize,
    /// The name and the text so far of each call whose arguments are not complete, by its key.
    arriving: BTreeMap<String, (String, InputText)>,
    /// The keys of the calls that this request denies.
    denied: HashSet<String>,
}

/// A step is one response of the model, with the results of its calls.
#[derive(Default, PartialEq)]
enum Step {
    #[default]
    None,
    Arriving,
    Arrived,
}

impl Chunks {
    pub fn take(&mut self) -> String {
        mem::take(&mut self.text)
    }

    pub fn push(&mut self, chunk: Value) {
        // JSON has no line break, so no text can end its event early.
        self.text.push_str(&format!("data: {chunk}\n\n"));
    }

    pub fn fail(&mut self, text: &str) {
        self.push(json!({"type": "error", "errorText": text}));
    }

    pub fn add(&mut self, event: &Event) {
        match event {
            Event::Text(text) => self.write("text", text),
            Event::Reasoning(text) => self.write("reasoning", text),
            Event::CallStarted { key, name, .. } => {
                self.begin_step();
                self.end_part();
                self.push(json!({"type": "tool-input-start", "toolCallId": key, "toolName": name}));
                self.arriving.insert(key.clone(), (name.clone(), InputText::default()));
            }
            Event::CallArguments { key, changes, .. } => {
                let more = self.arriving.get_mut(key).map(|(_, text)| text.write(changes));
                if let Some(more) = more.filter(|more| !more.is_empty()) {
                    self.push(json!({"type": "tool-input-delta", "toolCallId": key, "inputTextDelta": more}));
                }
            }
            Event::CallDecoded { key, arguments, .. } => {
                if let Some((name, _)) = self.arriving.remove(key) {
                    self.input(key, &name, arguments.clone());
                }
            }
            Event::Usage(_) => self.end_response(),
            Event::Retry { .. } => {
                self.abandon_calls("The model was asked again, so this call did not run.");
                self.end_response();
                self.push(json!({"type": "data-retry", "data": {}}));
            }
            Event::CallNeedsApproval(call) => {
                self.push(json!({"type": "tool-approval-request", "toolCallId": call.key(), "approvalId": approval_id(call)}));
                self.push(question_part(call));
            }
            Event::CallProgress { key, progress, .. } => {
                self.push(json!({"type": "data-tool-progress", "id": key, "data": progress}));
            }
            Event::CallOutput { key, text, .. } => {
                self.push(
                    json!({"type": "data-tool-output", "data": {"toolCallId": key, "text": text}}),
                );
            }
            Event::CallFinished { call, .. } => self.result(call),
            Event::RunStopped(stop) => self.stop(*stop),
            Event::RunFailed { kind, message, .. } => {
                // The message is for the developer. It can name a provider's account or a server.
                tracing::error!(?kind, message, "a chat's run failed");
                self.end_run();
                self.fail(&format!(
                    "The run failed: {}.",
                    json!(kind).as_str().unwrap_or_default()
                ));
            }
            _ => {}
        }
    }

    /// Shows a turn of the saved conversation.
    pub fn replay(&mut self, turn: &Turn, tools: &Registry) {
        self.begin_step();
        self.write("text", turn.text());
        self.end_response();
        for call in turn.calls() {
            self.input(call.key(), call.name(), arguments_of(turn, call, tools));
            self.result(call);
        }
    }

    pub fn input(&mut self, key: &str, name: &str, arguments: Value) {
        self.push(json!({"type": "tool-input-available", "toolCallId": key, "toolName": name, "input": arguments}));
    }

    pub fn note_denial(&mut self, key: &str) {
        self.denied.insert(key.to_owned());
    }

    /// Shows the call's result, if it has one.
    pub fn result(&mut self, call: &ToolCall) {
        let (key, Some(outcome)) = (call.key(), call.outcome()) else { return };
        if let Some((name, _)) = self.arriving.remove(key).filter(|_| outcome.is_error()) {
            return self.input_error(key, &name, call.arguments().into(), outcome.text());
        }
        self.push(match outcome.kind() {
            OutcomeKind::Success => json!({"type": "tool-output-available", "toolCallId": key, "output": output_of(outcome)}),
            // The protocol's denial has no reason, and that of a guard must be shown.
            OutcomeKind::Denied if self.denied.contains(key) => json!({"type": "tool-output-denied", "toolCallId": key}),
            _ => json!({"type": "tool-output-error", "toolCallId": key, "errorText": outcome.text()}),
        });
        result_parts(call).into_iter().for_each(|part| self.push(part));
    }

    fn input_error(&mut self, key: &str, name: &str, input: Value, text: &str) {
        self.push(json!({"type": "tool-input-error", "toolCallId": key, "toolName": name, "input": input, "errorText": text}));
    }

    fn write(&mut self, kind: &'static str, text: &str) {
        if text.is_empty() {
            return;
        }
        self.begin_step();
        if self.open_part != Some(kind) {
            self.end_part();
            self.open_part = Some(kind);
            self.push(json!({"type": format!("{kind}-start"), "id": self.parts.to_string()}));
        }
        self.push(
            json!({"type": format!("{kind}-delta"), "id": self.parts.to_string(), "delta": text}),
        );
    }

    fn end_part(&mut self) {
        if let Some(kind) = self.open_part.take() {
            self.push(json!({"type": format!("{kind}-end"), "id": self.parts.to_string()}));
            self.parts += 1;
        }
    }

    fn begin_step(&mut self) {
        if self.step != Step::Arriving {
            self.end_step();
            self.step = Step::Arriving;
            self.push(json!({"type": "start-step"}));
        }
    }

    fn end_response(&mut self) {
        self.end_part();
        if self.step == Step::Arriving {
            self.step = Step::Arrived;
        }
    }

    fn end_step(&mut self) {
        if mem::take(&mut self.step) != Step::None {
            self.push(json!({"type": "finish-step"}));
        }
    }

    fn abandon_calls(&mut self, why: &str) {
        for (key, (name, _)) in mem::take(&mut self.arriving) {
            self.input_error(&key, &name, Value::Null, why);
        }
    }

    fn end_run(&mut self) {
        self.abandon_calls("The run ended, so this call did not run.");
        self.end_part();
        self.end_step();
    }

    fn stop(&mut self, stop: Stop) {
        self.end_run();
        let reason = match stop {
            Stop::Cancelled => return self.push(json!({"type": "abort"})),
            Stop::Done => "stop",
            Stop::NeedsApproval | Stop::NeedsAnswer => "tool-calls",
            Stop::TokenLimit => "length",
            _ => "other",
        };
        self.push(json!({"type": "finish", "finishReason": reason}));
    }
}

/// Names one question about a call, so that a yes cannot pass for that to a later question.
pub(crate) fn approval_id(call: &Pending) -> String {
    let mut hash = DefaultHasher::new();
    json!(call).hash(&mut hash);
    format!("{}-{:x}", call.key(), hash.finish())
}

/// What an approver should read. The protocol's own request has no place for it.
pub(crate) fn question_part(call: &Pending) -> Value {
    let reasons = Vec::from_iter(call.reasons().iter().map(ToString::to_string));
    json!({"type": "data-tool-approval", "id": call.key(), "data": {"preview": call.preview(), "reasons": reasons}})
}

/// What a result has beside its text: the data for the application, and files.
pub(crate) fn result_parts(call: &ToolCall) -> Vec<Value> {
    let Some(outcome) = call.outcome() else { return Vec::new() };
    let part = |kind: &str, data: &Value| json!({"type": kind, "id": call.key(), "data": data});
    let data = outcome.data().map(|data| part("data-tool-data", data));
    let mark = outcome.is_data_left_out().then(|| part("data-tool-data-left-out", &json!({})));
    let images = outcome.images().iter().map(|it| file_part(it.media_type(), it.base64()));
    let documents = outcome.documents().iter().map(|it| file_part(it.media_type(), it.base64()));
    data.into_iter().chain(mark).chain(images).chain(documents).collect()
}

pub(crate) fn file_part(media_type: &str, base64: &str) -> Value {
    json!({"type": "file", "mediaType": media_type, "url": format!("data:{media_type};base64,{base64}")})
}

pub(crate) fn output_of(outcome: &Outcome) -> Value {
    let json = outcome.is_json().then(|| serde_json::from_str(outcome.text()).ok()).flatten();
    json.unwrap_or_else(|| outcome.text().into())
}

/// The natural JSON of a saved call, or else its text.
pub(crate) fn arguments_of(turn: &Turn, call: &ToolCall, tools: &Registry) -> Value {
    let mut reader = tools.argument_reader(turn.format(), call.name());
    reader.push(call.arguments());
    reader.finish().map_or_else(|| call.arguments().into(), |(_, arguments)| arguments)
}
