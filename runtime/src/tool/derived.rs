//! Asks schemars for the schemas of Rust types, in the form that the engine reads.

use schemars::{Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use toolwright_schema::Contract;

/// Gives the schema of one type. It is always `SchemaGenerator::subschema_for::<T>`.
pub type Describe = fn(&mut SchemaGenerator) -> Schema;

/// The schemas of these types under `allOf`, and the definitions that they share.
pub(crate) fn derive(types: &[Describe], contract: Contract) -> Value {
    let settings = SchemaSettings::draft2020_12();
    let mut generator = SchemaGenerator::new(match contract {
        Contract::Deserialize => settings.for_deserialize(),
        Contract::Serialize => settings.for_serialize(),
        Contract::Inlined => settings.with(|it| it.inline_subschemas = true),
    });
    let all: Vec<_> = types.iter().map(|describe| describe(&mut generator).to_value()).collect();
    json!({"allOf": all, "$defs": generator.take_definitions(true)})
}
