//! The Markdown page, and the check that keeps a dump current.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;
use test_support::{child_test, echo, is_child, registry};
use toolwright::{Format, Patch, assert_current, tool};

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

fn html(page: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, Parser::new_ext(page, Options::ENABLE_TABLES));
    html
}

/// Replace a file.
///
/// It writes the **whole** file, as in [the guide](https://example.com/a_(b)) and [the spec].
///
/// # Steps
/// 1. Read it,
///    all of it.
///    - *Never* guess.
/// 2. Write `a | b`.
///
/// ```text
/// <b> # kept
/// ```
///
/// | Mode | Meaning |
/// |------|---------|
/// | `w`  | write   |
///
/// [the spec]: https://example.com/spec
#[tool(confirm_if = is_long(text))]
async fn replace(
    /// The **new** text:
    /// - `a | b`
    /// - see <https://example.com>
    #[arg(alias = "content")]
    text: String,
    title: Patch<String>,
) {
    drop((text, title));
}

fn is_long(text: &str) -> bool {
    text.len() > 100
}

#[test]
fn the_markdown_of_a_doc_comment_renders() {
    let page = html(&registry([replace_tool()]).markdown());
    for expected in [
        r#"<strong>whole</strong> file, as in <a href="https://example.com/a_%28b%29">the guide</a>"#,
        r#"<a href="https://example.com/spec">the spec</a>"#,
        "<p><strong>Steps</strong></p>\n<ol>\n<li>Read it, all of it.\n<ul>\n<li><em>Never</em> guess.</li>",
        "<li>Write <code>a | b</code>.</li>",
        "<pre><code class=\"language-text\">&lt;b&gt; # kept\n</code></pre>",
        "<td><code>w</code></td><td>write</td>",
        r#"<td>The <strong>new</strong> text:<br>• <code>a | b</code><br>• see <a href="https://example.com">"#,
    ] {
        assert!(page.contains(expected), "{expected}\n{page}");
    }
}

#[test]
fn markup_in_code_is_escaped_since_github_can_miss_the_span_after_a_url() {
    let tool = echo("t", json!({})).unwrap().with_description("https://e.com/`<h1>` `![a](b)`");
    let page = registry([tool]).markdown();
    assert!(!page.contains("<h1>") && !page.contains("[a](b)"), "{page}");
}

#[test]
fn the_page_shows_rules_aliases_and_the_three_states() {
    let page = registry([replace_tool()]).markdown();
    for expected in ["**May need approval:**", "Also accepted as `content`.", "`null` to clear it"]
    {
        assert!(page.contains(expected), "{expected}\n{page}");
    }
}

#[test]
fn a_rule_of_the_registry_shows_on_each_tool() {
    let tools = registry([echo("t", json!({})).unwrap()]);
    assert!(!tools.markdown().contains("approval"));
    assert!(tools.confirm_if(|_, _| true).markdown().contains("**May need approval:**"));
}

thread_local!(static DESCRIPTION: std::cell::RefCell<String> = Default::default());

#[derive(serde::Serialize, serde::Deserialize)]
struct Described;

impl schemars::JsonSchema for Described {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Described".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "description": DESCRIPTION.with_borrow(String::clone)})
    }
}

/// What no description may add or remove: headings, the page's own last table, HTML and fetches.
fn outline(page: &str) -> Vec<String> {
    let (mut outline, mut depth) = (Vec::new(), 0);
    for event in Parser::new_ext(page, Options::all()) {
        match &event {
            Event::Start(Tag::Heading { .. } | Tag::Image { .. } | Tag::HtmlBlock) => {
                outline.push(format!("{event:?}"))
            }
            Event::Start(Tag::Link { dest_url, .. }) if !dest_url.starts_with("https://") => {
                outline.push(dest_url.to_string())
            }
            Event::InlineHtml(html) if !matches!(&**html, "<br>" | "<code>" | "</code>") => {
                outline.push(html.to_string())
            }
            Event::Text(text) if text.contains("Default") || text.contains("Read-only") => {
                outline.push(format!("at depth {}", depth.min(3)))
            }
            _ => {}
        }
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    outline
}

#[test]
fn no_doc_comment_reaches_past_its_place() {
    #[tool(description = "Takes one.", read_only)]
    async fn take(#[arg(default = Described)] _value: Described) {}
    let page = |text: &str| {
        DESCRIPTION.set(text.to_owned());
        registry([take_tool().with_description(text)]).markdown()
    };
    let plain = outline(&page("plain"));
    let pieces = [
        "|",
        "\n",
        "\n\n",
        "\r",
        "<script>",
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "# ",
        "- ",
        "1. ",
        "  ",
        "    ",
        "*",
        "_",
        "a",
        " ",
        "---",
        "===",
        "|-|",
        "> ",
        "!",
        "[",
        "]",
        "(",
        ")",
        "[a](javascript:b)",
        "[a](https://b)",
        "<https://b",
        ">",
        "[a]: https://b",
        "&",
        ":",
        "\t",
        "é",
    ];
    let mut rng = fastrand::Rng::with_seed(13);
    for _ in 0..test_support::rounds(3000) {
        let text: String = (0..rng.u8(1..14)).map(|_| rng.choice(pieces).unwrap()).collect();
        if text.contains(char::is_alphabetic) {
            assert_eq!(outline(&page(&text)), plain, "{text:?}\n{}", page(&text));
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
    for case in crate::types::all() {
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
    for tool in &test_support::leaderboard() {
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
