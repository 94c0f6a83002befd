//! Finds each `#[serde(alias)]`, which no schema shows.
//!
//! serde lists the names of a plain struct and of an enum, so `listed` finds those aliases when a
//! tool is built. It lists no field under `flatten` or inside a tagged or untagged enum. There,
//! `strangers` asks about the unknown keys of one call.
//!
//! `fields` and `variants` have the questions that both put.

mod fields;
mod listed;
pub(in crate::decode) mod strangers;
mod variants;
