//! What rules and approvers see is what the function gets.
#![allow(dead_code)]

use std::{collections::BTreeSet, net::SocketAddr};

use fastrand::Rng;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{
    Log, call,
    generate::{instance, mutate},
    registry, schema, taking,
};
use toolwright::{Format, OutcomeKind, ProblemKind, Registry, Tool, Turn};

use super::types::{self, Delete};

/// Whether `got` has each value of `shown`. An absent field of `got` is written as null.
fn has_all(got: &Value, shown: &Value) -> bool {
    match (got, shown) {
        (Value::Object(got), Value::Object(shown)) => {
            got.iter().all(|(key, got)| has_all(got, shown.get(key).unwrap_or(&Value::Null)))
        }
        (Value::Array(got), Value::Array(shown)) => {
            got.iter().all(|got| shown.iter().any(|shown| has_all(got, shown)))
        }
        (got, shown) => got.is_null() || !shown.is_null(),
    }
}

#[tokio::test]
async fn what_an_approver_sees_is_whole_and_decodes_to_what_the_function_gets() {
    let mut rng = Rng::with_seed(6);
    for (case, format) in
        types::all().iter().flat_map(|case| Format::ALL.iter().map(move |f| (case, *f)))
    {
        let (seen, wire) = (Log::default(), schema(case.tool.clone(), format));
        let (plain, log) = (registry([case.tool.clone()]), seen.clone());
        let asking = registry([case.tool.clone().confirm()]).on_approval(move |pending, _| {
            log.add(pending.arguments().to_string());
            async { toolwright::Decision::Approve }
        });
        for round in 0..60 {
            let mut sent = instance(&mut rng, &wire, &wire, 0);
            if round % 4 == 0 {
                mutate(&mut rng, &mut sent);
            }
            let got = asking.call(format, "take", &sent.to_string()).await;
            if got.is_error() {
                continue;
            }
            let shown = seen.all().pop().unwrap();
            let again = plain.call(Format::Mcp, "take", &shown).await;
            let [got_value, shown_value]: [Value; 2] =
                [got.text(), &shown].map(|text| serde_json::from_str(text).unwrap());
            assert!(
                (got.text() == again.text() || (case.same)(got.text(), again.text()))
                    && has_all(&got_value, &shown_value["value"]),
                "{} in {format}: {sent} was shown as {shown}, and ran as {}",
                case.rust,
                got.text()
            );
        }
        assert!(!seen.all().is_empty(), "nothing ran for {} in {format}", case.rust);
    }
}

fn ruled(tool: Tool, rule: fn(&Value) -> bool) -> Registry {
    registry([tool.confirm_if(move |arguments, _| rule(&arguments["v"]))])
}

async fn is_asked(registry: &Registry, value: &str) -> bool {
    let outcome = registry.call(Format::Chat, "take", &format!(r#"{{"v":{value}}}"#)).await;
    assert!(matches!(outcome.kind(), OutcomeKind::Denied | OutcomeKind::Success), "{outcome:?}");
    outcome.is_error()
}

#[tokio::test]
async fn a_rule_sees_the_defaults_of_the_variant_that_runs() {
    let registry = ruled(taking!(v: Delete), |v| v["dry_run"] == false);
    assert!(is_asked(&registry, r#"{"id":"*"}"#).await);
    assert!(!is_asked(&registry, r#"{"id":7}"#).await);
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Target {
    One {
        host: SocketAddr,
        #[serde(default)]
        force: u8,
    },
    Many {
        host: String,
        #[serde(default = "nine")]
        force: u8,
    },
}

fn nine() -> u8 {
    9
}

#[tokio::test]
async fn a_call_whose_variant_only_serde_knows_is_asked_about_with_no_guessed_default() {
    let registry = ruled(taking!(v: Target), |v| v["force"] == 9);
    let mut turn = Turn::calling([("take", json!({"v": {"host": "*"}}))]);
    assert_eq!(registry.review(&mut turn).await[0].arguments(), &json!({"v": {"host": "*"}}));
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Restart {
    One { host: SocketAddr, dry_run: bool },
    Many { host: String },
}

#[tokio::test]
async fn a_later_variant_that_would_drop_a_property_does_not_run() {
    let sent = r#"{"v":{"host":"*","dry_run":true}}"#;
    let outcome = call(taking!(v: Restart), sent).await;
    assert_eq!(outcome.kind(), OutcomeKind::InvalidArguments, "{outcome:?}");
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Host {
    Address(SocketAddr),
    Name(String),
}

#[tokio::test]
async fn a_variant_passed_over_elsewhere_refuses_nothing() {
    let sent = r#"{"v":{"0":"db","1":{"host":"1.1.1.1:1","dry_run":true}}}"#;
    let outcome = call(taking!(v: (Host, Restart)), sent).await;
    assert_eq!(outcome.text(), r#"(Name("db"), One { host: 1.1.1.1:1, dry_run: true })"#);
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Prices {
    #[serde(default = "list_prices")]
    each: Vec<Decimal>,
}

fn list_prices() -> Vec<Decimal> {
    vec![5000.into()]
}

#[tokio::test]
async fn a_rule_sees_a_default_decimal_as_a_number() {
    let plain = taking!(#[arg(default = Decimal::from(5000))] v: Decimal);
    assert!(is_asked(&ruled(plain, |v| v.as_f64() > Some(100.0)), "null").await);
    let nested = ruled(taking!(v: Prices), |v| v["each"][0].as_f64() > Some(100.0));
    assert!(is_asked(&nested, r#"{"each":null}"#).await);
}

#[tokio::test]
async fn a_default_that_no_number_holds_is_asked_about() {
    let wide = taking!(#[arg(default = Decimal::MAX)] v: Decimal);
    assert!(is_asked(&ruled(wide, |_| false), "null").await);
}

#[tokio::test]
async fn a_rule_sees_a_number_or_the_call_is_asked_about() {
    let over_100 = |v: &Value| v.as_f64() > Some(100.0);
    let (wide, decimal) = (ruled(taking!(v: u128), over_100), ruled(taking!(v: Decimal), over_100));
    let cases = [
        (&wide, "5", false),
        (&wide, "18446744073709551617", true),
        (&decimal, "\"99.99\"", false),
        (&decimal, "\"5000\"", true),
        (&decimal, "100.00000000000000000001", true),
    ];
    for (registry, sent, asked) in cases {
        assert_eq!(is_asked(registry, sent).await, asked, "{sent}");
    }
}

#[tokio::test]
async fn a_rule_sees_an_f32_as_it_is_rounded() {
    let registry = ruled(taking!(v: f32), |v| v.as_f64() >= Some(100.0));
    assert!(is_asked(&registry, "99.99999999").await);
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
struct Item {
    a: Decimal,
    b: Option<u8>,
    #[serde(default = "nine")]
    c: u8,
}

#[tokio::test]
async fn two_spellings_of_one_item_of_a_set_are_a_repeat() {
    let registry = registry([taking!(v: BTreeSet<Item>)]);
    for other in [json!({"a": 1, "b": null}), json!({"a": 1, "c": 9}), json!({"a": "1.0"})] {
        for format in Format::ALL {
            let outcome =
                registry.call(*format, "take", &json!({"v": [{"a": 1}, other]}).to_string()).await;
            let kinds: Vec<_> = outcome.problems().iter().map(|problem| problem.kind()).collect();
            assert_eq!(kinds, [ProblemKind::Repeated], "{format}: {other}");
        }
    }
    assert!(!call(taking!(v: BTreeSet<Item>), r#"{"v":[{"a":1},{"a":1,"b":0}]}"#).await.is_error());
}
