//! The schema engine of toolwright. Depend on toolwright, since this crate promises no stability.
//!
//! # The two types
//!
//! A [`Schema`] is a tree of [shapes](shape). Each shape says which values one position takes. The
//! tree describes *natural* JSON, which is JSON as serde reads it. There are three ways to get one:
//!
//! - [`Schema::from_written`] reads a JSON Schema that a person or a program wrote.
//! - [`Schema::from_derived`] reads the JSON Schema that schemars derives from a Rust type.
//! - [`Schema::from_parameters`] joins the [`Parameter`]s of a function into one object.
//!
//! A [`Lowered`] is a schema in one format. A format's [`Rules`] say which keywords it has, and a
//! value that it cannot describe gets another form. A `Lowered` does two things:
//!
//! - [`Lowered::rendered`] writes the format's JSON Schema.
//! - [`Lowered::decode`] reads text that was written to that JSON Schema. It hands an [`Input`] to
//!   the caller, who takes Rust values from it. Text that does not fit gives a [`Refusal`].
//!
//! ```
//! use std::collections::HashMap;
//! use serde_json::json;
//! use toolwright_schema::{DecodeSettings, Input, JsonView, Lowered, Rules, Schema};
//!
//! let schema = Schema::from_written(json!({"properties": {"nights": {"type": "integer"}}}))?;
//! let lowered = Lowered::new(&schema, &Rules::NATURAL);
//! assert_eq!(lowered.rendered().json.to_value()["additionalProperties"], false);
//!
//! let take = |input: Input<'_>| input.take::<HashMap<String, u8>>();
//! let decode = |text| lowered.decode(text, DecodeSettings::DEFAULT, JsonView::Never, take);
//! assert!(decode(r#"{"nights": "2"}"#).is_ok_and(|it| it.value["nights"] == 2));
//! assert!(decode(r#"{"days": 2}"#).is_err());
//! # Ok::<(), String>(())
//! ```
//!
//! # The rest
//!
//! | For | See |
//! |---|---|
//! | Decoding into several parameters | [`Input::fill`], [`Layout`], [`Fill`], [`Source`] |
//! | Text that is still arriving | [`PartialReader`] |
//! | Types that borrow | [`Kept`], [`BorrowCheck`] |
//! | Types with three states | [`THREE_STATES`], [`Checkpoint`] |
//! | Finding where serde disagrees with a schema | [`Schema::check_field_names`], [`Schema::refused_types`], [`Schema::add_aliases`] |
//! | A schema in Markdown | [`describe`] |
//! | Doc comments and messages | [`rustdoc`], [`markdown`], [`text`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `json-schema` | Written schemas that use `if`, `not`, look-around and the like |
//! | `snapshot` | The module `diff`, which saves a schema and compares two |

mod decode;
pub mod describe;
#[cfg(feature = "snapshot")]
pub mod diff;
mod examples;
mod hash;
mod json;
mod lowered;
pub mod markdown;
mod read;
mod render;
pub mod rustdoc;
pub mod shape;
mod stack;
pub mod text;

#[doc(inline)]
pub use self::shape::Schema;
pub use self::{
    decode::{
        ArgumentChange, BorrowCheck, Borrowable, Checkpoint, DecodeSettings, Fill, Input, Kept,
        Layout, Mismatch, PartialReader, Problem, ProblemKind, Refusal, RefusedType, Repair,
        RepairKind, Source, Trial, repair_of_whole, sendable, syntax_repairs,
    },
    hash::Fnv,
    json::{Json, cut_json, same_value},
    lowered::{Decoded, JsonView, Lowered, Rendering},
    read::{Contract, Joined, Parameter, THREE_STATES},
    render::{Counts, Rendered, Rules, is_portable},
};
