//! Our server on stdio, spoken to in raw lines.

use std::{io::Write, process::Stdio};

use serde_json::{Value, json};

use super::shop;

pub const HELLO: &str = r#"{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}"#;
const PING: &str = r#"{"jsonrpc":"2.0","id":"ping","method":"ping"}"#;

/// Sends all the lines at once, the last without a line break, and gives the answers in no order.
pub fn exchange(lines: &[&[u8]]) -> Vec<Value> {
    let mut child = shop::command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&lines.join(&b'\n')).unwrap();
    let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    printed.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// The id and the error code of each answer, sorted.
fn answers(lines: &[&[u8]]) -> Vec<String> {
    let summary = |answer: &Value| json!([answer["id"], answer["error"]["code"]]).to_string();
    let mut answers = Vec::from_iter(exchange(lines).iter().map(summary));
    answers.sort();
    answers
}

#[test]
fn a_line_that_is_not_json_gets_one_parse_error_with_its_id_if_that_can_be_read() {
    let call = |text: &[u8]| {
        let start = br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"count","arguments":{"to":"#;
        [start, text, b"}}}"].concat()
    };
    let cases = [
        (b"hello".to_vec(), "null"),
        (br#"{"jsonrpc":"2.0","id":7,"#.to_vec(), "null"),
        (call(br#""\ud83d""#), "7"),
        (call(b"\"\xff\""), "7"),
        (call(["[", "]"].map(|it| it.repeat(500)).concat().as_bytes()), "7"),
    ];
    for (line, id) in cases {
        let expected = [r#"["hello",null]"#, r#"["ping",null]"#, &format!("[{id},-32700]")];
        assert_eq!(answers(&[HELLO.as_bytes(), &line, PING.as_bytes()]), expected);
    }
}

#[test]
fn a_parse_error_is_sent_before_the_handshake_too() {
    assert_eq!(answers(&[b"{", b"}"]), ["[null,-32700]"; 2]);
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_are_no_errors() {
    let (hello, ping) = (format!("\u{feff}{HELLO}\r"), format!("{PING}\r"));
    let lines = [hello.as_bytes(), b"", b" \r", ping.as_bytes()];
    assert_eq!(answers(&lines), [r#"["hello",null]"#, r#"["ping",null]"#]);
}
