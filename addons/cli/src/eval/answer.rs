//! What one model did with one case.

use serde::{Deserialize, Serialize};

use super::{
    ask::{Asked, is_bad_answer},
    calls::{ExpectedCall, MadeCall, Try},
    cases::Case,
    grade::{calls_match, unmatched_tools, valid_calls},
};

/// What one model did with one case. Its JSON also holds the prompt, and each call with its refusal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    model: String,
    pub(super) case: String,
    pub(super) prompt: String,
    pub(super) expected: Vec<ExpectedCall>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) lookups: Vec<MadeCall>,
    pub(super) tries: Vec<Try>,
    pub(super) error: Option<String>,
    /// False where the provider failed, which says nothing about the model.
    pub(super) answered: bool,
    right_tool: bool,
    right_arguments: bool,
    valid_first_try: Option<bool>,
    valid_after_feedback: Option<bool>,
    pub(super) input_tokens: u64,
    pub(super) output_tokens: u64,
    pub(super) seconds: f64,
    pub(super) fingerprint: String,
}

impl Answer {
    pub(super) fn new(model: &str, case: &Case, fingerprint: String, asked: Asked) -> Self {
        let Asked { lookups, tries, error, usage, time } = asked;
        let right_tool = tries.first().is_some_and(|first| {
            let (missing, unexpected) = unmatched_tools(&case.expected, &first.calls);
            missing.is_empty() && unexpected.is_empty()
        });
        let has_calls = |one: &&Try| !one.calls.is_empty();
        let is_valid = |one: Option<&Try>| one.filter(has_calls).is_some_and(Try::is_valid);
        let made_calls = tries.first().filter(has_calls).is_some();
        Self {
            model: model.to_owned(),
            case: case.id.clone(),
            prompt: case.prompt.clone(),
            expected: case.expected.clone(),
            answered: error.as_ref().is_none_or(is_bad_answer),
            error: error.map(|error| error.message().to_owned()),
            right_tool,
            right_arguments: right_tool
                && calls_match(&case.expected, &valid_calls(&tries, &case.expected)),
            valid_first_try: made_calls.then(|| is_valid(tries.first())),
            valid_after_feedback: made_calls.then(|| is_valid(tries.last())),
            input_tokens: usage.input_tokens(),
            output_tokens: usage.output_tokens(),
            seconds: time.as_millis() as f64 / 1000.0,
            fingerprint,
            lookups,
            tries,
        }
    }

    /// The model's name in the eval.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The case's `id`, or else its line, such as `line 7`.
    pub fn case(&self) -> &str {
        &self.case
    }

    /// Whether the first answer after any lookups called just the expected tools.
    pub fn right_tool(&self) -> bool {
        self.right_tool
    }

    /// Whether the case passed: the tools were right, and so were the arguments that would have run.
    pub fn right_arguments(&self) -> bool {
        self.right_arguments
    }

    /// Whether every call of the first answer would have run. `None` if it had no call.
    pub fn valid_first_try(&self) -> Option<bool> {
        self.valid_first_try
    }

    /// The same, at the first try or else in the answer to our refusal.
    pub fn valid_after_feedback(&self) -> Option<bool> {
        self.valid_after_feedback
    }

    /// Why the case did not pass, in a few words.
    pub fn failure(&self) -> Option<&'static str> {
        Some(match self {
            Self { right_arguments: true, .. } => return None,
            Self { answered: false, .. } => "not answered",
            Self { tries, .. } if tries.is_empty() => "unusable answer",
            Self { right_tool: false, .. } => "wrong tool",
            Self { valid_after_feedback: Some(false), .. } => "invalid after feedback",
            _ => "wrong arguments",
        })
    }
}
