//! Changes to the type of a result, field by field.

use std::collections::{BTreeMap, BTreeSet};

use crate::shape::{Kind, Schema, expectation, noun};

/// Words for each field that was removed, added or given another type.
pub fn result_changes(old: &Schema, new: &Schema) -> Vec<String> {
    let (old, new) = (types_by_path(old), types_by_path(new));
    let mut changes = Vec::new();
    // What lies inside a field that came or went is not listed again.
    let mut gone_or_new: Option<&String> = None;
    for path in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let rest = gone_or_new.and_then(|outer| path.strip_prefix(outer.as_str()));
        if rest.is_some_and(|rest| rest.starts_with(['.', '['])) {
            continue;
        }
        let what = if path.is_empty() {
            "the result".to_owned()
        } else {
            format!("the result field `{path}`")
        };
        let message = match (old.get(path), new.get(path)) {
            (Some(before), Some(after)) if before == after => continue,
            (Some(before), Some(after)) => format!("{what} was {before}, and is now {after}"),
            (before, _) => {
                gone_or_new = Some(path);
                format!("{what} was {}", if before.is_some() { "removed" } else { "added" })
            }
        };
        changes.push(message);
    }
    changes
}

fn types_by_path(schema: &Schema) -> BTreeMap<String, String> {
    let mut types: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for position in schema.positions() {
        let shape = position.shape;
        let own = types.entry(position.path).or_default();
        own.extend(shape.nullable.then(|| "null".to_owned()));
        own.extend(match &shape.kind {
            Kind::Ref(_) | Kind::Union(_) => None,
            kind @ (Kind::Object(_) | Kind::List(_)) => Some(noun(kind).to_owned()),
            _ => Some(expectation(schema, shape).trim_end_matches(" or null").to_owned()),
        });
    }
    types.into_iter().map(|(path, own)| (path, Vec::from_iter(own).join(" or "))).collect()
}
