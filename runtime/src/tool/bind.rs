//! Binds an argument of a tool. `binding` adds its value to each call.

use std::{
    any::{Any, TypeId, type_name},
    future::ready,
    sync::Arc,
};

use serde::Serialize;
use serde_json::Value;

use super::{
    Need, Tool,
    binding::{Binding, Bindings, ValueOfCall, put},
    body::Body,
    call::Call,
    paths::missing_field,
    work::Work,
};
use crate::{
    message::{Outcome, ToolError},
    target::{Send, Sync, portable},
};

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
        let source = value.as_bool().map_or("a constant", |on| if on { "true" } else { "false" });
        self.with_binding(path.into(), source, Arc::new(move |_| Ok(value.clone())))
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
            .with_binding(path.into(), "state", Arc::new(of_call))
    }

    pub(crate) fn bound_paths(&self) -> impl Iterator<Item = &str> {
        self.0.bindings.iter().flat_map(|bindings| &bindings.list).map(|binding| &*binding.path)
    }

    fn with_binding(self, path: String, source: &'static str, value: ValueOfCall) -> Self {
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
        let binding = Binding { path: path.clone(), fields: fields.collect(), value, source };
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
