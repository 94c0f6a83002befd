//! What people read about a registry: a reference page, a check that it is current, and lints.

mod drift;
mod example;
mod likeness;
mod lint;
mod lint_kind;
mod page;
mod pattern;
mod refused_types;

pub use drift::assert_current;
pub(crate) use example::made_up_value;
pub use lint::Lint;
pub use lint_kind::{LintKind, Severity};
#[cfg(feature = "snapshot")]
pub(crate) use {
    drift::{UPDATE, requested_update, write_dump},
    example::{made_up_object, text_guesses},
};
