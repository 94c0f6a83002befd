//! Every position in a schema, with its path.

use super::{Field, Kind, Schema, Shape};

/// A shared definition is listed at each use, which could take exponential time.
const MAX_POSITIONS: usize = 20_000;

/// One shape of a schema. A union and its branches share a path, and so do a reference and its target.
pub struct Position<'a> {
    /// Such as `guests[].email`.
    pub path: String,
    /// The shape at that path.
    pub shape: &'a Shape,
    /// The nearest field around the shape.
    pub field: Option<&'a Field>,
}

impl Schema {
    /// Each position, outer ones first. A recursive type is not followed into itself.
    pub fn positions(&self) -> Vec<Position<'_>> {
        let mut found = Vec::new();
        let root = Position { path: String::new(), shape: &self.root, field: None };
        let mut waiting = vec![(root, Vec::new())];
        while found.len() < MAX_POSITIONS
            && let Some((outer, mut followed)) = waiting.pop()
        {
            let Position { path, shape, field } = &outer;
            let dot = if path.is_empty() { "" } else { "." };
            let at = |path, shape| Position { path, shape, field: *field };
            let inner: Vec<_> = match &shape.kind {
                Kind::Ref(index) if followed.contains(index) => Vec::new(),
                Kind::Ref(index) => {
                    followed.push(*index);
                    vec![at(path.clone(), &self.definitions[*index].shape)]
                }
                Kind::Object(object) => {
                    let fields = object.fields.iter().map(|field| {
                        let path = format!("{path}{dot}{}", field.name);
                        Position { path, shape: &field.shape, field: Some(field) }
                    });
                    let others = object.rest.iter().map(|it| at(format!("{path}{dot}*"), &it.1));
                    fields.chain(others).collect()
                }
                kind => {
                    let step = if matches!(kind, Kind::Union(_)) { "" } else { "[]" };
                    shape.children().into_iter().map(|it| at(format!("{path}{step}"), it)).collect()
                }
            };
            waiting.extend(inner.into_iter().rev().map(|inner| (inner, followed.clone())));
            found.push(outer);
        }
        found
    }
}
