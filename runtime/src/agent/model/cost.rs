//! The tokens that one request to a model used, whether or not it was answered.

use crate::{
    error::Error,
    message::{ModelUsage, Turn, Usage, UsageByModel},
    registry::CallResult,
};

/// The answer, or what arrived of it.
pub(in crate::agent) fn turn_of(answer: &mut Result<Turn, Error>) -> Option<&mut Turn> {
    match answer {
        Ok(turn) => Some(turn),
        Err(error) => error.0.turn.as_mut(),
    }
}

impl Turn {
    /// Its own tokens, and those of the models that failed before it.
    pub(in crate::agent) fn cost(&self) -> UsageByModel {
        let mut cost = self.request_notes.as_ref().map(|it| it.wasted.clone()).unwrap_or_default();
        cost.add(self.provider().unwrap_or_default(), self.model().unwrap_or_default(), self.usage);
        cost
    }
}

impl Error {
    pub(in crate::agent) fn cost(&self) -> UsageByModel {
        let mut cost = self.0.wasted.clone();
        self.turn().iter().for_each(|turn| cost.add_all(&turn.cost()));
        cost
    }
}

impl UsageByModel {
    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        self.0.iter().for_each(|entry| total += entry.usage);
        total
    }

    pub fn add(&mut self, provider: &str, model: &str, usage: Usage) {
        match self.0.iter_mut().find(|it| it.provider == provider && it.model == model) {
            Some(entry) => entry.usage += usage,
            None if usage == Usage::default() => {}
            None => {
                self.0.push(ModelUsage { provider: provider.into(), model: model.into(), usage })
            }
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|entry| self.add(&entry.provider, &entry.model, entry.usage));
    }

    /// The entries, and one without names for whatever else `total` holds.
    pub fn adding_up_to(&self, total: Usage) -> Vec<ModelUsage> {
        let (named, mut all) = (self.total(), self.clone());
        let rest = Usage {
            input: total.input.saturating_sub(named.input),
            output: total.output.saturating_sub(named.output),
            cache_read: total.cache_read.saturating_sub(named.cache_read),
            cache_write: total.cache_write.saturating_sub(named.cache_write),
            reasoning: total.reasoning.saturating_sub(named.reasoning),
        };
        all.add("", "", rest);
        all.0
    }
}

/// With the feature `agent-core`.
impl ModelUsage {
    /// The [provider](crate::Turn::provider), or an empty string if it is not known.
    pub fn provider(&self) -> &str {
        &self.provider
    }

    /// The [model](crate::Turn::model), or an empty string if it is not known.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// Its tokens.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

/// With the feature `agent-core`.
impl CallResult {
    /// The tokens that a sub-agent used for the call.
    pub fn usage(&self) -> Usage {
        self.usage.total()
    }
}
