//! Responses that must not pass as normal, and histories that must stay sendable.

use serde_json::{Value, json};
use test_support::{PROVIDERS, echo, provider, registry};
use toolwright::{ErrorKind, Format, ProblemKind, Turn};

#[test]
fn a_cut_off_refused_or_filtered_turn_is_an_error() {
    use ErrorKind::*;
    let cases = [
        (Format::Chat, "/choices/0", json!({"finish_reason": "length"}), CutOff),
        (Format::Chat, "/choices/0", json!({"native_finish_reason": "length"}), CutOff),
        (Format::Chat, "/choices/0", json!({"finish_reason": "content_filter"}), Filtered),
        (Format::Chat, "/choices/0/message", json!({"refusal": "No."}), Refused),
        (
            Format::Responses,
            "",
            json!({"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}),
            CutOff,
        ),
        (
            Format::Responses,
            "",
            json!({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
            Filtered,
        ),
        (
            Format::Responses,
            "/output/1/content/0",
            json!({"type": "refusal", "refusal": "No."}),
            Refused,
        ),
        (Format::Anthropic, "", json!({"stop_reason": "max_tokens"}), CutOff),
        (Format::Anthropic, "", json!({"stop_reason": "refusal"}), Refused),
        (Format::Anthropic, "", json!({"stop_reason": "schema_enforcement_failed"}), MalformedCall),
        (Format::Gemini, "/candidates/0", json!({"finishReason": "MAX_TOKENS"}), CutOff),
        (
            Format::Gemini,
            "/candidates/0",
            json!({"finishReason": "MALFORMED_FUNCTION_CALL"}),
            MalformedCall,
        ),
        (Format::Gemini, "", json!({"promptFeedback": {"blockReason": "OTHER"}}), Filtered),
    ];
    for (format, place, change, kind) in cases {
        let mut body = provider::whole(format, "So", &[("t", json!({}))]);
        body.pointer_mut(place)
            .unwrap()
            .as_object_mut()
            .unwrap()
            .extend(change.as_object().unwrap().clone());
        let error = Turn::read(format, &body.to_string()).unwrap_err();
        assert_eq!(error.kind(), kind, "{body}");
        assert!(error.turn().unwrap().calls()[0].outcome().unwrap().is_error());
    }
}

#[test]
fn a_response_in_another_format_is_an_error() {
    for (format, other) in PROVIDERS.into_iter().zip(PROVIDERS.into_iter().cycle().skip(1)) {
        for body in [&provider::saying(other, "Hi"), "<html>Bad gateway</html>", "{}", "[]"] {
            assert_eq!(
                Turn::read(format, body).unwrap_err().kind(),
                ErrorKind::InvalidResponse,
                "{format}: {body}"
            );
        }
    }
}

#[tokio::test]
async fn arguments_reach_the_decoder_as_written_and_history_stays_sendable() {
    let registry =
        registry([echo("t", json!({"properties": {"n": {"type": "integer"}}})).unwrap()]);
    for format in PROVIDERS {
        let marked = provider::calling(format, &[("t", json!({"n": 7777})), ("a.b", json!({}))]);
        let quote = if matches!(format, Format::Chat | Format::Responses) { "\\\"" } else { "\"" };
        let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
        let cases = [
            (format!("1,{quote}n{quote}:2"), ProblemKind::Repeated),
            ("1e999".into(), ProblemKind::Invalid),
            (deep, ProblemKind::Limit),
        ];
        for (written, problem) in cases {
            let turn = registry.dispatch(format, &marked.replace("7777", &written)).await.unwrap();
            assert_eq!(
                turn.calls()[0].outcome().unwrap().problems()[0].kind(),
                problem,
                "{format}"
            );
            let history = Value::from(turn.into_messages()).to_string();
            assert!(
                serde_json::from_str::<Value>(&history).is_ok()
                    && history.contains("\"name\":\"a_b\"")
            );
        }
    }
    let cut = provider::calling(Format::Chat, &[("t", json!({"n": 7777}))]).replace("7777}", "77");
    let messages = registry.dispatch(Format::Chat, &cut).await.unwrap().into_messages();
    let echoed = messages[0]["tool_calls"][0]["function"]["arguments"].as_str().unwrap();
    assert!(serde_json::from_str::<Value>(echoed).unwrap().is_object());
    assert!(messages[1]["content"].as_str().unwrap().contains("cut off"));
}

#[test]
fn unknown_blocks_are_echoed_in_place() {
    let block = json!({"type": "novel", "input": {"a": [1]}, "arguments": {"b": 2}, "args": "c"});
    let places = [
        (Format::Anthropic, "/content", "/0/content/0"),
        (Format::Responses, "/output", "/0"),
        (Format::Gemini, "/candidates/0/content/parts", "/0/parts/0"),
    ];
    for (format, list, echoed) in places {
        let mut body = provider::whole(format, "Hi", &[]);
        body.pointer_mut(list).unwrap().as_array_mut().unwrap().insert(0, block.clone());
        let messages = Value::from(Turn::read(format, &body.to_string()).unwrap().into_messages());
        assert_eq!(messages.pointer(echoed), Some(&block));
    }
}
