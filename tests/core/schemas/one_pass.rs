//! The one-pass decoder agrees with the checker, and really takes the valid calls.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use fastrand::Rng;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{
    echo,
    generate::{garble, instance, mutate, object_schema},
    registry, rounds, schema, shared_lines,
};
use toolwright::{
    __private::{takes_one_pass, without_one_pass},
    CallRequest, Format, OutcomeKind, Patch, Registry, Tool, ToolError, tool,
};

use super::types;

/// One tool in one format, under each decoder.
struct Pair {
    name: String,
    format: Format,
    schema: Value,
    direct: Registry,
    slow: Registry,
    same: fn(&str, &str) -> bool,
}

impl Pair {
    fn in_each_format(tool: &Tool, same: fn(&str, &str) -> bool) -> impl Iterator<Item = Self> {
        Format::ALL.iter().map(move |&format| {
            let direct = registry([tool.clone()]).max_result_bytes(usize::MAX);
            let (name, schema) = (tool.name().to_owned(), schema(tool.clone(), format));
            Self { name, format, schema, slow: without_one_pass(direct.clone()), direct, same }
        })
    }

    /// What a hook sees, and the review by a rule, with what an approver is shown.
    async fn seen(&self, tools: &Registry, sent: &str) -> [String; 2] {
        let hooked = tools
            .clone()
            .wrap(|_, next| std::future::ready(ToolError::new(json!(next.arguments())).into()));
        let ruled = tools.clone().confirm_if(|arguments, _| arguments.to_string().len() % 4 != 0);
        let request = CallRequest::new(self.format, &self.name, sent).with_key("key");
        [
            hooked.call(self.format, &self.name, sent).await.text().to_owned(),
            json!(ruled.session().review(&request).await).to_string(),
        ]
    }

    /// Asserts that both read `sent` alike. If it needs no repair, says whether one pass took it.
    async fn compare(&self, sent: &str) -> Option<bool> {
        let Self { name, format, direct, slow, .. } = self;
        let (a, b) = (direct.call(*format, name, sent).await, slow.call(*format, name, sent).await);
        let agree =
            a.repairs() == b.repairs() && (a.text() == b.text() || (self.same)(a.text(), b.text()));
        assert!(
            agree && a.kind() != OutcomeKind::Panicked,
            "{format}: {sent}\n{a:?}\n{b:?}\n{}",
            self.schema
        );
        assert!(!takes_one_pass(slow, *format, name, sent));
        let is_taken = takes_one_pass(direct, *format, name, sent);
        if is_taken {
            assert_eq!(
                self.seen(direct, sent).await,
                self.seen(slow, sent).await,
                "{format}: {sent}"
            );
        }
        (!b.is_error() && b.repairs().is_empty()).then_some(is_taken)
    }

    /// Tries valid, wrong and damaged calls. Gives how many valid ones one pass took, and those it left.
    async fn compare_many(&self, rng: &mut Rng, count: usize) -> (usize, Vec<String>) {
        let (mut taken, mut left) = (0, Vec::new());
        for round in 0..count {
            let mut value = instance(rng, &self.schema, &self.schema, 0);
            if round % 3 == 1 {
                mutate(rng, &mut value);
            }
            let sent = if round % 2 == 0 { value.to_string() } else { format!("{value:#}") };
            let sent = if round % 3 == 2 { garble(rng, &sent) } else { sent };
            match self.compare(&sent).await {
                Some(true) => taken += 1,
                Some(false) => left.push(sent),
                None => {}
            }
        }
        (taken, left)
    }
}

/// serde makes its own choice of an untagged variant, and the checker must predict it.
const UNTAGGED: [&str; 3] = ["Delete", "Untagged", "Vec<Delete>"];
/// No single tag tells their forms apart.
const WITHOUT_ONE_TAG: [&str; 2] = ["FlatExternal", "FlatTwice"];
/// One pass leaves a call in which a further property comes before a field.
const OPEN: [&str; 2] = ["FlatAny", "FlatMap"];

