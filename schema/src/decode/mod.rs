//! From argument text to typed values.
//!
//! `direct` decodes the usual call in one pass, and gives up silently at anything else.
//! [`checked`] then builds a tree, makes the repairs and gathers every problem.

mod ask;
mod check;
mod feedback;
mod findings;
mod kept;
mod mismatch;
mod natural;
pub mod one_pass;
mod shown;
mod spelling;
mod syntax;
mod template;
mod tree;

use serde::de::DeserializeOwned;

use self::ask::{
    complaints::{self, Complaints},
    dropped, merged, missing, swallowed,
};
use crate::{
    json::Json,
    shape::{Schema, Shape},
};

pub use self::syntax::syntax_repairs;
pub use self::{
    ask::complaints::Checkpoint,
    ask::stolen_names::refuse_stolen_names,
    findings::Refusal,
    mismatch::Mismatch,
    natural::Natural,
    shown::{View, same_value},
    syntax::sendable,
};
pub use self::{
    feedback::{Problem, ProblemKind, Repair, RepairKind},
    kept::Kept,
};

#[derive(Clone, Copy, Debug)]
pub struct DecodeSettings {
    pub max_bytes: usize,
    pub max_depth: usize,
    pub repairs: bool,
    /// Off only in the tests that compare the two decoders.
    pub one_pass: bool,
}

impl DecodeSettings {
    pub const DEFAULT: Self =
        Self { max_bytes: 4 << 20, max_depth: 64, repairs: true, one_pass: true };
    pub const EXACT: Self = Self { repairs: false, ..Self::DEFAULT };
    /// serde_json stops at 128 levels, and a saved conversation puts a few around the arguments.
    pub const DEEPEST: usize = 100;
}

/// Gives one value of whatever type is asked for.
pub trait Source<'de> {
    /// Why the value does not fit the type.
    type Error: serde::de::Error;

    /// Decodes the value.
    fn take<T: DeserializeOwned>(self) -> Result<T, Self::Error>;

    /// A copy of the value, which only the checker can give.
    fn keep(self) -> Option<Kept>
    where
        Self: Sized,
    {
        None
    }
}

impl Source<'_> for &serde_json::Value {
    type Error = serde_json::Error;

    fn take<T: DeserializeOwned>(self) -> Result<T, Self::Error> {
        T::deserialize(self)
    }
}

/// A place for each parameter of a function.
pub trait Slots {
    /// Decodes the parameter at `index`.
    fn fill<'de, S: Source<'de>>(&mut self, index: usize, source: S) -> Result<(), S::Error>;
}

impl Slots for () {
    fn fill<'de, S: Source<'de>>(&mut self, _: usize, _: S) -> Result<(), S::Error> {
        Err(serde::de::Error::custom("not a parameter"))
    }
}

/// What the checker noted about arguments that it accepted.
#[derive(Default)]
pub struct Notes {
    pub repairs: Vec<Repair>,
    /// A three-state field was left out or cleared in a way that format version 1 would misread.
    pub three_states: bool,
    /// serde may take another untagged variant than the checker did, with other defaults.
    pub variant_in_doubt: bool,
}

/// Checks `text` against `schema` and, if it fits, hands its natural form to `convert`.
pub fn checked<T>(
    text: &str,
    schema: &Schema,
    settings: DecodeSettings,
    mut convert: impl FnMut(&Natural<'_>) -> Result<T, Mismatch>,
) -> Result<(T, Notes), Refusal> {
    let (root, mut repairs) = syntax::read_arguments(text, settings)?;
    let (natural, mut findings, notes, doubts) =
        check::check(&root, &schema.root, schema, settings, text.len());
    let attempt = |natural: &_| convert_without_loss(natural, &doubts, &mut convert);
    if findings.count() == 0 {
        match missing::convert_supplying_nulls(natural, schema, attempt) {
            Ok((value, variant_in_doubt)) => {
                repairs.extend(findings.into_repairs(&root));
                return Ok((value, Notes { repairs, variant_in_doubt, ..notes }));
            }
            Err(mismatch) => findings.mismatch(mismatch),
        }
    }
    Err(findings.into_refusal(&root))
}

/// Converts the arguments, unless serde would lose a part of them in silence. Also says whether
/// serde may have taken an untagged variant with other defaults.
fn convert_without_loss<'t, T>(
    natural: &Natural<'t>,
    doubts: &check::Doubts<'t>,
    convert: &mut impl FnMut(&Natural<'_>) -> Result<T, Mismatch>,
) -> Result<(T, bool), Mismatch> {
    swallowed::reset();
    let (converted, swallowed) = match doubts.droppable.is_empty() && doubts.entries.is_empty() {
        true => (convert(natural), Complaints::new()),
        false => complaints::record(|| convert(natural)),
    };
    let value = converted?;
    if let Some((_, node)) = doubts.misread.iter().find(|(at, _)| swallowed::is_marked(*at)) {
        let message =
            "a value in it is not valid for this form, and the next form would not keep all of it";
        return Err(Mismatch { node: Some(*node), ..Mismatch::new(message) });
    }
    let has_other_defaults = doubts.other_defaults.iter().any(|at| swallowed::is_marked(*at));
    let mut ask = |varied: &Natural<'_>| match complaints::record(|| convert(varied)) {
        (Ok(_), swallowed) => Ok(swallowed),
        (Err(_), all) => Err(all),
    };
    dropped::refuse_dropped(natural, &doubts.droppable, &swallowed, &mut ask)?;
    merged::refuse_merged(natural, &doubts.entries, &swallowed, &mut ask)?;
    Ok((value, has_other_defaults))
}

/// What one position of a schema makes of a value, if it takes it. No Rust type is asked.
pub fn meaning_as(
    value: &Json,
    shape: &Shape,
    schema: &Schema,
    settings: DecodeSettings,
) -> Option<serde_json::Value> {
    let text = serde_json::to_string(value).ok()?;
    let tree = tree::parse(&text, settings.max_depth).ok()?;
    let (natural, findings, ..) = check::check(&tree, shape, schema, settings, text.len());
    (findings.count() == 0).then(|| natural.meaning())
}
