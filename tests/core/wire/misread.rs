//! Odd responses that must give what the model said, or an error.

use serde_json::{Value, json};
use test_support::{PROVIDERS, provider};
use toolwright::{Assembler, Error, ErrorKind, Event, Format, Turn};

use super::calls;

fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

fn piece(index: u8, id: &str, name: &str, arguments: &str) -> Value {
    let function = json!({"name": name, "arguments": arguments});
    delta(json!({"tool_calls": [{"index": index, "id": id, "function": function}]}))
}

fn stream(format: Format, events: impl IntoIterator<Item = Value>) -> Result<Turn, Error> {
    Turn::read(format, &(provider::events(events) + "data: [DONE]\n\n"))
}

fn chat(pieces: impl IntoIterator<Item = Value>) -> Result<Turn, Error> {
    stream(Format::Chat, pieces.into_iter().chain([finish("tool_calls")]))
}

fn whole_chat(message: Value, reason: &str) -> Result<Turn, Error> {
    let body = json!({"choices": [{"message": message, "finish_reason": reason}]});
    Turn::read(Format::Chat, &body.to_string())
}

fn with_stop_reason(format: Format, mut body: Value, reason: &str) -> Result<Turn, Error> {
    let place = match format {
        Format::Chat => "/choices/0/finish_reason",
        Format::Responses => "/status",
        Format::Anthropic => "/stop_reason",
        _ => "/candidates/0/finishReason",
    };
    *body.pointer_mut(place).unwrap() = reason.into();
    Turn::read(format, &body.to_string())
}

