//! What the runs above a sub-agent still allow it: tokens, and further levels of sub-agents.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use crate::{
    grounding::Sources,
    message::{Event, UsageByModel},
    tool::Call,
};

/// What is left of a run's limits for the calls of one turn. Sub-agents find it as state.
pub(super) struct Budget {
    tokens_left: Option<AtomicU64>,
    levels_left: usize,
    caller: Option<Caller>,
}

/// The call that a sub-agent answers.
#[derive(Clone)]
pub(super) struct Caller {
    call: Call,
    /// `None` where the call was not made by an agent.
    budget: Option<Arc<Budget>>,
    /// Whether this run or one above has a listener for the sub-agent's events.
    pub has_listeners: bool,
}

impl Budget {
    pub fn new(tokens_left: Option<u64>, max_depth: usize, caller: Option<Caller>) -> Arc<Self> {
        let outer = caller.as_ref().and_then(|caller| caller.budget.as_ref());
        let allowed = outer.map_or(usize::MAX, |outer| outer.levels_left.saturating_sub(1));
        let tokens_left = tokens_left.map(AtomicU64::new);
        Arc::new(Self { tokens_left, levels_left: allowed.min(max_depth), caller })
    }
}

impl Caller {
    /// The call that the run of `call` answers, if that is a sub-agent's.
    pub fn above(call: &Call) -> Option<&Self> {
        call.supplied::<Arc<Budget>>()?.caller.as_ref()
    }

    pub fn of(call: Call) -> Self {
        let budget = call.state::<Arc<Budget>>().ok().cloned();
        Self { budget, has_listeners: call.has_listeners(), call }
    }

    /// This caller, and those above it.
    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |caller| caller.budget.as_ref()?.caller.as_ref())
    }

    fn token_counters(&self) -> impl Iterator<Item = &AtomicU64> {
        self.chain().filter_map(|caller| caller.budget.as_ref()?.tokens_left.as_ref())
    }

    pub fn sources(&self) -> Option<&Sources> {
        self.call.sources()
    }

    /// Keeps the arguments of a call with effects in the result of every call above. A value in
    /// them is the model's own, even if a trusted tool later reads it back.
    pub fn note_arguments(&self, arguments: &str) {
        self.chain().for_each(|caller| caller.call.inner_arguments().push(arguments.to_owned()));
    }

    pub fn depth(&self) -> usize {
        self.chain().count()
    }

    pub fn is_too_deep(&self) -> bool {
        self.budget.as_ref().is_some_and(|budget| budget.levels_left == 0)
    }

    pub fn has_tokens_left(&self) -> bool {
        self.token_counters().all(|left| left.load(Ordering::SeqCst) > 0)
    }

    /// Takes the event by value, since a copy at each level would also copy the levels below.
    pub fn forward(&self, event: Event) {
        let name = self.call.name().to_owned();
        self.call.emit(|key| Event::SubAgent { key, name, event: Box::new(event) });
    }

    /// Counts one response of the sub-agent's model toward every call and run above.
    pub fn record(&self, cost: &UsageByModel) {
        for caller in self.chain() {
            caller.call.usage().add_all(cost);
        }
        for left in self.token_counters() {
            left.update(Ordering::SeqCst, Ordering::SeqCst, |left| {
                left.saturating_sub(cost.total().total_tokens())
            });
        }
    }
}
