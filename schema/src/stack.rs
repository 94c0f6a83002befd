//! Room for deep recursion. In a debug build, one level of a schema takes up to 30 KB of stack, and a
//! thread may have only 2 MB.

use std::{panic, thread};

/// The stack of any thread has room for this many levels of a schema.
pub const SHALLOW: usize = 32;

/// The most levels of a schema. WebAssembly has a stack of 1 MB, and no thread with a larger one.
pub(crate) const MAX_DEPTH: usize = if cfg!(target_family = "wasm") { SHALLOW } else { 128 };

/// Runs `work` on a thread with a large stack, or here if there are no threads, as in WebAssembly.
pub fn with_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| {
        match thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, &work) {
            Ok(thread) => thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => work(),
        }
    })
}
