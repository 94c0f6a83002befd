//! Compares two versions of a schema in each format, and finds an example for each breaking change.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    Impact,
    comparison::{Comparison, Finding},
    example::{samples, whole_value},
};
use crate::{
    decode::{DecodeSettings, Natural, View, checked},
    json::{Json, rewrite, same_value},
    render::{Rules, lower},
    shape::{Kind, Schema},
};

/// Each example is as large as a whole value, so the later differences go without.
const MAX_EXAMPLES: usize = 200;

/// One version of a schema, with what is known of its decoder.
pub struct Version {
    natural: Schema,
    settings: DecodeSettings,
    /// The source of its validator, without the keywords that only describe.
    validated: Option<Value>,
    /// The root's fields whose text an adapter parses. The adapter may refuse a made-up text.
    parsed: Vec<String>,
}

/// One difference between two [`Version`]s.
pub struct Difference {
    /// The position in natural JSON, such as `guests[].email`.
    pub path: String,
    /// What it does to the values that were accepted before.
    pub impact: Impact,
    /// What changed.
    pub message: String,
    /// The indices of the formats whose wire forms it concerns. Empty if it shows in natural JSON.
    pub formats: Vec<usize>,
    /// Text that the old version accepted, and that the new one refuses or reads differently.
    pub example: Option<String>,
    /// False where the example is still accepted, with another meaning.
    pub example_is_refused: bool,
    /// It only adds an alias, or the name of a number in an enum.
    pub only_adds_names: bool,
}

impl Difference {
    /// A difference of the whole value, with no example.
    pub fn new(impact: Impact, message: impl Into<String>) -> Self {
        let (path, message, formats) = (String::new(), message.into(), Vec::new());
        Self {
            path,
            impact,
            message,
            formats,
            example: None,
            example_is_refused: true,
            only_adds_names: false,
        }
    }
}

impl Version {
    /// `validated` is the schema's [`validator_source`]. `is_adapted` says whether an adapter reads
    /// the root's field of some name.
    ///
    /// # Errors
    /// Why the validator cannot be compiled.
    pub fn new(
        natural: Schema,
        validated: Option<Value>,
        settings: DecodeSettings,
        is_adapted: impl Fn(&str) -> bool,
    ) -> Result<Self, String> {
        #[cfg(feature = "json-schema")]
        let natural = {
            let validator = validated.clone().map(crate::shape::Validator::new).transpose()?;
            Schema { validator: validator.map(Into::into), ..natural }
        };
        let texts =
            natural.root.fields().iter().filter(|it| matches!(it.shape.kind, Kind::String(_)));
        let parsed = texts.map(|it| it.name.clone()).filter(|name| is_adapted(name)).collect();
        Ok(Self { natural, settings, validated: validated.map(without_annotations), parsed })
    }

    /// The natural schema.
    pub fn schema(&self) -> &Schema {
        &self.natural
    }

    /// Some natural JSON that this version accepts.
    pub fn any_example(&self) -> Option<String> {
        let decoder = Decoder::new(self, &Rules::NATURAL);
        let mut texts = decoder.samples().map(|value| value.to_text());
        texts.find(|text| decoder.meaning(text).is_some() && self.is_sure_to_take(text))
    }

    /// What changed from this version to `new`, in natural JSON and in each of these formats.
    ///
    /// A new property or value is a widening only if a call `has_effects`.
    pub fn compare(&self, new: &Self, formats: &[&Rules], has_effects: bool) -> Vec<Difference> {
        let addition = if has_effects { Impact::Widening } else { Impact::Safe };
        let decoders = |rules| (Decoder::new(self, rules), Decoder::new(new, rules));
        let (before, after) = decoders(&Rules::NATURAL);
        let mut changes = compare(&before, &after, addition, |_| true);
        changes.extend(validator_change(&before, &after));
        // Most changes show in every format. One is repeated for a format only to add an example.
        let breaking = || changes.iter().filter(|change| change.impact.breaks_calls());
        let reported = paths_and_parents(breaking());
        let with_example = paths_and_parents(breaking().filter(|change| change.example.is_some()));
        let mut of_wire_forms = Vec::new();
        for (format, rules) in formats.iter().enumerate() {
            let (before, after) = decoders(rules);
            let lacks_example = |finding: &Finding<'_>| {
                finding.impact.breaks_calls() && !with_example.contains(&finding.path)
            };
            let found = compare(&before, &after, addition, lacks_example).into_iter();
            let found =
                found.filter(|change| change.example.is_some() || !reported.contains(&change.path));
            of_wire_forms
                .extend(found.map(|change| Difference { formats: vec![format], ..change }));
        }
        changes.extend(merge_formats(of_wire_forms));
        changes
    }

    /// False where the version needs a validator, and this program has none.
    fn can_judge(&self) -> bool {
        self.validated.is_none() || self.natural.validator.is_some()
    }

    /// Whether the real decoder takes a text that [`Decoder::meaning`] takes.
    fn is_sure_to_take(&self, text: &str) -> bool {
        let value: Value = serde_json::from_str(text).unwrap_or_default();
        self.can_judge() && self.parsed.iter().all(|name| value[name].is_null())
    }
}

