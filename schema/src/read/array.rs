//! Arrays: lists and tuples.

use super::{
    part::Part,
    reader::{Read, Reader},
};
use crate::shape::{Kind, Length, List, Shape, Types};

/// The schemas of the first items, as any draft writes them.
fn leading(part: Part<'_>) -> Vec<Part<'_>> {
    part.members("prefixItems").chain(part.members("items")).collect()
}

/// The schema of the items after those.
fn rest(part: Part<'_>) -> Option<Part<'_>> {
    match part.get("items") {
        Some(items) if items.schema.is_array() => part.get("additionalItems"),
        items => items,
    }
}

impl<'a> Reader<'a> {
    pub fn read_array(&mut self, parts: &[Part<'a>]) -> Read {
        let mut length = self.read_length(parts, ["minItems", "maxItems"])?;
        let unique = parts.iter().any(|part| part.schema["uniqueItems"] == true);
        let list =
            |leading, item, length| Kind::List(Box::new(List { leading, item, length, unique }));
        let (positions, rests) = self.item_schemas(parts)?;
        let count = positions.len();
        let mut shapes = Vec::new();
        for position in positions.iter().take(length.max) {
            match self.child("[]", position)? {
                Some(shape) => shapes.push(shape),
                None => break,
            }
        }
        // A tuple that says nothing of further items means none, though JSON Schema allows them.
        let names_a_rest = parts.iter().any(|part| {
            let is_old_form = part.schema["items"].is_array();
            rest(*part).is_some_and(|rest| !is_old_form || rest.constrains() || rest.has("$ref"))
        });
        let takes_more = shapes.len() == count && length.max > count;
        let has_rest = count == 0 || names_a_rest || length.min > count;
        if takes_more
            && has_rest
            && let Some(item) = self.child("[]", &rests)?
        {
            return Ok(Some(list(shapes, item, length).into()));
        }
        let is_narrowed =
            takes_more && !rests.iter().any(Part::is_never) || length.min == 0 && count > 0;
        length.max = shapes.len();
        if length.min == 0 && shapes.len() == count {
            length.min = count;
        }
        let is_uniform = shapes.iter().all(|shape| *shape == shapes[0]);
        let kind = if length.min > length.max {
            return Ok(None);
        } else if is_uniform {
            list(Vec::new(), shapes.pop().unwrap_or(Kind::Null.into()), length)
        } else if length == Length::exactly(shapes.len()) && !unique {
            Kind::Tuple(shapes)
        } else {
            let last = shapes.pop().unwrap_or(Kind::Null.into());
            list(shapes, last, length)
        };
        let narrowed = if is_narrowed { Types::ARRAY } else { Types::NONE };
        Ok(Some(Shape { narrowed, ..kind.into() }))
    }

    /// The schemas of each leading position, and of the items after them.
    fn item_schemas(
        &mut self,
        parts: &[Part<'a>],
    ) -> Result<(Vec<Vec<Part<'a>>>, Vec<Part<'a>>), String> {
        let count = parts.iter().map(|part| leading(*part).len()).max().unwrap_or(0);
        self.spend(count * parts.len())?;
        let (mut positions, mut rests) = (vec![Vec::new(); count], Vec::new());
        for part in parts {
            let own = leading(*part);
            let mut later = Vec::from_iter(rest(*part).map(|rest| (own.len(), rest)));
            // In an approximate reading, `contains` or a condition may evaluate any item.
            if let Some(unevaluated) = part.get("unevaluatedItems").filter(|_| !self.approximate) {
                let inside = self.applied_within(*part, parts)?;
                let evaluates_all = |inner: &Part<'a>| {
                    rest(*inner).is_some() || inner.has("unevaluatedItems") && !inner.is_same(part)
                };
                if !inside.iter().any(evaluates_all) {
                    let evaluated = inside.iter().map(|inner| leading(*inner).len()).max();
                    later.push((evaluated.unwrap_or(0), unevaluated));
                }
            }
            for (position, item) in positions.iter_mut().zip(own) {
                position.push(item);
            }
            for (from, item) in later {
                positions[from..].iter_mut().for_each(|position| position.push(item));
                rests.push(item);
            }
        }
        let conditionals = self.conditionals(parts)?;
        let items = conditionals.iter().filter_map(|conditional| rest(conditional.part));
        rests.extend(items.map(Part::into_conditional));
        Ok((positions, rests))
    }
}
