//! Tells from a schema whether one pass is worth trying.

use super::{branch::needs_checker, fields::MAX_FIELDS, scanner::plain_length};
use crate::shape::{Kind, Schema, Shape};

/// Whether one pass can read any call of the tool with this schema and this wire form of it.
pub fn is_within_reach(natural: &Schema, lowered: &Schema) -> bool {
    let definitions = natural.definitions.iter().map(|definition| &definition.shape);
    may_be_read(&lowered.root) && definitions.chain([&natural.root]).all(has_plain_names)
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
fn has_plain_names(shape: &Shape) -> bool {
    let is_plain = |name: &str| plain_length(name.as_bytes()) == name.len();
    let has_plain_fields = match &shape.kind {
        Kind::Object(object) => object.fields.iter().all(|field| is_plain(&field.name)),
        _ => true,
    };
    has_plain_fields && shape.children().into_iter().all(has_plain_names)
}