#[tokio::test]
async fn for_each_type_both_decoders_agree_and_one_pass_takes_the_valid_calls() {
    let mut failures = Vec::new();
    for case in types::all() {
        for pair in Pair::in_each_format(&case.tool, case.same) {
            let (taken, left) = pair.compare_many(&mut Rng::with_seed(3), rounds(90)).await;
            let is_as_promised = match case.rust {
                rust if UNTAGGED.contains(&rust) || WITHOUT_ONE_TAG.contains(&rust) => true,
                rust if OPEN.contains(&rust) => taken > 0,
                _ => taken > 0 && left.is_empty(),
            };
            if !is_as_promised {
                failures.push(format!(
                    "{} in {}: {taken} taken, and not {:?}",
                    case.rust,
                    pair.format,
                    left.first()
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[tokio::test]
async fn both_decoders_agree_on_generated_schemas() {
    let (mut rng, mut taken, mut left) = (Rng::with_seed(4), 0, 0);
    for round in 0..rounds(150) {
        let mut written = object_schema(&mut rng, 3).to_string();
        if round % 3 == 0 {
            written = written.replace("anyOf", "oneOf");
        }
        let Ok(tool) = echo("take", serde_json::from_str(&written).unwrap()) else { continue };
        for pair in Pair::in_each_format(&tool, |_, _| false) {
            let counts = pair.compare_many(&mut rng, 12).await;
            (taken, left) = (taken + counts.0, left + counts.1.len());
        }
    }
    assert!(taken > 2 * left, "{taken} taken, {left} left");
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn both_decoders_agree_on_real_tools_and_one_pass_takes_most_valid_calls() {
    let (mut rng, mut taken, mut left) = (Rng::with_seed(5), 0, 0);
    for line in shared_lines("schemas/mcp-tools.jsonl") {
        let tool = echo("take", line["parameters"].clone()).unwrap();
        for pair in Pair::in_each_format(&tool, |_, _| false) {
            let counts = pair.compare_many(&mut rng, rounds(6)).await;
            (taken, left) = (taken + counts.0, left + counts.1.len());
        }
    }
    println!("One pass took {taken} of {} valid calls", taken + left);
    assert!(taken > 9 * left, "{taken} taken, {left} left");
}

#[derive(Debug, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "read through `Debug`")]
struct Inner {
    due: Patch<String>,
    #[serde(default = "half")]
    share: f32,
    extra: Option<Value>,
}

fn half() -> f32 {
    0.5
}

/// Change things.
#[tool]
#[expect(clippy::too_many_arguments)]
async fn update(
    #[arg(alias = "old")] new: Option<u8>,
    note: Option<Option<String>>,
    inner: Patch<Inner>,
    tags: Option<BTreeSet<String>>,
    counts: Option<BTreeMap<i8, u8>>,
    free: Option<Value>,
    price: Option<rust_decimal::Decimal>,
    #[arg(with = toolwright::with::Seconds, default = 5)] wait: Duration,
) -> String {
    format!("{new:?} {note:?} {inner:?} {tags:?} {counts:?} {free:?} {price:?} {wait:?}")
}

fn update_in(format: Format) -> Pair {
    Pair::in_each_format(&update_tool(), |_, _| false).find(|pair| pair.format == format).unwrap()
}

#[tokio::test]
async fn both_decoders_agree_on_an_update_tool() {
    for pair in Pair::in_each_format(&update_tool(), |_, _| false) {
        let (taken, left) = pair.compare_many(&mut Rng::with_seed(6), rounds(300)).await;
        assert!(taken > 0 && left.is_empty(), "{}: {left:?}", pair.format);
    }
}

#[tokio::test]
async fn one_pass_takes_each_wire_form() {
    for (format, sent) in [
        (Format::Chat, r#"{"old": 1}"#),
        (Format::Chat, r#"{"\u006eew": 1}"#),
        (Format::Chat, r#"{"note": { "clear" : true }, "inner": {"due": {"clear": true}}}"#),
        (Format::Chat, r#"{"note": null, "inner": {"extra": " null", "share": 0.1234567891}}"#),
        (Format::Chat, r#"{"counts": [{"key": -1, "value": 2}, {"key": 1, "value": 2}]}"#),
        (Format::Chat, r#"{"free": "{\"a\\n\": [-0, 1e2, {\"a\\n\": \"\\u00e9\"}]}"}"#),
        (Format::Chat, r#"{"price": 1.10, "tags": ["a", "A"], "wait": 7}"#),
        (Format::Mcp, r#"{"note": null, "counts": {"-1": 2, "1": 2}, "free": {"a": {"a": 1}}}"#),
    ] {
        assert_eq!(update_in(format).compare(sent).await, Some(true), "{sent}");
    }
}

#[tokio::test]
async fn one_pass_lets_no_repeat_or_broken_form_through() {
    let deep = format!(r#"{{"free": "{}{}"}}"#, "[".repeat(64), "]".repeat(64));
    for (format, sent) in [
        (Format::Chat, r#"{"old": 1, "new": 1}"#),
        (Format::Chat, r#"{"new": null, "\u006eew": 1}"#),
        (Format::Chat, r#"{"tags": ["a", "b", "\u0061"]}"#),
        (Format::Chat, r#"{"note": {"clear": false}}"#),
        (Format::Chat, r#"{"note": {"clear": true, "clear": true}}"#),
        (Format::Chat, r#"{"counts": [{"key": 1, "value": 2}, {"key": 1, "value": 3}]}"#),
        (Format::Chat, r#"{"counts": [{"key": 1, "value": 2, "value": 3}]}"#),
        (Format::Chat, r#"{"free": "{\"a\": {\"b\": 1}, \"a\": 2}"}"#),
        (Format::Chat, r#"{"free": "[1] 2"}"#),
        (Format::Chat, r#"{"free": "[1", "new": 1}"#),
        (Format::Chat, r#"{"tags": ["a",]}"#),
        (Format::Chat, r#"{"new": 1,}"#),
        (Format::Chat, "{}\0"),
        (Format::Chat, &deep),
        (Format::Mcp, r#"{"counts": {"1": 2, "01": 3}}"#),
        (Format::Mcp, r#"{"free": {"$serde_json::private::RawValue": "1"}}"#),
        (Format::Mcp, r#"{"free": 1e999}"#),
        (Format::Mcp, r#"{"free": 18446744073709551616000000000000000000000}"#),
    ] {
        assert_eq!(update_in(format).compare(sent).await, None, "{sent}");
    }
}

#[tokio::test]
async fn a_long_list_of_json_text_needs_no_deep_stack() {
    let tool =
        echo("take", json!({"properties": {"all": {"type": "array", "items": {}}}})).unwrap();
    let sent = json!({"all": vec![r#""a""#; 100_000]}).to_string();
    assert!(takes_one_pass(&registry([tool]), Format::Chat, "take", &sent));
}

/// Pay an amount.
#[tool]
async fn pay(amount: bigdecimal::BigDecimal) -> String {
    amount.to_scientific_notation()
}

/// Text that took one pass goes back to the provider unchecked, so serde_json must read it.
#[tokio::test]
async fn one_pass_takes_only_text_that_serde_json_reads() {
    let tools = registry([pay_tool()]);
    for (sent, in_one_pass) in [(r#"{"amount":1e300}"#, true), (r#"{"amount":1e999}"#, false)] {
        assert_eq!(takes_one_pass(&tools, Format::Mcp, "pay", sent), in_one_pass, "{sent}");
        assert!(!tools.call(Format::Mcp, "pay", sent).await.is_error(), "{sent}");
    }
}
