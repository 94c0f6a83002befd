//! What a response says beside its text and calls.

use serde_json::json;
use test_support::provider;
use toolwright::{Error, ErrorKind, Format, Turn};

#[test]
fn anthropics_thinking_tokens_are_counted() {
    let mut body = provider::whole(Format::Anthropic, "Hi", &[]);
    body["usage"]["output_tokens_details"] = json!({"thinking_tokens": 4});
    let usage = Turn::read(Format::Anthropic, &body.to_string()).unwrap().usage();
    assert_eq!((usage.reasoning_tokens(), usage.output_tokens()), (4, 10));
}

#[test]
fn the_prompt_of_geminis_own_tools_is_counted() {
    let mut body = provider::whole(Format::Gemini, "Hi", &[]);
    body["usageMetadata"]["toolUsePromptTokenCount"] = json!(50);
    assert_eq!(Turn::read(Format::Gemini, &body.to_string()).unwrap().usage().input_tokens(), 150);
}

#[test]
fn a_signature_on_a_later_piece_of_mistrals_thinking_is_echoed() {
    let delta =
        |content| json!({"choices": [{"delta": {"content": content}, "finish_reason": "stop"}]});
    let body = provider::events([
        delta(json!([{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}])),
        delta(json!([{"type": "thinking", "thinking": [], "signature": "SIGNED"}])),
        delta(json!("Hi")),
    ]);
    assert_eq!(
        Turn::read(Format::Chat, &body).unwrap().into_messages()[0]["content"][0]["signature"],
        "SIGNED"
    );
}

#[test]
fn each_providers_words_for_an_overflow_are_known() {
    let messages = [
        "prompt is too long: 210000 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 197000 + 8192 > 200000",
        "Your input exceeds the context window of this model.",
        "This model's maximum context length is 65536 tokens.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "The model returned the following errors: Input is too long for requested model.",
        "Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "request (2009 tokens) exceeds the available context size (512 tokens)",
    ];
    for message in messages {
        let error = Error::from_response(400, &json!({"error": {"message": message}}).to_string());
        assert_eq!(error.kind(), ErrorKind::ContextOverflow, "{message}");
    }
}

#[test]
fn a_limit_on_tokens_a_minute_is_no_overflow() {
    let error = Error::from_response(429, r#"{"message": "Too many input tokens, please wait."}"#);
    assert_eq!(error.kind(), ErrorKind::RateLimited);
}
