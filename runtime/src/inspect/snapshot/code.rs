//! Changes to a parameter's computed default or adapter. Only their source text can be compared.

use toolwright_schema::{
    Schema,
    diff::{Impact, describe},
    shape::Field,
};

use super::{report::Change, stored::StoredTool};

/// A tool, and the schema of its arguments.
type Side<'a> = (&'a StoredTool, &'a Schema);

pub(super) fn changes((old, old_schema): Side<'_>, (new, new_schema): Side<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    for now in new_schema.root.fields() {
        let is_same = |field: &&Field| field.name == now.name || now.aliases.contains(&field.name);
        let Some(before) = old_schema.root.fields().iter().find(is_same) else { continue };
        let mut compare = |what: &str, old_code: Option<&String>, new_code: Option<&String>| {
            if old_code != new_code {
                let message = describe(what, old_code, new_code);
                let change = Change::new(Some(&old.name), Impact::Unknown, message);
                let reason =
                    Some("a snapshot has only the source text, and not what that code does");
                changes.push(Change { path: before.name.clone(), reason, ..change });
            }
        };
        compare("the adapter", old.adapters.get(&before.name), new.adapters.get(&now.name));
        // The diff of the schemas covers a stated default. No call has used a required field's.
        if [before, now].iter().all(|field| !field.required && field.default.is_none()) {
            let old_code = old.computed_defaults.get(&before.name);
            compare("the default", old_code, new.computed_defaults.get(&now.name));
        }
    }
    changes
}
