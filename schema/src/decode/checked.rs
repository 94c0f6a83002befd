//! The thorough way to decode: parse a tree, check it, and let serde read the checked value.

use serde_json::Value;

use super::{
    DecodeSettings, Mismatch, Natural, Refusal, Repair, Trial, View,
    ask::{
        aliases::strangers::{Learned, TooMany},
        complaints::{self, Complaints},
        dropped::refuse_dropped,
        merged::refuse_merged,
        missing::convert_supplying_nulls,
        swallowed,
    },
    check::{Doubts, check},
    syntax::read_arguments,
    tree,
};
use crate::{
    json::Json,
    shape::{Schema, Shape},
};

/// Text that the checker accepted.
pub(crate) struct Checked<T> {
    pub value: T,
    pub repairs: Vec<Repair>,
    /// serde may have taken another untagged variant than the checker did, with other defaults.
    pub variant_in_doubt: bool,
}

/// Checks `text` against `schema` and, if it fits, hands its natural form to `convert`.
pub(crate) fn checked<T>(
    text: &str,
    schema: &Schema,
    settings: DecodeSettings,
    convert: impl FnMut(&Natural<'_>) -> Result<T, Mismatch>,
) -> Result<Checked<T>, Refusal> {
    checked_with_aliases(text, schema, settings, None, convert)
}

/// As [`checked`]. With a `trial`, serde is also asked whether an unknown key is an alias.
pub(crate) fn checked_with_aliases<T>(
    text: &str,
    schema: &Schema,
    settings: DecodeSettings,
    trial: Option<Trial<'_>>,
    mut convert: impl FnMut(&Natural<'_>) -> Result<T, Mismatch>,
) -> Result<Checked<T>, Refusal> {
    let (root, mut repairs) = read_arguments(text, settings)?;
    let mut learned = Learned::default();
    let mut known;
    // The value of an alias may hold another, so each answer starts the check again.
    let (natural, mut findings, doubts) = loop {
        known = learned.clone();
        let (natural, mut findings, doubts) =
            check(&root, &schema.root, schema, settings, text.len(), &known);
        let is_refused = findings.count() > 0;
        let is_in_doubt = is_refused || doubts.has_accepted_stranger;
        let trial = trial.filter(|_| is_in_doubt && !doubts.strangers.is_empty());
        match trial.map(|trial| learned.ask(&doubts.strangers, &natural, is_refused, schema, trial))
        {
            Some(Ok(true)) => continue,
            Some(Err(TooMany)) if !is_refused => findings
                .mismatch(Mismatch::new("there are too many further properties; send fewer")),
            _ => {}
        }
        break (natural, findings, doubts);
    };
    let attempt = |natural: &_| {
        let converted = convert_without_loss(natural, &doubts, &mut convert)?;
        #[cfg(feature = "json-schema")]
        super::validate::refuse_violations(natural, schema)?;
        Ok(converted)
    };
    if findings.count() == 0 {
        match convert_supplying_nulls(natural, schema, attempt) {
            Ok((value, variant_in_doubt)) => {
                repairs.extend(findings.into_repairs(&root));
                return Ok(Checked { value, repairs, variant_in_doubt });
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
    doubts: &Doubts<'t>,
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
    refuse_dropped(natural, &doubts.droppable, &swallowed, &mut ask)?;
    refuse_merged(natural, &doubts.entries, &swallowed, &mut ask)?;
    Ok((value, has_other_defaults))
}

/// What a value means at one position of a schema, if it fits there. No Rust type is asked.
pub(crate) fn meaning_as(
    value: &Json,
    shape: &Shape,
    schema: &Schema,
    settings: DecodeSettings,
) -> Option<Value> {
    viewed_as(&value.to_text(), shape, schema, settings, View::Meaning)
}

/// The JSON that a part of the arguments decodes to at one position, if it fits there.
pub(super) fn shown_as(
    text: &str,
    shape: &Shape,
    schema: &Schema,
    settings: DecodeSettings,
) -> Option<Value> {
    viewed_as(text, shape, schema, settings, View::Given)
}

fn viewed_as(
    text: &str,
    shape: &Shape,
    schema: &Schema,
    settings: DecodeSettings,
    view: View,
) -> Option<Value> {
    let tree = tree::parse(text, settings.max_depth).ok()?;
    let learned = Learned::default();
    let (natural, findings, _) = check(&tree, shape, schema, settings, text.len(), &learned);
    (findings.count() == 0).then(|| natural.show(view))
}
