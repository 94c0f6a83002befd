//! The streamed calls of real responses, shown as they arrive.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use test_support::{
    ALL_PROVIDERS, echo,
    partial::{add_up, read_in_pieces},
    registry, shared_lines,
};
use toolwright::{Event, Registry};

use super::assemble;

/// The recordings have no schemas, so each tool gets one that describes its own call.
fn schema_of(value: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let properties = members.iter().map(|(name, value)| (name, schema_of(value)));
            json!({"type": "object", "properties": Value::from_iter(properties), "required": Vec::from_iter(members.keys())})
        }
        Value::Array(items) if !items.is_empty() => {
            json!({"type": "array", "items": {"anyOf": Value::from_iter(items.iter().map(schema_of))}})
        }
        Value::Array(_) => json!({"type": "array"}),
        Value::String(_) => json!({"type": "string"}),
        Value::Number(_) => json!({"type": "number"}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Null => json!({"type": "null"}),
    }
}

fn tool_for(arguments: &Value) -> Registry {
    registry([echo("t", schema_of(arguments)).unwrap()])
}

#[test]
#[ignore = "needs ../shared"]
fn the_changes_of_every_streamed_call_add_up_wherever_it_is_cut() {
    let (mut calls, mut cuts) = (0, 0);
    for format in ALL_PROVIDERS {
        let recordings = shared_lines(&format!("recordings/{format}.jsonl"));
        for recording in recordings.iter().filter(|it| it["streamed"] == true) {
            let binary =
                || BASE64_STANDARD.decode(recording["body_base64"].as_str().unwrap()).unwrap();
            let body = recording["body"].as_str().map_or_else(binary, Vec::from);
            // The response itself is cut at every byte too.
            let Ok((turn, events)) = assemble(format, &body, || 1) else { continue };
            let mut fragments = HashMap::<usize, Vec<String>>::new();
            for event in events {
                if let Event::CallArguments { index, fragment, .. } = event {
                    fragments.entry(index).or_default().push(fragment);
                }
            }
            for (index, call) in turn.calls().iter().enumerate() {
                let (id, text) = (&recording["id"], call.arguments());
                let expected =
                    serde_json::from_str(text).ok().filter(Value::is_object).unwrap_or(json!({}));
                let tools = tool_for(&expected);
                let mut reader = tools.argument_reader(format, "t");
                let mut changes = Vec::from_iter(
                    fragments.remove(&index).iter().flatten().flat_map(|it| reader.push(it)),
                );
                changes.extend(reader.finish().unwrap_or_else(|| panic!("{id}: {text}")).0);
                assert_eq!(add_up(&changes).as_ref(), Some(&expected), "{id}");
                assert_eq!(
                    read_in_pieces(&tools, format, "t", text, || 1).as_ref(),
                    Some(&expected),
                    "{id}"
                );
                for cut in 1..text.len() {
                    let mut sizes = [cut, text.len()].into_iter();
                    read_in_pieces(&tools, format, "t", text, || sizes.next().unwrap()).unwrap();
                }
                (calls, cuts) = (calls + 1, cuts + text.len());
            }
        }
    }
    println!("{calls} calls, {cuts} cuts");
    assert!(calls > 100, "{calls}");
}
