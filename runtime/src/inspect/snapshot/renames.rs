//! Follows a safeguard to its parameter's new name.

use toolwright_schema::{
    Schema,
    shape::{Field, Shape},
};

use super::stored::StoredTool;

/// The old tool, with each safeguard under the name that its field has in the new one.
pub(super) fn with_new_paths(old: &StoredTool, new: &StoredTool) -> StoredTool {
    let Ok(schema) = new.schema() else { return old.clone() };
    let today = |path: &String| new_path(&schema, path);
    StoredTool {
        choices: old.choices.iter().map(today).collect(),
        grounded: old.grounded.iter().map(today).collect(),
        checks: old.checks.iter().map(|(path, code)| (today(path), code.clone())).collect(),
        value_sources: old.value_sources.iter().map(|(at, it)| (today(at), it.clone())).collect(),
        ..old.clone()
    }
}

fn new_path(schema: &Schema, path: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for name in path.split('.') {
        let has_alias = |field: &&Field| field.aliases.iter().any(|alias| alias == name);
        let leads_to_field = |new_name: &&str| {
            let whole = [&names[..], &[*new_name]].concat().join(".");
            let steps = schema.steps(&whole);
            steps.iter().any(|step| step.rest.is_empty() && has_alias(&step.field))
        };
        let renamed = schema.shapes().flat_map(Shape::fields).filter(has_alias);
        let new_name = renamed.map(|field| &*field.name).find(leads_to_field);
        names.push(new_name.unwrap_or(name));
    }
    names.join(".")
}
