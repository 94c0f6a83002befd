//! Records the errors that serde builds. An error gets no context, so each thread has a record.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use crate::decode::one_pass::HAS_FAILED;

thread_local! {
    static RECORD: RefCell<Option<Complaints>> = const { RefCell::new(None) };
    static LAST_MISSING: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// An error that serde built.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Complaint {
    Missing(&'static str),
    Refused(String),
    /// With what the type says that it expects.
    WrongType(String),
    /// With the name of the field that the repeated key fills.
    Duplicate(&'static str),
}

/// How often serde built each error.
pub(crate) type Complaints = BTreeMap<Complaint, usize>;

pub(crate) fn note(complaint: impl FnOnce() -> Complaint) {
    if RECORD.with_borrow(Option::is_some) {
        let complaint = complaint();
        RECORD
            .with_borrow_mut(|all| *all.get_or_insert_default().entry(complaint).or_default() += 1);
    }
}

pub(crate) fn note_missing(name: &'static str) {
    LAST_MISSING.set(Some(name));
    note(|| Complaint::Missing(name));
}

/// Lets a type swallow serde's error for a missing field, as a `Patch` does. Both decoders would
/// otherwise take that error as a sign of lost data.
pub struct Checkpoint {
    has_failed: bool,
}

impl Checkpoint {
    /// Notes the state of the decoders. Call this before asking serde for the field.
    #[inline]
    pub fn take() -> Self {
        LAST_MISSING.set(None);
        Self { has_failed: HAS_FAILED.get() }
    }

    /// Takes back the error for the missing field.
    pub fn restore(self) {
        HAS_FAILED.set(self.has_failed);
        let Some(missing) = LAST_MISSING.take().map(Complaint::Missing) else { return };
        RECORD.with_borrow_mut(|record| {
            let Some(all) = record else { return };
            let others = all.remove(&missing).filter(|count| *count > 1);
            all.extend(others.map(|count| (missing, count - 1)));
        });
    }
}

/// Runs `decode`, and gives the errors that serde built meanwhile.
pub(crate) fn record<T>(decode: impl FnOnce() -> T) -> (T, Complaints) {
    /// A `Deserialize` may panic, or call a tool itself.
    struct Restore(Option<Complaints>);
    impl Drop for Restore {
        fn drop(&mut self) {
            RECORD.set(self.0.take());
        }
    }
    let _outer = Restore(RECORD.replace(Some(Complaints::new())));
    (decode(), RECORD.take().unwrap_or_default())
}
