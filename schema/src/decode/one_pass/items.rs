//! Reads the items of a list, a set or a tuple.

use super::{GaveUp, failure::Result, reader::Reader, scalar::Scalar};
use crate::shape::{ANY, Field, Kind, Length, Shape};

pub(super) struct Items<'de> {
    leading: &'de [Shape],
    /// The shape of each item after the leading ones.
    item: &'de Shape,
    length: Length,
    count: usize,
    form: Form<'de>,
}

enum Form<'de> {
    Array,
    /// With the result of [`Reader::begin_distinct`].
    Set(usize),
    /// An object with these fields, which must come in order.
    Positions(&'de [Field]),
}

pub(super) enum Item<'de> {
    /// The next value, which is still to be read.
    Unread(&'de Shape),
    /// An item of a set had to be read to be compared.
    Read(Scalar<'de>),
    End,
}

impl<'de> Items<'de> {
    pub fn open(reader: &mut Reader<'de>, kind: &'de Kind) -> Result<Self> {
        let (leading, item, length, form) = match kind {
            Kind::List(list) if list.unique => {
                (&*list.leading, &list.item, list.length, Form::Set(reader.begin_distinct()))
            }
            Kind::List(list) => (&*list.leading, &list.item, list.length, Form::Array),
            Kind::Tuple(shapes) => (&**shapes, &ANY, Length::exactly(shapes.len()), Form::Array),
            Kind::Positions(object) => {
                let length = Length::exactly(object.fields.len());
                (&[][..], &ANY, length, Form::Positions(&object.fields))
            }
            Kind::Any => (&[][..], &ANY, Length::default(), Form::Array),
            _ => return Err(GaveUp),
        };
        reader.open(if matches!(form, Form::Positions(_)) { b'{' } else { b'[' })?;
        Ok(Self { leading, item, length, count: 0, form })
    }

    #[inline(always)]
    pub fn next(&mut self, reader: &mut Reader<'de>) -> Result<Item<'de>> {
        match self.form {
            Form::Array => Ok(self.next_in_array(reader)?.map_or(Item::End, Item::Unread)),
            _ => self.next_in_other_form(reader),
        }
    }

    #[inline(always)]
    fn next_in_array(&mut self, reader: &mut Reader<'de>) -> Result<Option<&'de Shape>> {
        if !reader.scanner.has_item(b']', self.count == 0)? {
            return Ok(None);
        }
        self.count += 1;
        Ok(Some(self.leading.get(self.count - 1).unwrap_or(self.item)))
    }

    fn next_in_other_form(&mut self, reader: &mut Reader<'de>) -> Result<Item<'de>> {
        if let Form::Positions(fields) = self.form {
            let Some(field) = fields.get(self.count) else { return Ok(Item::End) };
            let scanner = &mut reader.scanner;
            if !scanner.has_item(b'}', self.count == 0)? || !scanner.take_quoted(&field.name) {
                return Err(GaveUp);
            }
            self.count += 1;
            return scanner.expect(b':').map(|()| Item::Unread(&field.shape));
        }
        let Some(shape) = self.next_in_array(reader)? else { return Ok(Item::End) };
        let shape = reader.shape_of_next(shape);
        // Two integers can be one float.
        if matches!(shape.kind, Kind::Number(_)) {
            return Err(GaveUp);
        }
        let item = reader.scalar(shape)?;
        reader.add_distinct(&item)?;
        Ok(Item::Read(item))
    }

    pub fn close(&self, reader: &mut Reader<'de>) -> Result<()> {
        match self.form {
            _ if !self.length.admits(self.count) => Err(GaveUp),
            Form::Array => reader.close(b']'),
            Form::Set(begin) => reader.check_distinct(begin).and_then(|()| reader.close(b']')),
            Form::Positions(_) => reader.close(b'}'),
        }
    }
}
