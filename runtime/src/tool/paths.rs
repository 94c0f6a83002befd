//! Checks the paths of a tool's choices and grounded arguments.

use toolwright_schema::{Schema, shape::PathStep, text::did_you_mean};

use super::Tool;

impl Tool {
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
