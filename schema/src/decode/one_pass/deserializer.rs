//! Answers serde's requests. Each reads only the kinds that suit it, so little code is generated
//! for a user's type.

use serde_core::de::{
    DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor,
    value::{BorrowedStrDeserializer, MapAccessDeserializer},
};

use super::{
    GaveUp,
    failure::{Failure, Result, mark},
    fields::Fields,
    items::{Item, Items},
    map::Members,
    reader::Reader,
    scalar::{Scalar, visit_text},
};
use crate::{
    decode::natural::{Name, visit_integer},
    json::SERDE_JSON_PRIVATE,
    shape::{Kind, Shape},
};

/// A deserializer that lets through only what fits its shape.
pub(crate) struct Guided<'r, 'de> {
    pub(super) reader: &'r mut Reader<'de>,
    pub(super) shape: &'de Shape,
}

/// What the next value is, once its wire form is undone.
pub(super) enum ValueKind<'de> {
    Null,
    Boolean,
    Number,
    Text,
    Items,
    /// A closed object.
    Fields,
    Members,
    JsonText(&'de Shape),
}

impl<'r, 'de> Guided<'r, 'de> {
    #[inline(always)]
    pub(super) fn new(reader: &'r mut Reader<'de>, shape: &'de Shape) -> Self {
        // A type may never read its value, which must be there all the same.
        if matches!(reader.scanner.peek(), b',' | b']' | b'}' | 0) {
            mark();
        }
        Self { shape: reader.shape_of_next(shape), reader }
    }

    #[inline(always)]
    pub(super) fn peek(&mut self) -> ValueKind<'de> {
        match (self.reader.scanner.peek(), &self.shape.kind) {
            (b'"', Kind::JsonText(inner)) => ValueKind::JsonText(inner),
            (b'[', Kind::Entries(_)) => ValueKind::Members,
            (b'[', _) | (b'{', Kind::Positions(_)) => ValueKind::Items,
            (b'{', Kind::Object(it)) if it.rest.is_none() && it.spread().is_none() => {
                ValueKind::Fields
            }
            (b'{', Kind::Object(_) | Kind::Any) => ValueKind::Members,
            (b'n', _) | (_, Kind::Null) => ValueKind::Null,
            (b'"', _) | (_, Kind::Decimal(_)) => ValueKind::Text,
            (b't' | b'f', _) => ValueKind::Boolean,
            _ => ValueKind::Number,
        }
    }

    pub(super) fn inside_text<T>(
        self,
        inner: &'de Shape,
        read: impl FnOnce(Guided<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        let outer = self.reader.enter_text()?;
        let value = read(Guided::new(self.reader, inner))?;
        self.reader.leave_text(outer).map(|()| value)
    }

    #[inline]
    fn boolean<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_bool(self.reader.boolean(&self.shape.kind)?)
    }

    fn null<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.reader.null(self.shape)?;
        visitor.visit_unit()
    }

    #[inline]
    fn number<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.reader.number(&self.shape.kind)? {
            Scalar::Integer(value) => visit_integer(value, visitor),
            Scalar::Float(value) => visitor.visit_f64(value),
            _ => Err(GaveUp),
        }
    }

    #[inline]
    fn string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match &self.shape.kind {
            Kind::Decimal(rules) => visitor.visit_str(&self.reader.decimal(rules)?.text),
            kind => visit_text(self.reader.text(kind)?, visitor),
        }
    }

    #[inline]
    fn items<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut items = Items::open(self.reader, &self.shape.kind)?;
        let value = visitor.visit_seq(Access(self.reader, &mut items))?;
        items.close(self.reader).map(|()| value)
    }

    #[inline]
    fn fields<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Kind::Object(object) = &self.shape.kind else { return Err(GaveUp) };
        let mut fields = Fields::open(self.reader, object)?;
        let value = visitor.visit_map(Access(self.reader, &mut fields))?;
        fields.close(self.reader).map(|()| value)
    }

    fn members<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let mut members = Members::open(self.reader, self.shape)?;
        let value = visitor.visit_map(Access(self.reader, &mut members))?;
        members.close(self.reader).map(|()| value)
    }

    fn variant<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let Kind::Object(object) = &self.shape.kind else {
            return visitor.visit_enum((&*self.reader.text(&self.shape.kind)?).into_deserializer());
        };
        let mut fields = Fields::open(self.reader, object)?;
        let value =
            visitor.visit_enum(MapAccessDeserializer::new(Access(self.reader, &mut fields)))?;
        fields.close(self.reader).map(|()| value)
    }

    #[inline]
    fn option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.reader.take_null(self.shape)? {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    #[inline]
    fn any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        match self.peek() {
            ValueKind::Text => self.string(visitor),
            ValueKind::Number => self.number(visitor),
            ValueKind::Boolean => self.boolean(visitor),
            ValueKind::Null => self.null(visitor),
            ValueKind::Items => self.items(visitor),
            ValueKind::Fields => self.fields(visitor),
            ValueKind::Members => self.members(visitor),
            ValueKind::JsonText(inner) => self.inside_text(inner, |inside| inside.any(visitor)),
        }
    }
}

