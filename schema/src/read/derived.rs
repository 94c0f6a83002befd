//! Reads the schemas that schemars derives from Rust types.

use serde_json::Value;

use super::{lost_bounds::restore_bounds, part::Part, position::read_whole, reader::Mode};
use crate::shape::Schema;

/// Which of its schemas for a type schemars must write.
#[derive(Clone, Copy)]
pub enum Contract {
    /// The values that serde reads.
    Deserialize,
    /// The values that serde writes. Its `required` lists show the order of optional fields too.
    Serialize,
    /// The values that serde reads, with each type written in place of its reference.
    Inlined,
}

impl Schema {
    /// Reads the schema of a type that serde reads. `derive` gives that schema under a contract, as
    /// `{"allOf": [schema], "$defs": {..}}`.
    ///
    /// # Errors
    /// Why the type cannot be decoded faithfully.
    pub fn from_derived(derive: &dyn Fn(Contract) -> Value) -> Result<Self, String> {
        let (mut schema, hint) = (derive(Contract::Deserialize), derive(Contract::Serialize));
        restore_bounds(&mut schema, || derive(Contract::Inlined))?;
        read_whole(Part::new(&schema, &hint), Mode::Derived).map_err(|unread| unread.message)
    }

    /// Reads the schema of a type that serde writes, to describe its values to people.
    pub fn from_output(schema: &Value) -> Option<Self> {
        read_whole(Part::new(schema, schema), Mode::Derived).ok()
    }
}
