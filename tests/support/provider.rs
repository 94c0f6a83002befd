//! Responses as each provider writes them. Each has one signature, `SIGNED-` and the format.

use serde_json::{Value, json};
use toolwright::Format;

#[cfg(feature = "agent")]
use super::server::Answer;

#[cfg(feature = "agent")]
pub fn model(format: Format, url: &str) -> toolwright::Model {
    use std::time::Duration;
    use toolwright::Model;

    let model = match format {
        Format::Chat => Model::chat("m"),
        Format::Responses => Model::responses("m"),
        Format::Anthropic => Model::anthropic("m"),
        Format::Converse => Model::bedrock("us-east-1", "m"),
        _ => Model::gemini("m"),
    };
    model.base_url(url).connect_timeout(super::clock::HOUR).max_retry_wait(Duration::from_millis(2))
}

/// The format of the tools that `model` sends, since a loopback server is not OpenAI's.
pub fn schema_format(format: Format) -> Format {
    if format == Format::Chat { Format::OpenChat } else { format }
}

pub fn events(payloads: impl IntoIterator<Item = Value>) -> String {
    payloads.into_iter().map(|payload| format!("data: {payload}\n\n")).collect()
}

/// A server's answer, whole or streamed.
#[cfg(feature = "agent")]
pub fn answer(format: Format, stream: bool, text: &str, calls: &[(&str, Value)]) -> Answer {
    match (stream, format) {
        (false, _) => Answer::ok(whole(format, text, calls).to_string()),
        (true, Format::Converse) => Answer::bytes(super::frames::streamed(text, calls).concat()),
        (true, _) => Answer::ok(streamed(format, text, calls)),
    }
}

pub fn saying(format: Format, text: &str) -> String {
    whole(format, text, &[]).to_string()
}

pub fn calling(format: Format, calls: &[(&str, Value)]) -> String {
    whole(format, "", calls).to_string()
}

