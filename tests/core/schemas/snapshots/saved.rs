//! A snapshot as stored data.

use serde_json::{Value, json};
use test_support::{echo, generate, registry};
use toolwright::{__private::snapshot_is_lossless, ErrorKind, Patch, Registry, Snapshot, tool};

use crate::{foreign, types};

const VERSION_1: &str = include_str!("../../../fixtures/snapshots/v1.json");

/// Change an order.
#[tool(confirm, exclusive, tags = ["orders"], timeout = "1500ms")]
#[expect(clippy::too_many_arguments)]
async fn change_order(
    #[arg(alias = "number")] id: std::num::NonZeroU64,
    #[arg(max = 999.99)] price: rust_decimal::Decimal,
    #[arg(default = 0.5)] share: f32,
    note: Patch<String>,
    link: Option<url::Url>,
    speed: types::Speed,
    how: types::Untagged,
    place: (u8, types::Dir),
) -> Vec<String> {
    vec![format!("{id} {price} {share} {note:?} {link:?} {speed:?} {how:?} {place:?}")]
}

/// Listen.
#[tool]
async fn listen(
    #[arg(with = toolwright::with::Parsed, default = 2_u16.pow(13))] port: u16,
) -> String {
    port.to_string()
}

/// Uses each part of the format.
fn fixture_tools() -> Registry {
    let tags = json!({"items": {"pattern": "^[a-z]+$", "maxLength": 9}, "uniqueItems": true, "minItems": 1});
    let size = json!({"oneOf": [{"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.5}, {"type": "boolean"}]});
    let search = json!({"properties": {"tags": tags, "size": size, "to": {"format": "email"}}, "additionalProperties": true});
    let odd = json!({"properties": {"n": {"type": "integer", "not": {"multipleOf": 2}}}, "additionalProperties": false});
    let search = echo("search", search).unwrap().read_only().example(r#"{"tags": ["a"]}"#);
    let odd = echo("odd", odd).unwrap().confirm_if(|_, _| true);
    registry([change_order_tool(), search, odd, listen_tool()])
}

#[test]
fn version_1_opens_whole() {
    assert_eq!(Snapshot::from_json(VERSION_1).unwrap().to_json(), VERSION_1);
}

#[test]
fn version_1_means_the_tools_that_it_was_made_from() {
    let diff = Snapshot::from_json(VERSION_1).unwrap().diff(&fixture_tools().snapshot());
    assert!(diff.changes().is_empty(), "{diff}");
}

/// Pay.
#[tool(non_destructive, trusted, guard = allow())]
async fn pay(
    #[arg(check = is_any)] speed: types::Speed,
    #[arg(grounded)] to: String,
    account: String,
    tenant: String,
) -> String {
    format!("{speed:?} {to} {account} {tenant}")
}

fn allow() -> toolwright::Permission {
    toolwright::Permission::Allow
}

fn is_any(_: &types::Speed) -> Result<(), String> {
    Ok(())
}

#[test]
fn version_2_opens_whole_and_means_the_tools_that_it_was_made_from() {
    let pay = pay_tool().choices("account", |_| async { Ok(["a"]) }).bind("tenant", "t");
    let saved = include_str!("../../../fixtures/snapshots/v2.json");
    let opened = Snapshot::from_json(saved).unwrap();
    assert!(
        opened.to_json() == saved && opened.diff(&registry([pay]).snapshot()).changes().is_empty()
    );
}

#[test]
fn every_type_and_generated_schema_comes_back_as_it_was() {
    for case in types::all() {
        assert!(snapshot_is_lossless(&registry([case.tool])), "{}", case.rust);
    }
    assert!(snapshot_is_lossless(&fixture_tools()));
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..300 {
        let schemas = [
            generate::object_schema(&mut rng, 2),
            json!({"properties": {"v": foreign::tangled(&mut rng, 2)}}),
        ];
        for (tool, schema) in
            schemas.iter().filter_map(|it| Some((echo("t", it.clone()).ok()?, it)))
        {
            assert!(snapshot_is_lossless(&registry([tool])), "{schema}");
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_real_tool_comes_back_as_it_was() {
    assert!(snapshot_is_lossless(&test_support::leaderboard()));
    for (line, tools) in foreign::real_tools() {
        assert!(snapshot_is_lossless(&tools), "{}", line["name"]);
    }
}

#[test]
fn the_deepest_schema_opens_and_is_compared() {
    let nested = |most: u8| {
        let wrap = |inner, _| json!({"properties": {"a": inner}});
        registry([echo("t", (0..126).fold(json!({"maximum": most}), wrap)).unwrap()])
    };
    assert_eq!(super::diff(&nested(2), &nested(1)).changes()[0].path().len(), 126 * 2 - 1);
}

#[test]
fn the_longest_chain_of_references_fits_the_stack_of_a_thread() {
    for link in [
        r#"{"items": NEXT}"#,
        r#"{"additionalProperties": NEXT}"#,
        r#"{"properties": {"a": NEXT}}"#,
    ] {
        let chain = |length: usize, most: u8| {
            let mut schema = json!({"properties": {"a": {"$ref": "#/$defs/0"}}});
            for place in 0..length {
                let next = json!({"$ref": format!("#/$defs/{}", place + 1)}).to_string();
                schema["$defs"][place.to_string()] = link.replace("NEXT", &next).parse().unwrap();
            }
            schema["$defs"][length.to_string()] = json!({"maximum": most});
            echo("t", schema)
        };
        let [old, new] = [2, 1].map(|most| registry([chain(125, most).unwrap()]));
        assert!(super::diff(&old, &new).is_breaking() && !old.markdown().is_empty());
        assert!(chain(1000, 1).unwrap_err().to_string().contains("128 levels"));
    }
}

#[test]
fn a_snapshot_opens_after_an_editor_or_a_formatter_has_saved_it() {
    let sorted_on_one_line = serde_json::from_str::<Value>(VERSION_1).unwrap().to_string();
    for text in [format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")), sorted_on_one_line] {
        assert_eq!(Snapshot::from_json(text).unwrap(), Snapshot::from_json(VERSION_1).unwrap());
    }
}

#[test]
fn what_is_no_snapshot_is_refused_with_its_cause() {
    let with_tool = |tool: Value| {
        let mut snapshot: Value = serde_json::from_str(VERSION_1).unwrap();
        snapshot["tools"] = json!([tool]);
        snapshot.to_string()
    };
    let own_branch = json!({"name": "A", "type": "union", "branches": [{"type": "reference", "definition": "A"}]});
    for (text, cause) in [
        (String::new(), "not a JSON object"),
        (r#"{"tools": []}"#.to_owned(), "no `version`"),
        (r#"{"version": 3, "else": 1}"#.to_owned(), "its version is 3"),
        (VERSION_1[..900].to_owned(), "EOF"),
        (
            format!(r#"{{"version": 1, "tools": {}{}}}"#, "[".repeat(9999), "]".repeat(9999)),
            "levels deep",
        ),
        (with_tool(json!({"name": "t", "confrim": true})), "unknown field `confrim`"),
        (with_tool(json!({"name": "t", "arguments": {"type": "reference"}})), "no definition"),
        (with_tool(json!({"name": "t", "definitions": [own_branch]})), "itself as a branch"),
    ] {
        let error = Snapshot::from_json(text).unwrap_err();
        assert!(error.kind() == ErrorKind::Load && error.message().contains(cause), "{error}");
    }
}

#[test]
fn no_edit_to_a_snapshot_makes_the_diff_panic() {
    let (mut rng, mut opened) = (fastrand::Rng::with_seed(5), 0);
    let (original, json) =
        (fixture_tools().snapshot(), serde_json::from_str::<Value>(VERSION_1).unwrap());
    for _ in 0..1500 {
        let mut edited = json.clone();
        generate::mutate(&mut rng, &mut edited["tools"]);
        if let Ok(edited) = Snapshot::from_json(edited.to_string()) {
            opened += usize::from(
                edited.diff(&original).changes().len() + original.diff(&edited).changes().len() > 0,
            );
        }
    }
    assert!(opened > 100, "{opened}");
}
