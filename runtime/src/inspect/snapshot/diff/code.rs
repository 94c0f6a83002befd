//! Changes to a parameter's computed default or adapter. Only their source text can be compared.

use super::{Change, Impact, describe};
use crate::inspect::snapshot::stored::StoredTool;

pub(super) fn changes(old: &StoredTool, new: &StoredTool) -> Vec<Change> {
    let mut changes = Vec::new();
    for now in &new.arguments.properties {
        let Some(name) = &now.name else { continue };
        let mut earlier =
            old.arguments.properties.iter().filter_map(|it| Some((it, it.name.as_ref()?)));
        let Some((before, old_name)) =
            earlier.find(|(_, it)| *it == name || now.aliases.contains(it))
        else {
            continue;
        };
        let mut compare = |what: &str, old_code: Option<&String>, new_code: Option<&String>| {
            if old_code != new_code {
                let change = Change::new(
                    Some(&old.name),
                    Impact::Unknown,
                    describe(what, old_code, new_code),
                );
                changes.push(Change { path: old_name.clone(), ..change });
            }
        };
        compare("the adapter", old.adapters.get(old_name), new.adapters.get(name));
        // The schemas show a default that is stated, or that no call can have used.
        if before.optional && now.optional && before.default.is_none() && now.default.is_none() {
            compare(
                "the default",
                old.computed_defaults.get(old_name),
                new.computed_defaults.get(name),
            );
        }
    }
    changes
}
