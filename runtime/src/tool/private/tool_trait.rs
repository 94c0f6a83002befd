//! Refuses `#[tool]` on an implementation of a trait that has it too.

/// What the marker method of a `#[tool]` trait gives.
pub struct ToolTrait;

#[diagnostic::on_unimplemented(
    message = "this trait has `#[tool]`, so its implementations get their tools from it",
    label = "its tools are declared in the trait",
    note = "remove each `#[tool]` from this `impl`, and put options such as `confirm` in the trait"
)]
pub trait PlainTrait {}

#[diagnostic::do_not_recommend]
impl PlainTrait for () {}

pub fn tools_in_one_place(_: impl PlainTrait) {}
