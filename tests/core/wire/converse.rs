//! Converse's binary streams.

use serde_json::{Value, json};
use test_support::{
    frames::{event, exception, frame, prelude, streamed},
    provider,
};
use toolwright::{Error, ErrorKind, Format, Turn};

use super::{assemble, calls};

fn read(bytes: &[u8]) -> Result<Turn, Error> {
    assemble(Format::Converse, bytes, || usize::MAX).map(|(turn, _)| turn)
}

fn paying() -> Vec<Vec<u8>> {
    streamed("Hi", &[("pay", json!({"n": 1}))])
}

/// The frames of a call, with `inserted` before the end of the message.
fn failure_with(inserted: Vec<u8>) -> (ErrorKind, String) {
    let mut frames = paying();
    frames.insert(frames.len() - 2, inserted);
    let error = read(&frames.concat()).unwrap_err();
    (error.kind(), error.message().to_owned())
}

#[test]
fn a_stream_gives_the_turn_of_the_whole_response_however_it_is_split() {
    let made = [("pay", json!({"n": "é"})), ("look", json!({}))];
    let whole =
        Turn::read(Format::Converse, &provider::whole(Format::Converse, "Hi", &made).to_string())
            .unwrap();
    for size in 1..200 {
        let (turn, _) =
            assemble(Format::Converse, &streamed("Hi", &made).concat(), || size).unwrap();
        assert_eq!(
            (turn.usage(), turn.into_messages()),
            (whole.usage(), whole.clone().into_messages())
        );
    }
}

#[test]
fn any_changed_byte_is_a_wrong_checksum() {
    let bytes = paying().concat();
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x21;
        assert!(read(&damaged).unwrap_err().message().contains("checksum"), "{place}");
    }
}

#[test]
fn a_stream_that_is_cut_short_is_an_error_unless_only_its_usage_is_missing() {
    let (bytes, usage_frame) = (paying().concat(), paying().pop().unwrap());
    for end in 0..bytes.len() {
        let expected = (end != bytes.len() - usage_frame.len()).then_some(ErrorKind::Incomplete);
        assert_eq!(read(&bytes[..end]).err().map(|error| error.kind()), expected, "{end}");
    }
}

#[test]
fn an_oversized_frame_is_refused_by_its_first_bytes() {
    for length in [17 << 20, u32::MAX as usize] {
        assert_eq!(read(&prelude(length, 0)).unwrap_err().kind(), ErrorKind::TooLarge);
    }
}

#[test]
fn a_frame_that_is_shorter_than_its_headers_is_refused() {
    assert!(failure_with(prelude(20, 5)).1.contains("shorter than its headers"));
}

#[test]
fn an_exception_frame_is_a_typed_error() {
    assert_eq!(
        failure_with(exception("throttlingException", "Wait.")),
        (ErrorKind::RateLimited, "Wait.".into())
    );
    assert_eq!(
        failure_with(exception("modelStreamErrorException", "Lost.")),
        (ErrorKind::Provider, "Lost.".into())
    );
    assert_eq!(
        failure_with(frame(&[(":message-type", "error"), (":error-message", "Down.")], "")).1,
        "Down."
    );
}

#[test]
fn arguments_for_a_block_that_never_began_fail_the_turn() {
    let stray = event(
        "contentBlockDelta",
        json!({"contentBlockIndex": 9, "delta": {"toolUse": {"input": "{}"}}}),
    );
    assert_eq!(failure_with(stray).0, ErrorKind::InvalidResponse);
}

#[test]
fn a_page_of_html_is_reported_by_its_words() {
    assert!(
        read(b"<html>Bad gateway, try later</html>").unwrap_err().message().contains("Bad gateway")
    );
}

#[test]
fn each_bad_stop_reason_has_its_kind() {
    let cases = [
        ("max_tokens", ErrorKind::CutOff),
        ("model_context_window_exceeded", ErrorKind::CutOff),
        ("guardrail_intervened", ErrorKind::Filtered),
        ("content_filtered", ErrorKind::Filtered),
        ("malformed_tool_use", ErrorKind::MalformedCall),
        ("something_new", ErrorKind::Incomplete),
    ];
    for (reason, kind) in cases {
        let mut body = provider::whole(Format::Converse, "", &[("pay", json!({"n": 1}))]);
        body["stopReason"] = reason.into();
        assert_eq!(Turn::read(Format::Converse, &body.to_string()).unwrap_err().kind(), kind);
    }
}

#[test]
fn a_tool_that_bedrock_ran_is_no_call_and_goes_back_as_it_came() {
    let block = json!({"toolUse": {"toolUseId": "1", "name": "code", "input": {"a": 1}, "type": "server_tool_use"}});
    let body = json!({"output": {"message": {"content": [block]}}, "stopReason": "end_turn"});
    let turn = Turn::read(Format::Converse, &body.to_string()).unwrap();
    assert!(calls(&turn).is_empty());
    assert_eq!(
        Value::from(turn.into_messages()),
        json!([{"role": "assistant", "content": [block]}])
    );
}

#[test]
fn bytes_after_the_last_frame_are_not_read_whichever_piece_they_come_in() {
    let bytes = [paying().concat(), vec![0, 0]].concat();
    for size in [1, usize::MAX] {
        assert_eq!(assemble(Format::Converse, &bytes, || size).unwrap().0.calls().len(), 1);
    }
}
