//! Asks serde what a schema cannot show, by decoding a variation of the arguments.
//!
//! serde builds every error through our type, even one that it then swallows. It gives an error no
//! context, so the record is kept for each thread.

use std::{cell::RefCell, collections::BTreeMap};

use super::Natural;

thread_local! {
    static RECORD: RefCell<Option<Complaints>> = const { RefCell::new(None) };
}

/// An error that serde built.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Complaint {
    Missing(&'static str),
    Refused(String),
    WrongType {
        expected: String,
    },
    /// With the name of the field that the repeated key fills.
    Duplicate(&'static str),
}

/// How often serde built each error.
pub(super) type Complaints = BTreeMap<Complaint, usize>;

/// Decodes a variation. Gives the errors that serde swallowed, or else all that it built.
pub(super) type Ask<'a, 't> = &'a mut dyn FnMut(&Natural<'t>) -> Result<Complaints, Complaints>;

pub(super) fn note(complaint: impl FnOnce() -> Complaint) {
    if RECORD.with_borrow(Option::is_some) {
        let complaint = complaint();
        RECORD
            .with_borrow_mut(|all| *all.get_or_insert_default().entry(complaint).or_default() += 1);
    }
}

/// Runs `decode`, and gives the errors that serde built meanwhile.
pub(super) fn record<T>(decode: impl FnOnce() -> T) -> (T, Complaints) {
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
