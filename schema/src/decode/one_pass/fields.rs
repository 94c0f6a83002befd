//! Reads the keys of an object with declared fields.

use std::borrow::Cow;

use super::{GaveUp, failure::Result, reader::Reader};
use crate::shape::{ANY, Field, Kind, Object, Shape, Types};

/// An object with more fields than a `u64` has bits is left to the checker.
pub(super) const MAX_FIELDS: usize = 63;

/// The shape of a value that is known to be the clear form, which `Reader::null` skips.
pub(super) static CLEARED: Shape =
    Shape { kind: Kind::Null, nullable: false, description: String::new(), narrowed: Types::NONE };

pub(super) struct Fields<'de> {
    pub object: &'de Object,
    /// The shape of the last field's value.
    pub value_shape: &'de Shape,
    /// A bit for each field that has come, and for each of those that a `null` left out.
    seen: u64,
    left_out: u64,
    /// The place after the last field. Models mostly keep the schema's order.
    expected: usize,
}

pub(super) enum Key<'de> {
    Field(&'de Field),
    Undeclared(Cow<'de, str>),
    End,
}

impl<'de> Fields<'de> {
    #[inline(always)]
    pub fn open(reader: &mut Reader<'de>, object: &'de Object) -> Result<Self> {
        if object.fields.len() > MAX_FIELDS {
            return Err(GaveUp);
        }
        reader.open(b'{')?;
        Ok(Self { object, value_shape: &ANY, seen: 0, left_out: 0, expected: 0 })
    }

    /// The place of the last field.
    #[inline]
    pub fn index(&self) -> usize {
        self.expected - 1
    }

    /// The name, as serde knows it, of the next field that has a value.
    #[inline(always)]
    pub fn next_of_closed(&mut self, reader: &mut Reader<'de>) -> Result<Option<&'de str>> {
        if reader.scanner.peek() == b'}' { Ok(None) } else { self.next_name(reader) }
    }

    /// This is a function of its own, because its caller is copied into each struct's code.
    fn next_name(&mut self, reader: &mut Reader<'de>) -> Result<Option<&'de str>> {
        match self.next(reader) {
            Ok(Key::Field(field)) if !field.spread => Ok(Some(field.natural_name())),
            Ok(Key::End) => Ok(None),
            _ => Err(GaveUp),
        }
    }

    /// Reads up to the next value that is not left out. An undeclared key still has its colon.
    #[inline(always)]
    pub fn next(&mut self, reader: &mut Reader<'de>) -> Result<Key<'de>> {
        let fields = &self.object.fields;
        while reader.scanner.has_item(b'}', self.seen == 0)? {
            let (index, field) = match fields.get(self.expected) {
                Some(field) if reader.scanner.take_quoted(&field.name) => (self.expected, field),
                _ => match look_up(reader, self.object)? {
                    (_, Some(index)) => (index, &fields[index]),
                    (key, None) => return Ok(Key::Undeclared(key)),
                },
            };
            if self.seen & (1 << index) != 0 {
                return Err(GaveUp);
            }
            self.seen |= 1 << index;
            self.expected = index + 1;
            self.value_shape = &field.shape;
            reader.scanner.expect(b':')?;
            match reader.scanner.peek() {
                b'n' if reader.is_left_out_by_null(field) => {
                    // Skipping the key lets serde's own default apply.
                    reader.scanner.expect_word("null")?;
                    self.left_out |= 1 << index;
                    continue;
                }
                b'{' if field.clear_key.is_some() && reader.is_at_clear_form(field) => {
                    self.value_shape = &CLEARED;
                }
                _ => {}
            }
            return Ok(Key::Field(field));
        }
        Ok(Key::End)
    }

    /// The fields that have no value.
    pub fn absent(&self) -> impl Iterator<Item = &'de Field> + use<'de> {
        let present = self.seen & !self.left_out;
        let places = self.object.fields.iter().enumerate();
        places.filter(move |(index, _)| present & (1 << index) == 0).map(|(_, field)| field)
    }

    #[inline(always)]
    pub fn close(&self, reader: &mut Reader<'de>) -> Result<()> {
        self.close_after(reader, 0)
    }

    /// Closes an object that had this many entries besides its fields.
    #[inline(always)]
    pub fn close_after(&self, reader: &mut Reader<'de>, others: usize) -> Result<()> {
        let Object { fields, length, .. } = self.object;
        let has_all = self.seen == (1 << fields.len()) - 1;
        // An entry's key may be an alias of an absent field, which only the checker can ask.
        let may_hide_alias = || reader.schema.derived && self.absent().any(|field| !field.spread);
        if !has_all && self.lacks_required()
            || others > 0 && may_hide_alias()
            || *length != Default::default() && !length.admits(self.count() + others)
        {
            return Err(GaveUp);
        }
        reader.close(b'}')
    }

    fn lacks_required(&self) -> bool {
        let is_lacking =
            |(index, field): (usize, &Field)| field.required && self.seen & (1 << index) == 0;
        self.object.fields.iter().enumerate().any(is_lacking)
    }

    fn count(&self) -> usize {
        let own = self.object.fields.iter().filter(|field| !field.spread).count();
        own - self.absent().filter(|field| !field.spread).count()
    }
}

/// Reads a key, and gives it with the place of its field.
#[inline(never)]
fn look_up<'de>(from: &mut Reader<'de>, of: &Object) -> Result<(Cow<'de, str>, Option<usize>)> {
    let key = from.scanner.string()?;
    let place = of.position_of_key(&key);
    Ok((key, place))
}

impl Reader<'_> {
    #[inline(never)]
    fn is_left_out_by_null(&self, field: &Field) -> bool {
        let takes_null = self.schema.takes_null(&field.shape);
        if takes_null { field.null_stands_for_absence } else { !field.required }
    }

    #[inline(never)]
    fn is_at_clear_form(&self, field: &Field) -> bool {
        let mut ahead = self.scanner;
        self.can_open()
            && ahead.expect(b'{').is_ok()
            && field.clear_key.as_deref().is_some_and(|key| ahead.take_quoted(key))
            && [":", "true", "}"].iter().all(|word| ahead.expect_word(word).is_ok())
    }
}
