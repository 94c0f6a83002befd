//! JSON values and numbers, apart from any shape.

mod cut;
mod digits;
mod identity;
mod ordered;
mod subschemas;

pub use self::{cut::cut_json, identity::same_value, ordered::Json};
pub(crate) use self::{
    digits::Digits,
    identity::{identity, identity_of_object},
    subschemas::{also_require, rewrite, subschemas},
};

/// serde_json gives a meaning of its own to keys and type names with this prefix.
pub(crate) const SERDE_JSON_PRIVATE: &str = "$serde_json::private::";
