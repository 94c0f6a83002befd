//! toolwright-cli, through the example `toolbox`.

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};
use toolwright::Format;

use crate::{examples::toolbox, support::example};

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
    let cases: [(&[&str], _, _); 5] = [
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
