//! Two spellings of one key, or of one item of a set, are refused where the type would merge them.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    net::IpAddr,
    path::PathBuf,
};

use bigdecimal::BigDecimal;
use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{call_naturally, registry, taking};
use toolwright::{Format, OutcomeKind, ProblemKind, Tool};
use url::Url;
use uuid::Uuid;

const UUID: &str = "550e8400-e29b-41d4-a716-446655440000";
const WIDE: &str = "1.0000000000000000000000000000001";

#[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
struct Host(IpAddr);

#[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Version(String);

impl TryFrom<String> for Version {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_valid = text.chars().all(|c| c.is_ascii_digit() || c == '.');
        if is_valid { Ok(Self(text)) } else { Err("not a version") }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Buffered {
    Rules { hosts: BTreeMap<IpAddr, u8>, labels: BTreeMap<String, u8> },
}

/// A map and a set of the type, each with the two spellings.
macro_rules! both {
    ($ty:ty, $a:expr, $b:expr) => {
        [
            (taking!(v: BTreeMap<$ty, u8>), json!({$a: 1, $b: 2})),
            (taking!(v: BTreeSet<$ty>), json!([$a, $b])),
        ]
    };
}

async fn problems(tool: Tool, value: &Value) -> Vec<ProblemKind> {
    let outcome = call_naturally(tool, &json!({"v": value}).to_string()).await;
    outcome.problems().iter().map(|problem| problem.kind()).collect()
}

#[tokio::test]
async fn two_spellings_of_one_value_are_refused() {
    let cases = [
        both!(IpAddr, "::1", "0::1"),
        both!(Host, "fe80::a", "FE80::A"),
        both!(Decimal, "1.0", "1.00"),
        both!(BigDecimal, "100", "1e2"),
        both!(Uuid, UUID, UUID.to_uppercase()),
        both!(DateTime<Utc>, "2027-01-01T00:00:00Z", "2027-01-01T01:00:00+01:00"),
        both!(Url, "https://shop.test", "https://SHOP.test/"),
        both!(PathBuf, "docs", "docs/"),
        both!(PathBuf, "2027/", "2027"),
        [
            (taking!(v: BTreeSet<(u8, IpAddr)>), json!([[1, "::1"], [1, "0::1"]])),
            (
                taking!(v: Buffered),
                json!({"kind": "Rules", "hosts": {"::1": 1, "0::1": 2}, "labels": {}}),
            ),
        ],
    ];
    for (tool, value) in cases.into_iter().flatten() {
        assert_eq!(problems(tool, &value).await, [ProblemKind::Repeated], "{value}");
    }
}

#[tokio::test]
async fn a_strict_models_entries_are_refused_with_both_spellings() {
    let sent = json!({"v": [{"key": "::1", "value": "deny"}, {"key": "0::1", "value": "allow"}]});
    let tools = registry([taking!(v: HashMap<IpAddr, String>)]);
    let outcome = tools.call(Format::Chat, "take", &sent.to_string()).await;
    assert_eq!(
        outcome.problems()[0].to_string(),
        r#"v[1].key: "0::1" is the same as "::1"; give it once"#
    );
}

#[tokio::test]
async fn strings_that_differ_stay_different() {
    let cases = [
        both!(String, "::1", "0::1"),
        both!(String, "1.0", "1.00"),
        both!(String, "docs", "docs/"),
        both!(String, WIDE, "1"),
        both!(Version, "1.1", "1.10"),
        both!(Version, WIDE, "1"),
        both!(PathBuf, "1.0", "1.00"),
        both!(BigDecimal, WIDE, "1"),
        [
            (taking!(v: BTreeSet<(String, IpAddr)>), json!([["1.0", "::1"], ["1.00", "0::1"]])),
            (
                taking!(v: Buffered),
                json!({"kind": "Rules", "hosts": {"::1": 1}, "labels": {"::1": 1, "0::1": 2}}),
            ),
        ],
    ];
    for (tool, value) in cases.into_iter().flatten() {
        let outcome = call_naturally(tool, &json!({"v": value}).to_string()).await;
        assert_eq!(outcome.kind(), OutcomeKind::Success, "{value}: {}", outcome.text());
    }
}

#[tokio::test]
async fn a_decimal_key_that_would_be_rounded_is_refused() {
    let outcome =
        call_naturally(taking!(v: BTreeMap<Decimal, u8>), &json!({"v": {WIDE: 1}}).to_string())
            .await;
    assert!(outcome.text().contains("more digits than this decimal holds"), "{}", outcome.text());
}

#[tokio::test]
async fn many_strings_that_are_spelt_alike_ask_serde_once() {
    use std::sync::atomic::{AtomicUsize, Ordering};
    static READ: AtomicUsize = AtomicUsize::new(0);

    #[derive(Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
    #[serde(from = "String")]
    struct Counted(String);

    impl From<String> for Counted {
        fn from(text: String) -> Self {
            READ.fetch_add(1, Ordering::Relaxed);
            Self(text)
        }
    }

    let keys: Vec<_> = (0..500).flat_map(|n| [format!("{n}"), format!("{n}.0")]).collect();
    assert_eq!(problems(taking!(v: BTreeSet<Counted>), &json!(keys)).await, []);
    assert!(READ.load(Ordering::Relaxed) <= 3 * keys.len());
}
