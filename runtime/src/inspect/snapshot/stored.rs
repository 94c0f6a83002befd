//! The saved form of a snapshot. What is at its usual value is left out, to keep it readable.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolwright_schema::{Schema, diff::Node};

/// Version 1 has the same form. It recorded no guards, checks, hooks, `non_destructive` or aliases of serde.
pub(super) const VERSION: u64 = 2;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a struct whose fields after the `;` are left out where they have their default.
macro_rules! stored {
    ($name:ident {
        $($required:ident: $required_type:ty),*;
        $($(#[$about:meta])* $field:ident: $type:ty,)*
    }) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $(pub $required: $required_type,)*
            $($(#[$about])* #[serde(default, skip_serializing_if = "is_default")] pub $field: $type,)*
        }
    };
}

stored!(StoredRegistry {
    version: u64,
    limits: StoredLimits,
    tools: Vec<StoredTool>;
    callbacks: StoredCallbacks,
});

stored!(StoredCallbacks {;
    hooks: usize,
    approval: bool,
});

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
    /// How many guards apply that can also deny.
    guards: usize,
    /// The function of its attribute's `guard`, and that of its `confirm_if`.
    guard_names: BTreeSet<String>,
    /// Those that it brought from another registry.
    callbacks: StoredCallbacks,
    /// The paths with choices. The values are each user's own, and are never saved.
    choices: BTreeSet<String>,
    grounded: BTreeSet<String>,
    bound: BTreeSet<String>,
    /// Where the choices or the bound value of a path come from, as far as that is known.
    value_sources: BTreeMap<String, String>,
    /// The source text of each `check`, by the name of the parameter.
    checks: BTreeMap<String, BTreeSet<String>>,
    trusted: bool,
    preview: bool,
    read_only: bool,
    non_destructive: bool,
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

impl StoredTool {
    /// The natural schema of the arguments.
    pub fn schema(&self) -> Result<Schema, String> {
        self.arguments.to_schema(&self.definitions, !self.dynamic)
    }
}
