//! What people read about a registry: a reference page, a check that it is current, and lints.

mod drift;
mod likeness;
mod lint;
mod lint_kind;
mod page;
#[cfg(feature = "snapshot")]
pub(crate) mod snapshot;

pub use drift::assert_current;

pub use lint::Lint;
pub use lint_kind::{LintKind, Severity};
/// (Feature `snapshot`)
#[cfg(feature = "snapshot")]
pub use snapshot::{Change, Diff, Impact, Snapshot, assert_compatible};
