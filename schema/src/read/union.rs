//! `anyOf` and `oneOf`.

use std::collections::HashSet;

use super::{
    part::{Part, UNIONS},
    reader::{Read, Reader},
    scalar::listed_values,
};
use crate::{
    json::identity,
    shape::{Field, Kind, LazyIndex, Shape, Types, Union},
    text::add_line,
};

impl<'a> Reader<'a> {
    /// Reads each branch of one union in `parts[at]`, together with everything else in `parts`.
    pub fn read_union(&mut self, parts: &[Part<'a>], at: usize, which: usize) -> Read {
        let mut shared = parts.to_vec();
        shared[at].settled |= 1 << which;
        let narrowed_before = self.narrowed_to_nothing;
        let mut branches = Vec::new();
        for branch in parts[at].members(UNIONS[which]) {
            branches.extend(self.read(&shared, &[branch])?);
        }
        let one_of = UNIONS[which] == "oneOf";
        if self.derived && !one_of && parts.len() == 1 {
            self.refuse_shadowed_variants(&branches)?;
        }
        let picks =
            |branch: &Shape| matches!(&branch.kind, Kind::Union(inner) if inner.serde_picks);
        // An `Option` is an `anyOf` too, but leaves serde no choice to make.
        let has_choice = branches.iter().filter(|branch| branch.kind != Kind::Null).count() > 1;
        let serde_picks = self.derived && !one_of && has_choice || branches.iter().any(picks);
        // An approximate branch takes too much to rule out another.
        let exclusive = one_of && !self.derived && !self.approximate;
        if exclusive {
            if self.narrowed_to_nothing > narrowed_before {
                self.inexact(
                    "a branch of `oneOf` without a `type` cannot be told from the others",
                )?;
            }
            self.ignore_unevaluated_between(&mut branches, parts, at)?;
            self.remove_shared_values(&mut branches)?;
        }
        let mut shape = combine(branches, exclusive);
        if let Some(Shape { kind: Kind::Union(union), .. }) = &mut shape {
            union.serde_picks = serde_picks;
        }
        Ok(shape)
    }

    /// An `unevaluatedProperties` beside a `oneOf` closes each branch, but has no say in how many of
    /// them a value fits.
    fn ignore_unevaluated_between(
        &mut self,
        branches: &mut [Shape],
        parts: &[Part<'a>],
        at: usize,
    ) -> Result<(), String> {
        let keywords = ["unevaluatedProperties", "unevaluatedItems"];
        let rules_of = |part: &Part<'a>| keywords.map(|keyword| part.schema.get(keyword));
        let mut rules = parts.iter().flat_map(rules_of).flatten().peekable();
        if rules.peek().is_none() {
            return Ok(());
        }
        let mut is_exact =
            rules.all(|rule| rule == false) && branches.len() == parts[at].members("oneOf").count();
        for branch in branches {
            match &mut branch.kind {
                Kind::Object(object) if object.rest.is_none() => object.lenient = true,
                _ => is_exact = false,
            }
        }
        let message = "this `oneOf` cannot be enforced beside an `unevaluated` keyword";
        if is_exact { Ok(()) } else { self.inexact(message) }
    }

    /// Refuses a `null` or a listed value that fits two branches of a `oneOf`. This must come
    /// before [`combine`], which merges those values and so hides the overlap.
    fn remove_shared_values(&mut self, branches: &mut Vec<Shape>) -> Result<(), String> {
        let is_open_to_null = |shape: &Shape| {
            let is_any = |inner: &Shape| {
                inner.kind == Kind::Any
                    || matches!(inner.kind, Kind::Ref(at) if self.definitions[at].shape.nullable)
            };
            shape.alternatives().iter().any(is_any)
        };
        let takes_null = |shape: &&Shape| {
            shape.nullable || shape.narrowed.contains(Types::NULL) || is_open_to_null(shape)
        };
        if branches.iter().any(|branch| branch.nullable)
            && branches.iter().filter(takes_null).count() > 1
        {
            if branches.iter().any(is_open_to_null) {
                self.inexact("a `null` that fits two branches of `oneOf` cannot be refused")?;
            }
            branches.retain(|branch| branch.kind != Kind::Null);
            branches.iter_mut().for_each(|branch| branch.nullable = false);
        }
        let mut listed = HashSet::new();
        for branch in &*branches {
            let choices = branch.alternatives().iter().flat_map(Shape::choices);
            let own: HashSet<_> = choices.map(|choice| identity(&choice.value)).collect();
            if !own.into_iter().all(|value| listed.insert(value)) {
                self.inexact("a value that two branches of `oneOf` list cannot be refused")?;
            }
        }
        Ok(())
    }

    /// serde takes the first untagged variant that fits and drops the properties it does not know.
    fn refuse_shadowed_variants(&self, branches: &[Shape]) -> Result<(), String> {
        let objects = || branches.iter().filter_map(Shape::as_object);
        for (at, earlier) in objects().enumerate().filter(|(_, object)| object.lenient) {
            for later in objects().skip(at + 1) {
                let takes = |field: &Field| match later.field(&field.name) {
                    Some(same) => same.shape.kind == field.shape.kind,
                    None => !field.required,
                };
                let dropped =
                    later.fields.iter().find(|field| earlier.field(&field.name).is_none());
                if let Some(dropped) = dropped.filter(|_| earlier.fields.iter().all(takes)) {
                    return self.fail(format!(
                        "serde would read the untagged variant with `{}` as an earlier variant, and \
                         drop that field; put it first, or add #[serde(deny_unknown_fields)]",
                        dropped.name
                    ));
                }
            }
        }
        Ok(())
    }

    /// Inside an object, serde writes a unit variant as a property that is null. schemars still
    /// calls it a string, which leaves no type that all the parts allow.
    pub fn read_flattened_unit_variants(&mut self, parts: &[Part<'a>]) -> Read {
        let (variants, others): (Vec<Part<'a>>, Vec<Part<'a>>) =
            parts.iter().partition(|part| part.schema["type"] == "string");
        let in_object = others.iter().any(|part| part.schema["type"] == "object");
        let Some(names) = listed_values(&variants).filter(|_| in_object) else { return Ok(None) };
        let Some(mut shape) = self.read_parts(&others)? else { return Ok(None) };
        let Kind::Object(object) = std::mem::replace(&mut shape.kind, Kind::Null) else {
            return Ok(None);
        };
        let branch = |name| {
            let mut object = object.clone();
            object.fields.push(Field::required(name, Kind::Null.into()));
            Kind::Object(object).into()
        };
        Ok(combine(names.iter().filter_map(|name| name.as_str()).map(branch).collect(), false))
    }
}

/// The simplest shape for these branches: no nested union, `null` as a flag, one list of choices.
pub(super) fn combine(shapes: Vec<Shape>, exclusive: bool) -> Option<Shape> {
    let mut whole = Shape { kind: Kind::Null, ..Shape::default() };
    let mut branches = Vec::new();
    let several = shapes.iter().filter(|shape| shape.kind != Kind::Null).count() > 1;
    for mut shape in shapes {
        whole.narrowed.0 |= shape.narrowed.0;
        whole.nullable |= std::mem::take(&mut shape.nullable);
        match shape.kind {
            Kind::Null => add_line(&mut whole.description, &shape.description),
            Kind::Union(inner) if several && inner.exclusive == exclusive => {
                add_line(&mut whole.description, &shape.description);
                inner.branches.into_iter().for_each(|branch| add_branch(&mut branches, branch));
            }
            _ if several => add_branch(&mut branches, shape),
            _ => branches.push(shape),
        }
    }
    if branches.len() > 1 {
        whole.kind = Kind::Union(Union { branches, exclusive, tagged: false, serde_picks: false });
    } else if let Some(only) = branches.pop() {
        add_line(&mut whole.description, &only.description);
        whole.kind = only.kind;
    } else if !whole.nullable {
        return None;
    }
    Some(whole)
}

fn add_branch(branches: &mut Vec<Shape>, mut branch: Shape) {
    match &mut branch.kind {
        // Models write in schema order, and the tag decides what may follow.
        Kind::Object(object) => {
            object.index = LazyIndex::default();
            object.fields.sort_by_key(|field| !field.required || field.shape.constant().is_none());
        }
        Kind::Choice(choices) => {
            if let [only] = choices.edit().as_mut_slice() {
                add_line(&mut only.description, &std::mem::take(&mut branch.description));
            }
            for earlier in branches.iter_mut() {
                if let Kind::Choice(known) = &mut earlier.kind {
                    known.edit().append(choices.edit());
                    return add_line(&mut earlier.description, &branch.description);
                }
            }
        }
        _ => {}
    }
    branches.push(branch);
}

/// "A number or a string" is how other languages describe a decimal.
pub(super) fn keep_digits_beside_a_string(shape: &mut Shape) {
    let Kind::Union(Union { branches, .. }) = &mut shape.kind else { return };
    if branches.iter().any(|branch| matches!(branch.kind, Kind::String(_))) {
        for branch in branches {
            if let Kind::Number(number) = &mut branch.kind {
                number.must_be_exact = true;
            }
        }
    }
}
