//! Tells from a schema whether one pass is worth trying.

use super::{branch::needs_checker, fields::MAX_FIELDS, scanner::plain_length};
use crate::{
    json::SERDE_JSON_PRIVATE,
    shape::{Kind, Schema, Shape},
};

/// Whether one pass can read any value of this schema. `lowered` is its form in some format.
pub(crate) fn is_within_reach(natural: &Schema, lowered: &Schema) -> bool {
    let mut fields = natural.shapes().flat_map(Shape::fields);
    may_be_read(&lowered.root) && fields.all(|field| is_plain(&field.name))
}

fn may_be_read(shape: &Shape) -> bool {
    match &shape.kind {
        _ if shape.nullable => true,
        Kind::Union(union) => !needs_checker(union) && union.branches.iter().any(may_be_read),
        Kind::List(list) | Kind::Entries(list) => {
            list.positions().take(list.length.min.min(list.leading.len() + 1)).all(may_be_read)
        }
        Kind::Tuple(shapes) => shapes.iter().all(may_be_read),
        Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object) => {
            object.fields.len() <= MAX_FIELDS
                && object.fields.iter().all(|field| !field.required || may_be_read(&field.shape))
        }
        _ => true,
    }
}

/// Names are compared with the text letter for letter, which is wrong for one that needs an escape.
fn is_plain(name: &str) -> bool {
    plain_length(name.as_bytes()) == name.len() && !name.starts_with(SERDE_JSON_PRIVATE)
}
