//! Text that a tool shows while it runs.

use std::time::Duration;

use serde_json::json;
use test_support::{Log, registry};
use toolwright::{Call, Format, Registry, Secrets, tool};

/// Write these pieces, and wait.
#[tool(timeout = "1s")]
async fn write(pieces: Vec<String>, #[arg(default)] seconds: u64, #[state] call: &Call) {
    pieces.iter().for_each(|piece| call.write_output(piece));
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}

async fn heard(tools: Registry, pieces: &[&str], seconds: u64) -> Vec<String> {
    let log = Log::default();
    let listening = log.clone();
    let tools = tools.on_output(move |_, text| listening.add(text));
    tools
        .call(Format::Mcp, "write", &json!({"pieces": pieces, "seconds": seconds}).to_string())
        .await;
    log.all()
}

fn tools() -> Registry {
    registry([write_tool()])
}

#[tokio::test(start_paused = true)]
async fn output_flows_word_by_word_and_its_end_comes_even_after_a_timeout() {
    assert_eq!(
        heard(tools(), &["Compiling al", "pha\n", "编译", "done"], 5).await,
        ["Compiling ", "alpha\n", "编译", "done"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_removed_wherever_the_pieces_part_it() {
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n".repeat(25)
    );
    for (text, secret) in [
        ("to postgres://app:hunter2@db/shop now", "hunter2"),
        ("using sk-proj-a1B2c3D4e5F6g7H8 now", "a1B2"),
        ("Authorization: Bearer a1B2c3D4e5F6g7H8\n now", "a1B2"),
        ("{\"password\": \"correct horse battery\"} now", "horse"),
        ("<Password>correct horse battery</Password> now", "horse"),
        ("to postgres://app:hunter2密码x9@db/shop now", "hunter2"),
        (&format!("{key}\n now"), "BAQEF"),
    ] {
        for size in [1, 2, 3, 7, 64, 700] {
            let pieces =
                Vec::from_iter(Vec::from_iter(text.chars()).chunks(size).map(String::from_iter));
            let pieces = Vec::from_iter(pieces.iter().map(String::as_str));
            let shown = heard(tools(), &pieces, 0).await.concat();
            assert!(
                !shown.contains(secret) && shown.contains("[redacted]") && shown.ends_with(" now"),
                "{size}: {shown}"
            );
            assert!(
                secret == "BAQEF" || shown == Secrets::default().scrub(text),
                "{size}: {shown}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_very_long_word_is_not_held_back() {
    let word = "a".repeat(5000);
    assert_eq!(
        Vec::from_iter(heard(tools(), &[&*word; 3], 0).await.iter().map(String::len)),
        [10_000, 5000]
    );
}

#[tokio::test(start_paused = true)]
async fn behind_hooks_output_flows_only_if_each_allows_it() {
    let allowing = tools().wrap(|_, next| next.allow_output().run());
    assert_eq!(heard(allowing.clone(), &["a\n", "b\n"], 0).await, ["a\n", "b\n"]);
    let silent = allowing.wrap(|_, next| next.run());
    assert_eq!(
        heard(silent, &["a\n", "b\n"], 0).await,
        ["[A hook withholds this call's output.]\n"]
    );
}
