//! Timeouts around real sockets and threads, where a paused clock would jump too early. A test sets
//! a limit that no machine is slow enough to reach, waits for the right moment, and skips past it.

use std::time::Duration;

pub const HOUR: Duration = Duration::from_secs(3600);

pub async fn until(condition: impl Fn() -> bool) {
    while !condition() {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

pub async fn skip(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}