macro_rules! forward {
    ($($to:ident: $($method:ident($($unused:ty),*))*;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value> {
            self.$to(visitor).map_err(|_| mark())
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Guided<'_, 'de> {
    type Error = Failure;

    forward! {
        boolean: deserialize_bool();
        null: deserialize_unit() deserialize_unit_struct(Name);
        number: deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
            deserialize_i128() deserialize_u8() deserialize_u16() deserialize_u32()
            deserialize_u64() deserialize_u128() deserialize_f32() deserialize_f64();
        string: deserialize_char() deserialize_str() deserialize_string() deserialize_identifier();
        items: deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(Name, usize);
        fields: deserialize_struct(Name, &'static [Name]);
        members: deserialize_map();
        variant: deserialize_enum(Name, &'static [Name]);
        option: deserialize_option();
        any: deserialize_any() deserialize_ignored_any() deserialize_bytes() deserialize_byte_buf();
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            Err(mark())
        } else {
            visitor.visit_newtype_struct(self)
        }
    }
}

/// An open array or object, as serde visits it.
struct Access<'r, 'de, T>(&'r mut Reader<'de>, &'r mut T);

/// Ends the visit, where an error would keep a visitor that skips bad items going for ever.
#[cold]
fn end_early<T>() -> Result<Option<T>> {
    mark();
    Ok(None)
}

impl<'de> SeqAccess<'de> for Access<'_, 'de, Items<'de>> {
    type Error = Failure;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Self(reader, items) = self;
        match items.next(reader) {
            Ok(Item::Unread(shape)) => seed.deserialize(Guided::new(reader, shape)).map(Some),
            Ok(Item::Read(item)) => seed.deserialize(item).map(Some),
            Ok(Item::End) => Ok(None),
            Err(_) => end_early(),
        }
    }
}

impl<'de> MapAccess<'de> for Access<'_, 'de, Fields<'de>> {
    type Error = Failure;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Self(reader, fields) = self;
        match fields.next_of_closed(reader) {
            Ok(Some(name)) => seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some),
            Ok(None) => Ok(None),
            Err(_) => end_early(),
        }
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let Self(reader, fields) = self;
        seed.deserialize(Guided::new(reader, fields.value_shape))
    }
}

impl<'de> MapAccess<'de> for Access<'_, 'de, Members<'de>> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Self(reader, members) = self;
        match members.next(reader) {
            Ok(Some(key)) => seed.deserialize(key).map(Some),
            Ok(None) => Ok(None),
            Err(_) => end_early(),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let Self(reader, members) = self;
        seed.deserialize(Guided::new(reader, members.value_shape))
    }
}
