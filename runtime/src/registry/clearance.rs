//! What asks for a call's approval, and what an approver has given.

use crate::message::Reason;

#[derive(Default)]
pub(super) struct Clearance {
    /// Each reason to ask, with the depth of the scope that has it. The innermost has depth 0.
    pub asks: Vec<(Reason, usize)>,
    pub approval: Approval,
    /// The strings and numbers that an approver's edit changed.
    pub edited_values: Vec<String>,
    /// The choices and guards have not been asked, or the call has waited since.
    pub is_stale: bool,
    /// The JSON may differ from what the function gets.
    pub is_json_inexact: bool,
}

#[derive(Default)]
pub(super) enum Approval {
    #[default]
    None,
    /// The call needs approval even if nothing asks any more, since someone was asked.
    Required,
    /// An approver was told these reasons, and said yes.
    Given(Vec<Reason>),
}

impl Clearance {
    #[inline]
    pub fn needs_approval(&self) -> bool {
        match &self.approval {
            Approval::None => !self.asks.is_empty(),
            Approval::Required => true,
            Approval::Given(reasons) => !self.is_covered_by(reasons),
        }
    }

    pub fn has_approval_of(&self, reason: &Reason) -> bool {
        matches!(&self.approval, Approval::Given(reasons) if reason.is_covered_by(reasons))
    }

    pub fn is_covered_by(&self, reasons: &[Reason]) -> bool {
        self.asks.iter().all(|(reason, _)| reason.is_covered_by(reasons))
    }

    /// The depth of the outermost scope that asks.
    pub fn depth(&self) -> usize {
        self.asks.iter().map(|(_, depth)| *depth).max().unwrap_or(0)
    }

    /// What an approver is told. It is never empty, since no reasons would cover every guard.
    pub fn reasons(&self) -> Vec<Reason> {
        let changed = self.asks.is_empty().then_some(Reason::Changed);
        self.asks.iter().map(|(reason, _)| reason.clone()).chain(changed).collect()
    }

    /// The values that are the user's word once the call is cleared to run.
    pub fn vouched(&self) -> Vec<String> {
        let asked = self.asks.iter().filter_map(|(reason, _)| reason.ungrounded_value());
        asked.chain(&self.edited_values).cloned().collect()
    }
}
