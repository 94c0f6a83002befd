//! The one-pass decoder: a deserializer that reads the text by its schema, and checks each value.
//!
//! It accepts only what the checker would accept with no repair, gives serde the same values, and
//! builds no error text. So it is always safe to give up, and it does at anything unusual.

mod branch;
mod deserializer;
mod failure;
mod fields;
mod items;
mod map;
mod reach;
mod reader;
mod scalar;
mod scanner;
mod shown;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use self::{
    deserializer::Guided,
    failure::{Result, unless_marked},
    fields::Fields,
    reader::{Reader, Texts},
};
use super::{DecodeSettings, Slots, Source};
use crate::shape::{ANY, Kind, Schema};

pub(crate) use self::failure::Failure::{self, GaveUp};
pub(super) use self::failure::HAS_FAILED;
pub use self::reach::is_within_reach;

/// Argument text, ready to be read in one pass.
pub struct Pass<'a> {
    text: &'a str,
    schema: &'a Schema,
    max_depth: usize,
    /// As [`Notes::three_states`](super::Notes::three_states), once the text has been read.
    pub three_states: bool,
}

impl<'a> Pass<'a> {
    /// `schema` must be [within reach](is_within_reach).
    #[inline]
    pub fn new(text: &'a str, schema: &'a Schema, settings: DecodeSettings) -> Option<Self> {
        let pass = Self { text, schema, max_depth: settings.max_depth, three_states: false };
        (settings.one_pass && text.len() <= settings.max_bytes).then_some(pass)
    }

    /// Decodes each property of the root into the slot at its field's index.
    pub fn fill_each(&mut self, slots: &mut impl Slots) -> Option<()> {
        self.read(|reader| {
            let Kind::Object(object) = &reader.schema.root.kind else { return Err(GaveUp) };
            let mut fields = Fields::open(reader, object)?;
            while fields.next_of_closed(reader)?.is_some() {
                slots.fill(fields.index(), Guided::new(reader, fields.value_shape))?;
            }
            fields.close(reader)
        })
    }

    /// Decodes the whole root into the first slot.
    pub fn fill_whole(&mut self, slots: &mut impl Slots) -> Option<()> {
        self.read(|reader| reader.whole(|whole| slots.fill(0, whole)))
    }

    /// The arguments of a dynamic tool.
    pub fn value(&mut self) -> Option<Value> {
        self.read(|reader| reader.whole(|whole| whole.take()))
    }

    /// The arguments as rules see them, unless they hold a number that no JSON number holds.
    pub fn shown(&mut self) -> Option<Value> {
        self.read(|reader| reader.whole(|whole| whole.show()))
    }

    #[inline]
    fn read<T>(&mut self, read: impl FnOnce(&mut Reader<'_>) -> Result<T>) -> Option<T> {
        let texts = Texts::default();
        let mut reader = Reader::new(self.text, self.schema, self.max_depth, &texts);
        let value = unless_marked(|| read(&mut reader))?;
        self.three_states = reader.three_states;
        reader.scanner.expect_end().ok().map(|()| value)
    }
}

/// Whether `text` is a JSON object that any parser reads alike. `false` can also mean a doubt.
pub(super) fn is_plain_object(text: &str, max_depth: usize) -> bool {
    let schema = Schema { root: ANY.clone(), definitions: Vec::new(), derived: false };
    let mut pass = Pass { text, schema: &schema, max_depth, three_states: false };
    text.starts_with('{')
        && pass.read(|reader| reader.whole(|whole| whole.take::<IgnoredAny>())).is_some()
}

impl<'de> Reader<'de> {
    /// Reads the root, which some formats put under a single property.
    fn whole<T>(&mut self, read: impl FnOnce(Guided<'_, 'de>) -> Result<T>) -> Result<T> {
        let mut shape = &self.schema.root;
        let mut wrapper = None;
        if let Kind::Wrapped(object) = &shape.kind {
            let fields = wrapper.insert(Fields::open(self, object)?);
            fields.next_of_closed(self)?.ok_or(GaveUp)?;
            shape = fields.value_shape;
        }
        let value = read(Guided::new(self, shape))?;
        wrapper.map_or(Ok(()), |fields| fields.close(self)).map(|()| value)
    }
}

impl<'de> Source<'de> for Guided<'_, 'de> {
    type Error = Failure;

    #[inline]
    fn take<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(self)
    }
}
