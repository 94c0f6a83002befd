//! Reads the arguments as rules see them. It gives the same JSON as the checker's
//! `View::WithDefaults`.

use serde_json::{Map, Number, Value};

use super::{
    GaveUp, Guided,
    deserializer::ValueKind,
    failure::Result,
    items::{Item, Items},
    map::Members,
    scalar::Scalar,
};
use crate::{json::Digits, shape::Kind};

impl Guided<'_, '_> {
    pub(super) fn show(mut self) -> Result<Value> {
        match self.peek() {
            ValueKind::Null | ValueKind::Boolean | ValueKind::Number | ValueKind::Text => {
                let scalar = self.reader.scalar(self.shape)?;
                self.show_scalar(scalar)
            }
            ValueKind::Items => self.show_items(),
            ValueKind::Fields | ValueKind::Members => self.show_members(),
            ValueKind::JsonText(inner) => self.inside_text(inner, |inside| inside.show()),
        }
    }

    fn show_scalar(&self, scalar: Scalar<'_>) -> Result<Value> {
        let is_f32 =
            self.reader.schema.derived && matches!(&self.shape.kind, Kind::Number(it) if it.single);
        let number = match scalar {
            Scalar::Null => return Ok(Value::Null),
            Scalar::Boolean(value) => return Ok(value.into()),
            Scalar::Text(text) => return Ok(text.into()),
            Scalar::Float(value) if is_f32 && value != 0.0 => {
                Number::from_f64(Digits::of(value as f32).to_f64())
            }
            Scalar::Integer(value) => Number::from_i128(value),
            Scalar::Float(value) => Number::from_f64(value),
            Scalar::Decimal(decimal) => decimal.digits.to_number(),
        };
        number.map(Value::Number).ok_or(GaveUp)
    }

    fn show_items(self) -> Result<Value> {
        let mut items = Items::open(self.reader, &self.shape.kind)?;
        let mut shown = Vec::new();
        loop {
            shown.push(match items.next(self.reader)? {
                Item::Unread(shape) => Guided::new(self.reader, shape).show()?,
                Item::Read(item) => self.show_scalar(item)?,
                Item::End => return items.close(self.reader).map(|()| shown.into()),
            });
        }
    }

    fn show_members(self) -> Result<Value> {
        let mut members = Members::open(self.reader, self.shape)?;
        let mut shown = Map::new();
        while let Some(key) = members.next(self.reader)? {
            let key = match key {
                Scalar::Text(text) => text.into_owned(),
                Scalar::Integer(value) => value.to_string(),
                _ => return Err(GaveUp),
            };
            shown.insert(key, Guided::new(self.reader, members.value_shape).show()?);
        }
        members.close(self.reader)?;
        for field in members.fields.iter().flat_map(|fields| fields.absent()) {
            let Some(default) = &field.shown_default else { continue };
            let value = (!default.is_wide).then(|| default.value.clone()).ok_or(GaveUp)?;
            shown.insert(field.natural_name().to_owned(), value);
        }
        Ok(shown.into())
    }
}
