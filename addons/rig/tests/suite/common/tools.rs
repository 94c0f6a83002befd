//! Tools that write what they did in a log.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use toolwright::{Output, Patch, Registry, Tool, ToolError, tool};

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn add(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// A registry of `tools`, with a new log as its state.
pub fn logged(tools: impl IntoIterator<Item = Tool>) -> (Registry, Log) {
    let log = Log::default();
    (Registry::new(tools).unwrap().with_state(log.clone()), log)
}

/// Change a task.
#[tool]
pub async fn update_task(
    #[arg(min = 1)] id: u32,
    hours: BTreeMap<String, u8>,
    due: Patch<String>,
    owner: Patch<String>,
    #[state] log: &Log,
) -> &'static str {
    log.add(format!("{id} {hours:?} {due:?} {owner:?}"));
    "Updated."
}

/// Refund an order.
#[tool(confirm)]
pub async fn refund(order: u64, #[state] log: &Log) {
    log.add(format!("refund {order}"));
}

/// Delete one draft, or all of them.
#[tool]
pub async fn delete_drafts(only: Option<u64>, #[state] log: &Log) {
    log.add(format!("delete {only:?}"));
}

/// Do a job in several steps.
#[tool]
pub async fn work(job: &str, #[state] log: &Log) {
    log.add(format!("start {job}"));
    for _ in 0..100 {
        tokio::task::yield_now().await;
    }
    log.add(format!("end {job}"));
}

/// Wait for ever.
#[tool]
pub async fn hang() {
    std::future::pending().await
}

/// Use a database that is gone.
#[tool(exclusive)]
pub async fn query() -> Result<String, ToolError> {
    Err(ToolError::fatal("the password was refused"))
}

/// Record a measurement.
#[tool]
pub async fn measure(counts: Vec<u128>, scale: f64, #[state] log: &Log) {
    log.add(format!("{counts:?} {scale:?}"));
}

/// Export the year's files.
#[tool]
pub async fn export() -> Output {
    Output::text("Three files.")
        .with_document("sales.csv", "text/csv", "Oslo,12")
        .with_document("report.pdf", "application/pdf", "%PDF-1.7")
        .with_document("logs.zip", "application/zip", b"PK\x03\x04\xff")
}

/// Take a picture.
#[tool]
pub async fn photograph(media_type: &str) -> Output {
    Output::text("The door.").with_image(media_type, b"picture")
}

pub const PICTURE_IN_BASE64: &str = "cGljdHVyZQ==";