/// Uses 100 input tokens, 40 of them cached, and 10 output tokens.
pub fn whole(format: Format, text: &str, calls: &[(&str, Value)]) -> Value {
    let format = if format == Format::OpenChat { Format::Chat } else { format };
    let signature = format!("SIGNED-{format}");
    let each = |make: &dyn Fn(String, &str, &Value) -> Value| -> Vec<Value> {
        calls
            .iter()
            .zip(0..)
            .map(|((name, arguments), at)| make(format!("id:{at}"), name, arguments))
            .collect()
    };
    let said = |block: Value| Vec::from_iter((!text.is_empty()).then_some(block));
    match format {
        Format::Chat => {
            let made = each(
                &|id, name, a| json!({"id": id, "type": "function", "function": {"name": name, "arguments": a.to_string()}}),
            );
            let message = json!({"role": "assistant", "content": text, "reasoning_content": signature, "tool_calls": made});
            let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}});
            json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}], "usage": usage})
        }
        Format::Responses => {
            let reasoning = vec![
                json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": signature}),
            ];
            let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
            let message = said(
                json!({"type": "message", "id": "m_1", "role": "assistant", "status": "completed", "content": content}),
            );
            let made = each(
                &|id, name, a| json!({"type": "function_call", "call_id": id, "name": name, "arguments": a.to_string()}),
            );
            let usage = json!({"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 40}});
            json!({"status": "completed", "output": ([reasoning, message, made].concat()), "usage": usage})
        }
        Format::Anthropic => {
            let thinking =
                vec![json!({"type": "thinking", "thinking": "", "signature": signature})];
            let made = each(
                &|id, name, a| json!({"type": "tool_use", "id": id.replace(':', "_"), "name": name, "input": a}),
            );
            let content = [thinking, said(json!({"type": "text", "text": text})), made].concat();
            let usage =
                json!({"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10});
            let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
            json!({"type": "message", "content": content, "stop_reason": stop, "usage": usage})
        }
        Format::Converse => {
            let reasoning = vec![
                json!({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": signature}}}),
            ];
            let made = each(
                &|id, name, a| json!({"toolUse": {"toolUseId": id, "name": name, "input": a}}),
            );
            let content = [reasoning, said(json!({"text": text})), made].concat();
            let usage = json!({"inputTokens": 60, "cacheReadInputTokens": 40, "outputTokens": 10});
            let stop = if calls.is_empty() { "end_turn" } else { "tool_use" };
            json!({"output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop, "usage": usage})
        }
        _ => {
            let made = each(&|_, name, a| json!({"functionCall": {"name": name, "args": a}}));
            let mut parts = [said(json!({"text": text})), made].concat();
            parts.iter_mut().take(1).for_each(|part| part["thoughtSignature"] = json!(signature));
            let usage = json!({"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 7, "thoughtsTokenCount": 3});
            json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}], "usageMetadata": usage})
        }
    }
}

/// The same response as [`whole`], as events with text and arguments in pieces.
pub fn streamed(format: Format, text: &str, calls: &[(&str, Value)]) -> String {
    let whole = whole(format, text, calls);
    let pieces = |text: &str| {
        text.chars().collect::<Vec<_>>().chunks(3).map(String::from_iter).collect::<Vec<_>>()
    };
    let items = |list: &Value| list.as_array().unwrap().clone().into_iter().enumerate();
    let mut all = Vec::new();
    match format {
        Format::Chat => {
            let delta = |delta: Value| json!({"choices": [{"index": 0, "delta": delta}]});
            all.push(delta(json!({"reasoning_content": format!("SIGNED-{format}")})));
            all.extend(pieces(text).iter().map(|piece| delta(json!({"content": piece}))));
            for (index, call) in items(&whole["choices"][0]["message"]["tool_calls"]) {
                let function = json!({"name": call["function"]["name"], "arguments": ""});
                all.push(delta(json!({"tool_calls": [{"index": index, "id": call["id"], "function": function}]})));
                let more = |piece| {
                    delta(
                        json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}),
                    )
                };
                all.extend(
                    pieces(call["function"]["arguments"].as_str().unwrap()).into_iter().map(more),
                );
            }
            all.push(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": whole["usage"]}));
        }
        Format::Responses => {
            for (index, item) in items(&whole["output"]) {
                let (name, content) = match item["arguments"].as_str() {
                    Some(arguments) => ("response.function_call_arguments.delta", arguments),
                    None => (
                        "response.output_text.delta",
                        item["content"][0]["text"].as_str().unwrap_or_default(),
                    ),
                };
                let begun = json!({"type": item["type"], "name": item["name"]});
                all.push(json!({"type": "response.output_item.added", "output_index": index, "item": begun}));
                all.extend(
                    pieces(content)
                        .iter()
                        .map(|piece| json!({"type": name, "output_index": index, "delta": piece})),
                );
                all.push(json!({"type": "response.output_item.done", "output_index": index, "item": item}));
            }
            all.push(json!({"type": "response.completed", "response": whole}));
        }
        Format::Anthropic => {
            all.push(json!({"type": "message_start", "message": {"content": [], "usage": whole["usage"]}}));
            for (index, mut block) in items(&whole["content"]) {
                let (key, kind, field) = match block["type"].as_str().unwrap() {
                    "tool_use" => ("input", "input_json_delta", "partial_json"),
                    "text" => ("text", "text_delta", "text"),
                    _ => ("signature", "signature_delta", "signature"),
                };
                let content = std::mem::replace(
                    &mut block[key],
                    if key == "input" { json!({}) } else { json!("") },
                );
                let content = content.as_str().map_or_else(|| content.to_string(), str::to_owned);
                all.push(
                    json!({"type": "content_block_start", "index": index, "content_block": block}),
                );
                let more = |piece| json!({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}});
                all.extend(pieces(&content).into_iter().map(more));
                all.push(json!({"type": "content_block_stop", "index": index}));
            }
            all.push(
                json!({"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}}),
            );
        }
        _ => {
            let parts = items(&whole["candidates"][0]["content"]["parts"]);
            all.extend(
                parts.map(|(_, part)| json!({"candidates": [{"content": {"parts": [part]}}]})),
            );
            all.push(json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": whole["usageMetadata"]}));
        }
    }
    events(all)
}

/// A response of Ollama's own API. Its thinking is `SIGNED-ollama`.
pub fn ollama(stream: bool, text: &str, calls: &[(&str, Value)]) -> String {
    let made = |(name, arguments): &(&str, Value)| json!({"function": {"name": name, "arguments": arguments}});
    let line = |message: Value, done: bool| {
        let mut line = json!({"model": "m", "message": message, "done": done});
        if done {
            line["done_reason"] = "stop".into();
            (line["prompt_eval_count"], line["eval_count"]) = (100.into(), 10.into());
        }
        format!("{line}\n")
    };
    if !stream {
        let calls = Value::from_iter(calls.iter().map(made));
        return line(
            json!({"content": text, "thinking": "SIGNED-ollama", "tool_calls": calls}),
            true,
        );
    }
    let thinking = ["SIGNED-", "ollama"].map(|piece| json!({"content": "", "thinking": piece}));
    let said = text.chars().map(|piece| json!({"content": piece}));
    let calls = calls.iter().map(|call| json!({"content": "", "tool_calls": [made(call)]}));
    let pieces = thinking.into_iter().chain(said).chain(calls).map(|it| line(it, false));
    pieces.chain([line(json!({"content": ""}), true)]).collect()
}
