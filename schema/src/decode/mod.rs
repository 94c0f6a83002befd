//! From text to typed values.
//!
//! There are two decoders. `one_pass` reads the usual text straight into its types, and gives up at
//! anything else. `checked` then takes these steps:
//!
//! 1. `syntax` parses the text into a `tree`.
//! 2. `check` compares the tree with the shape, makes repairs and undoes wire forms. That gives a
//!    `natural` value, or `findings` for a refusal.
//! 3. serde reads the natural value, and `ask` finds out whether it lost any part.

mod ask;
mod check;
mod checked;
mod decimal;
mod feedback;
mod findings;
mod input;
mod kept;
mod layout;
mod mismatch;
mod natural;
mod one_pass;
mod partial;
mod settings;
mod shown;
mod source;
mod spelling;
mod syntax;
mod template;
mod tree;
#[cfg(feature = "json-schema")]
mod validate;

pub use self::{
    ask::{complaints::Checkpoint, refused_types::RefusedType},
    feedback::{Problem, ProblemKind, Repair, RepairKind, repair_of_whole},
    findings::Refusal,
    input::{Input, Trial},
    kept::{BorrowCheck, Borrowable, Kept},
    layout::Layout,
    mismatch::Mismatch,
    partial::{ArgumentChange, PartialReader},
    settings::DecodeSettings,
    source::{Fill, Source},
    syntax::{sendable, syntax_repairs},
};
pub(crate) use self::{
    checked::{Checked, checked, checked_with_aliases, meaning_as},
    layout::Claim,
    natural::{Natural, NaturalValue},
    one_pass::{Pass, is_within_reach},
    shown::View,
    tree::Node,
};

#[cfg(feature = "json-schema")]
pub(crate) use self::validate::passes_validator;
