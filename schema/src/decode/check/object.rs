//! Checks objects and maps, in each of their wire forms.

use std::collections::HashSet;

use super::{Checker, Fit, Fitted, scalar::plain_integer};
use crate::{
    decode::{
        Natural, NaturalValue, Node, ProblemKind,
        ask::{aliases::strangers::Stranger, dropped::Droppable, merged::Seen},
        findings::Explanation,
        natural::{Entry, Members},
        template::Edit,
        tree::address,
    },
    json::SERDE_JSON_PRIVATE,
    shape::{Field, Kind, Length, List, NullRole, Object, Shape, Types, expectation},
    text::{clip, nearest, only, quote},
};

const MAX_SPELLING_CHECKS: usize = 64;
/// Stands for the rule that a key comes once, which no part of a schema states.
static REPEATED_KEY: u8 = 0;

/// The shapes of a map's keys and values.
type Parts<'a> = (&'a Shape, &'a Shape);

/// Entries whose keys are all different.
#[derive(Default)]
struct Map<'a> {
    entries: Vec<Entry<'a>>,
    keys: HashSet<String>,
    spellings: Seen<'a>,
}

impl<'a> Checker<'a> {
    pub fn object(&mut self, node: &'a Node, shape: &'a Shape, object: &'a Object) -> Members<'a> {
        let Node::Object(members) = node else { return Members::default() };
        let fields = &object.fields;
        let (mut entries, mut others) = (Vec::with_capacity(members.len()), Map::default());
        let mut seen = vec![false; fields.len()];
        let mut strangers = Vec::new();
        for (place, (key, value)) in members.iter().enumerate() {
            let name = key.as_str().unwrap_or_default();
            let in_order =
                fields.get(place).is_some_and(|field| field.name == name).then_some(place);
            let index = (in_order.or_else(|| object.position_of_key(name)))
                .or_else(|| object.natural_position(name).filter(|_| self.natural_form(key)))
                .or_else(|| self.learned.position(object, name));
            let Some(index) = index else {
                self.note_stranger(object, name, value);
                strangers.push((key, value));
                continue;
            };
            let field = &fields[index];
            if std::mem::replace(&mut seen[index], true) {
                self.repeated(key);
            } else if matches!(value, Node::Null) && self.is_left_out_by_null(field) {
                continue;
            } else if !field.spread {
                let key = Natural { value: NaturalValue::Str(field.natural_name()), source: key };
                entries.push((key, self.field(value, field)));
                if field.may_be_dropped {
                    self.note_droppable(Droppable { object, field: Some(field) });
                }
            } else if let Some(NaturalValue::Map(spread)) = self.value(value, &field.shape) {
                for (key, value) in spread.entries {
                    let name =
                        if let NaturalValue::Str(name) = key.value { Some(name) } else { None };
                    let own = |name| {
                        object.natural_position(name).or(self.learned.position(object, name))
                    };
                    if name.and_then(own).is_some() {
                        let message =
                            || format!("{} is a property of its own; give it there", key.source);
                        self.problem(key.source, field, ProblemKind::Repeated, message);
                    } else if let Some(name) = name {
                        self.note_stranger(object, name, value.source);
                    }
                    self.add_entry(&mut others, address(field), key, value);
                }
            }
        }
        let absent =
            || fields.iter().zip(&seen).filter(|(_, seen)| !**seen).map(|(field, _)| field);
        let unused_spread = object.spread().filter(|_| seen.last() == Some(&false));
        let unused_spread = unused_spread.and_then(|field| field.shape.map_parts());
        for (count, (key, value)) in strangers.into_iter().enumerate() {
            let name = key.as_str().unwrap_or_default();
            let absent_names = absent().map(|field| field.name.as_str());
            // Among this many further properties, none is a misspelt field.
            let is_misspelt =
                || count < MAX_SPELLING_CHECKS && nearest(name, absent_names).is_some();
            let in_spread = || unused_spread.filter(|_| !is_misspelt() && self.natural_form(key));
            if let Some(parts) = shape.map_parts().or_else(in_spread) {
                self.add_member(&mut others, key, value, parts);
            } else {
                let explain = || unknown(name, absent().collect(), object);
                self.problem(key, object, ProblemKind::Unknown, explain);
            }
        }
        let schema = self.schema;
        for field in absent().filter(|field| field.required) {
            self.problem(node, field, ProblemKind::Missing, || {
                Explanation::missing(&field.name, expectation(schema, &field.shape))
            });
        }
        if !others.entries.is_empty() && fields.iter().any(|field| field.may_be_dropped) {
            self.note_droppable(Droppable { object, field: None });
        }
        // serde itself refuses an alias of a field that has a value.
        let given = entries.len() + usize::from(object.spread().is_some());
        self.doubts.has_accepted_stranger |= !others.entries.is_empty() && given < fields.len();
        entries.append(&mut others.entries);
        if !object.length.admits(entries.len()) {
            self.mismatch(node, shape);
        }

        Members { entries, object: Some(object), in_doubt: false }
    }

    fn note_stranger(&mut self, object: &'a Object, key: &'a str, value: &'a Node) {
        if self.schema.derived && !object.fields.is_empty() {
            self.doubts.strangers.push(Stranger { object, key: key.into(), value });
        }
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
                let fix = format!("write null, not {{\"{key}\": ..}}, to leave it unchanged");
                let message = || format!("expected true, got {other}; {fix}");
                self.problem(other, field, ProblemKind::Invalid, message);
            }
            // A `Patch` reads `null`, even where a union's clear form has taken it from the shape.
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
        Natural { value: NaturalValue::Null, source: node }
    }

