//! The one-pass decoder: a deserializer that reads the text by its schema, and checks each value.
//!
//! It accepts only what the checker would accept with no repair, and gives serde the same values.
//! So it is always safe to give up, and it gives up at anything unusual. It builds no error text.
//!
//! Text that it accepts is also a JSON object that serde_json reads as a `Value`.

mod branch;
mod deserializer;
mod failure;
mod fields;
mod items;
mod leaves;
mod map;
mod reach;
mod reader;
mod scalar;
mod scanner;
mod shown;

use serde_core::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use self::{
    failure::{Result, unless_marked},
    fields::Fields,
    reader::{Reader, Texts},
};
use super::{Claim, Fill, Layout, Source};
use crate::shape::{Kind, Schema};

pub(crate) use self::reach::is_within_reach;
pub(super) use self::{
    deserializer::Guided,
    failure::{Failure::GaveUp, HAS_FAILED},
};

/// Text that is ready to be read in one pass. The schema must be [within reach](is_within_reach).
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub text: &'a str,
    pub schema: &'a Schema,
    pub max_depth: usize,
}

impl Pass<'_> {
    /// Hands each parameter's part of the root to `fill`.
    pub fn fill(self, layout: &Layout, fill: Fill<'_>) -> Option<()> {
        let mut fill =
            |index, value: Guided<'_, '_>| fill(index, Source::text(value)).or(Err(GaveUp));
        self.read(|reader| match (reader.schema.root.as_object(), &layout.claims[..]) {
            (Some(object), _) if layout.is_one_to_one => {
                let mut fields = Fields::open(reader, object)?;
                while fields.next_of_closed(reader)?.is_some() {
                    fill(fields.index(), Guided::new(reader, fields.value_shape))?;
                }
                fields.close(reader)
            }
            (_, [Claim::Whole]) => reader.whole(|whole| fill(0, whole)),
            _ => Err(GaveUp),
        })
    }

    pub fn take<T: DeserializeOwned>(self) -> Option<T> {
        self.read(|reader| reader.whole(|whole| T::deserialize(whole)))
    }

    /// The value as rules see it, unless it has a number that no JSON number holds.
    pub fn shown(self) -> Option<Value> {
        self.read(|reader| reader.whole(|whole| whole.show()))
    }

    #[inline]
    fn read<T>(self, read: impl FnOnce(&mut Reader<'_>) -> Result<T>) -> Option<T> {
        let texts = Texts::default();
        let mut reader = Reader::new(self.text, self.schema, self.max_depth, &texts);
        let value = unless_marked(|| read(&mut reader))?;
        reader.scanner.expect_end().ok().map(|()| value)
    }
}

/// Whether `text` is a JSON object that any parser reads alike. `false` can also mean a doubt.
pub(super) fn is_plain_object(text: &str, max_depth: usize) -> bool {
    let pass = Pass { text, schema: &Schema::default(), max_depth };
    text.starts_with('{') && pass.take::<IgnoredAny>().is_some()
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
