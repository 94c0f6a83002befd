//! A server of ours with one tool for each thing that a result or a connection can do.

use std::{collections::BTreeMap, process::Command, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use test_support::{child_test, clock::HOUR, echo, is_child, registry};
use toolwright::{Call, Format, Output, Progress, Registry, tool};
use toolwright_mcp::{Client, LiveRegistry, Server};

pub const PDF: &[u8] = b"%PDF-1.7\n\xff\xfe";
const CHILD: &str = "shop::a_registry_is_served_on_stdio";

#[derive(Serialize, JsonSchema)]
pub struct Item {
    name: String,
    count: u32,
    parts: Vec<Item>,
}

fn item() -> Item {
    let lid = Item { name: "lid".to_owned(), count: 1, parts: Vec::new() };
    Item { name: "pot".to_owned(), count: 2, parts: vec![lid] }
}

/// Look up an item.
#[tool(title = "Stock", read_only, idempotent, closed_world)]
pub async fn stock() -> Item {
    item()
}

/// Search.
#[tool]
pub async fn search() -> Vec<Item> {
    vec![item()]
}

/// Find nothing.
#[tool]
pub async fn find() -> Option<Item> {
    None
}

/// Count.
#[tool]
fn count(to: u32, #[state] call: &Call) -> u32 {
    for done in 1..=to {
        call.report_progress(Progress::new(done.into()).with_total(to.into()).with_message("Busy"));
    }
    to
}

/// Print an invoice.
#[tool]
async fn invoice() -> Output {
    let output = Output::text("Here.").with_document("März 1/2.pdf", "application/pdf", PDF);
    output.with_document("rows.csv", "text/csv", "a,b")
}

/// Refund.
#[tool(confirm, non_destructive)]
async fn refund() -> String {
    "Refunded.".to_owned()
}

/// Repeat two numbers.
#[tool]
pub async fn repeat(id: u128, amount: Option<rust_decimal::Decimal>) -> String {
    format!("{id} {}", amount.unwrap_or_default())
}

/// Add a tool.
#[tool]
async fn grow(#[state] tools: &Arc<LiveRegistry>) {
    let added = registry([echo("added", json!({"type": "object"})).unwrap()]);
    tools.replace(tools.current().filter(|tool| tool.name() != "added").merge(added).unwrap());
}

/// Note the call in a file, and end the process.
#[tool]
fn die(diary: &str) {
    std::fs::write(diary, std::fs::read_to_string(diary).unwrap_or_default() + "died\n").unwrap();
    std::process::exit(1)
}

/// Wait for a cancel, and write to a file a little later.
#[tool]
async fn linger(diary: &str, #[state] call: &Call) {
    call.cancelled().await;
    tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    std::fs::write(diary, "Finished.").unwrap();
}

/// Report which key is used.
#[tool]
async fn sign_in(#[state] call: &Call) {
    let message = format!("Using {}", std::env::var("API_KEY").unwrap_or_default());
    call.report_progress(message.as_str());
}

/// The process's id.
#[tool]
async fn process() -> u32 {
    std::process::id()
}

/// The process's environment.
#[tool]
async fn variables() -> BTreeMap<String, String> {
    std::env::vars().collect()
}

pub fn tools() -> LiveRegistry {
    let all = registry([
        stock_tool(),
        search_tool(),
        find_tool(),
        count_tool(),
        invoice_tool(),
        refund_tool(),
        repeat_tool(),
        grow_tool(),
        die_tool(),
        linger_tool(),
        sign_in_tool(),
        process_tool(),
        variables_tool(),
    ]);
    let live = LiveRegistry::new(all.clone());
    live.replace(all.with_state(Arc::new(live.clone())));
    live
}

pub async fn url() -> String {
    super::listen(Server::live(tools())).await
}

pub fn command() -> Command {
    child_test(CHILD)
}

/// The program and its arguments, for those who start it with `TOOLWRIGHT_CHILD` set.
pub fn words() -> Vec<String> {
    let command = command();
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.display().to_string()).collect()
}

pub async fn spawn(command: Command) -> Registry {
    Client::new().timeout(HOUR).spawn(command).await.unwrap().into_registry()
}

#[tokio::test]
async fn a_registry_is_served_on_stdio() {
    if is_child() {
        // Ends the test harness's own line.
        println!();
        Server::live(tools()).serve_stdio().await.unwrap();
        std::process::exit(0);
    }
    let outcome = spawn(command()).await.call(Format::Mcp, "count", r#"{"to": 2}"#).await;
    assert_eq!(outcome.text(), "2");
}
