use super::run::Run;
use crate::message::{ModelUsage, Stop, Usage};

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Reply<T = ()> {
    pub(super) stop: Stop,
    pub(super) text: Option<String>,
    pub(super) value: Option<T>,
    pub(super) usage: Usage,
    pub(super) usage_by_model: Vec<ModelUsage>,
    pub(super) steps: usize,
}

impl Run {
    /// The reply of this run, once its next step is [`Step::Stop`](crate::Step::Stop) with `stop`.
    pub fn reply(&self, stop: Stop) -> Reply {
        let is_done = stop == Stop::Done;
        let answer = self.conversation().last_turn().filter(|_| is_done);
        Reply {
            stop,
            text: answer.map(|turn| turn.text().to_owned()),
            value: is_done.then_some(()),
            usage: self.usage(),
            usage_by_model: self.usage_by_model(),
            steps: self.steps(),
        }
    }
}

impl<T> Reply<T> {
    /// Why the run stopped.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The text of the final answer, if the run is [done](Stop::Done).
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The answer of [`run_for`](crate::Agent::run_for), if the run is [done](Stop::Done).
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Takes the [value](Self::value).
    pub fn into_value(self) -> Option<T> {
        self.value
    }

    /// The tokens of this run, with those of its sub-agents.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// [`usage`](Self::usage) for each model, so that the run can be priced.
    pub fn usage_by_model(&self) -> Vec<ModelUsage> {
        self.usage_by_model.clone()
    }

    /// How many times this run asked the model.
    pub fn steps(&self) -> usize {
        self.steps
    }
}
