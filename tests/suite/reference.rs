//! The Markdown page, and the check that keeps a dump current.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;
use toolwright::{Format, assert_current};

use crate::support::{child_test, echo, is_child, registry};

#[test]
fn the_page_of_the_examples_is_current() {
    let page = crate::examples::toolbox::registry().unwrap().markdown();
    assert_current(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/example-tools.md"), page);
}

/// The page's elements in order, less the inline code and line breaks that descriptions may have.
fn structure(page: &str) -> Vec<String> {
    let element = |event| match event {
        Event::Start(Tag::Link { .. }) => Some("link".to_owned()),
        Event::Start(tag) => Some(format!("{tag:?}")),
        Event::InlineHtml(html) if matches!(&*html, "<br>" | "<code>" | "</code>") => None,
        Event::Text(_) | Event::Code(_) | Event::End(_) => None,
        other => Some(format!("{other:?}")),
    };
    Parser::new_ext(page, Options::all()).filter_map(element).collect()
}

#[test]
fn text_from_descriptions_stays_text() {
    let page = |text: &str| {
        let properties = json!({text: {"description": text, "enum": [text], "default": text}});
        registry([echo("t", json!({"properties": properties}))
            .unwrap()
            .with_description(text)
            .tags([text])])
        .markdown()
    };
    let plain = structure(&page("plain"));
    let pieces = [
        "|", "\n", "\r", "<script>", "`", "``", "```", "\\", "# ", "- ", "1. ", "[a](b)", "*", "_",
        "a", " ", "---", "&lt;", ">", "~~", ":",
    ];
    let mut rng = fastrand::Rng::with_seed(6);
    for _ in 0..1500 {
        let text: String = (0..rng.u8(1..7)).map(|_| rng.choice(pieces).unwrap()).collect();
        if !text.trim().is_empty() && !text.contains("\n\n") {
            assert_eq!(structure(&page(&text)), plain, "{text:?}\n{}", page(&text));
        }
    }
}

async fn has_accepted_example(tool: &toolwright::Tool) -> bool {
    let registry = registry([tool.clone()]);
    let page = registry.markdown();
    let Some((_, example)) = page.split_once("```json\n") else { return false };
    !registry
        .call(Format::Mcp, tool.name(), example.trim_end().trim_end_matches('`'))
        .await
        .is_error()
}

#[tokio::test]
async fn every_type_gets_an_example_that_the_decoder_accepts() {
    for case in crate::schemas::types::all() {
        assert!(has_accepted_example(&case.tool).await, "{}", case.rust);
    }
    for pattern in [
        r"^\+?[1-9]\d{6,14}$",
        r"^(ORD|INV)-\d{4}(-[a-f0-9]+)?$",
        r"^[^@\s]+@\w+\.[[:alpha:]]{2,}$",
        "^[а-я]{5}$",
    ] {
        let schema = json!({"properties": {"a": {"pattern": pattern}}, "required": ["a"]});
        assert!(has_accepted_example(&echo("t", schema).unwrap()).await, "{pattern}");
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn every_tool_of_the_leaderboard_gets_an_example() {
    for tool in &crate::search::leaderboard() {
        assert!(has_accepted_example(tool).await, "{tool:?}");
    }
}

#[test]
fn a_stale_dump_fails_with_a_diff_and_a_variable_rewrites_it() {
    if is_child() {
        return assert_current("dump/tools.md", "one\ntwo\nthree\n");
    }
    let folder = tempfile::tempdir().unwrap();
    let check = |update: &str| {
        let mut child =
            child_test("reference::a_stale_dump_fails_with_a_diff_and_a_variable_rewrites_it");
        let output = child.current_dir(&folder).env("TOOLWRIGHT_UPDATE", update).output().unwrap();
        (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
    };
    assert!(check("").unwrap().contains("TOOLWRIGHT_UPDATE=1"));
    assert_eq!([check("1"), check("0")], [None, None]);
    let path = folder.path().join("dump/tools.md");
    std::fs::write(&path, "\u{feff}one\r\ntwo\r\nthree").unwrap();
    assert_eq!(check(""), None);
    std::fs::write(&path, "one\n2\nthree\n").unwrap();
    assert!(check("").unwrap().contains("@@ line 2 @@\n-2\n+two\nRun"));
}
