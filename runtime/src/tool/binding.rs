//! Arguments that the application fixes, and that the model never sees.

use std::{hash::Hasher, sync::Arc};

use serde_json::{Map, Value};
use toolwright_schema::{DecodeSettings, Fnv, Problem, Refusal, Repair, shape::Kind};

use super::{
    body::{Accepted, Body, JsonView},
    call::Call,
    choices::text_of,
};
use crate::{
    formats::Format,
    grounding::matching::{Match, find},
    message::{Outcome, ToolError},
};

/// A tool with bindings has a body without the bound fields. This holds the rest.
#[derive(Clone)]
pub(crate) struct Bindings {
    /// The function's own body, which takes every field.
    pub whole: Arc<Body>,
    pub list: Vec<Binding>,
}

#[derive(Clone)]
pub(crate) struct Binding {
    pub path: String,
    /// Each field on the path, and whether it can be a list.
    pub fields: Vec<(String, bool)>,
    pub value: ValueOfCall,
    /// What a snapshot records of the value. Any but a flag can be a secret, or one user's own.
    #[cfg_attr(not(feature = "snapshot"), expect(dead_code))]
    pub source: &'static str,
}

pub(crate) type ValueOfCall = Arc<dyn Fn(&Call) -> Result<Value, ToolError> + Send + Sync>;

/// A call of a tool with bindings.
pub(crate) struct Bound {
    /// The whole arguments, and the function.
    pub accepted: Accepted,
    /// The model's part of the arguments.
    pub shown: Value,
    pub hash: String,
    pub repairs: Vec<Repair>,
}

impl Bindings {
    /// Decodes the model's part with `shown`, adds the bound values, and decodes the whole.
    pub fn decode(
        &self,
        shown: &Body,
        format: Format,
        text: &str,
        settings: DecodeSettings,
        call: &Call,
    ) -> Result<Bound, Outcome> {
        let part =
            shown.lowered(format).decode(text, settings, JsonView::Now, |it| it.take::<Value>());
        let part = part.map_err(Outcome::from_refusal)?;
        let (mut whole, mut values, mut hash) = (part.value, Vec::new(), Fnv::default());
        // A later binding can hold the field of an earlier one.
        for binding in self.list.iter().rev() {
            let mut value = (binding.value)(call)?;
            value.sort_all_objects();
            hash.write(format!("{}={value};", binding.path).as_bytes());
            put(&mut whole, &binding.fields, Some(&value));
            values.push(value);
        }
        if matches!(self.whole.lowered(Format::NATURAL).schema().root.kind, Kind::Wrapped(_)) {
            whole = Value::from_iter([("arguments", whole)]);
        }
        let settings = DecodeSettings { max_bytes: usize::MAX, repairs: false, ..settings };
        let accepted = (self.whole)
            .decode(Format::NATURAL, &whole.to_string(), settings, call, JsonView::Now)
            .map_err(|refusal| self.without_values(refusal, &values))?;
        let (shown, hash) = (part.json.unwrap_or_default(), format!("{:016x}", hash.finish()));
        Ok(Bound { accepted, shown, hash, repairs: part.repairs })
    }

    /// The refusal of the whole arguments, for a model that must not learn the bound values.
    fn without_values(&self, refusal: Refusal, values: &[Value]) -> Outcome {
        let problems = refusal.into_text_and_problems().1;
        let is_bound = |problem: &&Problem| {
            let path: String = problem.path().split(['[', ']']).step_by(2).collect();
            let unwrapped = path.strip_prefix("arguments.").unwrap_or(&path);
            self.list.iter().any(|binding| binding.covers(&path) || binding.covers(unwrapped))
        };
        if let Some(problem) = problems.iter().find(is_bound) {
            return ToolError::fatal(format!("a bound value does not fit: {problem}")).into();
        }
        let told = problems.iter().map(|problem| {
            let shows_value = values.iter().any(|value| mentions(problem.message(), value));
            (problem.path(), if shows_value { "not allowed" } else { problem.message() }.to_owned())
        });
        Refusal::unless_empty(told.collect())
            .map_or_else(Outcome::from_refusal, |()| Outcome::interrupted())
    }
}

impl Binding {
    /// Whether `path` is this binding's, or leads into its value.
    pub fn covers(&self, path: &str) -> bool {
        path.strip_prefix(&self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// Whether `message` has any string or number of `value`. A message can have cut a long one.
fn mentions(message: &str, value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| mentions(message, item)),
        Value::Object(members) => members.values().any(|member| mentions(message, member)),
        _ => match text_of(value) {
            long if long.len() > 12 => message.contains(&long[..long.floor_char_boundary(12)]),
            short => find(message, &short, false) > Match::None,
        },
    }
}

/// Sets the last of `fields`, or removes it. A missing object on the way is made, so that the
/// model cannot drop a bound value by leaving out the object around it.
pub(crate) fn put(json: &mut Value, fields: &[(String, bool)], value: Option<&Value>) {
    match (json, fields, value) {
        (Value::Array(items), ..) => items.iter_mut().for_each(|item| put(item, fields, value)),
        (Value::Object(members), [(name, _)], None) => _ = members.remove(name),
        (Value::Object(members), [(name, _)], Some(value)) => {
            members.insert(name.clone(), value.clone());
        }
        (Value::Object(members), [(name, is_list), inner @ ..], _) => {
            if value.is_some() && !is_list && members.get(name).is_none_or(Value::is_null) {
                members.insert(name.clone(), Map::new().into());
            }
            members.get_mut(name).into_iter().for_each(|json| put(json, inner, value));
        }
        _ => {}
    }
}
