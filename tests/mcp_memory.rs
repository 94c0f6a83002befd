//! A program of its own with one test, since it counts every allocation of the process.

use toolwright::{Registry, tool};
use toolwright_mcp::Server;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// Count the numbers.
#[tool]
async fn count(numbers: Vec<u8>) -> usize {
    numbers.len()
}

#[tokio::test]
async fn a_huge_request_is_refused_before_a_tree_is_built() {
    let (url, serving) =
        Server::new(Registry::new([count_tool()]).unwrap()).listen(0).await.unwrap();
    tokio::spawn(serving);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let zeros = format!("[{}0]", "0,".repeat(7_500_000));
    let cases = [
        (
            r#""id": 1, "params": {"name": "count", "arguments": {"numbers": ZEROS}}"#,
            "isError\":true",
        ),
        (r#""id": 1, "params": {"name": "count", "_meta": {"numbers": ZEROS}}"#, "-32600"),
        (r#""id": ZEROS, "params": {"name": "count"}"#, "-32600"),
    ];
    for (members, refusal) in cases {
        let body = format!(r#"{{"jsonrpc": "2.0", "method": "tools/call", {members}}}"#);
        let request = (client.post(&url).body(body.replace("ZEROS", &zeros)))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2025-11-25");
        let before = MEMORY.current_usage();
        MEMORY.reset_peak_usage();
        let answer = request.send().await.unwrap().text().await.unwrap();
        let megabytes = (MEMORY.peak_usage() - before) >> 20;
        println!("{megabytes} MiB: {answer}");
        assert!(answer.contains(refusal) && megabytes < 100, "{megabytes} MiB: {answer}");
    }
}
