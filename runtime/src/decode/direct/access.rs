//! Checks the strings, items and members that serde visits.

use std::fmt;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor,
    value::{BorrowedStrDeserializer, MapAccessDeserializer},
};

use super::pass::{CheckingSeed, Position, give_up};
use crate::{
    decode::Source,
    schema::{FEW, Field, Kind, Length, Object, Union},
};

/// `a == b` without a call of `memcmp`, which costs more than comparing a short name does.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    #[inline(always)]
    fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<N>() == b.first_chunk() && a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            4..=8 => same_ends::<4>(a, b),
            9..=16 => same_ends::<8>(a, b),
            2..=3 => same_ends::<2>(a, b),
            _ => a == b,
        }
}

#[inline(always)]
fn admits_text(kind: &Kind, text: &str) -> bool {
    matches!(kind, Kind::String(rules) if rules.is_free()) || admits_restricted_text(kind, text)
}

fn admits_restricted_text(kind: &Kind, text: &str) -> bool {
    match kind {
        Kind::String(rules) => rules.admits(text),
        Kind::Choice(choices) if choices.len() > FEW => choices.name(text).is_some(),
        Kind::Choice(choices) => choices.iter().any(|choice| {
            choice.value.as_str().is_some_and(|own| same(own.as_bytes(), text.as_bytes()))
        }),
        Kind::Union(union) if union.tagged => {
            union.branches.iter().any(|b| admits_text(&b.kind, text))
        }
        _ => false,
    }
}

pub(super) struct Str<'a, V>(pub V, pub &'a Kind);

impl<'de, V: Visitor<'de>> Visitor<'de> for Str<'_, V> {
    type Value = V::Value;

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    #[inline]
    fn visit_str<E: de::Error>(self, text: &str) -> Result<V::Value, E> {
        if admits_text(self.1, text) { self.0.visit_str(text) } else { give_up() }
    }

    #[inline]
    fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<V::Value, E> {
        if admits_text(self.1, text) { self.0.visit_borrowed_str(text) } else { give_up() }
    }
}

/// Wraps first a list's visitor, then its items.
pub(super) struct Items<'a, T> {
    pub inner: T,
    pub at: Position<'a>,
    pub length: Length,
    pub count: usize,
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Items<'_, V> {
    type Value = V::Value;

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<V::Value, A::Error> {
        let mut items = Items { inner: seq, at: self.at, length: self.length, count: 0 };
        let value = self.inner.visit_seq(&mut items)?;
        if self.length.admits(items.count) { Ok(value) } else { give_up() }
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Items<'_, A> {
    type Error = A::Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let item = self.inner.next_element_seed(CheckingSeed(seed, self.at));
        self.count += usize::from(matches!(item, Ok(Some(_))));
        item
    }
}

/// An object or a tagged union. `ENUM` is set where the type asked for an enum's variant.
pub(super) struct Composite<'a, V, const ENUM: bool>(pub V, pub Position<'a>);

impl<'de, V: Visitor<'de>, const ENUM: bool> Visitor<'de> for Composite<'_, V, ENUM> {
    type Value = V::Value;

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    #[inline]
    fn visit_str<E: de::Error>(self, text: &str) -> Result<V::Value, E> {
        if !admits_text(&self.1.shape.kind, text) {
            give_up()
        } else if ENUM {
            self.0.visit_enum(text.into_deserializer())
        } else {
            self.0.visit_str(text)
        }
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<V::Value, A::Error> {
        let Self(visitor, at) = self;
        let (object, first_key) = match &at.shape.kind {
            Kind::Object(object) => (object, None),
            Kind::Union(union) if union.tagged && !union.serde_picks => {
                let Some(key) = map.next_key::<&str>()? else { return give_up() };
                let Some(object) = branch(union, key, at.pass.after(key)) else { return give_up() };
                (object, Some(key))
            }
            _ => return give_up(),
        };
        let mut fields = Fields::new(map, at, object, first_key)?;
        let value = if ENUM {
            visitor.visit_enum(MapAccessDeserializer::new(&mut fields))
        } else {
            visitor.visit_map(&mut fields)
        };
        if value.is_ok() {
            fields.finish()?;
        }
        value
    }
}

/// The branch that begins with `key` and, if that is a tag, with the value that `text` begins with.
#[inline(always)]
fn branch<'a>(union: &'a Union, key: &str, text: &[u8]) -> Option<&'a Object> {
    for branch in &union.branches {
        if let Kind::Object(object) = &branch.kind
            && let Some(first) = object.fields.first()
            && first.shape.constant().is_none_or(|tag| {
                text.get(tag.len() + 1) == Some(&b'"') && same(&text[1..=tag.len()], tag.as_bytes())
            })
            && same(first.name.as_bytes(), key.as_bytes())
        {
            return Some(object);
        }
    }
    None
}

