//! Gives choices to the argument at a path, and checks the paths of choices and grounded arguments.

use std::sync::Arc;

use toolwright_schema::{Schema, shape::PathStep, text::did_you_mean};

use super::{Call, Choice, Tool, choices::Lookup};
use crate::{
    message::ToolError,
    target::{Send, Sync, portable},
};

impl Tool {
    /// The argument at `path` must be one of the values that `list` gives for this call's state. In
    /// the attribute this is `#[arg(choices = ..)]`.
    ///
    /// Each call is checked against fresh values, and a refusal names the nearest. If `list` fails,
    /// panics or outlasts the tool's [timeout](Self::timeout), the call does not run. An `Agent`
    /// tells the model the values in words. For requests of your own, see
    /// [`Registry::load_choices`](crate::Registry::load_choices).
    ///
    /// `path` names a parameter or a field inside one, such as `flights.number`, and passes through
    /// lists. [`Registry::new`](crate::Registry::new) checks it. A second list for one path replaces the first.
    ///
    /// ```
    /// struct User { projects: Vec<(u32, String)> }
    ///
    /// fn own_projects(tool: toolwright::Tool) -> toolwright::Tool {
    ///     tool.choices("project", |call| async move { Ok(call.state::<User>()?.projects.clone()) })
    /// }
    /// ```
    #[must_use]
    pub fn choices<F, R, L>(self, path: impl Into<String>, list: F) -> Self
    where
        F: Fn(Call) -> R + Send + Sync + 'static,
        R: Future<Output = Result<L, ToolError>> + Send + 'static,
        L: IntoIterator<Item: Into<Choice>>,
    {
        let list = portable(list);
        let lookup: Lookup = Arc::new(move |call| {
            let listing = list(call);
            Box::pin(portable(async { Ok(listing.await?.into_iter().map(Into::into).collect()) }))
        });
        self.with_lookup(path.into(), lookup)
    }

    pub(crate) fn with_lookup(self, path: String, lookup: Lookup) -> Self {
        self.edit(|tool| {
            tool.choices.retain(|(earlier, _)| *earlier != path);
            tool.signature_notes.choices.retain(|(earlier, _)| *earlier != path);
            tool.choices.push((path, lookup));
        })
    }

    /// Whether an argument has choices or is grounded.
    #[inline]
    pub(crate) fn has_judged_arguments(&self) -> bool {
        !self.0.choices.is_empty() || !self.0.grounded.is_empty()
    }

    /// Says what is wrong with the first path that cannot work.
    pub(super) fn wrong_path(&self) -> Option<String> {
        let (tool, schema) = (&self.0, &self.0.body.natural);
        let with_choices = tool.choices.iter().map(|(path, _)| ("choices", path));
        let grounded = tool.grounded.iter().map(|path| ("grounded", path));
        with_choices.chain(grounded).find_map(|(option, path)| {
            let steps = schema.steps(path);
            let mut ends = steps.iter().filter(|step| step.rest.is_empty());
            // Such a field takes a value that no schema states when it is left out.
            let has_unknown_default = steps.iter().any(|PathStep { field, .. }| {
                schema.derived && !field.required && !field.shape.nullable && field.default.is_none()
            });
            let flaw = if let Some(missing) = missing_field(schema, path) {
                missing
            } else if !ends.all(|end| schema.holds_scalars(&end.field.shape)) {
                format!("it is no string or number; name a field inside it, as in `{path}.id`")
            } else if option == "choices" && has_unknown_default {
                "a computed default cannot be checked; use an `Option`, or a constant that is `Serialize`".to_owned()
            } else {
                return None;
            };
            Some(format!("`{option}` cannot apply to `{path}`: {flaw}"))
        })
    }
}

/// Says so if `path` leads to no field.
pub(super) fn missing_field(schema: &Schema, path: &str) -> Option<String> {
    if !path.is_empty() && schema.steps(path).iter().any(|step| step.rest.is_empty()) {
        return None;
    }
    let names = schema.shapes().flat_map(|shape| shape.fields()).map(|field| &*field.name);
    let last = path.rsplit('.').next().unwrap_or_default();
    let hint = did_you_mean(last, names.filter(|name| *name != last));
    Some(format!("the arguments have no such field{hint}"))
}
