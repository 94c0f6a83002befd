//! Absent, null and clear.
#![allow(dead_code)]

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering},
};

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use test_support::{call, echo, registry, schema, taking};
use toolwright::{Format, Patch, Tool};

use super::wire_form::judge;

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(json: D) -> Result<Option<T>, D::Error> {
    T::deserialize(json).map(Some)
}

fn trimmed<'de, D: Deserializer<'de>>(json: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(json)?.map(|text| text.trim().to_owned()))
}

/// Gives what the tool answered to arguments that fit its schema with no repair.
async fn answer(tool: Tool, format: Format, arguments: Value) -> String {
    let shown = schema(tool.clone(), format);
    assert!(judge(&shown).is_valid(&arguments), "{format}: {arguments} does not fit {shown}");
    let name = tool.name().to_owned();
    let outcome = registry([tool]).repairs(false).call(format, &name, &arguments.to_string()).await;
    outcome.text().to_owned()
}

/// The objects that leave `due` alone, clear it, and set it to "x".
fn three_states(format: Format) -> [Value; 3] {
    match format {
        Format::Chat | Format::Responses => {
            [json!({"due": null}), json!({"due": {"clear": true}}), json!({"due": "x"})]
        }
        Format::OpenChat => [json!({}), json!({"due": {"clear": true}}), json!({"due": "x"})],
        _ => [json!({}), json!({"due": null}), json!({"due": "x"})],
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Patched {
    due: Patch<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Marked {
    #[serde(default, deserialize_with = "present")]
    #[schemars(with = "Patch<String>")]
    due: Option<Option<String>>,
}

#[tokio::test]
async fn a_three_state_value_is_left_cleared_or_set_in_every_format() {
    let dynamic = json!({"properties": {"due": {"anyOf": [{"type": "string"}, {"type": "null"}]}}});
    let cases = [
        (taking!(due: Patch<String>), ["Keep", "Clear", "Set(\"x\")"]),
        (taking!(due: Option<Option<String>>), ["None", "Some(None)", "Some(Some(\"x\"))"]),
        (taking!(#[arg(flatten)] all: Patched), ["due: Keep", "due: Clear", "due: Set"]),
        (taking!(#[arg(flatten)] all: Marked), ["due: None", "due: Some(None)", "due: Some(Some"]),
        (echo("t", dynamic).unwrap(), ["{}", "{\"due\":null}", "{\"due\":\"x\"}"]),
    ];
    for (tool, expected) in cases {
        for format in Format::ALL {
            for (sent, expected) in three_states(*format).into_iter().zip(expected) {
                let got = answer(tool.clone(), *format, sent.clone()).await;
                let is_right =
                    got == expected || expected.starts_with("due") && got.contains(expected);
                assert!(is_right, "{format}: {sent} gave {got}, not {expected}");
            }
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Tagged {
    Edit { all: Vec<Patched> },
    Stop,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Untagged {
    Count(u8),
    Edit { all: Vec<Patched> },
}

#[tokio::test]
async fn the_three_states_hold_at_any_depth() {
    for format in Format::ALL {
        let all = three_states(*format);
        let cases = [
            (taking!(v: Option<Tagged>), json!({"kind": "Edit", "all": all})),
            (taking!(v: Untagged), json!({"all": all})),
        ];
        for (tool, value) in cases {
            let got = answer(tool, *format, json!({"v": value})).await;
            let expected =
                r#"[Patched { due: Keep }, Patched { due: Clear }, Patched { due: Set("x") }]"#;
            assert!(got.contains(expected), "{format}: {got}");
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Unmarked {
    #[serde(default, deserialize_with = "present")]
    due: Option<Option<String>>,
}

#[tokio::test]
async fn a_forced_null_leaves_a_two_state_field_out() {
    let pydantic = json!({"properties": {"due": {"type": ["string", "null"], "default": null}}});
    let sent = json!({"due": null});
    assert_eq!(answer(echo("t", pydantic).unwrap(), Format::Chat, sent.clone()).await, "{}");
    let got = answer(taking!(v: Option<Unmarked>), Format::Chat, json!({"v": sent})).await;
    assert_eq!(got, "Some(Unmarked { due: None })");
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Flag {
    clear: bool,
}

#[tokio::test]
async fn the_clear_form_is_never_mistaken_for_a_value() {
    let flag = || taking!(v: Patch<Flag>);
    assert_eq!(
        answer(flag(), Format::Chat, json!({"v": {"clear": true}})).await,
        "Set(Flag { clear: true })"
    );
    assert_eq!(answer(flag(), Format::Chat, json!({"v": {"clear_2": true}})).await, "Clear");
    let map = || taking!(v: Patch<BTreeMap<String, bool>>);
    assert_eq!(call(map(), r#"{"v":{"clear":true}}"#).await.text(), "Clear");
    assert!(call(map(), r#"{"v":{"clear":false}}"#).await.is_error());
}

#[tokio::test]
async fn a_patch_takes_constraints() {
    let tool = taking!(#[arg(max = 5)] v: Patch<u8>);
    assert_eq!(call(tool, r#"{"v":6}"#).await.problems()[0].path(), "v");
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Trimmed {
    #[serde(deserialize_with = "trimmed")]
    due: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum SameName {
    Both { a: Unmarked, b: Trimmed },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Hidden {
    Count(u8),
    One { b: Trimmed },
}

#[tokio::test]
async fn an_optional_field_that_serde_calls_missing_gets_null_and_no_other_does() {
    for format in Format::ALL {
        let [left, ..] = three_states(*format);
        let both = json!({"v": {"kind": "Both", "a": left, "b": left}});
        assert_eq!(
            answer(taking!(v: SameName), *format, both).await,
            "Both { a: Unmarked { due: None }, b: Trimmed { due: None } }"
        );
        let got = answer(taking!(v: Hidden), *format, json!({"v": {"b": left}})).await;
        assert_eq!(got, "One { b: Trimmed { due: None } }");
    }
}

#[tokio::test]
async fn a_missing_field_costs_one_retry_however_often_it_occurs() {
    static TRIES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Debug, JsonSchema)]
    struct Counted(u8);
    impl<'de> Deserialize<'de> for Counted {
        fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
            TRIES.fetch_add(1, Ordering::SeqCst);
            u8::deserialize(json).map(Self)
        }
    }
    let sent = json!({"v": [1, vec![json!({}); 500]]});
    let tool = taking!(v: (Counted, Vec<Trimmed>));
    TRIES.store(0, Ordering::SeqCst);
    answer(tool, Format::Mcp, sent).await;
    // The first is the one-pass decoder's.
    assert_eq!(TRIES.load(Ordering::SeqCst), 3);
}

#[test]
fn keep_is_never_serialised_as_null() {
    #[derive(Serialize)]
    struct Body {
        #[serde(skip_serializing_if = "Patch::is_keep")]
        a: Patch<u8>,
        b: Patch<u8>,
    }
    assert_eq!(json!(Body { a: Patch::Keep, b: Patch::Clear }), json!({"b": null}));
    assert!(serde_json::to_string(&Body { a: Patch::Keep, b: Patch::Keep }).is_err());
}

#[tokio::test]
async fn a_quoted_null_does_not_clear() {
    let outcome = test_support::call(taking!(v: Option<Option<u8>>), r#"{"v":"null"}"#).await;
    assert!(outcome.text().contains("v: write null without quotes"), "{outcome:?}");
}
