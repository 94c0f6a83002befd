//! The saved form of a snapshot, version 1. What is at its usual value is left out, to keep it readable.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const VERSION: u64 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a struct whose fields after the `;` are left out where they have their default.
macro_rules! stored {
    ($(#[$doc:meta])* $name:ident {
        $($(#[$option:meta])* $required:ident: $required_type:ty),*;
        $($(#[$about:meta])* $field:ident: $type:ty,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $($(#[$option])* pub $required: $required_type,)*
            $($(#[$about])* #[serde(default, skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

stored!(StoredRegistry { version: u64, limits: StoredLimits, tools: Vec<StoredTool>; });

stored!(StoredLimits {
    max_argument_bytes: u64,
    max_argument_depth: u64,
    max_calls_per_turn: u64,
    max_concurrency: u64,
    max_result_bytes: u64,
    repairs: bool;
    timeout: Option<String>,
});

stored!(StoredTool {
    name: String;
    description: String,
    tags: Vec<String>,
    confirm: bool,
    /// How many `confirm_if` rules apply, the registry's included.
    approval_rules: usize,
    preview: bool,
    read_only: bool,
    exclusive: bool,
    answered_later: bool,
    timeout: Option<String>,
    max_result_bytes: Option<u64>,
    /// Its schema was written, and not derived from Rust types.
    dynamic: bool,
    arguments: Node,
    definitions: Vec<Node>,
    /// Source text, by the name of the parameter.
    computed_defaults: BTreeMap<String, String>,
    adapters: BTreeMap<String, String>,
    /// The schema that the jsonschema crate also checks, where `arguments` is only approximate.
    validator: Option<Value>,
    examples: Vec<Value>,
    returns: Option<Node>,
    return_definitions: Vec<Node>,
});

stored!(
    /// A shape. It is also a property or a definition, if it has a name.
    Node {
        ;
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
);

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

/// A name for each bit of [`Types`](toolwright_schema::Types), from the lowest.
pub(super) const TYPE_NAMES: [&str; 7] =
    ["null", "boolean", "integer", "fraction", "string", "array", "object"];
