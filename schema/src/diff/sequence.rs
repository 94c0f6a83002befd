//! Lists, tuples and the entries of a map, seen as one kind of thing.

use crate::{
    examples::made_up_value,
    json::Json,
    shape::{Kind, Length, Schema, Shape},
};

/// The most characters or items in a made-up value.
pub(super) const MAX_LENGTH: usize = 10_000;

/// Anything that is written as an array.
pub(super) struct Sequence<'a> {
    pub shape: &'a Shape,
    pub leading: &'a [Shape],
    pub item: Option<&'a Shape>,
    pub length: Length,
    pub unique: bool,
}

impl<'a> Sequence<'a> {
    pub fn of(shape: &'a Shape) -> Option<Self> {
        match &shape.kind {
            Kind::List(list) | Kind::Entries(list) => Some(Self {
                shape,
                leading: &list.leading,
                item: Some(&list.item),
                length: list.length,
                unique: list.unique,
            }),
            Kind::Tuple(items) => Some(Self {
                shape,
                leading: items,
                item: None,
                length: Length::exactly(items.len()),
                unique: false,
            }),
            _ => None,
        }
    }

    pub fn at(&self, place: usize) -> Option<&'a Shape> {
        self.leading.get(place).or(self.item)
    }

    pub fn made_up(&self, schema: &Schema, count: usize, variant: usize) -> Option<Vec<Json>> {
        let item = |place| made_up_value(schema, self.at(place)?, false, variant + place);
        (0..Some(count).filter(|count| *count <= MAX_LENGTH)?).map(item).collect()
    }
}
