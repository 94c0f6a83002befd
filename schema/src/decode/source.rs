//! How either decoder hands one value to each parameter of a function.

use serde_core::de::{DeserializeOwned, Error};

use super::{BorrowCheck, Borrowable, Kept, Mismatch, Natural};

/// One value, which can be decoded as any type.
pub trait Source {
    /// Why the value does not fit the type.
    type Error: Error;

    /// Decodes the value.
    fn take<T: DeserializeOwned>(self) -> Result<T, Self::Error>;

    /// Copies the value, for a type that borrows from it. `check` must accept the value.
    fn keep(self, check: BorrowCheck) -> Result<Kept, Self::Error>;
}

/// A place for the value of each parameter.
pub trait Slots {
    /// Decodes the parameter at `index`.
    fn fill<S: Source>(&mut self, index: usize, source: S) -> Result<(), S::Error>;
}

impl Source for &Natural<'_> {
    type Error = Mismatch;

    fn take<T: DeserializeOwned>(self) -> Result<T, Mismatch> {
        self.borrow_as()
    }

    fn keep(self, check: BorrowCheck) -> Result<Kept, Mismatch> {
        check(Borrowable(self)).map(|()| Kept::of(self))
    }
}
