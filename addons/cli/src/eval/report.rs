//! The totals of an eval.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use serde::Serialize;

use super::{Answer, grade::unmatched_tools};

/// The result of an eval. It is displayed as a report, and serialises as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub(super) models: Vec<ModelReport>,
}

impl Report {
    /// Each model's result, in the order given.
    pub fn models(&self) -> &[ModelReport] {
        &self.models
    }
}

/// One model's result. Each count is of the [`Answer`]s for which the method of that name holds.
#[derive(Clone, Debug, Serialize)]
pub struct ModelReport {
    name: String,
    cases: usize,
    pass_rate: f64,
    right_tool: usize,
    right_arguments: usize,
    with_calls: usize,
    valid_first_try: usize,
    valid_after_feedback: usize,
    unanswered: usize,
    input_tokens: u64,
    output_tokens: u64,
    seconds: f64,
    confusions: Vec<Confusion>,
    answers: Vec<Answer>,
}

impl ModelReport {
    pub(super) fn new(name: &str, answers: Vec<Answer>) -> Self {
        let count = |holds: fn(&Answer) -> bool| answers.iter().filter(|it| holds(it)).count();
        let sum =
            |tokens: fn(&Answer) -> u64| answers.iter().map(tokens).fold(0, u64::saturating_add);
        Self {
            name: name.to_owned(),
            cases: answers.len(),
            pass_rate: count(Answer::right_arguments) as f64 / answers.len() as f64,
            right_tool: count(Answer::right_tool),
            right_arguments: count(Answer::right_arguments),
            with_calls: count(|answer| answer.valid_first_try().is_some()),
            valid_first_try: count(|answer| answer.valid_first_try() == Some(true)),
            valid_after_feedback: count(|answer| answer.valid_after_feedback() == Some(true)),
            unanswered: count(|answer| !answer.answered),
            input_tokens: sum(|answer| answer.input_tokens),
            output_tokens: sum(|answer| answer.output_tokens),
            seconds: answers.iter().map(|answer| answer.seconds * 1000.0).sum::<f64>().round()
                / 1000.0,
            confusions: confusions(&answers),
            answers,
        }
    }

    /// The model's name in the eval.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// One for each case, in the file's order.
    pub fn answers(&self) -> &[Answer] {
        &self.answers
    }

    /// The share of the cases with the right tools and arguments, from 0 to 1.
    pub fn pass_rate(&self) -> f64 {
        self.pass_rate
    }

    /// How many answers have the [right tool](Answer::right_tool).
    pub fn right_tool(&self) -> usize {
        self.right_tool
    }

    /// How many also have the [right arguments](Answer::right_arguments).
    pub fn right_arguments(&self) -> usize {
        self.right_arguments
    }

    /// How many answers have a call, and so can be valid or not.
    pub fn with_calls(&self) -> usize {
        self.with_calls
    }

    /// How many were [valid at the first try](Answer::valid_first_try).
    pub fn valid_first_try(&self) -> usize {
        self.valid_first_try
    }

    /// How many were valid then, or [after our feedback](Answer::valid_after_feedback).
    pub fn valid_after_feedback(&self) -> usize {
        self.valid_after_feedback
    }

    /// How many requests the provider failed, as with a timeout. Those cases have not passed.
    pub fn unanswered(&self) -> usize {
        self.unanswered
    }

    /// The input tokens of all requests.
    pub fn input_tokens(&self) -> u64 {
        self.input_tokens
    }

    /// The output tokens of all requests.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }

    /// The time that all answers took.
    pub fn time(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default()
    }

    /// Which tools were taken for which, the most frequent first.
    pub fn confusions(&self) -> &[Confusion] {
        &self.confusions
    }
}

/// One tool that a model took for another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion {
    expected: Option<String>,
    called: Option<String>,
    count: usize,
}

impl Confusion {
    /// The right tool, or `None` where no call was wanted.
    pub fn expected(&self) -> Option<&str> {
        self.expected.as_deref()
    }

    /// The tool that was called instead, or `None` for no call.
    pub fn called(&self) -> Option<&str> {
        self.called.as_deref()
    }

    /// How often.
    pub fn count(&self) -> usize {
        self.count
    }
}

fn confusions(answers: &[Answer]) -> Vec<Confusion> {
    let mut counts = BTreeMap::new();
    for answer in answers {
        let Some(first) = answer.tries.first() else { continue };
        let (missing, unexpected) = unmatched_tools(&answer.expected, &first.calls);
        for place in 0..missing.len().max(unexpected.len()) {
            let pair = [&missing, &unexpected]
                .map(|names| names.get(place).map(|name| (*name).to_owned()));
            *counts.entry(pair).or_insert(0) += 1;
        }
    }
    let confusion =
        |([expected, called], count): ([_; 2], _)| Confusion { expected, called, count };
    let mut confusions: Vec<_> = counts.into_iter().map(confusion).collect();
    confusions.sort_by_key(|confusion| Reverse(confusion.count));
    confusions
}
