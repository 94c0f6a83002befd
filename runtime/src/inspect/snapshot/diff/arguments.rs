//! Compares one tool's arguments in each format, and finds an example for each breaking change.

use std::collections::HashSet;

use serde_json::Value;
use toolwright_schema::{DecodeSettings, Json, Schema, same_value, without_annotations};

use super::{
    Change, Impact,
    example::{samples, whole_call},
    shape::{Comparison, Finding},
};
use crate::{
    formats::Format,
    inspect::snapshot::{
        read,
        stored::{StoredLimits, StoredTool, Type},
    },
};

/// Each example is as large as a whole call, so a tool's further changes go without.
const MAX_EXAMPLES: usize = 200;

type Version<'a> = (&'a StoredTool, &'a StoredLimits);

pub(super) fn changes(old: Version<'_>, new: Version<'_>) -> Vec<Change> {
    let name = &old.0.name;
    // The old calls are those that fit as they were written. The new decoder may repair them.
    let (mut old_decoder, mut new_decoder) =
        match (Decoder::new(old, false), Decoder::new(new, new.1.repairs)) {
            (Ok(old), Ok(new)) => (old, new),
            (Err(flaw), _) | (_, Err(flaw)) => {
                return vec![Change::new(Some(name), Impact::Unknown, flaw)];
            }
        };
    let mut changes = compare(name, &old_decoder, &new_decoder, |_| true);
    changes.extend(validator_change(old.0, new.0, &old_decoder, &new_decoder));

    // Most changes show in every format. One is repeated for a format only where that adds an example.
    let breaking = || changes.iter().filter(|change| change.is_breaking());
    let reported = paths_and_parents(breaking());
    let with_example = paths_and_parents(breaking().filter(|change| change.example.is_some()));
    let mut of_wire_forms: Vec<Change> = Vec::new();
    for &format in Format::ALL.iter().filter(|format| **format != Format::NATURAL) {
        old_decoder.lower_for(format);
        new_decoder.lower_for(format);
        let lacks_example = |finding: &Finding<'_>| {
            finding.impact.is_breaking() && !with_example.contains(&finding.path)
        };
        let found = compare(name, &old_decoder, &new_decoder, lacks_example).into_iter();
        let found =
            found.filter(|change| change.example.is_some() || !reported.contains(&change.path));
        of_wire_forms.extend(found.map(|change| Change { formats: vec![format], ..change }));
    }
    changes.extend(merge_formats(of_wire_forms));
    changes
}

fn paths_and_parents<'a>(changes: impl Iterator<Item = &'a Change>) -> HashSet<String> {
    let mut paths = HashSet::new();
    for Change { path, .. } in changes {
        let ends = path.match_indices(['.', '[']).map(|(place, _)| place).chain([0, path.len()]);
        paths.extend(ends.map(|end| path[..end].to_owned()));
    }
    paths
}

/// Lists a change once, with all the formats that it holds for.
fn merge_formats(mut changes: Vec<Change>) -> Vec<Change> {
    let order =
        |change: &Change| (change.path.clone(), change.message.clone(), change.example.is_none());
    changes.sort_by_cached_key(order);
    changes.dedup_by(|later, first| {
        let is_same = (&later.path, &later.message) == (&first.path, &first.message);
        if is_same {
            later.formats.retain(|format| !first.formats.contains(format));
            first.formats.append(&mut later.formats);
        }
        is_same
    });
    changes
}

fn compare(
    tool: &str,
    old: &Decoder,
    new: &Decoder,
    keep: impl Fn(&Finding<'_>) -> bool,
) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut examples_left = MAX_EXAMPLES;
    for finding in
        Comparison::run(&old.lowered, &new.lowered, new.settings).into_iter().filter(keep)
    {
        let Finding { impact, path, message, trail, suspects } = finding;
        let mut change = Change { path, ..Change::new(Some(tool), impact, message) };
        if impact.is_breaking() && examples_left > 0 {
            examples_left -= 1;
            // What surrounds the suspect is made up too, and the first try may not fit.
            let tries =
                (0..3).flat_map(|variant| suspects.iter().map(move |suspect| (variant, suspect)));
            let calls = tries.filter_map(|(variant, suspect)| {
                whole_call(&old.lowered, &trail, suspect.clone(), variant)
            });
            add_example(&mut change, calls, old, new);
        }
        changes.push(change);
    }
    changes
}