/// The JSON Schema that the schema's validator checks, if it has a validator.
pub fn validator_source(schema: &Schema) -> Option<&Value> {
    match schema.validator.as_deref()? {
        #[cfg(feature = "json-schema")]
        validator => Some(&validator.source),
        #[cfg(not(feature = "json-schema"))]
        none => match *none {},
    }
}

fn without_annotations(mut schema: Value) -> Value {
    rewrite(&mut schema, &[], &mut |inner| {
        for keyword in ["$comment", "title", "description", "examples", "deprecated"] {
            inner.as_object_mut().map(|members| members.remove(keyword));
        }
    });
    schema
}

fn paths_and_parents<'a>(changes: impl Iterator<Item = &'a Difference>) -> HashSet<String> {
    let mut paths = HashSet::new();
    for Difference { path, .. } in changes {
        let ends = path.match_indices(['.', '[']).map(|(place, _)| place).chain([0, path.len()]);
        paths.extend(ends.map(|end| path[..end].to_owned()));
    }
    paths
}

/// Lists a change once, with all the formats that it holds for.
fn merge_formats(mut changes: Vec<Difference>) -> Vec<Difference> {
    let order = |change: &Difference| {
        (change.path.clone(), change.message.clone(), change.example.is_none())
    };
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
    old: &Decoder<'_>,
    new: &Decoder<'_>,
    addition: Impact,
    keep: impl Fn(&Finding<'_>) -> bool,
) -> Vec<Difference> {
    let mut changes = Vec::new();
    let mut examples_left = MAX_EXAMPLES;
    let findings = Comparison::run(&old.lowered, &new.lowered, new.version.settings, addition);
    for Finding { impact, path, message, trail, suspects, only_adds_names } in
        findings.into_iter().filter(keep)
    {
        let mut change = Difference { path, only_adds_names, ..Difference::new(impact, message) };
        if impact.breaks_calls() && examples_left > 0 {
            examples_left -= 1;
            // What surrounds the suspect is made up too, and the first try may not fit.
            let tries =
                (0..3).flat_map(|variant| suspects.iter().map(move |suspect| (variant, suspect)));
            let values = tries.filter_map(|(variant, suspect)| {
                whole_value(&old.lowered, &trail, suspect.clone(), variant)
            });
            add_example(&mut change, values, old, new);
        }
        changes.push(change);
    }
    changes
}

/// Takes the first value that the two decoders disagree on. Such a value proves that the change
/// breaks.
fn add_example(
    change: &mut Difference,
    values: impl Iterator<Item = Json>,
    old: &Decoder<'_>,
    new: &Decoder<'_>,
) {
    for text in values.map(|value| value.to_text()) {
        let Some(before) = old.meaning(&text) else { continue };
        let after = new.meaning(&text);
        if after.as_ref().is_none_or(|after| !same_value(&before, after)) && new.version.can_judge()
        {
            change.example_is_refused = after.is_none();
            change.example = Some(text).filter(|text| old.version.is_sure_to_take(text));
            if change.example.is_some() {
                change.impact = Impact::Breaking;
            }
            return;
        }
    }
}

fn validator_change(old: &Decoder<'_>, new: &Decoder<'_>) -> Option<Difference> {
    if old.version.validated == new.version.validated {
        return None;
    }
    if new.version.validated.is_none() {
        let message = "it no longer has rules that only a full JSON Schema validator checks";
        return Some(Difference::new(Impact::Widening, message));
    }
    let message =
        "its schema changed, and has keywords such as `if` or `not` that the diff cannot compare";
    let mut change = Difference::new(Impact::Unknown, message);
    add_example(&mut change, old.samples(), old, new);
    Some(change)
}

/// Decodes for one version in one format, without its Rust types.
struct Decoder<'a> {
    version: &'a Version,
    lowered: Schema,
}

impl<'a> Decoder<'a> {
    fn new(version: &'a Version, rules: &Rules) -> Self {
        Self { version, lowered: lower(&version.natural, rules) }
    }

    fn samples(&self) -> impl Iterator<Item = Json> {
        samples(&self.lowered, &self.lowered.root).into_iter()
    }

    /// What the text means, unless it is refused.
    fn meaning(&self, text: &str) -> Option<Value> {
        let meaning = |natural: &Natural<'_>| Ok(natural.show(View::Meaning));
        Some(checked(text, &self.lowered, self.version.settings, meaning).ok()?.value)
    }
}
