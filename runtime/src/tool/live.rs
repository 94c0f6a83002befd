//! What a tool shows while it runs.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::{message::Progress, secrets::stream::StreamScrubber};

/// What a registry's listeners are told.
#[derive(Clone, Copy)]
pub(crate) enum Report<'a> {
    Progress(&'a Progress),
    Output(&'a str),
}

/// The output of one call, on its way to the listeners.
#[derive(Default)]
pub(crate) struct LiveOutput {
    scrubber: StreamScrubber,
    /// Set by a hook that has not allowed output.
    pub is_withheld: Arc<AtomicBool>,
    has_said_so: bool,
}

impl LiveOutput {
    /// What the listeners get now.
    pub fn push(&mut self, piece: &str) -> String {
        if !self.is_withheld.load(Ordering::SeqCst) {
            return self.scrubber.push(piece);
        }
        let is_first = !std::mem::replace(&mut self.has_said_so, true);
        if is_first { "[A hook withholds this call's output.]\n" } else { "" }.to_owned()
    }

    pub fn finish(&mut self) -> String {
        self.scrubber.finish()
    }
}
