//! Rewrites a server's message where rmcp would drop it or change a value in it.

use rmcp::{
    ErrorData,
    model::{RequestId, ServerJsonRpcMessage},
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json, value::RawValue};

use crate::long_numbers::quote_long_numbers;

pub(super) const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// The message as rmcp should read it. An answer that is not JSON becomes an error, which ends its call.
pub(super) fn readable(message: &[u8]) -> String {
    let text = replace_half_pairs(String::from_utf8_lossy(message).into_owned());
    let text = with_exact_data(&text).unwrap_or(text);
    error_for_unreadable(&text).unwrap_or(text)
}

/// JavaScript cuts strings between the two halves of an emoji, and serde refuses a half.
fn replace_half_pairs(mut text: String) -> String {
    let unit = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let next_escape = |rest: &[u8]| rest.iter().position(|byte| *byte == b'\\');
    let mut at = 0;
    while let Some(skipped) = text.as_bytes().get(at..).and_then(next_escape) {
        at += skipped;
        match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 12,
            (Some(0xD800..=0xDFFF), _) => text.replace_range(at..at + 6, "\\ufffd"),
            _ => at += 2,
        }
    }
    text
}

/// The message with each long number of its `structuredContent` in quotes, if it has that member.
fn with_exact_data(text: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Answer<'a> {
        #[serde(borrow)]
        result: ToolResult<'a>,
    }

    #[derive(Deserialize)]
    struct ToolResult<'a> {
        #[serde(borrow, rename = "structuredContent")]
        data: &'a RawValue,
    }

    let data = serde_json::from_str::<Answer<'_>>(text).ok()?.result.data.get();
    let start = data.as_ptr().addr() - text.as_ptr().addr();
    Some([&text[..start], &quote_long_numbers(data), &text[start + data.len()..]].concat())
}

fn error_for_unreadable(text: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Message {
        id: RequestId,
        method: Option<IgnoredAny>,
        #[serde(rename = "jsonrpc")]
        _version: IgnoredAny,
    }

    let cause = serde_json::from_str::<Value>(text).err()?;
    // Python writes these words for floats. Only the id is read from the result.
    let text = text.replace("NaN", "0").replace("Infinity", "0");
    let Message { id, method: None, .. } = serde_json::from_str(&text).ok()? else { return None };
    let error = ErrorData::parse_error(format!("its answer is not JSON: {cause}"), None);
    Some(json!(ServerJsonRpcMessage::error(error, Some(id))).to_string())
}
