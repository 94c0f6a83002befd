//! toolwright-cli, through the example `toolbox`.

use std::{
    io::Write,
    process::{ExitCode, Stdio},
};

use serde_json::{Value, json};
use test_support::{child_test, echo, example, is_child, pipe, registry, taking};
use toolwright::{Format, LintKind, Registry};
use toolwright_cli::Cli;

use crate::examples::toolbox;

fn run(arguments: &[&str], input: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.json"), "\u{feff}{\"base\": \"EUR\"}\r\n").unwrap();
    let mut command = example("toolbox");
    command.args(arguments).current_dir(&folder).stdin(Stdio::piped());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[test]
fn reports_go_to_stdout() {
    let registry = toolbox::registry().unwrap();
    assert_eq!(run(&["list"], "").1.lines().count(), registry.len());
    assert_eq!(run(&["docs"], "").1, registry.markdown());
    for format in Format::ALL {
        let dumped = run(&["schema", "--format", &format.to_string()], "").1;
        assert_eq!(
            serde_json::from_str::<Value>(&dumped).unwrap(),
            json!(registry.definitions(*format))
        );
    }
    let (code, notes, summary) = run(&["lint"], "");
    assert!(
        code == 0 && notes.contains("note: book_hotel.guests") && summary == "No warnings.\n",
        "{notes}"
    );

    let (_, table, message) = run(&["cost", "--price", "$2"], "");
    let total: f64 =
        table.lines().nth(6).unwrap().split_whitespace().next().unwrap().parse().unwrap();
    assert!(
        table.ends_with(&format!("{:.4}\n", total * 1000.0 * 2.0 / 1e6))
            && message.contains("estimates"),
        "{table}"
    );
}

#[test]
fn the_html_page_has_each_tool_with_every_format_and_its_cost() {
    let (page, costs) = (run(&["docs", "--html"], "").1, run(&["cost"], "").1);
    let sections: Vec<_> = page.split("<section ").skip(1).collect();
    assert_eq!(sections.len(), toolbox::registry().unwrap().len());
    for (section, line) in sections.iter().zip(costs.lines().skip(1)) {
        let (cost, name) = line.trim().split_once("  ").unwrap();
        assert!(section.starts_with(&format!("id=\"tool-{name}\"><h2><code>{name}<")), "{section}");
        assert!(section.contains(&format!("<summary>chat <span>{cost} tokens")), "{section}");
        assert_eq!(section.matches("<details>").count(), Format::ALL.len());
        assert!(page.contains(&format!("href=\"#tool-{name}\"")));
    }
}

#[tokio::test]
async fn text_in_the_html_page_stays_text() {
    if is_child() {
        let text = "</pre><img src=x>\n\n# <img src=y>";
        let schema = json!({"properties": {text: {"description": text, "enum": [text]}}});
        let tools = registry([echo("t", schema).unwrap().with_description(text).tags([text])]);
        return assert!(succeeds(Cli::new(tools), "docs --html").await);
    }
    let output = child_test("command_line::text_in_the_html_page_stays_text").output().unwrap();
    let page = String::from_utf8(output.stdout).unwrap();
    assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img"), "{page}");
}

#[test]
fn a_call_takes_its_arguments_from_the_line_a_file_or_stdin() {
    let json = r#"{"base": "EUR"}"#;
    for (source, input) in
        [(&[json][..], ""), (&["--file", "a.json"], ""), (&["-"], json), (&[], json)]
    {
        let (code, out, err) = run(&[&["call", "get_currency_rate"], source].concat(), input);
        assert!(code == 0 && out.contains("\"rate\":92.0") && err.is_empty(), "{out}{err}");
    }
}

#[test]
fn a_confirm_tool_asks_first() {
    let call = ["call", "send_email", r#"{"to": "a@example.com", "subject": "s", "body": "b"}"#];
    for (more, input, code) in
        [(&[][..], "y\n", 0), (&["--yes"], "", 0), (&[], "no\n", 1), (&[], "", 1)]
    {
        let (got, out, err) = run(&[&call, more].concat(), input);
        assert_eq!(
            (got, out.starts_with("Saved"), err.contains("[y/N]")),
            (code, code == 0, more.is_empty())
        );
    }
}

#[test]
fn failures_go_to_stderr_and_set_the_exit_code() {
    let cases: [(&[&str], _, _); 8] = [
        (&["schema", "book_hotl"], 1, "did you mean \"book_hotel\"?"),
        (&["lint", "--allow", "strict"], 2, "use one of provider-limit, not-strict"),
        (&["lint", "--allow", "alike:nothing"], 1, "no tool is named `nothing`"),
        (&["call", "get_currency_rate", r#"{"bsae": "EUR"}"#], 1, "did you mean \"base\"?"),
        (&["call", "get_currency_rate", r#"{"base": "XXX"}"#], 1, "no rate for XXX"),
        (&["call", "get_weather", "--file", "none.json"], 1, "none.json"),
        (&["schema", "--format", "openai"], 2, "use chat, responses"),
        (&["cost", "--price", "NaN"], 2, "write a number"),
    ];
    for (arguments, expected, message) in cases {
        let (code, out, err) = run(arguments, "");
        assert!(code == expected && out.is_empty() && err.contains(message), "{code} {err}");
    }
}

#[test]
fn the_version_is_the_programs() {
    assert_eq!(run(&["--version"], "").1, format!("toolbox {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn schema_prints_one_tool() {
    let all = json!(toolbox::registry().unwrap().definitions(Format::Anthropic));
    let one = run(&["schema", "book_hotel", "--format", "anthropic"], "").1;
    assert_eq!(serde_json::from_str::<Value>(&one).unwrap(), all[2]);
}

#[derive(clap::Parser)]
enum OwnProgram {
    Serve,
    Tools(toolwright_cli::Command),
}

async fn succeeds(cli: Cli, line: &str) -> bool {
    let arguments = ["shop", "tools"].into_iter().chain(line.split(' '));
    let OwnProgram::Tools(command) = clap::Parser::parse_from(arguments) else { panic!() };
    cli.run_command(command).await == ExitCode::SUCCESS
}

#[tokio::test]
async fn a_lint_is_allowed_by_a_flag_or_in_code_for_all_tools_or_for_one() {
    let tools =
        ["a", "b"].map(|name| echo(name, json!({})).unwrap().read_only().with_description(""));
    let cli = || Cli::new(registry(tools.clone()));
    let for_a = || cli().allow_lint_for(LintKind::NoDescription, "a");
    for (cli, line, passes) in [
        (cli(), "lint", false),
        (cli(), "lint --allow no-description", true),
        (cli(), "lint --allow not_strict", false),
        (cli().allow_lint(LintKind::NoDescription), "lint", true),
        (for_a(), "lint", false),
        (for_a(), "lint --allow NoDescription:b", true),
    ] {
        assert_eq!(succeeds(cli, line).await, passes, "{line}");
    }
}

#[test]
fn the_mcp_server_of_a_subcommand_reports_the_programs_version() {
    if is_child() {
        let serving = succeeds(Cli::new(registry([])).version("7.8.9"), "mcp");
        return assert!(tokio::runtime::Runtime::new().unwrap().block_on(serving));
    }
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let mut child =
        child_test("command_line::the_mcp_server_of_a_subcommand_reports_the_programs_version");
    let answer = pipe(&mut child, &format!("{request}\n"));
    assert!(answer.contains(r#""version":"7.8.9""#), "{answer}");
}

/// Runs `diff` on the snapshots of two registries.
fn diff(old: &Registry, new: &Registry, options: &[&str]) -> (i32, String, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, new.snapshot().to_json()).unwrap();
    run(
        &[&["diff", "-", file.path().to_str().unwrap()], options].concat(),
        &old.snapshot().to_json(),
    )
}

#[test]
fn the_diff_command_fails_on_a_breaking_or_widening_change() {
    let (none, one) = (registry([]), registry([taking!(n: u8)]));
    for (old, new, options, code, words) in [
        (&one, &one, &[][..], 0, "No changes."),
        (&none, &registry([taking!(n: u8).read_only()]), &[], 0, "safe: take: the tool was added"),
        (&none, &one, &[], 1, "widening: take: the tool was added"),
        (&one, &none, &[], 1, "breaking: take: the tool was removed"),
        (&one, &none, &["--json"], 1, "\"breaking\": true"),
        (&none, &one, &["--markdown"], 1, "### What a model can now do\n\n- `take`: "),
    ] {
        let (got, report, _) = diff(old, new, options);
        assert!(got == code && report.contains(words), "{words}: {report}");
    }
}

#[test]
fn diff_compares_with_the_programs_own_tools_by_default() {
    assert_eq!(run(&["diff", "-"], &run(&["snapshot"], "").1).1, "No changes.\n");
}

#[test]
fn an_allowed_change_lets_no_other_through() {
    let old = registry([taking!(#[arg(max = 50)] n: u8)]);
    let raised = || taking!(#[arg(max = 60)] n: u8);
    let report: Value =
        serde_json::from_str(&diff(&old, &registry([raised()]), &["--json"]).1).unwrap();
    let allow = ["--allow", report["changes"][0]["name"].as_str().unwrap()];
    let others = [raised(), taking!(#[arg(max = 70)] n: u8), raised().tags(["admin"])];
    assert_eq!(others.map(|new| diff(&old, &registry([new]), &allow).0), [0, 1, 1]);
}

#[test]
fn lint_prints_its_findings_as_json() {
    let findings: Vec<Value> = serde_json::from_str(&run(&["lint", "--json"], "").1).unwrap();
    let note = findings
        .iter()
        .find(|it| it["tool"] == "book_hotel" && it["kind"] == "decoder-only")
        .unwrap();
    assert!(
        note["severity"] == "note" && note["formats"].is_array() && note["fix"].is_string(),
        "{note}"
    );
}

mod the_reference_page_in_a_browser {
    use test_support::{pipe, python};

    /// Each of these is a test, with the name of its scenario.
    macro_rules! scenarios {
        ($($name:ident)*) => {$(
            #[test]
            #[ignore = "needs Chromium and Python"]
            fn $name() {
                let page = super::run(&["docs", "--html"], "").1;
                pipe(python("reference_page.py").arg(stringify!($name)), &page);
            }
        )*};
    }

    scenarios! {
        no_table_scrolls_sideways_on_a_phone
        a_made_up_example_says_so
        the_filter_agrees_with_its_box_after_back
        the_placeholder_has_contrast_in_dark_mode
    }
}