    /// Checks a map that was written as a JSON object.
    pub fn map(&mut self, members: &'a [(Node, Node)], parts: Parts<'a>) -> NaturalValue<'a> {
        let mut map = Map::default();
        members.iter().for_each(|(key, value)| self.add_member(&mut map, key, value, parts));
        map.entries.into()
    }

    /// Checks a member of a map that was written as a JSON object.
    fn add_member(&mut self, map: &mut Map<'a>, key: &'a Node, value: &'a Node, parts: Parts<'a>) {
        let (key_shape, value_shape) = parts;
        let checked = match (&key_shape.kind, key.as_str()) {
            // Only the plain spelling, or "1" and "01" would be one key.
            (Kind::Integer(range), Some(text)) => plain_integer(text)
                .map(|value| Natural { value, source: key })
                .filter(|number| number.key_text() == text && number.value.is_within(range))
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
            let message = || "this key is reserved".to_owned();
            self.problem(key.source, &SERDE_JSON_PRIVATE, ProblemKind::Invalid, message);
        } else if !map.keys.insert(text) {
            self.repeated(key.source);
        } else if self.trial.is_none() && self.schema.derived {
            map.spellings.add(shape, &key, &mut self.doubts.entries);
        }
        map.entries.push((key, value));
    }

    fn repeated(&mut self, key: &Node) {
        let message = || format!("the key {key} is repeated; give it once");
        self.problem(key, &REPEATED_KEY, ProblemKind::Repeated, message);
    }

    pub fn entries(&mut self, node: &'a Node, shape: &Shape, list: &'a List) -> Fitted<'a> {
        let mut map = Map::default();
        for item in self.list(node, shape, list) {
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
        Some(map.entries.into())
    }

    pub fn natural_map(&mut self, node: &'a Node, shape: &'a Shape, length: Length) -> Fitted<'a> {
        let (Node::Object(members), Some(parts)) = (node, shape.map_parts()) else { return None };
        // This could be one entry that lost its array, or a map with those two keys.
        let ambiguous =
            members.len() == 2 && node.member("key").and(node.member("value")).is_some();
        if ambiguous || !length.admits(members.len()) {
            return self.mismatch(node, shape);
        }
        Some(self.map(members, parts))
    }

    pub fn positions(&mut self, node: &'a Node, shape: &'a Shape, of: &'a Object) -> Fitted<'a> {
        let mut entries = self.object(node, shape, of).entries;
        entries.sort_by_cached_key(|(name, _)| name.key_text().parse::<usize>().ok());
        Some(NaturalValue::Seq(entries.into_iter().map(|(_, value)| value).collect()))
    }

    pub fn wrapped(&mut self, node: &'a Node, shape: &'a Shape, object: &'a Object) -> Fitted<'a> {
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

/// Explains a property that `object` does not have.
fn unknown(name: &str, absent: Vec<&Field>, object: &Object) -> Explanation {
    let all: Vec<_> = object.fields.iter().map(|field| field.name.as_str()).collect();
    let meant = nearest(name, absent.iter().map(|field| field.name.as_str()));
    let message = match meant.or_else(|| nearest(name, all.iter().copied())) {
        Some(near) => format!("unknown property; did you mean {}?", quote(near)),
        None if all.is_empty() => "unknown property; none is allowed here".to_owned(),
        None => format!("unknown property; allowed: {}", clip(&all.join(", "), 200)),
    };
    // The property may be meant for an optional field such as `dry_run`, and must then not be
    // dropped.
    let removal = || absent.iter().all(|field| field.required).then_some(Edit::Remove);
    Explanation { message, edit: meant.map(|name| Edit::Rename(name.into())).or_else(removal) }
}
