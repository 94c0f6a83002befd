//! What differs from one target or executor to the next: threads, timers and unwinding.
//!
//! Bounds on the application's values use the `Send` and `Sync` of this module. Natively they are
//! the standard traits. On wasm32-unknown-unknown every type has them, and [`portable`] makes up
//! for that before the value is stored. So a registry has the standard traits on every target.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use tokio::{runtime::Handle, sync::oneshot, time::Timeout};

pub use self::chosen::*;
use crate::message::Outcome;

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
mod chosen {
    pub use std::marker::{Send, Sync};

    pub(crate) use futures_util::future::BoxFuture;
    pub(crate) use std::convert::{identity as portable, identity as take};

    pub(crate) type Portable<T> = T;
    pub(crate) const IS_BARE_WASM: bool = false;
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod chosen {
    pub(crate) use futures_util::future::LocalBoxFuture as BoxFuture;
    pub(crate) use send_wrapper::SendWrapper as Portable;

    /// There are no threads and no clock, and a panic cannot be caught.
    pub(crate) const IS_BARE_WASM: bool = true;

    /// Every type has this here.
    pub trait Send {}
    impl<T: ?Sized> Send for T {}
    /// Every type has this here.
    pub trait Sync {}
    impl<T: ?Sized> Sync for T {}

    pub(crate) fn portable<T>(value: T) -> Portable<T> {
        Portable::new(value)
    }

    pub(crate) fn take<T>(value: Portable<T>) -> T {
        value.take()
    }
}

/// `future` under the time limit of this `option`, or a refusal if no timer can enforce that.
pub(crate) fn timed<F: Future>(
    option: &str,
    limit: Duration,
    future: F,
) -> Result<Timeout<F>, Outcome> {
    let refusal = || Outcome::not_run(format!("`{option}` needs a tokio runtime with timers"));
    let has_runtime = !IS_BARE_WASM && Handle::try_current().is_ok();
    // Only a panic shows that a runtime was built without timers.
    let start = AssertUnwindSafe(|| tokio::time::timeout(limit, future));
    has_runtime.then(|| catch_unwind(start).ok()).flatten().ok_or_else(refusal)
}

/// Runs blocking code where it holds up no other call: on tokio's pool, or else on a new thread.
/// WebAssembly has neither, so there it runs in place.
pub(crate) async fn unblock(
    run: impl FnOnce() -> Outcome + std::marker::Send + 'static,
) -> Outcome {
    let (sender, receiver) = oneshot::channel();
    let job = move || drop(sender.send(catch_unwind(AssertUnwindSafe(run))));
    match Handle::try_current() {
        _ if cfg!(target_family = "wasm") => job(),
        Ok(runtime) => drop(runtime.spawn_blocking(job)),
        Err(_) => drop(std::thread::Builder::new().spawn(job)),
    }
    let Ok(ended) = receiver.await else { return Outcome::not_run("no thread could take it") };
    ended.unwrap_or_else(Outcome::panicked)
}
