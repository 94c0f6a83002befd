//! One parameter's value, from whichever decoder reads it.

use serde_core::de::DeserializeOwned;

use super::{BorrowCheck, Borrowable, Kept, Mismatch, Natural, one_pass::Guided};

/// One parameter's part of an [`Input`](crate::Input).
///
/// This is no trait, so that the walk over the parameters is compiled once, and not for each function.
pub struct Source<'r, 'de>(Stage<'r, 'de>);

enum Stage<'r, 'de> {
    Text(Guided<'r, 'de>),
    Checked(&'r Natural<'de>),
}

/// Decodes the parameter at an index, and keeps its value.
pub type Fill<'a> = &'a mut dyn FnMut(usize, Source<'_, '_>) -> Result<(), Mismatch>;

impl<'r, 'de> Source<'r, 'de> {
    pub(super) fn text(text: Guided<'r, 'de>) -> Self {
        Self(Stage::Text(text))
    }

    pub(super) fn checked(natural: &'r Natural<'de>) -> Self {
        Self(Stage::Checked(natural))
    }

    /// Decodes the value.
    #[inline]
    pub fn take<T: DeserializeOwned>(self) -> Result<T, Mismatch> {
        match self.0 {
            Stage::Text(text) => T::deserialize(text).map_err(|_| Mismatch::needs_checker()),
            Stage::Checked(natural) => natural.borrow_as(),
        }
    }

    /// Copies the value, for a type that borrows from it. `check` must accept the value.
    pub fn keep(self, check: BorrowCheck) -> Result<Kept, Mismatch> {
        let Stage::Checked(natural) = self.0 else { return Err(Mismatch::needs_checker()) };
        check(Borrowable(natural)).map(|()| Kept::of(natural))
    }
}
