//! A file that all workers append to, with a line for each thing that happened.

use std::{
    env,
    fs::{self, File},
    io::Write,
    process::{self, Command},
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread,
    time::Duration,
};

use crate::setting;

pub fn note(what: &str, id: &str, key: &str) {
    let line = format!("{what} {id} {key} {}\n", setting("NAME"));
    let ledger = File::options().append(true).open(setting("LEDGER"));
    ledger.and_then(|mut ledger| ledger.write_all(line.as_bytes())).unwrap();
}

pub async fn until_noted(what: &str, id: &str) {
    while !fs::read_to_string(setting("LEDGER")).unwrap().contains(&format!("{what} {id} ")) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// `DIE_AT=<point> <n>` kills the process when it passes that point for the n-th time.
pub fn pass(point: &str) {
    static PASSED: AtomicUsize = AtomicUsize::new(0);
    let Ok(fate) = env::var("DIE_AT") else { return };
    let Some(count) = fate.strip_prefix(point) else { return };
    if PASSED.fetch_add(1, SeqCst) + 1 == count.trim().parse::<usize>().unwrap() {
        Command::new("sh").args(["-c", &format!("kill -9 {}", process::id())]).status().unwrap();
        loop {
            thread::park();
        }
    }
}
