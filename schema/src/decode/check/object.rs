use std::collections::HashSet;

use super::{
    Checker, Fit, SERDE_JSON_PRIVATE, address,
    scalar::{in_range, plain_integer},
};
use crate::{
    decode::{
        Natural, ProblemKind,
        ask::{dropped::Droppable, merged::Seen},
        findings::Explanation,
        natural::{Entry, Members, NaturalValue},
        template::Edit,
        tree::Node,
    },
    shape::{Field, Kind, Length, List, NullRole, Object, Shape, Types, expectation},
    text::{clip, did_you_mean, nearest, only},
};

const MAX_SPELLING_CHECKS: usize = 64;

/// Entries whose keys are all different.
#[derive(Default)]
pub(super) struct Map<'a> {
    pub entries: Vec<Entry<'a>>,
    keys: HashSet<String>,
    spellings: Seen<'a>,
}

impl<'a> Checker<'a> {
    pub(super) fn object(
        &mut self,
        node: &'a Node,
        shape: &'a Shape,
        object: &'a Object,
    ) -> Members<'a> {
        let Node::Object(members) = node else { return Members::default() };
        let fields = &object.fields;
        let (mut entries, mut others) = (Vec::with_capacity(members.len()), Map::default());
        let mut seen = vec![false; fields.len()];
        let (mut strangers, mut left_out) = (Vec::new(), Vec::new());
        for (place, (key, value)) in members.iter().enumerate() {
            let name = key.as_str().unwrap_or_default();
            let index =
                (fields.get(place).is_some_and(|field| field.name == name).then_some(place))
                    .or_else(|| object.position(name))
                    .or_else(|| object.alias_position(name))
                    .or_else(|| object.natural_position(name).filter(|_| self.natural_form(key)));
            let Some(index) = index else {
                strangers.push((key, value));
                continue;
            };
            let field = &fields[index];
            if std::mem::replace(&mut seen[index], true) {
                self.repeated(key);
            } else if matches!(value, Node::Null) && self.is_left_out_by_null(field) {
                left_out.push(field);
            } else if !field.spread {
                let key = Natural { value: NaturalValue::Str(field.natural_name()), source: key };
                entries.push((key, self.field(value, field)));
                if field.may_be_dropped {
                    self.note_droppable(Droppable { object, field: Some(field) });
                }
            } else if let Some(NaturalValue::Map(spread)) = self.value(value, &field.shape) {
                for (key, value) in spread.entries {
                    if matches!(key.value, NaturalValue::Str(name) if object.natural_field(name).is_some())
                    {
                        let message =
                            || format!("{} is a property of its own; give it there", key.source);
                        self.problem(key.source, field, ProblemKind::Repeated, message);
                    }
                    self.add_entry(&mut others, address(field), key, value);
                }
            }
        }
        let absent =
            || fields.iter().zip(&seen).filter(|(_, seen)| !**seen).map(|(field, _)| field);
        let unused_spread = object
            .spread()
            .filter(|_| seen.last() == Some(&false))
            .and_then(|field| field.shape.map_parts());
        for (count, (key, value)) in strangers.into_iter().enumerate() {
            let name = key.as_str().unwrap_or_default();
            let absent_names = || absent().map(|field| field.name.as_str());
            // Among this many further properties, none is a misspelt field.
            let is_misspelt =
                || count < MAX_SPELLING_CHECKS && nearest(name, absent_names()).is_some();
            let parts = shape
                .map_parts()
                .or_else(|| unused_spread.filter(|_| !is_misspelt() && self.natural_form(key)));
            match parts {
                Some(parts) => self.add_member(&mut others, key, value, parts),
                None => {
                    _ = self.problem(key, object, ProblemKind::Unknown, || Explanation {
                        message: unknown(name, absent_names(), object),
                        edit: edit_of_unknown(name, absent()),
                    })
                }
            }
        }
        let schema = self.schema;
        for field in absent().filter(|field| field.required) {
            self.report(node, address(field), ProblemKind::Missing, || {
                Explanation::missing(&field.name, expectation(schema, &field.shape))
            });
        }
        if !others.entries.is_empty() && fields.iter().any(|field| field.may_be_dropped) {
            self.note_droppable(Droppable { object, field: None });
        }
        entries.append(&mut others.entries);
        if !object.length.admits(entries.len()) {
            self.mismatch(node, shape);
        }
        left_out.retain(|field| schema.takes_null(&field.shape));
        if self.trial.is_none() && left_out.iter().any(|field| field.null == NullRole::Clears) {
            self.notes.three_states = true;
        }
        Members { entries, object: Some(object), left_out, in_doubt: false }
    }

    fn note_droppable(&mut self, part: Droppable<'a>) {
        let known = &mut self.doubts.droppable;
        if self.trial.is_none() && !known.iter().any(|known| known.is_same(&part)) {
            known.push(part);
        }
    }

    fn is_left_out_by_null(&self, field: &Field) -> bool {
        if !self.schema.takes_null(&field.shape) {
            return !field.required;
        }
        // serde would not say if a variant missed the field, and might take another variant.
        field.null_stands_for_absence && (!self.in_untagged || field.null == NullRole::Clears)
    }

    /// Checks the value of a field, which may be its clear form.
    fn field(&mut self, node: &'a Node, field: &'a Field) -> Natural<'a> {
        let flag = only(node.members()).filter(|(key, _)| field.clear_key.as_deref() == Some(key));
        match flag {
            Some((_, Node::Bool(true))) => {}
            Some((key, other)) => {
                let message = || {
                    format!(
                        "expected true, got {other}; write null, not {{\"{key}\": ..}}, to leave it unchanged"
                    )
                };
                self.problem(other, field, ProblemKind::Invalid, message);
            }
            // Version 1 read this `null` as absence for a parameter of type `Option<Option<T>>`.
            None if field.null == NullRole::Clears
                && self.schema.derived
                && matches!(node, Node::Null) => {}
            // Unquoting this would clear the value, where a plain `null` leaves it alone.
            None if field.clear_key.is_some()
                && node.as_str() == Some("null")
                && !self.schema.types(&field.shape).contains(Types::STRING) =>
            {
                let message = || "write null without quotes to leave it unchanged".to_owned();
                self.problem(node, field, ProblemKind::Invalid, message);
            }
            None => return self.check(node, &field.shape),
        }
        self.notes.three_states |= self.trial.is_none();
        Natural { value: NaturalValue::Null, source: node }
    }

    /// Checks a member of a map that was written as a JSON object.
    pub(super) fn add_member(
        &mut self,
        map: &mut Map<'a>,
        key: &'a Node,
        value: &'a Node,
        (key_shape, value_shape): (&'a Shape, &'a Shape),
    ) {
        let checked = match (&key_shape.kind, key.as_str()) {
            // Only the plain spelling, or "1" and "01" would be one key.
            (Kind::Integer(range), Some(text)) => plain_integer(text)
                .map(|value| Natural { value, source: key })
                .filter(|number| number.key_text() == text && in_range(range, &number.value))
                .map(|number| number.value)
                .or_else(|| self.mismatch(key, key_shape)),
            _ => self.value(key, key_shape),
        };
        let value = self.check(value, value_shape);
        if let Some(checked) = checked {
            self.add_entry(map, address(key_shape), Natural { value: checked, source: key }, value);
        }
    }

    /// `shape` is the address of the part of the schema that describes the keys.
    fn add_entry(&mut self, map: &mut Map<'a>, shape: usize, key: Natural<'a>, value: Natural<'a>) {
        let text = key.key_text();
        if text.starts_with(SERDE_JSON_PRIVATE) {
            self.problem(key.source, &SERDE_JSON_PRIVATE, ProblemKind::Invalid, || {
                "this key is reserved".to_owned()
            });
        } else if !map.keys.insert(text) {
            self.repeated(key.source);
        } else if self.trial.is_none() && self.schema.derived {
            map.spellings.add(shape, &key, &mut self.doubts.entries);
        }
        map.entries.push((key, value));
    }

    fn repeated(&mut self, key: &Node) {
        self.report(key, 0, ProblemKind::Repeated, || {
            format!("the key {key} is repeated; give it once").into()
        });
    }

    pub(super) fn entries(
        &mut self,
        node: &'a Node,
        shape: &Shape,
        list: &'a List,
        items: &'a [Node],
    ) -> NaturalValue<'a> {
        let mut map = Map::default();
        for item in self.list(node, shape, list, items) {
            let NaturalValue::Map(members) = item.value else { continue };
            let mut members = members.entries;
            members.sort_by_key(|(name, _)| !matches!(name.value, NaturalValue::Str("key")));
            // An entry that does not match here has had its problem reported.
            if let Ok([(_, key), (_, value)]) = <[Entry<'a>; 2]>::try_from(members)
                && !matches!(key.value, NaturalValue::Null)
            {
                self.add_entry(&mut map, address(list), key, value);
            }
        }
        map.entries.into()
    }

    pub(super) fn natural_map(
        &mut self,
        node: &'a Node,
        shape: &'a Shape,
        length: Length,
    ) -> Option<NaturalValue<'a>> {
        let (Node::Object(members), Some(parts)) = (node, shape.map_parts()) else { return None };
        // This could be one entry that lost its array, or a map with those two keys.
        let ambiguous =
            members.len() == 2 && node.member("key").and(node.member("value")).is_some();
        if ambiguous || !length.admits(members.len()) {
            return self.mismatch(node, shape);
        }
        let mut map = Map::default();
        for (key, value) in members {
            self.add_member(&mut map, key, value, parts);
        }
        Some(map.entries.into())
    }

    pub(super) fn positions(
        &mut self,
        node: &'a Node,
        shape: &'a Shape,
        object: &'a Object,
    ) -> NaturalValue<'a> {
        let mut entries = self.object(node, shape, object).entries;
        entries.sort_by_cached_key(|(name, _)| name.key_text().parse::<usize>().ok());
        NaturalValue::Seq(entries.into_iter().map(|(_, value)| value).collect())
    }

    pub(super) fn wrapped(
        &mut self,
        node: &'a Node,
        shape: &'a Shape,
        object: &'a Object,
    ) -> Option<NaturalValue<'a>> {
        let field = &object.fields[0];
        let is_empty = matches!(node, Node::Object(members) if members.is_empty());
        if node.member(&field.name).is_none()
            && (field.required || !is_empty)
            && self.fit(node, &field.shape) != Fit::No
            && self.natural_form(node)
        {
            return self.value(node, &field.shape);
        }
        match node {
            Node::Object(_) => match self.object(node, shape, object).entries.pop() {
                Some((_, inner)) => Some(inner.value),
                None => (!field.required).then(|| Vec::new().into()),
            },
            _ => self.mismatch(node, shape),
        }
    }
}

/// Dropping a property that was meant for an optional field, such as `dry_run`, would change the call.
fn edit_of_unknown<'a>(
    name: &str,
    mut absent: impl Iterator<Item = &'a Field> + Clone,
) -> Option<Edit> {
    match nearest(name, absent.clone().map(|field| field.name.as_str())) {
        Some(name) => Some(Edit::Rename { name: name.to_owned() }),
        None => absent.all(|field| field.required).then_some(Edit::Remove),
    }
}

fn unknown<'a>(name: &str, absent: impl Iterator<Item = &'a str>, object: &'a Object) -> String {
    let all = || object.fields.iter().map(|field| field.name.as_str());
    let hints = [did_you_mean(name, absent), did_you_mean(name, all())];
    match hints.into_iter().find(|hint| !hint.is_empty()) {
        Some(hint) => format!("unknown property{hint}"),
        None if object.fields.is_empty() => "unknown property; none is allowed here".to_owned(),
        None => format!(
            "unknown property; allowed: {}",
            clip(&all().collect::<Vec<_>>().join(", "), 200)
        ),
    }
}
