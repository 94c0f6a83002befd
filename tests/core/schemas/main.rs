//! Schemas, decoding, lints, the reference page and snapshots.

mod aliases;
mod approved;
mod decimals;
mod decoding;
mod deserializers;
mod dynamic;
mod flattened;
#[cfg(feature = "full")]
mod foreign;
mod integer_enums;
mod limits;
mod lints;
mod merged_entries;
mod newtype_bounds;
mod nulls;
mod numbers;
mod one_pass;
mod partial;
mod properties;
mod ranges;
mod reference;
#[cfg(feature = "full")]
mod snapshots;
mod types;
mod untagged;
mod wire_form;
mod wire_forms_page;

/// Derives what a parameter needs for each of these types.
macro_rules! parameters {
    ($($item:item)*) => { $(#[derive(Debug, serde::Deserialize, schemars::JsonSchema)] $item)* };
}
use parameters;
