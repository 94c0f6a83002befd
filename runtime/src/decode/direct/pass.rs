//! The state of one attempt at decoding in one pass.

use std::cell::Cell;

use serde::de;

use crate::{
    decode::DecodeSettings,
    schema::{Field, NullRole, Schema, Shape},
};

/// One attempt on one text.
pub(crate) struct Pass<'a> {
    pub(super) text: &'a str,
    pub(super) schema: &'a Schema,
    pub(super) max_depth: usize,
    /// A `Deserialize` may swallow an error, so every error also leaves this mark.
    pub(super) gave_up: Cell<bool>,
    /// As [`Notes::three_states`](crate::decode::Notes::three_states).
    pub three_states: Cell<bool>,
}

/// A position in the schema.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    pub(super) pass: &'a Pass<'a>,
    pub(super) shape: &'a Shape,
    pub(super) depth_left: usize,
}

#[cold]
pub(super) fn give_up<T, E: de::Error>() -> Result<T, E> {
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

    #[cold]
    pub(super) fn abandon<T, E: de::Error>(&self) -> Result<T, E> {
        self.gave_up.set(true);
        give_up()
    }

    /// Whether the value after `key` is a `null` that stands for absence.
    #[inline]
    pub(super) fn is_left_out(&self, field: &Field, key: &str) -> bool {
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
    pub(super) fn after(&self, key: &str) -> &'a [u8] {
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

impl<'a> Position<'a> {
    #[inline]
    pub(super) fn child(self, shape: &'a Shape) -> Self {
        // A reference that adds null keeps its place, for `deserialize_option` to see.
        let shape = if shape.nullable { shape } else { self.pass.schema.resolve(shape) };
        Self { shape, ..self }
    }

    #[inline]
    pub(super) fn deeper<E: de::Error>(self) -> Result<Self, E> {
        self.depth_left
            .checked_sub(1)
            .map_or_else(give_up, |depth_left| Ok(Self { depth_left, ..self }))
    }
}

/// A deserializer that lets through only what fits its shape.
pub(super) struct CheckingDeserializer<'a, D> {
    pub json: D,
    pub at: Position<'a>,
}

/// Hands a [`CheckingDeserializer`] deserializer to the seed inside.
pub(super) struct CheckingSeed<'a, S>(pub S, pub Position<'a>);
