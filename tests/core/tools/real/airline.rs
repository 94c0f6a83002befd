//! Replays real conversations of GPT-4o from tau-bench, with their four kinds of id grounded.

use std::{collections::BTreeMap, future::ready};

use serde_json::{Value, json};
use test_support::{registry, shared_lines};
use toolwright::{OutcomeKind, Output, Reason, Sources, Tool, ToolError};

use super::{finish, reviewed};

const IDS: [&str; 4] = ["user_id", "reservation_id", "flight_number", "payment_id"];

/// A schema that takes these arguments. It adds the path of each id to `paths`.
fn schema_of(value: &Value, path: &str, paths: &mut Vec<String>) -> Value {
    match value {
        Value::Array(items) => {
            let fields = items.iter().filter_map(Value::as_object).flatten();
            let all = Value::from_iter(fields.map(|(name, value)| (name, value.clone())));
            json!({"type": "array", "items": schema_of(&all, path, paths)})
        }
        Value::Object(members) => {
            let properties = members.iter().map(|(name, value)| {
                paths.extend(IDS.contains(&&**name).then(|| format!("{path}{name}")));
                (name, schema_of(value, &format!("{path}{name}."), paths))
            });
            json!({"type": "object", "properties": Value::from_iter(properties)})
        }
        _ => json!({}),
    }
}

/// The airline's tool, which gives the recorded result.
fn recorded(step: &Value, arguments: &Value) -> (Tool, bool) {
    let (result, has_failed) =
        (step["result"].as_str().unwrap().to_owned(), step["failed"] == true);
    let run = move |_, _| {
        ready(if has_failed {
            Err(ToolError::new(&result))
        } else {
            Ok(Output::text(result.clone()))
        })
    };
    let mut paths = Vec::new();
    let schema = schema_of(arguments, "", &mut paths);
    let tool = Tool::dynamic(step["call"].as_str().unwrap(), "Recorded.", schema, run).unwrap();
    (paths.iter().fold(tool.trusted(), Tool::grounded), !paths.is_empty())
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn only_two_invented_ids_are_refused_and_two_taken_from_a_mail_address_are_asked_about() {
    let (mut counts, mut stopped) = (BTreeMap::new(), Vec::new());
    for conversation in shared_lines("airline/airline.jsonl") {
        let (sources, task) = (Sources::new(), &conversation["task"]);
        for step in conversation["steps"].as_array().unwrap() {
            step["user"].as_str().inspect(|prompt| sources.add_prompt(prompt));
            let Some(name) = step["call"].as_str() else { continue };
            let arguments = serde_json::from_str(step["arguments"].as_str().unwrap()).unwrap();
            let (tool, has_ids) = recorded(step, &arguments);
            *counts.entry(has_ids).or_insert(0) += 1;
            let tools = registry([tool]).with_sources(sources.clone());
            let (mut turn, pending) = reviewed(&tools, name, arguments).await;
            if let Some(pending) = pending {
                let [Reason::Ungrounded { path, .. }] = pending.reasons() else {
                    panic!("{pending:?}")
                };
                stopped.push(format!("task {task}: asked about {path}"));
                turn.approve(pending.key()).unwrap();
            }
            let outcome = finish(&tools, turn).await;
            if !matches!(outcome.kind(), OutcomeKind::Success | OutcomeKind::Failed) {
                stopped.push(format!("task {task}: refused {}", outcome.problems()[0].path()));
            }
        }
    }
    stopped.sort();
    assert_eq!((counts[&true], counts[&false]), (346, 275));
    assert_eq!(
        stopped,
        [
            "task 20: refused payment_id",
            "task 20: refused payment_id",
            "task 23: asked about user_id",
            "task 24: asked about user_id"
        ]
    );
}
