//! Checked arguments in the form that serde expects, with every wire form undone.

use serde_core::{
    de::{
        self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor,
        value::MapAccessDeserializer,
    },
    forward_to_deserialize_any,
};
use serde_json::Value;

use super::{
    Mismatch, Node,
    ask::{
        heard::{self, Names, Overheard},
        swallowed,
    },
    decimal::{DecimalText, too_wide},
    tree::address,
};
use crate::{
    json::SERDE_JSON_PRIVATE,
    shape::{Choices, Field, Integer, Object, Types, is_multiple},
    text::clip,
};

/// The name of a type, a field or a variant, as serde passes it to a deserializer.
pub(super) type Name = &'static str;

type Result<T> = std::result::Result<T, Mismatch>;

/// A value that passed the checker.
#[derive(Clone)]
pub(crate) struct Natural<'t> {
    pub(super) value: NaturalValue<'t>,
    /// Where the model wrote it.
    pub(super) source: &'t Node,
}

#[derive(Clone)]
pub(crate) enum NaturalValue<'t> {
    Null,
    Bool(bool),
    Signed(i128),
    /// Above `i128::MAX`.
    Unsigned(u128),
    Float(f64),
    /// A number that an `f32` rounds.
    Single(f64),
    Decimal(Box<DecimalText>),
    Str(&'t str),
    Seq(Vec<Natural<'t>>),
    Map(Box<Members<'t>>),
}

/// A key and its value. A key can be an integer, because serde cannot parse one from a string
/// inside a tagged or flattened type.
pub(super) type Entry<'t> = (Natural<'t>, Natural<'t>);

/// An object, with what the checker decided about it.
#[derive(Clone, Default)]
pub(crate) struct Members<'t> {
    pub entries: Vec<Entry<'t>>,
    /// What it was read as, unless it is a plain map.
    pub object: Option<&'t Object>,
    /// serde may read it as another type, so the defaults of `object` may not apply.
    pub in_doubt: bool,
}

impl<'t> Members<'t> {
    pub fn absent(&self) -> impl Iterator<Item = &'t Field> + use<'t> {
        self.object.map(|object| self.lacking(object)).into_iter().flatten()
    }

    /// The fields of `object` that have no entry here.
    pub fn lacking<'o>(&self, object: &'o Object) -> impl Iterator<Item = &'o Field> + use<'o> {
        let mut is_present = vec![false; object.fields.len()];
        for (key, _) in &self.entries {
            if let NaturalValue::Str(name) = key.value
                && let Some(place) = object.natural_position(name)
            {
                is_present[place] = true;
            }
        }
        let fields = object.fields.iter().zip(is_present);
        fields.filter(|(field, is_present)| !is_present && !field.spread).map(|(field, _)| field)
    }
}

impl<'t> From<Vec<Entry<'t>>> for NaturalValue<'t> {
    fn from(entries: Vec<Entry<'t>>) -> Self {
        Self::Map(Box::new(Members { entries, ..Members::default() }))
    }
}

impl NaturalValue<'_> {
    pub fn is_within(&self, range: &Integer) -> bool {
        match *self {
            Self::Signed(value) => range.admits(value),
            Self::Unsigned(value) => {
                range.max == i128::MAX && range.step.is_none_or(|step| is_multiple(value, step))
            }
            _ => false,
        }
    }
}

impl<'t> Natural<'t> {
    /// A value that is in no text.
    pub fn detached(value: NaturalValue<'t>) -> Self {
        Self { value, source: &Node::Null }
    }

    /// The items of an array, or the values of an object.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Self> {
        let items = if let NaturalValue::Seq(items) = &self.value { &items[..] } else { &[] };
        items.iter().chain(self.entries().iter().map(|(_, value)| value))
    }

    fn entries(&self) -> &[Entry<'t>] {
        if let NaturalValue::Map(members) = &self.value { &members.entries } else { &[] }
    }

    /// Visits this value and each one inside it, outermost first.
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match &mut self.value {
            NaturalValue::Seq(items) => items.iter_mut().for_each(|item| item.visit_mut(visit)),
            NaturalValue::Map(members) => {
                members.entries.iter_mut().for_each(|(_, value)| value.visit_mut(visit));
            }
            _ => {}
        }
    }

    pub fn key_text(&self) -> String {
        match &self.value {
            NaturalValue::Str(text) => (*text).to_owned(),
            NaturalValue::Signed(number) => number.to_string(),
            NaturalValue::Unsigned(number) => number.to_string(),
            NaturalValue::Decimal(decimal) => decimal.text.clone(),
            _ => self.to_value().to_string(),
        }
    }

    /// Whether `test` holds for this value or one inside it.
    pub fn any(&self, test: &impl Fn(&NaturalValue<'t>) -> bool) -> bool {
        test(&self.value) || self.children().any(|child| child.any(test))
    }

    pub fn is_one_of(&self, choices: &Choices) -> bool {
        let is_container = matches!(self.value, NaturalValue::Seq(_) | NaturalValue::Map(_));
        let lists_containers = choices.types().overlaps(Types::CONTAINER);
        (!is_container || lists_containers) && choices.find(&self.to_value()).is_some()
    }

    pub fn member(&self, name: &str) -> Option<&Self> {
        let named =
            |(key, _): &&(Self, Self)| matches!(key.value, NaturalValue::Str(key) if key == name);
        self.entries().iter().find(named).map(|(_, value)| value)
    }

    /// This object with only the members that `keep` names.
    pub fn subset(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept = self.entries().iter().filter(|(key, _)| keep(&key.key_text()));
        Self { value: kept.cloned().collect::<Vec<_>>().into(), source: self.source }
    }

    /// Decodes a type that may borrow strings from the arguments.
    pub fn borrow_as<T: de::Deserialize<'t>>(&self) -> Result<T> {
        self.give(std::marker::PhantomData)
    }

    fn give<'de, S: DeserializeSeed<'de>>(&self, seed: S) -> Result<S::Value>
    where
        't: 'de,
    {
        let value = seed.deserialize(self).map_err(|mismatch| self.locate(mismatch))?;
        if let NaturalValue::Str(text) = self.value {
            heard::note_reading(text, &std::mem::discriminant(&value));
        }
        if swallowed::take_refusal() {
            self.mark_swallowed();
        }
        Ok(value)
    }

    fn mark_swallowed(&self) {
        swallowed::mark(address(self.source));
        self.children().for_each(Self::mark_swallowed);
    }

    /// The address of a node that stays in the tree when a wire form around this value is undone.
    pub fn lasting_address(&self) -> usize {
        address(self.children().next().unwrap_or(self).source)
    }

    /// Places a mismatch at this value, unless a value inside it already has it.
    fn locate(&self, mut mismatch: Mismatch) -> Mismatch {
        if mismatch.node.is_some() {
            return mismatch;
        }
        let is_refused = |value: &NaturalValue<'_>| {
            let NaturalValue::Decimal(decimal) = value else { return false };
            decimal.is_wide && mismatch.message.contains(&clip(&decimal.text, 99).replace('…', ""))
        };
        mismatch.message = match &self.value {
            NaturalValue::Decimal(_) if self.any(&is_refused) => too_wide(self.source),
            _ if self.any(&is_refused) => {
                "a decimal in it has too many digits; write at most 28".to_owned()
            }
            _ => format!("{}, got {}", mismatch.message, self.source),
        };
        mismatch.node = Some(address(self.source));
        mismatch
    }
}

