//! Notices where serde swallowed a type's own refusal.
//!
//! A type may refuse a value that its schema allows, as a `SocketAddr` does. In an untagged enum,
//! serde then silently tries a later variant. We only see that it builds an error of our type. That
//! error gets no context, so each thread has a record.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
};

thread_local! {
    static HAS_NEW_REFUSAL: Cell<bool> = const { Cell::new(false) };
    /// The address of each node within a value that was read in spite of a refusal.
    static NODES: RefCell<HashSet<usize>> = RefCell::default();
}

/// Forgets the last attempt at decoding.
pub(crate) fn reset() {
    HAS_NEW_REFUSAL.set(false);
    NODES.take();
}

/// A type's own check has refused a value.
pub(crate) fn note_refusal() {
    HAS_NEW_REFUSAL.set(true);
}

/// Whether there has been a refusal since this was last asked.
pub(crate) fn take_refusal() -> bool {
    HAS_NEW_REFUSAL.take()
}

pub(crate) fn mark(node: usize) {
    NODES.with_borrow_mut(|nodes| nodes.insert(node));
}

pub(crate) fn is_marked(node: usize) -> bool {
    NODES.with_borrow(|nodes| nodes.contains(&node))
}