/// Takes the first call that the two decoders really disagree on. It settles any doubt.
fn add_example(
    change: &mut Change,
    calls: impl Iterator<Item = Json>,
    old: &Decoder,
    new: &Decoder,
) {
    for call in calls.filter_map(|call| serde_json::to_string(&call).ok()) {
        let Some(before) = old.meaning(&call) else { continue };
        let after = new.meaning(&call);
        if after.as_ref().is_none_or(|after| !same_value(&before, after)) && new.can_judge {
            change.example_is_refused = after.is_none();
            change.example = Some(call).filter(|call| old.is_sure_to_take(call));
            if change.example.is_some() {
                change.impact = Impact::Breaking;
            }
            return;
        }
    }
}

fn validator_change(
    old: &StoredTool,
    new: &StoredTool,
    old_decoder: &Decoder,
    new_decoder: &Decoder,
) -> Option<Change> {
    let [before, after] = [old, new].map(|tool| tool.validator.clone().map(without_annotations));
    if before == after {
        return None;
    }
    if after.is_none() {
        let message = "it no longer has rules that only a full JSON Schema validator checks";
        return Some(Change::new(Some(&old.name), Impact::Safe, message));
    }
    let message =
        "its schema changed, and has keywords such as `if` or `not` that the diff cannot compare";
    let mut change = Change::new(Some(&old.name), Impact::Unknown, message);
    let calls = samples(&old_decoder.lowered, &old_decoder.lowered.root);
    add_example(&mut change, calls.into_iter(), old_decoder, new_decoder);
    Some(change)
}

/// Some call that the tool accepts.
pub(super) fn any_call(tool: &StoredTool, limits: &StoredLimits) -> Option<String> {
    let decoder = Decoder::new((tool, limits), false).ok()?;
    let calls = samples(&decoder.lowered, &decoder.lowered.root);
    calls
        .iter()
        .filter_map(|call| serde_json::to_string(call).ok())
        .find(|call| decoder.meaning(call).is_some() && decoder.is_sure_to_take(call))
}

/// One version of a tool, as far as a snapshot can decode for it.
struct Decoder {
    natural: Schema,
    lowered: Schema,
    settings: DecodeSettings,
    #[cfg(feature = "json-schema")]
    validator: Option<toolwright_schema::Validator>,
    /// False where it needs a validator, and this program has none.
    can_judge: bool,
    /// The parameters whose text an adapter parses. It may refuse a made-up text.
    parsed: Vec<String>,
}

impl Decoder {
    fn new((tool, limits): Version<'_>, repairs: bool) -> Result<Self, String> {
        let natural = read::arguments(tool)?;
        let settings = DecodeSettings {
            max_bytes: usize::try_from(limits.max_argument_bytes).unwrap_or(usize::MAX),
            max_depth: limits.max_argument_depth.min(DecodeSettings::DEEPEST as u64) as usize,
            repairs,
            ..DecodeSettings::DEFAULT
        };
        let texts = tool.arguments.properties.iter().filter(|it| it.r#type == Type::String);
        Ok(Self {
            lowered: toolwright_schema::lower(&natural, &Format::NATURAL.spec().schema_rules),
            natural,
            settings,
            #[cfg(feature = "json-schema")]
            validator: tool.validator.clone().map(toolwright_schema::Validator::new).transpose()?,
            can_judge: cfg!(feature = "json-schema") || tool.validator.is_none(),
            parsed: texts
                .filter_map(|it| it.name.clone())
                .filter(|it| tool.adapters.contains_key(it))
                .collect(),
        })
    }

    fn lower_for(&mut self, format: Format) {
        self.lowered = toolwright_schema::lower(&self.natural, &format.spec().schema_rules);
    }

    /// Whether the real tool takes a call that [`meaning`](Self::meaning) takes.
    fn is_sure_to_take(&self, call: &str) -> bool {
        let call: Value = serde_json::from_str(call).unwrap_or_default();
        self.can_judge && self.parsed.iter().all(|name| call[name].is_null())
    }

    /// What the call means, unless it is refused.
    fn meaning(&self, call: &str) -> Option<Value> {
        let decoded = toolwright_schema::checked(call, &self.lowered, self.settings, |natural| {
            #[cfg(feature = "json-schema")]
            if let Some(validator) = &self.validator {
                natural.refuse_for(validator.violations(&natural.to_value()))?;
            }
            Ok(natural.meaning())
        });
        decoded.ok().map(|(meaning, _)| meaning)
    }
}
