//! Changes every shape in a tree, to compare it without some of its parts.

use super::{Kind, Shape, Union};

/// Visits this shape and all inside it, in wire forms too.
pub(crate) fn visit_mut(shape: &mut Shape, visit: &mut impl FnMut(&mut Shape)) {
    visit(shape);
    let inner: Vec<&mut Shape> = match &mut shape.kind {
        Kind::List(list) | Kind::Entries(list) => {
            list.leading.iter_mut().chain([&mut list.item]).collect()
        }
        Kind::Tuple(shapes) | Kind::Union(Union { branches: shapes, .. }) => {
            shapes.iter_mut().collect()
        }
        Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object) => {
            let rest = object.rest.iter_mut().flat_map(|rest| [&mut rest.0, &mut rest.1]);
            object.fields.iter_mut().map(|field| &mut field.shape).chain(rest).collect()
        }
        Kind::JsonText(inner) => vec![inner],
        _ => Vec::new(),
    };
    inner.into_iter().for_each(|shape| visit_mut(shape, visit));
}
