//! A shape as it is saved. Snapshots hold this form, so a field's name and meaning must never
//! change.

use serde::{Deserialize, Serialize};
use serde_json::Value;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares the struct, with each field left out of the JSON where it has its default.
macro_rules! node {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {
        /// A shape in its saved form. With a name, it is also a property or a definition.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Node {
            $($(#[$doc])* #[serde(default, skip_serializing_if = "is_default")] pub(super) $field: $type,)*
        }
    };
}

node! {
    name: Option<String>,
    r#type: Type,
    description: String,
    optional: bool,
    nullable: bool,
    null: Null,
    default: Option<Value>,
    aliases: Vec<String>,
    recursive: bool,
    definition: Option<String>,

    /// A bound is a string where a JSON number might lose digits.
    minimum: Option<Value>,
    exclusive_minimum: Option<Value>,
    maximum: Option<Value>,
    exclusive_maximum: Option<Value>,
    multiple_of: Option<f64>,
    nonzero: bool,
    f32: bool,
    exact: bool,

    /// In characters, items or properties.
    min_length: u64,
    max_length: Option<u64>,
    patterns: Vec<String>,
    formats: Vec<String>,
    /// Formats that a Rust type reads, which can be more than the standard's.
    rust_formats: Vec<String>,
    named_type: bool,
    as_number: Option<Box<Node>>,
    excluded: Vec<String>,

    values: Vec<Value>,
    value_descriptions: Vec<String>,
    value_aliases: Vec<Vec<String>>,

    unique: bool,
    prefix_items: Vec<Node>,
    items: Option<Box<Node>>,

    denies_unknown: bool,
    properties: Vec<Node>,
    other_keys: Option<Box<Node>>,
    other_values: Option<Box<Node>>,

    exactly_one: bool,
    tagged: bool,
    untagged_enum: bool,
    branches: Vec<Node>,

    /// The types of which JSON Schema takes more than we do.
    narrowed: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Type {
    #[default]
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    Decimal,
    String,
    Enum,
    Array,
    Tuple,
    Object,
    Union,
    Reference,
}

/// What `null` is to an optional property.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Null {
    #[default]
    Plain,
    SameAsAbsent,
    OverridesDefault,
    Clears,
}

/// A name for each bit of `Types`, from the lowest.
pub(super) const TYPE_NAMES: [&str; 7] =
    ["null", "boolean", "integer", "fraction", "string", "array", "object"];
