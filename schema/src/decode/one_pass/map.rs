//! Reads the keys of a map, and of an object that has a map besides its fields.

use std::borrow::Cow;

use super::{
    GaveUp,
    failure::Result,
    fields::{Fields, Key},
    leaves::{admits_integer, admits_text},
    reader::Reader,
    scalar::Scalar,
    scanner::Scanner,
};
use crate::{
    json::SERDE_JSON_PRIVATE,
    shape::{ANY, Kind, Length, Object, Shape},
};

/// The entries of a map, in either of its forms.
struct Entries<'de> {
    key: &'de Shape,
    value: &'de Shape,
    /// It is written as a list of objects with a `key` and a `value`, in that order.
    is_list: bool,
    length: Length,
    count: usize,
    /// The object around the last value is still open.
    is_in_entry: bool,
    distinct: usize,
}

impl<'de> Entries<'de> {
    fn new(reader: &Reader<'de>, (key, value): (&'de Shape, &'de Shape)) -> Self {
        let (length, distinct) = (Length::default(), reader.begin_distinct());
        Self { key, value, is_list: false, length, count: 0, is_in_entry: false, distinct }
    }

    fn open(reader: &mut Reader<'de>, shape: &'de Shape) -> Result<Self> {
        let entries = Self::new(reader, shape.map_parts().unwrap_or((&ANY, &ANY)));
        match &shape.kind {
            Kind::Entries(list) => {
                reader.open(b'[').map(|()| Self { is_list: true, length: list.length, ..entries })
            }
            Kind::Object(Object { fields, rest: Some(_), length, .. }) if fields.is_empty() => {
                reader.open(b'{').map(|()| Self { length: *length, ..entries })
            }
            Kind::Any => reader.open(b'{').map(|()| entries),
            _ => Err(GaveUp),
        }
    }

    /// Reads up to the next value, and gives its key.
    fn next(&mut self, reader: &mut Reader<'de>) -> Result<Option<Scalar<'de>>> {
        if !self.is_list {
            if !reader.scanner.has_item(b'}', self.count == 0)? {
                return Ok(None);
            }
            let key = reader.scanner.string()?;
            return self.member(reader, key).map(Some);
        }
        if std::mem::take(&mut self.is_in_entry) {
            reader.close(b'}')?;
        }
        if !reader.scanner.has_item(b']', self.count == 0)? {
            return Ok(None);
        }
        reader.open(b'{')?;
        self.is_in_entry = true;
        reader.scanner.expect_word("\"key\"")?;
        reader.scanner.expect(b':')?;
        let shape = reader.shape_of_next(self.key);
        let key = reader.scalar(shape)?;
        reader.scanner.expect(b',')?;
        reader.scanner.expect_word("\"value\"")?;
        self.add(reader, key).map(Some)
    }

    /// Checks the key of a member of a JSON object.
    fn member(&mut self, reader: &mut Reader<'de>, text: Cow<'de, str>) -> Result<Scalar<'de>> {
        let key = match &self.key.kind {
            // Only the plain spelling, or "1" and "01" would be one key.
            kind @ Kind::Integer(_) => match text.parse::<i128>() {
                Ok(key) if key.to_string() == text && admits_integer(kind, key) => {
                    Scalar::Integer(key)
                }
                _ => return Err(GaveUp),
            },
            kind if admits_text(kind, &text) => Scalar::Text(text),
            _ => return Err(GaveUp),
        };
        self.add(reader, key)
    }

    #[inline]
    fn add(&mut self, reader: &mut Reader<'de>, key: Scalar<'de>) -> Result<Scalar<'de>> {
        if matches!(&key, Scalar::Text(text) if text.starts_with(SERDE_JSON_PRIVATE)) {
            return Err(GaveUp);
        }
        reader.add_distinct(&key)?;
        self.count += 1;
        reader.scanner.expect(b':').map(|()| key)
    }

    fn close(&self, reader: &mut Reader<'de>) -> Result<()> {
        if self.is_in_entry || !self.length.admits(self.count) {
            return Err(GaveUp);
        }
        reader.check_distinct(self.distinct)?;
        reader.close(if self.is_list { b']' } else { b'}' })
    }
}

/// The members of any object. Its fields must come first, as the checker gives them first.
pub(super) struct Members<'de> {
    /// `None` for a plain map.
    pub fields: Option<Fields<'de>>,
    /// Set from the first entry on.
    entries: Option<Entries<'de>>,
    /// Where to go on after the JSON text that the entries are in.
    outer: Option<Scanner<'de>>,
    /// The shape of the last key's value.
    pub value_shape: &'de Shape,
}

impl<'de> Members<'de> {
    pub fn open(reader: &mut Reader<'de>, shape: &'de Shape) -> Result<Self> {
        let mut members = Self { fields: None, entries: None, outer: None, value_shape: &ANY };
        match &shape.kind {
            Kind::Object(object) if !object.fields.is_empty() || object.rest.is_none() => {
                members.fields = Some(Fields::open(reader, object)?);
            }
            _ => members.open_entries(reader, shape)?,
        }
        Ok(members)
    }

    fn open_entries(&mut self, reader: &mut Reader<'de>, mut shape: &'de Shape) -> Result<()> {
        if let Kind::JsonText(inner) = &shape.kind {
            self.outer = Some(reader.enter_text()?);
            shape = inner;
        }
        self.value_shape = self.entries.insert(Entries::open(reader, shape)?).value;
        Ok(())
    }

    /// Reads up to the next value, and gives its key.
    pub fn next(&mut self, reader: &mut Reader<'de>) -> Result<Option<Scalar<'de>>> {
        let Some(fields) = &mut self.fields else {
            return self.entries.as_mut().ok_or(GaveUp)?.next(reader);
        };
        let object = fields.object;
        let key = match &mut self.entries {
            Some(entries) => entries.next(reader)?,
            None => match fields.next(reader)? {
                Key::Field(field) if field.spread => {
                    self.open_entries(reader, &field.shape)?;
                    return self.next(reader);
                }
                Key::Field(field) => {
                    self.value_shape = fields.value_shape;
                    return Ok(Some(Scalar::Text(field.natural_name().into())));
                }
                Key::Undeclared(text) => {
                    let (key, value) = object.rest.as_deref().ok_or(GaveUp)?;
                    self.value_shape = value;
                    let entries = self.entries.insert(Entries::new(reader, (key, value)));
                    Some(entries.member(reader, text)?)
                }
                Key::End => None,
            },
        };
        let declares =
            |name: &str| object.position_of_key(name).or(object.natural_position(name)).is_some();
        match &key {
            Some(Scalar::Text(name)) if declares(name) => Err(GaveUp),
            Some(Scalar::Integer(name)) if declares(&name.to_string()) => Err(GaveUp),
            _ => Ok(key),
        }
    }

    pub fn close(&self, reader: &mut Reader<'de>) -> Result<()> {
        // An open object has its entries among its fields. Any others have brackets of their own.
        let is_open_object = self.fields.as_ref().is_some_and(|it| it.object.rest.is_some());
        match &self.entries {
            Some(entries) if is_open_object => reader.check_distinct(entries.distinct)?,
            Some(entries) => entries.close(reader)?,
            None => {}
        }
        if let Some(outer) = self.outer {
            reader.leave_text(outer)?;
        }
        let others = self.entries.as_ref().map_or(0, |entries| entries.count);
        self.fields.as_ref().map_or(Ok(()), |fields| fields.close_after(reader, others))
    }
}
