//! A library whose tool `collect!` must not find.

/// Do nothing.
#[renamed::tool(crate = renamed)]
pub fn hidden() {}
