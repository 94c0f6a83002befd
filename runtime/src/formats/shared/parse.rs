//! Parses a provider's JSON in one pass, and keeps the arguments of calls exactly as they were written.

use std::{borrow::Cow, fmt, mem};

use serde::{
    Deserialize,
    de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::payload::Payload;

/// With its feature `arbitrary_precision`, serde_json hands over a number as a map with this key.
const NUMBER_KEY: &str = "$serde_json::private::Number";

/// The keys that lead from a place in a response to the arguments of calls. An array on the way
/// needs no key.
pub(crate) enum Paths {
    Members(&'static [(&'static str, Paths)]),
    /// The arguments, which are kept as [`Payload::Verbatim`].
    Arguments,
    /// The arguments in a string. Any other value there is kept verbatim.
    QuotedArguments,
}

pub(crate) fn parse<'a>(json: &'a str, paths: &Paths) -> serde_json::Result<Payload<'a>> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let mut payload = Payload::Null;
    Slot { json, paths, value: &mut payload }.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| payload)
}

/// The key of a member. A plain `Cow` would never borrow.
#[derive(Deserialize)]
#[serde(transparent)]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

/// Where one value of the JSON goes. To return each value through serde would be slower.
struct Slot<'a, 'de> {
    json: &'de str,
    paths: &'a Paths,
    value: &'a mut Payload<'de>,
}

impl<'de> Slot<'_, 'de> {
    #[inline(always)]
    fn fill<E>(self, value: Payload<'de>) -> Result<(), E> {
        // The slot holds null, which needs no drop.
        mem::forget(mem::replace(self.value, value));
        Ok(())
    }

    /// The JSON that follows `key`, if that is a slice of it.
    fn after(&self, key: &str) -> Option<&str> {
        let end = key.as_bytes().as_ptr_range().end.addr();
        self.json.get(end.checked_sub(self.json.as_ptr().addr())?..)
    }

    /// serde cannot look ahead, and to take a long string verbatim would be to read it twice.
    fn has_string_after(&self, key: &str) -> bool {
        let value = self.after(key).and_then(|rest| rest.strip_prefix("\":"));
        value.is_some_and(|value| value.trim_ascii_start().starts_with('"'))
    }
}

impl<'de> DeserializeSeed<'de> for Slot<'_, 'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Slot<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.fill(Payload::Bool(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.fill(Payload::Number(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.fill(Payload::Number(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.fill(serde_json::Number::from_f64(number).map_or(Payload::Null, Payload::Number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        self.fill(Payload::Text(Cow::Borrowed(text)))
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.fill(Payload::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        let (Self { json, paths, .. }, mut items) = (&self, Vec::new());
        while let Some(()) =
            array.next_element_seed(Slot { json, paths, value: items.push_mut(Payload::Null) })?
        {
        }
        items.pop();
        self.fill(Payload::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut members = Vec::with_capacity(8);
        let known = if let Paths::Members(known) = self.paths { *known } else { &[] };
        while let Some(Name(key)) = object.next_key()? {
            // The same key in the JSON itself is an ordinary one.
            if matches!(key, Cow::Borrowed(NUMBER_KEY)) && self.after(&key).is_none() {
                let number = object.next_value::<String>()?.parse().map_err(A::Error::custom)?;
                return self.fill(Payload::Number(number));
            }
            let onward = known.iter().find(|(name, _)| *name == key);
            let paths = onward.map_or(&Paths::Members(&[]), |(_, paths)| paths);
            let is_verbatim = match paths {
                Paths::Members(_) => false,
                Paths::Arguments => true,
                Paths::QuotedArguments => !self.has_string_after(&key),
            };
            let (name, value) = members.push_mut(const { (Cow::Borrowed(""), Payload::Null) });
            *name = key;
            match is_verbatim {
                true => *value = Payload::Verbatim(object.next_value::<&RawValue>()?.get()),
                false => object.next_value_seed(Slot { json: self.json, paths, value })?,
            }
        }
        self.fill(Payload::Object(members))
    }
}
