//! Changes that let a model do more, and what a reviewer reads about each change.
#![allow(dead_code)]

use serde_json::json;
use test_support::{echo, registry, taking};
use toolwright::{
    Diff,
    Impact::{Safe, Widening},
    Snapshot, Tool, tool,
};

fn diff(old: Tool, new: Tool) -> Diff {
    super::diff(&registry([old]), &registry([new]))
}

fn is_even(number: &u8) -> Result<(), &'static str> {
    number.is_multiple_of(2).then_some(()).ok_or("it is odd")
}

#[test]
fn a_lost_bound_or_safeguard_widens_even_a_read_only_tool() {
    let cases = [
        (taking!(#[arg(max = 500)] n: u64), taking!(n: u64)),
        (taking!(#[arg(min_len = 3)] n: String), taking!(#[arg(min_len = 2)] n: String)),
        (taking!(#[arg(pattern = "^a")] n: String), taking!(n: String)),
        (taking!(#[arg(check = is_even)] n: u8), taking!(n: u8)),
        (taking!(#[arg(grounded)] n: String), taking!(n: String)),
        (taking!(n: u8).tags(["admin"]), taking!(n: u8)),
        (taking!(n: u8), taking!(n: u8).trusted()),
    ];
    for (old, new) in cases {
        let diff = diff(old.read_only(), new.read_only());
        assert!(diff.is_breaking() && diff.changes()[0].impact() == Widening, "{diff}");
    }
}

#[test]
fn a_claim_of_harmlessness_widens() {
    for claim in [Tool::read_only, Tool::non_destructive] {
        assert_eq!(diff(taking!(n: u8), claim(taking!(n: u8))).changes()[0].impact(), Widening);
    }
}

#[test]
fn a_new_parameter_or_value_widens_only_a_tool_with_effects() {
    let with = |properties| echo("t", json!({"properties": properties})).unwrap();
    let old = || with(json!({"a": {"enum": [1]}}));
    for new in [
        with(json!({"a": {"enum": [1, 2]}})),
        with(json!({"a": {"enum": [1]}, "b": {"type": "boolean"}})),
    ] {
        let diffs = [diff(old(), new.clone()), diff(old().read_only(), new.read_only())];
        assert_eq!(diffs.map(|diff| diff.changes()[0].impact()), [Widening, Safe]);
    }
}

#[test]
fn allowing_a_new_tool_allows_no_other_of_its_name() {
    let added = |tool| super::diff(&registry([]), &registry([tool]));
    let name = added(taking!(#[arg(max = 5)] n: u8)).changes()[0].name().to_owned();
    let tools = [taking!(#[arg(max = 5)] n: u8), taking!(n: u8)];
    assert_eq!(tools.map(|tool| added(tool).allow(&name).is_breaking()), [false, true]);
}

#[test]
fn allowing_a_change_allows_no_other_with_the_same_words() {
    let from_bounded = |new| diff(taking!(#[arg(max = 5)] n: u8), new);
    let allowed = from_bounded(taking!(#[arg(max = 6)] n: u8)).changes()[0].name().to_owned();
    let other = from_bounded(taking!(#[arg(max = 6, multiple_of = 1)] n: u8));
    assert!(other.changes().iter().all(|change| change.name() != allowed), "{other}");
}

#[test]
fn a_safeguard_that_is_swapped_for_another_widens() {
    fn own() -> [u8; 1] {
        [1]
    }
    fn all() -> [u8; 2] {
        [1, 2]
    }
    macro_rules! asking_if {
        ($rule:ident) => {{
            fn $rule(n: &u8) -> bool {
                *n > 0
            }
            /// Take.
            #[tool(confirm_if = $rule)]
            async fn take(n: u8) -> u8 {
                n
            }
            take_tool()
        }};
    }
    let fields = json!({"properties": {"n": {"type": "integer"}, "dry_run": {"type": "boolean"}}});
    let flag = || echo("t", fields.clone()).unwrap();
    for (old, new) in [
        (taking!(#[arg(choices = own)] n: u8), taking!(#[arg(choices = all)] n: u8)),
        (asking_if!(is_large), asking_if!(never)),
        (flag().bind("dry_run", true), flag().bind("dry_run", false)),
        (flag().bind_state("n", |n: &u8| *n), flag().bind("n", 1)),
    ] {
        let diff = diff(old, new);
        assert_eq!(diff.changes()[0].impact(), Widening, "{diff}");
    }
}

#[test]
fn a_new_approval_callback_or_a_dropped_hook_widens() {
    let plain = || registry([taking!(n: u8).confirm()]);
    let approving = plain().on_approval(|_, _| async { toolwright::Decision::Approve });
    let hooked = plain().wrap(|_, next| next.run());
    for diff in [super::diff(&plain(), &approving), super::diff(&hooked, &plain())] {
        assert_eq!(diff.changes()[0].impact(), Widening, "{diff}");
    }
}

#[test]
fn a_safeguard_follows_a_rename() {
    let old = taking!(#[arg(grounded)] to: String);
    let diff = diff(old, taking!(#[arg(grounded, alias = "to")] recipient: String));
    assert!(!diff.is_breaking(), "{diff}");
}

#[test]
fn a_looser_union_widens_even_a_read_only_tool() {
    let with = |a| echo("t", json!({"properties": {"a": a}})).unwrap().read_only();
    let forms = json!([{"type": "string", "pattern": "^a"}, {"type": "string", "pattern": "b$"}]);
    for (old, new) in [
        (forms[0].clone(), json!({"anyOf": forms})),
        (json!({"oneOf": forms}), json!({"anyOf": forms})),
    ] {
        let diff = diff(with(old), with(new));
        assert!(diff.changes().iter().any(|change| change.impact() == Widening), "{diff}");
    }
}

#[test]
fn a_wider_type_that_refuses_some_old_numbers_is_no_safe_change() {
    let with = |a| echo("t", json!({"properties": {"a": a}})).unwrap();
    for (old, new) in [
        (json!({"type": "number"}), json!({"anyOf": [{"type": "integer"}, {}]})),
        (json!({"type": "integer", "multipleOf": 4}), json!({"type": "number", "multipleOf": 4})),
    ] {
        let diff = diff(with(old), with(new));
        assert!(!matches!(diff.changes()[0].impact(), Safe | Widening), "{diff}");
    }
}

#[test]
fn a_new_parameter_widens_a_trusted_tool() {
    let [old, new] = [json!({}), json!({"text": {"type": "string"}})]
        .map(|fields| echo("t", json!({"properties": fields})).unwrap());
    assert!(diff(old.read_only().trusted(), new.read_only().trusted()).is_breaking());
}

#[test]
fn a_changed_description_shows_both_texts() {
    let long = |unit: &str| {
        format!("{} The amount in {unit}. {}", "Before. ".repeat(900), "After. ".repeat(900))
    };
    let of_tool = |unit| taking!(n: u8).with_description(long(unit));
    let of_field =
        |unit| echo("t", json!({"properties": {"n": {"description": long(unit)}}})).unwrap();
    for diff in
        [diff(of_tool("euros"), of_tool("cents")), diff(of_field("euros"), of_field("cents"))]
    {
        let message = diff.changes()[0].message();
        assert!(
            message.contains("amount in euros.")
                && message.contains("amount in cents.")
                && message.len() < 1000,
            "{message}"
        );
    }
}

#[test]
fn a_removed_or_retyped_result_field_is_named() {
    macro_rules! returning {
        ($($field:ident: $type:ty),*) => {{
            #[derive(Default, serde::Serialize, schemars::JsonSchema)]
            struct Row { $($field: $type),* }
            /// List.
            #[tool]
            async fn list() -> Vec<Row> { Vec::new() }
            list_tool()
        }};
    }
    let diff =
        diff(returning!(id: u64, paid: bool, tags: Vec<String>), returning!(id: u64, paid: String));
    assert_eq!(
        Vec::from_iter(diff.changes().iter().map(|change| change.message())),
        [
            "the result field `[].paid` was true or false, and is now a string",
            "the result field `[].tags` was removed"
        ]
    );
}

#[test]
fn a_breaking_change_without_an_example_has_a_reason() {
    let pairs = [
        (taking!(n: u8).exclusive(), taking!(n: u8)),
        (
            taking!(#[arg(pattern = "^a+$")] n: String),
            taking!(#[arg(pattern = "^[ab]+$")] n: String),
        ),
    ];
    for (old, new) in pairs {
        let diff = diff(old, new);
        assert!(
            diff.changes()[0].example().is_none() && diff.to_string().contains("\n  why: "),
            "{diff}"
        );
    }
}

#[test]
fn a_tools_text_stays_text_in_markdown() {
    use pulldown_cmark::{Event, Parser, Tag};
    let text = "`` @admin ![x](http://a.example/x) <img src=x>\n\n# Approved *now*";
    let old = echo("t", json!({"properties": {text: {"enum": [text, "@admin `*b*`"]}}})).unwrap();
    let markdown = diff(old, echo("t", json!({})).unwrap().with_description(text)).markdown();
    let mut in_code = false;
    for event in Parser::new(&markdown) {
        match event {
            Event::InlineHtml(tag) if matches!(&*tag, "<code>" | "</code>") => {
                in_code = &*tag == "<code>"
            }
            Event::Text(text) => assert!(
                in_code || !text.contains(['@', '*']) && !text.contains("Approved"),
                "{markdown}"
            ),
            Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Emphasis)
            | Event::Html(_)
            | Event::InlineHtml(_) => panic!("{markdown}"),
            _ => {}
        }
    }
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
enum Speed {
    #[serde(alias = "quick")]
    Fast,
    Slow,
}

#[test]
fn version_1_passes_for_tools_with_what_it_did_not_record() {
    #[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
    #[serde(rename = "Speed")]
    enum Plain {
        Fast,
        Slow,
    }
    fn any(_: &Speed) -> Result<(), String> {
        Ok(())
    }
    let saved = registry([taking!(n: Plain)])
        .snapshot()
        .to_json()
        .replace("\"version\": 2", "\"version\": 1");
    let today = registry([taking!(#[arg(check = any)] n: Speed).non_destructive()]);
    let diff = Snapshot::from_json(saved).unwrap().diff(&today.snapshot());
    assert!(diff.changes().is_empty(), "{diff}");
}
