//! The saved form of a schema.

mod node;
mod read;
mod write;

use crate::shape::{Kind, Schema, visit_mut};

pub use self::node::Node;

/// Whether two natural schemas are equal in all that is saved. Tests use it to show that nothing is
/// lost.
pub fn is_saved_alike(a: &Schema, b: &Schema) -> bool {
    let shapes = |schema: &Schema| {
        let definitions = schema.definitions.iter().map(|definition| &definition.shape);
        let mut shapes: Vec<_> = definitions.chain([&schema.root]).cloned().collect();
        for shape in &mut shapes {
            visit_mut(shape, &mut |inner| {
                if let Kind::Object(object) = &mut inner.kind {
                    object.fields.iter_mut().for_each(|field| field.shown_default = None);
                }
            });
        }
        shapes
    };
    a.derived == b.derived && shapes(a) == shapes(b)
}
