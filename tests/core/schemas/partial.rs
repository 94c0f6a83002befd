//! Arguments that are shown while they arrive.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use test_support::{
    echo,
    generate::{garble, instance, object_schema},
    partial::read_in_pieces,
    registry, rounds, schema, taking,
};
use toolwright::{Format, Patch, Registry, Tool};

use super::{parameters, types, wire_form::encode};

parameters! {
    #[serde(tag = "kind")]
    #[allow(dead_code)]
    enum Block { Text { body: String }, Code { body: String, lines: u8 } }

    #[serde(untagged)]
    #[allow(dead_code)]
    enum Size { Flat { label: String, width: u8 }, Round { label: String, radius: u8 } }

    enum Mood { Calm }
}

/// What is shown after this start of the arguments, fed a character at a time.
fn shown(tool: Tool, format: Format, start: &str) -> Value {
    let (mut reader, mut shown) = (registry([tool]).argument_reader(format, "take"), Value::Null);
    let changes = start.chars().flat_map(|character| reader.push(&character.to_string()));
    changes.for_each(|change| change.apply(&mut shown));
    shown
}

#[test]
fn a_string_grows_and_never_shows_half_an_escape() {
    for (start, text) in [
        (r"a\", "a"),
        (r"a\u00e", "a"),
        (r"a\u00e9\n", "aé\n"),
        (r"\ud83d\ude0", ""),
        (r"\ud83d\ude00", "😀"),
    ] {
        let shown = shown(taking!(v: String), Format::Chat, &format!(r#"{{"v": "{start}"#));
        assert_eq!(shown, json!({"v": text}));
    }
}

#[test]
fn a_number_and_an_enums_name_come_when_they_are_complete() {
    assert_eq!(
        shown(taking!(v: Vec<u32>), Format::Chat, r#"{"v": [1200, 12"#),
        json!({"v": [1200]})
    );
    assert_eq!(
        shown(taking!(v: Vec<Mood>), Format::Chat, r#"{"v": ["calm", "Ca"#),
        json!({"v": ["Calm"]})
    );
}

#[test]
fn wire_forms_are_undone_as_they_arrive() {
    for (tool, start, natural) in [
        (taking!(v: BTreeMap<String, String>), r#"[{"key": "a", "value": "he"#, json!({"a": "he"})),
        (taking!(v: BTreeMap<u8, String>), r#"[{"key": 7, "value": "he"#, json!({"7": "he"})),
        (taking!(v: (u8, String)), r#"{"0": 1, "1": "he"#, json!([1, "he"])),
        (taking!(v: Value), r#""{\"a\": [\"h\\u00e9"#, json!({"a": ["hé"]})),
        (taking!(v: Patch<String>), r#"{"clear": true}"#, Value::Null),
    ] {
        assert_eq!(shown(tool, Format::Chat, &format!(r#"{{"v": {start}"#)), json!({"v": natural}));
    }
    assert_eq!(shown(taking!(v: Patch<String>), Format::Chat, r#"{"v": null}"#), json!({}));
}

#[test]
fn a_union_waits_until_its_branch_is_certain() {
    for (tool, start, expected) in [
        (taking!(v: Block), r#"{"kind": "Te"#, json!({})),
        (
            taking!(v: Block),
            r#"{"kind": "Text", "body": "he"#,
            json!({"v": {"kind": "Text", "body": "he"}}),
        ),
        (taking!(v: Block), r#"{"body": "he"#, json!({})),
        (taking!(v: Size), r#"{"label": "a", "wi"#, json!({})),
        (
            taking!(v: Size),
            r#"{"label": "a", "width": 2}"#,
            json!({"v": {"label": "a", "width": 2}}),
        ),
        (
            taking!(v: Size),
            r#"{"radius": 2, "label": "he"#,
            json!({"v": {"radius": 2, "label": "he"}}),
        ),
    ] {
        assert_eq!(shown(tool, Format::Chat, &format!(r#"{{"v": {start}"#)), expected, "{start}");
    }
}

#[test]
fn a_repeated_key_does_not_replace_what_was_shown() {
    assert_eq!(
        shown(taking!(v: String), Format::Chat, r#"{"v": "one", "v": "two"}"#),
        json!({"v": "one"})
    );
}

#[test]
fn arguments_that_are_cut_off_too_long_or_for_no_tool_have_no_whole() {
    let tools = registry([taking!(v: String)]).max_argument_bytes(20);
    for (name, text) in
        [("take", r#"{"v": "a"#), ("take", r#"{"v": "over twenty bytes"}"#), ("other", "{}")]
    {
        assert_eq!(read_in_pieces(&tools, Format::Chat, name, text, || 3), None, "{text}");
    }
}

#[test]
fn arguments_that_need_a_repair_add_up_too() {
    let tools = registry([taking!(v: BTreeMap<String, Vec<u8>>)]);
    for text in [
        "```json\n{\"v\": [{\"key\": \"a\", \"value\": [1]}]}\n```",
        r#"{"v": {"a": "[1.0]"}}"#,
        r#"{"v": [{"value": [1], "key": "a"}]}"#,
    ] {
        assert_eq!(
            read_in_pieces(&tools, Format::Chat, "take", text, || 1),
            Some(json!({"v": {"a": [1]}})),
            "{text}"
        );
    }
}

#[test]
fn the_changes_are_not_much_larger_than_the_text_even_under_a_long_key() {
    let text = json!({"v": {"k".repeat(20_000): vec![7; 5000]}}).to_string();
    let mut reader = registry([taking!(v: Value)]).argument_reader(Format::Mcp, "take");
    let pieces = text.as_bytes().chunks(4).map(|piece| str::from_utf8(piece).unwrap());
    let changes = Vec::from_iter(pieces.flat_map(|piece| reader.push(piece)));
    assert!((text.len()..2 * text.len()).contains(&json!(changes).to_string().len()));
}

/// `read_in_pieces` checks that nothing is taken back, and that the changes add up.
async fn agrees_with_the_decoder(
    tools: &Registry,
    format: Format,
    text: &str,
    rng: &mut Rng,
) -> bool {
    let most = rng.choice([1, 5, 40]).unwrap();
    let whole = read_in_pieces(tools, format, "take", text, || rng.usize(1..=most));
    let is_refused = tools.dry_run().call(format, "take", text).await.is_error();
    assert_eq!(whole.is_none(), is_refused, "{text} in {format}");
    !is_refused
}

#[tokio::test]
async fn for_every_type_and_format_the_changes_only_grow_and_add_up() {
    let (mut rng, mut valid) = (Rng::with_seed(26), 0);
    for (case, format) in
        types::all().iter().flat_map(|case| Format::ALL.iter().map(move |it| (case, *it)))
    {
        let (tools, wire) = (registry([case.tool.clone()]), schema(case.tool.clone(), format));
        for _ in 0..rounds(8) {
            let value = json!({"value": instance(&mut rng, &case.derived, &case.derived, 0)});
            let text = encode(&value, &wire, &wire).unwrap_or(value).to_string();
            valid += usize::from(agrees_with_the_decoder(&tools, format, &text, &mut rng).await);
            agrees_with_the_decoder(&tools, format, &garble(&mut rng, &text), &mut rng).await;
        }
    }
    assert!(valid > 1500, "{valid}");
}

#[tokio::test]
async fn for_generated_schemas_the_changes_only_grow_and_add_up() {
    let (mut rng, mut valid) = (Rng::with_seed(27), 0);
    for _ in 0..rounds(300) {
        let Ok(tool) = echo("take", object_schema(&mut rng, 0)) else { continue };
        let format = *rng.choice(Format::ALL).unwrap();
        let (tools, wire) = (registry([tool.clone()]), schema(tool, format));
        for _ in 0..5 {
            let text = instance(&mut rng, &wire, &wire, 0).to_string();
            valid += usize::from(agrees_with_the_decoder(&tools, format, &text, &mut rng).await);
        }
    }
    assert!(valid > 300, "{valid}");
}
