//! Calls on another executor, and on a tokio runtime that has no timers.

use std::{
    pin::pin,
    sync::{Arc, Barrier},
    task::{Context, Poll, Wake, Waker},
    thread::{self, Thread},
};

use futures_util::future::join;
use test_support::clock::HOUR;
use toolwright::{CallRequest, Format, Outcome, OutcomeKind, Registry, tool};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (mut future, waker) = (pin!(future), Waker::from(Arc::new(Unpark(thread::current()))));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

/// Wait for another call.
#[tool]
fn meet(#[state] barrier: &Barrier) -> &'static str {
    barrier.wait();
    "met"
}

/// Panic.
#[tool]
fn crash() {
    panic!("it ran");
}

fn crashing() -> Registry {
    Registry::new([crash_tool()]).unwrap()
}

fn assert_lacks_timers(outcome: &Outcome, limit: &str) {
    let text = format!("`{limit}` needs a tokio runtime with timers");
    assert!(outcome.kind() == OutcomeKind::NotRun && outcome.text().contains(&text), "{outcome:?}");
}

#[test]
fn plain_functions_run_side_by_side() {
    let registry = Registry::new([meet_tool()]).unwrap().with_state(Barrier::new(2));
    let meet = || registry.call(Format::Chat, "meet", "{}");
    let (first, second) = block_on(join(meet(), meet()));
    assert_eq!([first.text(), second.text()], ["met", "met"]);
}

#[test]
fn the_panic_of_a_plain_function_is_its_outcome() {
    assert_eq!(block_on(crashing().call(Format::Chat, "crash", "{}")).cause(), "it ran");
}

#[test]
fn a_timeout_refuses_the_call() {
    let outcome = block_on(crashing().timeout(HOUR).call(Format::Chat, "crash", "{}"));
    assert_lacks_timers(&outcome, "timeout");
}

#[test]
fn a_timeout_refuses_the_call_on_a_runtime_without_timers() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let outcome = runtime.block_on(crashing().timeout(HOUR).call(Format::Chat, "crash", "{}"));
    assert_lacks_timers(&outcome, "timeout");
}

#[test]
fn a_timeout_refuses_the_call_before_its_preview() {
    let tool = crash_tool().confirm().timeout(HOUR).preview(|_, _| async { panic!("it ran") });
    let outcome = block_on(Registry::new([tool]).unwrap().call(Format::Chat, "crash", "{}"));
    assert_lacks_timers(&outcome, "timeout");
}

#[test]
fn max_wait_refuses_the_call() {
    let (session, request) = (crashing().session(), CallRequest::new(Format::Chat, "crash", "{}"));
    assert_lacks_timers(block_on(session.max_wait(HOUR).execute(&request)).outcome(), "max_wait");
}