#[inline(never)]
fn out_of_order<'a>(fields: &'a [Field], key: &str) -> Option<(usize, &'a Field)> {
    fields.iter().enumerate().find(|(_, field)| same(field.name.as_bytes(), key.as_bytes()))
}

/// The members of a closed object.
pub(super) struct Fields<'a, 'de, A> {
    map: A,
    /// The position of the last key's value.
    at: Position<'a>,
    object: &'a Object,
    first_key: Option<&'de str>,
    /// A bit for each field that has come.
    seen: u64,
    expected: usize,
}

impl<'a, 'de, A: MapAccess<'de>> Fields<'a, 'de, A> {
    #[inline]
    pub fn new(
        map: A,
        at: Position<'a>,
        object: &'a Object,
        first_key: Option<&'de str>,
    ) -> Result<Self, A::Error> {
        if object.fields.len() >= 64 || object.length != Length::default() {
            return give_up();
        }
        Ok(Self { map, at: at.deeper()?, object, first_key, seen: 0, expected: 0 })
    }

    /// The index and name of the next field that has a value.
    #[inline(always)]
    pub fn next_field(&mut self) -> Result<Option<(usize, &'de str)>, A::Error> {
        let fields = &self.object.fields;
        loop {
            let key = match self.first_key {
                Some(key) if self.seen == 0 => key,
                _ => match self.map.next_key::<&str>()? {
                    Some(key) => key,
                    None => return Ok(None),
                },
            };
            let (index, field) = match fields.get(self.expected) {
                Some(field) if same(field.name.as_bytes(), key.as_bytes()) => {
                    (self.expected, field)
                }
                _ => match out_of_order(fields, key) {
                    Some(found) => found,
                    None => return self.at.pass.abandon(),
                },
            };
            if self.seen & (1 << index) != 0 || field.stands_for.is_some() {
                return self.at.pass.abandon();
            }
            self.seen |= 1 << index;
            self.expected = index + 1;
            if !field.required && self.at.pass.is_left_out(field, key) {
                // Skipping the key lets serde's own default apply.
                self.map.next_value::<()>()?;
                continue;
            }
            self.at.shape = self.at.child(&field.shape).shape;
            return Ok(Some((index, key)));
        }
    }

    #[inline]
    pub fn finish(&self) -> Result<(), A::Error> {
        let fields = &self.object.fields;
        let complete = self.seen == (1 << fields.len()) - 1
            || fields
                .iter()
                .enumerate()
                .all(|(at, field)| !field.required || self.seen & (1 << at) != 0);
        if complete { Ok(()) } else { give_up() }
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Fields<'_, 'de, A> {
    type Error = A::Error;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        match self.next_field()? {
            Some((_, key)) => seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.map.next_value_seed(CheckingSeed(seed, self.at))
    }
}

impl<'de, A: MapAccess<'de>> Source<'de> for &mut Fields<'_, 'de, A> {
    type Error = A::Error;

    #[inline]
    fn take<T: DeserializeOwned>(self) -> Result<T, A::Error> {
        self.next_value()
    }
}
