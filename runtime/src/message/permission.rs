//! What a guard answers.

/// What a [guard](crate::Tool::guard) says about one call. Among several guards, the strictest wins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// The call may run.
    Allow,
    /// The call needs approval.
    Ask,
    /// The call does not run, whatever an approver says. The model reads this reason.
    Deny(String),
}

impl Permission {
    /// The answer of a `confirm_if` rule.
    pub(crate) fn ask_if(rule_holds: bool) -> Self {
        if rule_holds { Self::Ask } else { Self::Allow }
    }
}
