//! The tools in the requests that the framework sends, with its strict mode on.

#![allow(dead_code, reason = "only the schemas of these types matter")]

use std::{
    collections::{BTreeSet, HashMap},
    io::Write,
    process::{Command, Stdio},
};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use toolwright::{Format, Registry, tool};

use super::{FORMATS, provider::Provider, tools::*};
use crate::converse;

/// A place on the way.
#[derive(Deserialize, JsonSchema)]
struct Stop {
    /// The city's name.
    city: String,
    #[serde(default)]
    nights: u8,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "by")]
enum Travel {
    Train { class: Option<u8> },
    Foot,
}

/// Plan a trip.
#[tool]
async fn plan_trip(
    /// Where it begins.
    start: Stop,
    /// Where it ends.
    end: Option<Stop>,
    travel: Travel,
    position: (f64, f64),
    #[arg(min_len = 1)] tags: BTreeSet<String>,
    by_day: HashMap<u8, Vec<Stop>>,
    notes: Value,
) {
    let _ = (start, end, travel, position, tags, by_day, notes);
}

/// Find an airport.
#[tool]
async fn find_airport(#[arg(pattern = "^[A-Z]{3}$")] code: String) -> String {
    code
}

#[derive(Deserialize, JsonSchema)]
struct Outline {
    title: String,
    /// The sections under this one.
    sections: Vec<Outline>,
}

/// Save an outline.
#[tool]
async fn save_outline(
    /// The whole outline.
    outline: Outline,
) {
    let _ = outline;
}

/// Tools that can all be strict in `format`.
fn varied(format: Format) -> Registry {
    let tools = [update_task_tool(), plan_trip_tool(), find_airport_tool(), hang_tool()];
    let recursive = (format != Format::Anthropic).then(save_outline_tool);
    logged(tools.into_iter().chain(recursive)).0
}

async fn asked_with(registry: &Registry, format: Format) -> Provider {
    let provider = Provider::start(format, []).await;
    converse(registry, &provider.endpoint).await.unwrap();
    provider
}

#[tokio::test]
async fn schemas_arrive_as_we_wrote_them() {
    for format in FORMATS {
        // rig moves a pattern into the description for Anthropic.
        let registry = varied(format)
            .filter(|tool| format != Format::Anthropic || tool.name() != "find_airport");
        let ours: Vec<_> = registry.definitions(format).iter().map(|it| it.schema()).collect();
        let sent = asked_with(&registry, format).await.schemas();
        assert!(sent == ours, "{format:?}:\n{}\n{}", Value::from(sent), Value::from(ours));
    }
}

#[tokio::test]
async fn properties_arrive_in_declared_order() {
    for format in FORMATS {
        let schemas = asked_with(&logged([update_task_tool()]).0, format).await.schemas();
        let names = Vec::from_iter(schemas[0]["properties"].as_object().unwrap().keys());
        assert_eq!(names, ["id", "hours", "due", "owner"], "{format:?}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared/check-definitions"]
async fn the_requests_pass_check_definitions() {
    for (format, name) in FORMATS.into_iter().zip(["chat", "responses", "anthropic", "gemini"]) {
        let registry = varied(format);
        let tools = asked_with(&registry, format).await.last_request()["tools"].to_string();
        let mut checker =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/check-definitions"))
                .arg(name)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .expect("../shared/check-definitions is missing");
        checker.stdin.take().unwrap().write_all(tools.as_bytes()).unwrap();
        let verdict = String::from_utf8(checker.wait_with_output().unwrap().stdout).unwrap();
        let strict = if format == Format::Gemini { 0 } else { registry.len() };
        let conforming = format!("{} tools conform ({strict} strict)\n", registry.len());
        assert_eq!(verdict, conforming, "{tools}");
    }
}
