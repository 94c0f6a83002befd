//! `#[arg(with = ..)]`, and the same adapters on fields.
#![allow(dead_code)]

use std::{net::SocketAddr, time::Duration};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use test_support::{check_definitions, registry, schema, taking};
use toolwright::{
    Format, Patch, Registry, Tool,
    with::{Adapter, Base64, DurationText, Parsed, Seconds, Via},
};

#[derive(Debug, Deserialize, JsonSchema)]
struct Fields {
    /// How long.
    #[serde(with = "Via::<Seconds>")]
    wait: Duration,
    #[serde(with = "Via::<Option<Parsed>>", default)]
    host: Option<SocketAddr>,
    #[serde(with = "Via::<Patch<DurationText>>", default)]
    limit: Patch<Duration>,
}

#[serde_with::serde_as]
#[derive(Debug, Deserialize, JsonSchema)]
struct Millis(#[serde_as(as = "serde_with::DurationMilliSeconds<u64>")] Duration);

impl Adapter<Duration> for Millis {
    fn decode(self) -> Result<Duration, String> {
        Ok(self.0)
    }
}

/// A tool, the `v` that the model writes, and what the function gets or the model is told.
fn cases() -> Vec<(Tool, &'static str, &'static str)> {
    vec![
        (taking!(#[arg(with = Seconds)] v: Duration), "1.1", "1.1s"),
        (taking!(#[arg(with = Seconds)] v: Duration), "-1", "v: expected a number (at least 0)"),
        (
            taking!(#[arg(with = Seconds)] v: Duration),
            "1e30",
            "v: this number of seconds is out of range",
        ),
        (
            taking!(#[arg(with = Seconds, max = 60)] v: Duration),
            "61",
            "v: expected a number (at least 0, at most 60)",
        ),
        (taking!(#[arg(with = Seconds, default = 30)] v: Duration), "null", "30s"),
        (taking!(#[arg(with = DurationText)] v: Duration), r#""1h 30m""#, "5400s"),
        (
            taking!(#[arg(with = DurationText)] v: Duration),
            r#""30""#,
            "v: expected a duration with a unit",
        ),
        (
            taking!(#[arg(with = DurationText)] v: Duration),
            r#""5M""#,
            "v: expected a duration with a unit",
        ),
        (
            taking!(#[arg(with = DurationText)] v: Duration),
            r#""18446744073709551615s 1000ms""#,
            "v: expected a duration",
        ),
        (taking!(#[arg(with = DurationText)] v: Option<Duration>), "null", "None"),
        (taking!(#[arg(with = DurationText)] v: Option<Duration>), r#""1.5s""#, "Some(1.5s)"),
        (taking!(#[arg(with = Seconds)] v: Patch<Duration>), r#"{"clear":true}"#, "Clear"),
        (taking!(#[arg(with = Seconds)] v: Option<Option<Duration>>), "null", "None"),
        (taking!(#[arg(with = Base64)] v: &[u8]), r#""aGk\n""#, "[104, 105]"),
        (taking!(#[arg(with = Base64)] v: Vec<u8>), r#""h!""#, "v: expected standard Base64"),
        (
            taking!(#[arg(with = Base64)] v: [u8; 3]),
            r#""aGk=""#,
            "v: these 2 bytes are not a valid value",
        ),
        (taking!(#[arg(with = Parsed)] v: regex_lite::Regex), r#""a+""#, r#"Regex("a+")"#),
        (
            taking!(#[arg(with = Vec<Parsed>)] v: Vec<SocketAddr>),
            r#"["[::1]:1","x"]"#,
            "v: at index 1: invalid socket address",
        ),
        (taking!(#[arg(with = Millis)] v: Duration), "250", "250ms"),
        (
            taking!(v: Fields),
            r#"{"wait":2,"host":null,"limit":null}"#,
            "Fields { wait: 2s, host: None, limit: Keep }",
        ),
        (
            taking!(v: Fields),
            r#"{"wait":2,"host":"[::1]:1","limit":{"clear":true}}"#,
            "Fields { wait: 2s, host: Some([::1]:1), limit: Clear }",
        ),
        (taking!(v: Fields), r#"{"wait":2,"limit":"x"}"#, "v.limit: expected a duration"),
    ]
}

#[tokio::test]
async fn an_adapter_decodes_its_form_or_says_what_to_write() {
    for (tool, written, expected) in cases() {
        let outcome = test_support::call(tool, &format!(r#"{{"v":{written}}}"#)).await;
        let found =
            outcome.problems().first().map_or(outcome.text().to_owned(), ToString::to_string);
        assert!(found.starts_with(expected), "{written}: {found}");
    }
}

#[test]
fn the_schema_is_the_adapters_with_the_default_in_its_form() {
    let text = r#"A duration with its unit, such as 30s, 5m or 1h 30m. (default: "2m")"#;
    let tools = [
        taking!(#[arg(with = DurationText, default = "2m")] v: Duration),
        taking!(#[arg(with = DurationText, default = Duration::from_secs(2 * 60))] v: Duration),
    ];
    for tool in tools {
        let expected = json!({"type": "string", "description": text});
        assert_eq!(schema(tool, Format::Mcp)["properties"]["v"], expected);
    }
}

#[test]
fn a_default_that_the_adapter_or_a_bound_refuses_is_an_error() {
    let tools = [
        taking!(#[arg(with = DurationText, default = "soon")] v: Duration),
        taking!(#[arg(with = Seconds, default = 90, max = 60)] v: Duration),
    ];
    for tool in tools {
        let error = Registry::new([tool]).unwrap_err();
        assert!(error.message().contains("`v`: the default"), "{error}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_independent_judge_accepts_every_adapter() {
    let tools =
        cases().into_iter().enumerate().map(|(at, (tool, ..))| tool.with_name(format!("t{at}")));
    let registry = registry(tools);
    for format in Format::ALL {
        check_definitions(*format, false, &registry.definitions(*format));
    }
}

#[test]
fn a_documented_field_keeps_the_adapters_unit() {
    let wait = &schema(taking!(#[arg(flatten)] v: Fields), Format::Mcp)["properties"]["wait"];
    assert_eq!(wait["description"], "How long.\nIn seconds.");
}
