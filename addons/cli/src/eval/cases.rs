//! Reads the cases, and checks them before any model is paid.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use serde::Deserialize;
use serde_json::Value;
use toolwright::{Error, ErrorKind, Format, Message, Outcome, Registry};

use super::{
    arguments::Schema,
    calls::ExpectedCall,
    json_values::{values, without_place},
    recorded::{RecordedCall, RecordedMessage},
};

const MAX_BAD_LINES: usize = 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `prompt` and `calls`")]
struct Line {
    id: Option<Value>,
    #[serde(default)]
    history: Vec<RecordedMessage>,
    prompt: String,
    #[serde(default)]
    results: Vec<RecordedCall>,
    calls: Vec<ExpectedCall>,
    tools: Option<Vec<String>>,
}

pub(super) struct Case {
    pub id: String,
    pub history: Vec<Message>,
    pub prompt: String,
    /// The calls that a model may make before the expected ones, each with its result.
    pub lookups: Vec<(ExpectedCall, Outcome)>,
    /// The text of the history and the results, or nothing if the case has neither.
    recorded: String,
    pub expected: Vec<ExpectedCall>,
    pub tools: Arc<OfferedTools>,
}

pub(super) struct OfferedTools {
    /// A dry run, so that not even a custom backend can run a tool.
    pub registry: Registry,
    hash: u64,
}

impl OfferedTools {
    fn new(registry: Registry) -> Arc<Self> {
        let definitions = serde_json::to_string(&registry.definitions(Format::Mcp));
        Arc::new(Self { hash: hash(definitions.unwrap_or_default()), registry })
    }
}

impl Case {
    /// Changes with anything that the model is sent or graded by.
    pub fn fingerprint(&self, model: &str, instructions: &str) -> String {
        let expected = serde_json::to_string(&self.expected).unwrap_or_default() + &self.recorded;
        format!("{:016x}", hash((model, instructions, &self.prompt, expected, self.tools.hash)))
    }
}

/// Another Rust release may hash differently, which only makes a resumed run ask again.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

pub(super) async fn read(registry: &Registry, text: &str) -> Result<Vec<Case>, Error> {
    let all_tools = OfferedTools::new(registry.dry_run());
    let (mut cases, mut problems, mut first_lines) = (Vec::new(), Vec::new(), HashMap::new());
    // Files that were joined can each bring a byte order mark.
    let text = text.trim_start_matches('\u{feff}').replace("\n\u{feff}", "\n");
    for (number, json) in values(&text) {
        let case = match json {
            Ok(json) => read_case(&all_tools, json, number).await,
            Err(problem) => Err(problem),
        };
        match case {
            Ok(case) => {
                // Several cases without an id can begin on one line.
                let first = first_lines.insert(case.id.clone(), number);
                if let Some(first) = first.filter(|_| case.id != format!("line {number}")) {
                    problems
                        .push(format!("line {number}: line {first} has the id {:?} too", case.id));
                }
                cases.push(case);
            }
            Err(problem) => problems.push(format!("line {number}: {problem}")),
        }
        if problems.len() == MAX_BAD_LINES {
            problems.push("any further lines were not read".to_owned());
            break;
        }
    }
    if cases.is_empty() && problems.is_empty() {
        problems.push("there are no cases".to_owned());
    }
    if problems.is_empty() {
        Ok(cases)
    } else {
        Err(Error::new(ErrorKind::Config, problems.join("\n")))
    }
}

async fn read_case(
    all_tools: &Arc<OfferedTools>,
    text: &str,
    number: usize,
) -> Result<Case, String> {
    let line: Line = serde_json::from_str(text).map_err(|cause| without_place(&cause))?;
    if line.prompt.trim().is_empty() {
        return Err("the prompt is empty".to_owned());
    }
    let tools = match &line.tools {
        Some(names) => {
            OfferedTools::new(all_tools.registry.only(names).map_err(|cause| cause.to_string())?)
        }
        None => all_tools.clone(),
    };
    let mut expected = Vec::new();
    for call in line.calls {
        expected.push(decode(&tools.registry, call).await?);
    }
    let (mut history, mut lookups) = (Vec::new(), Vec::new());
    for message in &line.history {
        history.push(message.to_message().await?);
    }
    for recorded in &line.results {
        lookups.push((decode(&tools.registry, recorded.call()).await?, recorded.outcome()?));
    }
    let recorded = match history.len() + lookups.len() {
        0 => String::new(),
        _ => serde_json::to_string(&(&line.history, &line.results)).unwrap_or_default(),
    };
    let id = match line.id {
        Some(Value::String(id)) => id,
        Some(id) => id.to_string(),
        None => format!("line {number}"),
    };
    Ok(Case { id, history, prompt: line.prompt, lookups, recorded, expected, tools })
}

async fn decode(tools: &Registry, mut call: ExpectedCall) -> Result<ExpectedCall, String> {
    let name = &call.name;
    let tool = tools.only([name]).map_err(|cause| cause.to_string())?;
    let schema = Schema::of(&tool, name).ok_or("the tool has no schema")?;
    if let Some(unknown) = call.ignore.iter().find(|path| !schema.has(path)) {
        return Err(format!("`ignore` names `{unknown}`, which is no argument of `{name}`"));
    }
    if let Some(arguments) = &mut call.arguments {
        let outcome = tool.call(Format::Mcp, name, &arguments.to_string()).await;
        if outcome.is_error() {
            let problems: Vec<_> = outcome.problems().iter().map(ToString::to_string).collect();
            let hint = if call.ignore.is_empty() {
                ""
            } else {
                "; an ignored argument needs some valid value"
            };
            return Err(format!(
                "`{name}` refuses the expected arguments: {}{hint}",
                problems.join("; ")
            ));
        }
        *arguments =
            schema.arguments(outcome.full_text()).ok_or("the arguments are nested too deeply")?;
    }
    Ok(call)
}