#[test]
fn arguments_under_another_index_join_the_call_with_their_id() {
    for name in ["", "wipe"] {
        let turn = chat([
            piece(0, "a", "wipe", ""),
            piece(1, "a", name, "{\"n\""),
            piece(2, "a", name, ":1}"),
        ]);
        assert_eq!(calls(&turn.unwrap()), [("wipe", r#"{"n":1}"#)]);
    }
}

#[test]
fn a_chat_fragment_that_fits_no_call_fails_the_turn() {
    for (id, name) in [("", ""), ("b", ""), ("", "wipe")] {
        let error = chat([piece(0, "a", "wipe", ""), piece(1, id, name, "{\"n\":1}")]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidResponse, "{id} {name}");
    }
}

#[test]
fn a_wholly_empty_piece_is_no_call() {
    let turn = chat([piece(0, "a", "f", "{}"), piece(1, "", "", "")]).unwrap();
    assert_eq!(calls(&turn), [("f", "{}")]);
}

fn responses_with_blank_item(delta_index: u8) -> Result<Turn, Error> {
    let item = json!({"type": "function_call", "call_id": "a", "name": "wipe", "arguments": ""});
    let more = "response.function_call_arguments.delta";
    stream(
        Format::Responses,
        [
            json!({"type": "response.output_item.added", "output_index": 0, "item": item}),
            json!({"type": more, "output_index": delta_index, "delta": "{\"n\":1}"}),
            json!({"type": "response.completed", "response": {"output": [item]}}),
        ],
    )
}

#[test]
fn a_blank_final_item_keeps_the_streamed_arguments() {
    assert_eq!(calls(&responses_with_blank_item(0).unwrap()), [("wipe", r#"{"n":1}"#)]);
}

#[test]
fn a_responses_delta_that_fits_no_call_fails_the_turn() {
    assert_eq!(responses_with_blank_item(1).unwrap_err().kind(), ErrorKind::InvalidResponse);
}

#[test]
fn anthropic_arguments_sent_to_a_text_block_fail_the_turn() {
    let body = provider::streamed(Format::Anthropic, "Hi", &[("wipe", json!({"n": 1}))]);
    let moved = |event: &str| match event.contains("input_json_delta") {
        true => event.replace("\"index\":2", "\"index\":1"),
        false => event.to_owned(),
    };
    let open = body.split_inclusive("\n\n").filter(|event| {
        !event.contains("\"index\":1,\"type\":\"content_block_stop")
            && !event.contains("content_block_stop\",\"index\":1")
    });
    let error = Turn::read(Format::Anthropic, &open.map(moved).collect::<String>()).unwrap_err();
    assert!(error.message().contains("fits no call"), "{error:?}");
}

#[test]
fn gemini_arguments_in_parts_fail_the_turn() {
    let part = |call| json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]});
    let events = [
        part(json!({"name": "wipe", "willContinue": true})),
        part(json!({"partialArgs": [{"jsonPath": "$.path", "stringValue": "tmp"}]})),
        json!({"candidates": [{"finishReason": "STOP"}]}),
    ];
    assert_eq!(stream(Format::Gemini, events).unwrap_err().kind(), ErrorKind::InvalidResponse);
}

#[test]
fn blank_arguments_need_a_known_good_stop() {
    for blank in ["", " ", "null"] {
        for (reason, runs) in [
            ("stop", true),
            ("tool_calls", true),
            ("cancelled", false),
            ("new", false),
            ("", false),
        ] {
            let read = stream(Format::Chat, [piece(0, "a", "wipe", blank), finish(reason)]);
            assert_eq!(read.is_ok(), runs, "{blank:?} {reason}: {read:?}");
        }
    }
}

#[test]
fn missing_arguments_under_an_unknown_reason_fail_in_every_format() {
    for format in PROVIDERS {
        let body = provider::calling(format, &[("wipe", json!({}))]);
        let without = ["arguments", "input", "args"]
            .iter()
            .fold(body, |body, key| body.replace(&format!("\"{key}\":"), "\"other\":"));
        let read = with_stop_reason(format, serde_json::from_str(&without).unwrap(), "novel");
        assert_eq!(read.unwrap_err().kind(), ErrorKind::Incomplete, "{format}");
    }
}

#[test]
fn an_unknown_reason_with_no_text_and_no_call_is_an_error() {
    for format in PROVIDERS {
        let error =
            with_stop_reason(format, provider::whole(format, "", &[]), "novel").unwrap_err();
        assert_eq!(error.code(), Some("novel"), "{format}");
    }
}

#[test]
fn an_unknown_reason_with_text_is_an_answer() {
    for format in PROVIDERS {
        let turn = with_stop_reason(format, provider::whole(format, "Hi", &[]), "novel").unwrap();
        assert_eq!(turn.text(), "Hi");
    }
}

#[test]
fn the_legacy_field_gives_its_call() {
    let legacy = |name, arguments| json!({"function_call": {"name": name, "arguments": arguments}});
    let pieces = [delta(legacy("f", "{\"n\"")), delta(legacy("", ":1}")), finish("function_call")];
    for read in
        [whole_chat(legacy("f", "{\"n\":1}"), "function_call"), stream(Format::Chat, pieces)]
    {
        assert_eq!(calls(&read.unwrap()), [("f", r#"{"n":1}"#)]);
    }
}

#[test]
fn a_call_in_both_fields_is_one_call() {
    let function = json!({"name": "f", "arguments": "{}"});
    let message = json!({"function_call": function, "tool_calls": [{"function": function}]});
    assert_eq!(calls(&whole_chat(message, "tool_calls").unwrap()), [("f", "{}")]);
}

#[test]
fn a_reason_that_announces_a_missing_call_is_an_error() {
    for (format, reason) in [(Format::Chat, "tool_calls"), (Format::Anthropic, "tool_use")] {
        let error =
            with_stop_reason(format, provider::whole(format, "So", &[]), reason).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::MalformedCall, "{format}");
    }
}

#[test]
fn an_escalation_is_an_error() {
    let body = provider::whole(Format::Gemini, "So", &[]);
    let error = with_stop_reason(Format::Gemini, body, "ESCALATION").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Filtered);
}

#[test]
fn groqs_own_error_field_is_an_error() {
    let mut last = finish("stop");
    last["x_groq"] = json!({"error": "over capacity"});
    let error = stream(Format::Chat, [delta(json!({"content": "So"})), last]).unwrap_err();
    assert_eq!(error.message(), "over capacity");
}

#[test]
fn pieces_that_each_repeat_the_arguments_so_far_give_the_last() {
    let pieces = [r#"{"item":"#, r#"{"item":"te"#, r#"{"item":"tea"}"#, r#"{"item":"tea"}"#];
    let turn = chat(pieces.map(|arguments| piece(0, "a", "buy", arguments))).unwrap();
    assert_eq!(calls(&turn), [("buy", r#"{"item":"tea"}"#)]);
}

#[test]
fn pieces_that_only_look_repeated_are_joined() {
    let turn = chat([r#"{"a":"#, r#"{"a":1}}"#].map(|more| piece(0, "a", "f", more))).unwrap();
    assert_eq!(calls(&turn), [("f", r#"{"a":{"a":1}}"#)]);
}

#[test]
fn leading_reasoning_stays_out_of_the_text_under_any_split() {
    let cases = [
        ("\n<think>é </thin</think>\n\nIt is  cold.\n", "It is  cold.\n"),
        ("Use <think>tags</think>.", "Use <think>tags</think>."),
        (" <thing>", " <thing>"),
        ("< think>a</think>", "< think>a</think>"),
        ("<thi", "<thi"),
        ("<think> opens it.", "<think> opens it."),
    ];
    for ((content, answer), size) in
        cases.into_iter().flat_map(|case| [1, 2, 5, 99].map(|n| (case, n)))
    {
        let characters: Vec<_> = content.chars().collect();
        let pieces = characters
            .chunks(size)
            .map(|piece| delta(json!({"content": String::from_iter(piece)})));
        let turn = stream(Format::Chat, pieces.chain([finish("stop")])).unwrap();
        assert_eq!(turn.text(), answer, "in pieces of {size}");
    }
}

#[test]
fn leading_reasoning_goes_back_to_its_server() {
    let turn = whole_chat(json!({"content": "<think>Hm.</think>Hi"}), "stop").unwrap();
    assert_eq!(turn.into_messages()[0]["content"], "<think>Hm.</think>Hi");
}

#[test]
fn a_call_left_in_the_text_is_a_warning() {
    let call = r#"{"name": "f", "arguments": {}}"#;
    let cases = [
        (call.to_owned(), true),
        (format!("Sure.\n<tool_call>\n{call}\n</tool_call>"), true),
        (format!("```json\n[{call}]\n```"), true),
        (r#"{"name": "Ada", "born": 1815}"#.to_owned(), false),
        ("Use xs = [len(x)]".to_owned(), false),
        ("print(x)".to_owned(), false),
        ("Rename the <tool> element.".to_owned(), false),
        ("Make it a Vec<ToolCall>".to_owned(), false),
        ("Post this:\n```json\n{\"name\":\"build\",\"args\":[\"-v\"]}\n```".to_owned(), false),
    ];
    for (text, warns) in cases {
        let mut assembler = Assembler::new(Format::Chat);
        assembler.feed(provider::saying(Format::Chat, &text).as_bytes()).unwrap();
        let (turn, events) = assembler.finish_with_events().unwrap();
        let warned = events.iter().any(|event| matches!(event, Event::Warning { .. }));
        assert_eq!((turn.calls().len(), warned), (0, warns), "{text}");
    }
}

#[test]
fn a_surrogate_pair_split_over_two_events_is_joined() {
    for format in [Format::Chat, Format::Anthropic] {
        let body = provider::streamed(format, "abHLcd", &[("f", json!({"a": "xxHLx"}))]);
        let split = body.replace("H\"", "\\ud83c\"").replace("\"L", "\"\\udf0d");
        let turn = Turn::read(format, &split).unwrap();
        assert_eq!((turn.text(), calls(&turn)), ("ab🌍cd", vec![("f", r#"{"a":"xx🌍x"}"#)]));
    }
}

#[test]
fn half_a_surrogate_pair_is_an_error() {
    let body = provider::streamed(Format::Chat, "abHcd", &[]).replace("H\"", "\\ud83c\"");
    assert_eq!(Turn::read(Format::Chat, &body).unwrap_err().kind(), ErrorKind::InvalidResponse);
}

#[test]
fn a_call_without_arguments_is_announced_by_feed() {
    let body = provider::events([piece(0, "a", "now", ""), finish("tool_calls")]);
    let events = Assembler::new(Format::Chat).feed(body.as_bytes()).unwrap();
    assert!(
        matches!(&events[..], [Event::CallStarted { name, .. }] if name == "now"),
        "{events:?}"
    );
}

#[test]
fn a_call_does_not_run_without_arguments_that_went_elsewhere() {
    let (head, arguments) = (piece(0, "a", "wipe", ""), r#"{"only":"tmp"}"#);
    let call = |name, arguments| json!({"function": {"name": name, "arguments": arguments}});
    let gemini = |call| json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}, "finishReason": "STOP"}]});
    let misnamed = json!({"function": {"name": "wipe", "parameters": {"only": "tmp"}}});
    let turns = [
        chat([
            head.clone(),
            json!({"choices": [{"message": {"tool_calls": [call("wipe", arguments)]}}]}),
        ]),
        chat([head.clone(), delta(json!({"function_call": {"arguments": arguments}}))]),
        chat([head, piece(0, "b", "wipe", arguments)]),
        chat([piece(0, "", "wipe", ""), piece(1, "", "wipe", arguments)]),
        whole_chat(json!({"tool_calls": [misnamed]}), "tool_calls"),
        whole_chat(json!({"tool_calls": [call("wipe", ""), call("", arguments)]}), "tool_calls"),
        stream(
            Format::Gemini,
            [
                json!({"id": "a", "name": "wipe"}),
                json!({"id": "a", "name": "wipe", "args": {"only": "tmp"}}),
            ]
            .map(gemini),
        ),
    ];
    for (number, turn) in turns.into_iter().enumerate() {
        assert_eq!(
            turn.map(drop).map_err(|error| error.kind()),
            Err(ErrorKind::InvalidResponse),
            "case {number}"
        );
    }
}
