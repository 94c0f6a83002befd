use std::fmt;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor,
    value::{BorrowedStrDeserializer, MapAccessDeserializer},
};

use super::{At, give_up, guided::Guide};
use crate::{
    decode::Source,
    schema::{Kind, Length, Object, Union},
};

#[inline]
fn admits_text(kind: &Kind, text: &str) -> bool {
    match kind {
        Kind::String(rules) => rules.is_free() || rules.admits(text),
        Kind::Choice(choices) => choices.iter().any(|choice| choice.value == text),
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
    pub at: At<'a>,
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
        let item = self.inner.next_element_seed(Guide(seed, self.at));
        self.count += usize::from(matches!(item, Ok(Some(_))));
        item
    }
}

/// An object or a tagged union. `ENUM` is set where the type asked for an enum's variant.
pub(super) struct Composite<'a, V, const ENUM: bool>(pub V, pub At<'a>);

impl<'de, V: Visitor<'de>, const ENUM: bool> Visitor<'de> for Composite<'_, V, ENUM> {
    type Value = V::Value;

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    #[inline]
    fn visit_str<E: de::Error>(self, text: &str) -> Result<V::Value, E> {
        match admits_text(&self.1.shape.kind, text) {
            true if ENUM => self.0.visit_enum(text.into_deserializer()),
            true => self.0.visit_str(text),
            false => give_up(),
        }
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<V::Value, A::Error> {
        let Self(visitor, at) = self;
        let (object, first_key) = match &at.shape.kind {
            Kind::Object(object) => (object, None),
            Kind::Union(union) if union.tagged => {
                let Some(key) = map.next_key::<&str>()? else { return give_up() };
                let Some(object) = branch(union, key, at.pass.after(key)) else { return give_up() };
                (object, Some(key))
            }
            _ => return give_up(),
        };
        let mut fields = Fields::new(map, at, object, first_key)?;
        let value = match ENUM {
            true => visitor.visit_enum(MapAccessDeserializer::new(&mut fields)),
            false => visitor.visit_map(&mut fields),
        };
        if value.is_ok() {
            fields.finish()?;
        }
        value
    }
}

/// The branch that begins with `key` and, if that is a tag, with the value that `text` begins with.
#[inline]
fn branch<'a>(union: &'a Union, key: &str, text: &[u8]) -> Option<&'a Object> {
    union.branches.iter().find_map(|branch| {
        let Kind::Object(object) = &branch.kind else { return None };
        let first = object.fields.first()?;
        let is_next = |tag: &str| {
            text.get(tag.len() + 1) == Some(&b'"')
                && text.get(1..=tag.len()) == Some(tag.as_bytes())
        };
        (first.shape.constant().is_none_or(is_next) && first.name == key).then_some(object)
    })
}

/// The members of a closed object.
pub(super) struct Fields<'a, 'de, A> {
    map: A,
    /// The position of the last key's value.
    at: At<'a>,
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
        at: At<'a>,
        object: &'a Object,
        first_key: Option<&'de str>,
    ) -> Result<Self, A::Error> {
        if object.fields.len() >= 64 || object.length != Length::default() {
            return give_up();
        }
        Ok(Self { map, at: at.deeper()?, object, first_key, seen: 0, expected: 0 })
    }

    /// The index and name of the next field that has a value.
    #[inline]
    pub fn next_field(&mut self) -> Result<Option<(usize, &'de str)>, A::Error> {
        let fields = &self.object.fields;
        loop {
            let key = match self.first_key.take() {
                Some(key) => key,
                None => match self.map.next_key::<&str>()? {
                    Some(key) => key,
                    None => return Ok(None),
                },
            };
            let index = match fields.get(self.expected) {
                Some(field) if field.name == key => self.expected,
                _ => fields.iter().position(|field| field.name == key).unwrap_or(63),
            };
            let field = match fields.get(index) {
                Some(field) if self.seen & (1 << index) == 0 && field.stands_for.is_none() => field,
                _ => {
                    self.at.pass.gave_up.set(true);
                    return give_up();
                }
            };
            self.seen |= 1 << index;
            self.expected = index + 1;
            let pass = self.at.pass;
            if !field.required
                && !field.shape.nullable
                && pass.after(key).starts_with(b"n")
                && !pass.schema.takes_null(&field.shape)
            {
                // Skipping the key lets serde's own default apply.
                self.map.next_value::<()>()?;
                continue;
            }
            self.at = self.at.child(&field.shape);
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

    #[inline]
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
        self.map.next_value_seed(Guide(seed, self.at))
    }
}

impl<'de, A: MapAccess<'de>> Source<'de> for &mut Fields<'_, 'de, A> {
    type Error = A::Error;

    #[inline]
    fn take<T: DeserializeOwned>(self) -> Result<T, A::Error> {
        self.next_value()
    }
}
