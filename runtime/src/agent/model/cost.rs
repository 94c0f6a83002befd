//! The tokens that one request to a model used, whether or not it was answered.

use crate::{
    error::Error,
    message::{Turn, UsageByModel},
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
