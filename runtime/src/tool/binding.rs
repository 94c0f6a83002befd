//! Arguments that the application fixes, and that the model never sees.

use std::{
    any::{Any, TypeId, type_name},
    future::ready,
    hash::Hasher,
    sync::Arc,
};

use serde::Serialize;
use serde_json::{Map, Value};
use toolwright_schema::{DecodeSettings, Fnv, Problem, Refusal, Repair, shape::Kind};

use super::{
    Need, Tool,
    body::{Accepted, Body, JsonView},
    call::Call,
    choices::text_of,
    paths::missing_field,
    work::Work,
};
use crate::{
    formats::Format,
    grounding::matching::{Match, find},
    message::{Outcome, ToolError},
    target::{Send, Sync, portable},
};

/// A tool with bindings has a body without the bound fields. This holds the rest.
#[derive(Clone)]
pub(crate) struct Bindings {
    /// The function's own body, which takes every field.
    whole: Arc<Body>,
    list: Vec<Binding>,
}

#[derive(Clone)]
struct Binding {
    path: String,
    /// Each field on the path, and whether it can be a list.
    fields: Vec<(String, bool)>,
    value: ValueOfCall,
}

type ValueOfCall =
    Arc<dyn Fn(&Call) -> Result<Value, ToolError> + std::marker::Send + std::marker::Sync>;

/// A call of a tool with bindings.
pub(crate) struct Bound {
    /// The whole arguments, and the function.
    pub accepted: Accepted,
    /// The model's part of the arguments.
    pub shown: Value,
    pub hash: String,
    pub repairs: Vec<Repair>,
}

impl Tool {
    /// Fixes the argument at `path`. The field leaves the schema, so the model does not see it and
    /// cannot set it. The function, guards, previews and hooks get it. Approvers do not.
    ///
    /// `path` names a parameter or a field inside one, such as `filter.tenant`.
    /// [`Registry::new`](crate::Registry::new) checks it. A value that does not fit is a
    /// [fatal](ToolError::fatal) error at each call. Such a tool takes no integer wider than 64 bits.
    #[must_use]
    pub fn bind(self, path: impl Into<String>, value: impl Into<Value>) -> Self {
        let value = value.into();
        self.with_binding(path.into(), Arc::new(move |_| Ok(value.clone())))
    }

    /// Like [`bind`](Self::bind), with a value that comes from each call's
    /// [state](crate::Registry::with_state). An approval lapses if that value changes.
    ///
    /// ```
    /// struct User { tenant: String }
    ///
    /// fn for_own_tenant(tool: toolwright::Tool) -> toolwright::Tool {
    ///     tool.bind_state("tenant_id", |user: &User| user.tenant.clone())
    /// }
    /// ```
    #[must_use]
    pub fn bind_state<T: Any, V: Serialize>(
        self,
        path: impl Into<String>,
        value: impl Fn(&T) -> V + Send + Sync + 'static,
    ) -> Self {
        let value = portable(value);
        let of_call =
            move |call: &Call| serde_json::to_value(value(call.state()?)).map_err(ToolError::fatal);
        let need = Need { id: TypeId::of::<T>(), type_name: type_name::<T>() };
        self.edit(|tool| tool.needs.extend((need.id != TypeId::of::<Call>()).then_some(need)))
            .with_binding(path.into(), Arc::new(of_call))
    }

    pub(crate) fn bound_paths(&self) -> impl Iterator<Item = &str> {
        self.0.bindings.iter().flat_map(|bindings| &bindings.list).map(|binding| &*binding.path)
    }

    fn with_binding(self, path: String, value: ValueOfCall) -> Self {
        let body = self.0.body.clone();
        let (schema, steps) = (&body.natural, body.natural.steps(&path));
        let escape = steps.iter().find_map(|step| {
            let partial = step.is_partial.then_some("only some variants have it");
            partial.or(step
                .is_recursive
                .then_some("its object can hold another, which would stay unbound"))
        });
        if let Some(flaw) = missing_field(schema, &path).or(escape.map(str::to_owned)) {
            return self
                .edit(|tool| tool.flaw = Some(format!("`bind` cannot apply to `{path}`: {flaw}")));
        }
        let mut fields = Vec::from_iter(steps.iter().map(|step| (step.rest, step.field)));
        fields.dedup_by_key(|(rest, _)| *rest);
        let fields = fields.iter().map(|(_, it)| (it.name.clone(), schema.holds_list(&it.shape)));
        let binding = Binding { path: path.clone(), fields: fields.collect(), value };
        // Only examples and dry runs reach this handler.
        let nothing = || Box::pin(ready(Outcome::interrupted())) as Work;
        let shown =
            Body::new(Ok(schema.without_field(&path)), Box::new(move |_, _| Ok(nothing().into())));
        self.edit(|tool| {
            tool.choices.retain(|(inner, _)| !binding.covers(inner));
            tool.grounded.retain(|inner| !binding.covers(inner));
            tool.examples.valid.iter_mut().for_each(|example| put(example, &binding.fields, None));
            tool.examples.wire_forms = Arc::default();
            tool.flaw = tool.flaw.take().or(body.flaw.clone());
            let whole = std::mem::replace(&mut tool.body, Arc::new(shown));
            tool.bindings.get_or_insert(Bindings { whole, list: Vec::new() }).list.push(binding);
        })
    }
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
    fn covers(&self, path: &str) -> bool {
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
fn put(json: &mut Value, fields: &[(String, bool)], value: Option<&Value>) {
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
