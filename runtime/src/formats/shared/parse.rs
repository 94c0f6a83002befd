//! Parses a provider's JSON in one pass, and keeps the arguments of calls exactly as they were written.

use std::{borrow::Cow, fmt};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::payload::Payload;

/// With its feature `arbitrary_precision`, serde_json hands over a number as a map with this key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// Where a format has the arguments of its calls.
pub(crate) struct ArgumentPaths {
    /// At most eight lists of the keys that lead there. An array on the way needs no key.
    pub keys: &'static [&'static [&'static str]],
    /// The format puts the arguments in a string. Such a string is read as [`Payload::Text`].
    pub are_quoted: bool,
}

pub(crate) fn parse<'a>(json: &'a str, paths: &ArgumentPaths) -> serde_json::Result<Payload<'a>> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let root = Place { json, paths, on_paths: !0, depth: 0 };
    let payload = root.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| payload)
}

/// A place in the JSON.
#[derive(Clone, Copy)]
struct Place<'a> {
    json: &'a str,
    paths: &'a ArgumentPaths,
    /// One bit for each path that leads through this place.
    on_paths: u8,
    /// How many keys lead here.
    depth: usize,
}

impl Place<'_> {
    /// The place of this member, and whether it holds arguments.
    fn member(self, key: &str) -> (Self, bool) {
        let (mut on_paths, mut is_end) = (0, false);
        for (number, path) in self.paths.keys.iter().enumerate() {
            if self.on_paths & 1 << number != 0 && path.get(self.depth) == Some(&key) {
                on_paths |= 1 << number;
                is_end |= path.len() == self.depth + 1;
            }
        }
        (Self { on_paths, depth: self.depth + 1, ..self }, is_end)
    }

    /// The JSON that follows `key`, if that is a slice of it.
    fn after(&self, key: &str) -> Option<&str> {
        let end = key.as_bytes().as_ptr_range().end.addr();
        self.json.get(end.checked_sub(self.json.as_ptr().addr())?..)
    }

    /// serde cannot look ahead, and to take a long string verbatim would be to read it twice.
    fn has_string_after(self, key: &str) -> bool {
        let value = self.after(key).and_then(|rest| rest.split_once(':'));
        value.is_some_and(|(_, value)| value.trim_ascii_start().starts_with('"'))
    }
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = Payload<'de>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Place<'_> {
    type Value = Payload<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Payload::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Payload::Bool(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Payload::Number(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Payload::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(serde_json::Number::from_f64(number).map_or(Payload::Null, Payload::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Payload::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Payload::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = array.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Payload::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::with_capacity(8);
        while let Some(Payload::Text(key)) = object.next_key_seed(self)? {
            // The same key in the JSON itself is an ordinary one.
            if key == NUMBER_KEY && matches!(key, Cow::Borrowed(key) if self.after(key).is_none()) {
                let number = object.next_value::<String>()?.parse().map_err(A::Error::custom)?;
                return Ok(Payload::Number(number));
            }
            let (place, has_arguments) = self.member(&key);
            let value = if !has_arguments || self.paths.are_quoted && self.has_string_after(&key) {
                object.next_value_seed(place)?
            } else {
                Payload::Verbatim(object.next_value::<&RawValue>()?.get())
            };
            members.push((key, value));
        }
        Ok(Payload::Object(members))
    }
}
