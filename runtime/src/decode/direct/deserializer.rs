//! Checks each value that serde asks for.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::{
    access::{Composite, Items, Str},
    pass::{CheckingDeserializer, CheckingSeed, Position, give_up},
};
use crate::{decode::check::SERDE_JSON_PRIVATE, schema::Kind};

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for CheckingSeed<'_, S> {
    type Value = S::Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<S::Value, D::Error> {
        self.0.deserialize(CheckingDeserializer { json, at: self.1 })
    }
}

impl<'de, D: Deserializer<'de>> CheckingDeserializer<'_, D> {
    #[inline]
    fn boolean<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.at.shape.kind {
            Kind::Boolean => self.json.deserialize_bool(visitor),
            _ => give_up(),
        }
    }

    #[inline]
    fn null<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        if self.at.shape.nullable { self.json.deserialize_unit(visitor) } else { give_up() }
    }

    #[inline]
    fn number<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.json.deserialize_f64(Numeric(visitor, &self.at.shape.kind))
    }

    #[inline]
    fn string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.json.deserialize_str(Str(visitor, &self.at.shape.kind))
    }

    #[inline]
    fn list<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match &self.at.shape.kind {
            Kind::List(list) if !list.unique && list.leading.is_empty() => {
                let at = self.at.deeper()?.child(&list.item);
                self.json.deserialize_seq(Items {
                    inner: visitor,
                    at,
                    length: list.length,
                    count: 0,
                })
            }
            _ => give_up(),
        }
    }

    #[inline]
    fn object<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.json.deserialize_map(Composite::<_, false>(visitor, self.at))
    }

    #[inline]
    fn variant<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.json.deserialize_any(Composite::<_, true>(visitor, self.at))
    }

    #[inline]
    fn option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.json.deserialize_option(Nullable::<_, false>(visitor, self.at))
    }

    fn any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.json.deserialize_option(Nullable::<_, true>(visitor, self.at))
    }

    fn any_but_null<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        match self.at.shape.kind {
            Kind::Boolean => self.boolean(visitor),
            Kind::Integer(_) | Kind::Number(_) => self.number(visitor),
            Kind::String(_) | Kind::Choice(_) => self.string(visitor),
            Kind::List(_) => self.list(visitor),
            Kind::Object(_) | Kind::Union(_) => {
                self.json.deserialize_any(Composite::<_, false>(visitor, self.at))
            }
            _ => give_up(),
        }
    }
}

macro_rules! forward {
    ($($to:ident: $($method:ident($($unused:ty),*))*;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, D::Error> {
            let pass = self.at.pass;
            let result = self.$to(visitor);
            if result.is_err() {
                pass.gave_up.set(true);
            }
            result
        }
    )*)*};
}

type Name = &'static str;

impl<'de, D: Deserializer<'de>> Deserializer<'de> for CheckingDeserializer<'_, D> {
    type Error = D::Error;

    forward! {
        boolean: deserialize_bool();
        null: deserialize_unit() deserialize_unit_struct(Name);
        number: deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
            deserialize_i128() deserialize_u8() deserialize_u16() deserialize_u32()
            deserialize_u64() deserialize_u128() deserialize_f32() deserialize_f64();
        string: deserialize_char() deserialize_str() deserialize_string() deserialize_identifier();
        list: deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(Name, usize);
        object: deserialize_map() deserialize_struct(Name, &'static [Name]);
        variant: deserialize_enum(Name, &'static [Name]);
        option: deserialize_option();
        any: deserialize_any() deserialize_ignored_any() deserialize_bytes() deserialize_byte_buf();
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        if name.starts_with(SERDE_JSON_PRIVATE) {
            give_up()
        } else {
            visitor.visit_newtype_struct(self)
        }
    }
}

/// Tells null from a value. `ANY` is set where the type asked for any value, not for an `Option`.
struct Nullable<'a, V, const ANY: bool>(V, Position<'a>);

impl<'de, V: Visitor<'de>, const ANY: bool> Visitor<'de> for Nullable<'_, V, ANY> {
    type Value = V::Value;

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    #[inline]
    fn visit_none<E: de::Error>(self) -> Result<V::Value, E> {
        match (self.1.shape.nullable, ANY) {
            (false, _) => give_up(),
            (true, true) => self.0.visit_unit(),
            (true, false) => self.0.visit_none(),
        }
    }

    #[inline]
    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<V::Value, D::Error> {
        let Self(visitor, at) = self;
        let checking = CheckingDeserializer {
            json,
            at: Position { shape: at.pass.schema.resolve(at.shape), ..at },
        };
        if ANY { checking.any_but_null(visitor) } else { visitor.visit_some(checking) }
    }
}

struct Numeric<'a, V>(V, &'a Kind);

impl<V> Numeric<'_, V> {
    #[inline]
    fn admits(&self, integer: i128) -> bool {
        match self.1 {
            Kind::Integer(range) => range.admits(integer),
            Kind::Number(range) => range.admits_integer(integer),
            _ => false,
        }
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Numeric<'_, V> {
    type Value = V::Value;

    fn expecting(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    #[inline]
    fn visit_u64<E: de::Error>(self, value: u64) -> Result<V::Value, E> {
        if self.admits(value.into()) { self.0.visit_u64(value) } else { give_up() }
    }

    #[inline]
    fn visit_i64<E: de::Error>(self, value: i64) -> Result<V::Value, E> {
        if self.admits(value.into()) { self.0.visit_i64(value) } else { give_up() }
    }

    #[inline]
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<V::Value, E> {
        match self.1 {
            Kind::Number(range) if range.admits(value) => self.0.visit_f64(value),
            _ => give_up(),
        }
    }
}
