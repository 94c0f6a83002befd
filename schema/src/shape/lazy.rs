//! An index for long lists of fields or values.

use std::{fmt, sync::OnceLock};

/// An index that is built at its first use. Comparisons ignore it, and a clone starts without it.
#[derive(Default)]
pub(crate) struct LazyIndex<T>(OnceLock<Box<T>>);

/// Up to this many entries, a search is faster than an index.
pub(crate) const FEW: usize = 16;

impl<T> LazyIndex<T> {
    pub fn get(&self, build: impl FnOnce() -> T) -> &T {
        self.0.get_or_init(|| Box::new(build()))
    }
}

impl<T> Clone for LazyIndex<T> {
    fn clone(&self) -> Self {
        Self(OnceLock::new())
    }
}

impl<T> PartialEq for LazyIndex<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> fmt::Debug for LazyIndex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
