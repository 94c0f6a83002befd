//! JSON values, apart from any shape.

mod digits;
mod identity;
mod ordered;
mod subschemas;

#[cfg(feature = "snapshot")]
pub use self::subschemas::without_annotations;
pub(crate) use self::subschemas::{also_require, rewrite, subschemas};
pub use self::{
    digits::Digits,
    identity::{identity, identity_of_object},
    ordered::Json,
};
