//! The one-pass decoder: serde_json's own deserializer, with each value checked on its way past.
//!
//! It accepts only what the slow pass would accept with no repair, and builds no error text. It
//! leaves sets, maps, mixed tuples, free JSON and untagged unions to the slow pass.

mod access;
mod deserializer;
pub(crate) mod pass;

use std::fmt;

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};

use self::{
    access::Fields,
    pass::{CheckingDeserializer, Pass, Position, give_up},
};
use super::{Slots, Source};
use crate::schema::Kind;

impl Pass<'_> {
    /// Decodes each property of the root into the slot at its field's index.
    pub fn fill_each(&self, slots: &mut impl Slots) -> Option<()> {
        let mut json = serde_json::Deserializer::from_str(self.text);
        json.deserialize_map(Root { at: self.root(), slots }).ok()?;
        self.end(json)
    }

    /// Decodes the whole root into the first slot.
    pub fn fill_whole(&self, slots: &mut impl Slots) -> Option<()> {
        let mut json = serde_json::Deserializer::from_str(self.text);
        slots.fill(0, CheckingDeserializer { json: &mut json, at: self.root() }).ok()?;
        self.end(json)
    }

    fn root(&self) -> Position<'_> {
        Position { pass: self, shape: &self.schema.root, depth_left: self.max_depth }
    }

    fn end(&self, mut json: serde_json::Deserializer<serde_json::de::StrRead<'_>>) -> Option<()> {
        json.end().ok().filter(|()| !self.gave_up.get())
    }
}

impl<'de, D: Deserializer<'de>> Source<'de> for CheckingDeserializer<'_, D> {
    type Error = D::Error;

    fn take<T: DeserializeOwned>(self) -> Result<T, D::Error> {
        T::deserialize(self)
    }
}

struct Root<'a, S> {
    at: Position<'a>,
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
