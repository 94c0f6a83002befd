//! The one-pass decoder: serde_json's own deserializer, with each value checked on its way past.
//!
//! It accepts only what the slow pass would accept with no repair, and builds no error text. It
//! leaves sets, maps, mixed tuples, free JSON and untagged unions to the slow pass.

mod access;
mod guided;

use std::{cell::Cell, fmt};

use serde::de::{self, DeserializeOwned, Deserializer, MapAccess, Visitor};

use self::{access::Fields, guided::Guided};
use super::{DecodeSettings, Slots, Source};
use crate::schema::{Field, Kind, NullRole, Schema, Shape};

/// One attempt on one text.
pub(crate) struct Pass<'a> {
    text: &'a str,
    schema: &'a Schema,
    max_depth: usize,
    /// A `Deserialize` may swallow an error, so every error also leaves this mark.
    gave_up: Cell<bool>,
    /// As [`Notes::three_states`](super::Notes::three_states).
    pub three_states: Cell<bool>,
}

/// A position in the schema.
#[derive(Clone, Copy)]
struct At<'a> {
    pass: &'a Pass<'a>,
    shape: &'a Shape,
    depth_left: usize,
}

#[cold]
fn give_up<T, E: de::Error>() -> Result<T, E> {
    Err(E::custom(""))
}

impl<'a> Pass<'a> {
    #[inline]
    pub fn new(text: &'a str, schema: &'a Schema, settings: DecodeSettings) -> Option<Self> {
        let pass = Self {
            text,
            schema,
            max_depth: settings.max_depth,
            gave_up: Cell::new(false),
            three_states: Cell::new(false),
        };
        (settings.one_pass && text.len() <= settings.max_bytes).then_some(pass)
    }

    /// Decodes each property of the root into the slot at its field's index.
    pub fn fill_each(&self, slots: &mut impl Slots) -> Option<()> {
        let mut json = serde_json::Deserializer::from_str(self.text);
        json.deserialize_map(Root { at: self.root(), slots }).ok()?;
        self.end(json)
    }

    /// Decodes the whole root into the first slot.
    pub fn fill_whole(&self, slots: &mut impl Slots) -> Option<()> {
        let mut json = serde_json::Deserializer::from_str(self.text);
        slots.fill(0, Guided { json: &mut json, at: self.root() }).ok()?;
        self.end(json)
    }

    fn root(&self) -> At<'_> {
        At { pass: self, shape: &self.schema.root, depth_left: self.max_depth }
    }

    fn end(&self, mut json: serde_json::Deserializer<serde_json::de::StrRead<'_>>) -> Option<()> {
        json.end().ok().filter(|()| !self.gave_up.get())
    }

    #[cold]
    fn abandon<T, E: de::Error>(&self) -> Result<T, E> {
        self.gave_up.set(true);
        give_up()
    }

    /// Whether the value after `key` is a `null` that stands for absence.
    #[inline]
    fn is_left_out(&self, field: &Field, key: &str) -> bool {
        if !self.after(key).starts_with(b"n") {
            return false;
        }
        if field.null == NullRole::Clears {
            self.three_states.set(true);
        }
        field.null_stands_for_absence || !self.schema.takes_null(&field.shape)
    }

    /// The text from the value of `key` on. serde cannot peek, but a borrowed key shows its place.
    #[inline]
    fn after(&self, key: &str) -> &'a [u8] {
        let end = key.as_bytes().as_ptr_range().end.addr().wrapping_sub(self.text.as_ptr().addr());
        let rest = self.text.as_bytes().get(end..).and_then(|rest| rest.strip_prefix(b"\""));
        if let Some([b':', value @ ..]) = rest
            && value.first().is_some_and(|byte| *byte > b' ')
        {
            return value;
        }
        let value = rest.and_then(|rest| rest.trim_ascii_start().strip_prefix(b":"));
        value.unwrap_or_default().trim_ascii_start()
    }
}

impl<'a> At<'a> {
    #[inline]
    fn child(self, shape: &'a Shape) -> Self {
        // A reference that adds null keeps its place, for `deserialize_option` to see.
        let shape = if shape.nullable { shape } else { self.pass.schema.resolve(shape) };
        Self { shape, ..self }
    }

    #[inline]
    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        self.depth_left
            .checked_sub(1)
            .map_or_else(give_up, |depth_left| Ok(Self { depth_left, ..self }))
    }
}

impl<'de, D: Deserializer<'de>> Source<'de> for Guided<'_, D> {
    type Error = D::Error;

    fn take<T: DeserializeOwned>(self) -> Result<T, D::Error> {
        T::deserialize(self)
    }
}

struct Root<'a, S> {
    at: At<'a>,
    slots: &'a mut S,
}

impl<'de, S: Slots> Visitor<'de> for Root<'_, S> {
    type Value = ();

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        let Kind::Object(object) = &self.at.shape.kind else { return give_up() };
        let mut fields = Fields::new(map, self.at, object, None)?;
        while let Some((index, _)) = fields.next_field()? {
            self.slots.fill(index, &mut fields)?;
        }
        fields.finish()
    }
}