#[inline(always)]
pub(super) fn visit_integer<'de, V: Visitor<'de>, E: de::Error>(
    value: i128,
    visitor: V,
) -> std::result::Result<V::Value, E> {
    match (u64::try_from(value), i64::try_from(value)) {
        (Ok(value), _) => visitor.visit_u64(value),
        (_, Ok(value)) => visitor.visit_i64(value),
        _ => visitor.visit_i128(value),
    }
}

/// Map keys are strings in JSON, whatever their type in Rust.
macro_rules! parse_keys {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.value {
                NaturalValue::Str(text) => visitor.$visit(text.parse().map_err(<Mismatch as de::Error>::custom)?),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de, 't: 'de> Deserializer<'de> for &Natural<'t> {
    type Error = Mismatch;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.value {
            NaturalValue::Null => visitor.visit_unit(),
            NaturalValue::Bool(value) => visitor.visit_bool(*value),
            NaturalValue::Signed(value) => visit_integer(*value, visitor),
            NaturalValue::Unsigned(value) => visitor.visit_u128(*value),
            NaturalValue::Float(value) | NaturalValue::Single(value) => visitor.visit_f64(*value),
            NaturalValue::Decimal(decimal) => visitor.visit_str(&decimal.text),
            NaturalValue::Str(text) => visitor.visit_borrowed_str(text),
            NaturalValue::Seq(items) => {
                let mut access = Items(items.iter());
                let value = visitor.visit_seq(&mut access)?;
                match access.0.len() {
                    0 => Ok(value),
                    _ => Err(de::Error::custom("too many items")),
                }
            }
            NaturalValue::Map(members) => visitor.visit_map(Entries(members.entries.iter(), self)),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            NaturalValue::Signed(_) | NaturalValue::Unsigned(_) => {
                visitor.visit_string(self.key_text())
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.value {
            NaturalValue::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            let value: Value = de::Deserialize::deserialize(self)?;
            return value.deserialize_newtype_struct(name, visitor).map_err(de::Error::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value> {
        heard::note_variants(variants);
        match &self.value {
            NaturalValue::Str(text) => {
                visitor.visit_enum(Overheard(text.into_deserializer(), text))
            }
            NaturalValue::Map(members) => {
                let access = MapAccessDeserializer::new(Entries(members.entries.iter(), self));
                visitor.visit_enum(Overheard(access, ""))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: Name,
        fields: Names,
        visitor: V,
    ) -> Result<V::Value> {
        heard::note_fields(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.value {
            NaturalValue::Str(key) => {
                visitor.visit_f64(key.parse().map_err(<Mismatch as de::Error>::custom)?)
            }
            // With some features rust_decimal asks for a float, and still reads a string.
            NaturalValue::Decimal(decimal) if decimal.digits.fits_f64() => {
                visitor.visit_f64(decimal.digits.to_f64())
            }
            _ => self.deserialize_any(visitor),
        }
    }

    parse_keys!(deserialize_bool visit_bool deserialize_f32 visit_f32);

    forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}

struct Items<'a, 't>(std::slice::Iter<'a, Natural<'t>>);

impl<'de, 't: 'de> SeqAccess<'de> for Items<'_, 't> {
    type Error = Mismatch;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.0.next().map(|item| item.give(seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

/// The entries still to come, and the value of the last key.
struct Entries<'a, 't>(std::slice::Iter<'a, Entry<'t>>, &'a Natural<'t>);

impl<'de, 't: 'de> MapAccess<'de> for Entries<'_, 't> {
    type Error = Mismatch;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.0.next() else { return Ok(None) };
        self.1 = value;
        key.give(seed).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.1.give(seed)
    }
}
