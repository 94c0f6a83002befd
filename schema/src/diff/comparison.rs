//! Walks an old and a new shape side by side, and notes each difference.

use std::{collections::HashSet, ptr};

use serde_json::Value;

use super::{
    Impact, describe_texts,
    example::{Step, samples},
};
use crate::{
    decode::{DecodeSettings, meaning_as},
    json::{Json, same_value},
    shape::{Kind, Schema, Shape},
    text::clip,
};

/// Two recursive types can unfold against each other for a long time.
const MAX_DEPTH: usize = 140;
const MAX_WORK: usize = 5_000_000;

pub(super) struct Finding<'a> {
    pub impact: Impact,
    pub path: String,
    pub message: String,
    pub trail: Vec<Step<'a>>,
    /// Values that may show the change, at the end of the trail. `None` leaves a property out.
    pub suspects: Vec<Option<Json>>,
    pub only_adds_names: bool,
}

pub(super) struct Comparison<'a> {
    pub old: &'a Schema,
    pub new: &'a Schema,
    pub new_settings: DecodeSettings,
    /// The impact of a new property or value. It widens only where a call has effects.
    pub addition: Impact,
    path: String,
    /// The tag of the variant that is being compared.
    pub variant: Option<&'a str>,
    trail: Vec<Step<'a>>,
    findings: Vec<Finding<'a>>,
    /// Pairs of shapes, by address. A definition is compared once, where it is first used.
    seen: HashSet<(usize, usize)>,
    work: usize,
}

impl<'a> Comparison<'a> {
    pub fn run(
        old: &'a Schema,
        new: &'a Schema,
        new_settings: DecodeSettings,
        addition: Impact,
    ) -> Vec<Finding<'a>> {
        let mut comparison = Self {
            old,
            new,
            new_settings,
            addition,
            path: String::new(),
            variant: None,
            trail: Vec::new(),
            findings: Vec::new(),
            seen: HashSet::new(),
            work: 0,
        };
        comparison.roots();
        if comparison.work > MAX_WORK {
            comparison
                .add(Impact::Unknown, "the schemas are too large or too deep to compare in full");
        }
        comparison.findings
    }

    /// Arguments of several forms go inside one property. The decoder repairs a call that lacks it.
    fn roots(&mut self) {
        let (old, new) = (&self.old.root, &self.new.root);
        if let (Kind::Object(object), Kind::Wrapped(wrapper)) = (&old.kind, &new.kind)
            && let [inner] = wrapper.fields.as_slice()
            && self.new_settings.repairs
            && object.rest.is_none()
            && object.field(&inner.name).is_none()
        {
            self.add(
                Impact::Safe,
                format!("the arguments now go inside the property `{}`", inner.name),
            );
            return self.values(old, &inner.shape);
        }
        self.values(old, new);
    }

    pub fn add(&mut self, impact: Impact, message: impl Into<String>) {
        self.add_with(impact, message, Vec::<Json>::new());
    }

    pub fn add_with(
        &mut self,
        impact: Impact,
        message: impl Into<String>,
        suspects: impl IntoIterator<Item = impl Into<Option<Json>>>,
    ) {
        let variant = self.variant.map(|tag| format!(", in the variant `{}`", clip(tag, 100)));
        self.findings.push(Finding {
            impact,
            path: self.path.trim_start_matches('.').to_owned(),
            message: message.into() + &variant.unwrap_or_default(),
            trail: self.trail.clone(),
            suspects: suspects.into_iter().take(12).map(Into::into).collect(),
            only_adds_names: false,
        });
    }

    /// For another name of a property or of a value.
    pub fn add_name(&mut self, impact: Impact, message: String) {
        self.add(impact, message);
        self.findings.last_mut().into_iter().for_each(|added| added.only_adds_names = true);
    }

    /// Compares what lies one step further in. `segment` is that step in the path of natural JSON.
    pub fn inside(&mut self, segment: &str, step: Step<'a>, compare: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        self.path.push_str(&clip(segment, 100));
        self.trail.push(step);
        compare(self);
        self.trail.pop();
        self.path.truncate(length);
    }

    /// Whether there is still time for this much work.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work += if self.trail.len() > MAX_DEPTH { MAX_WORK + 1 } else { work };
        self.work <= MAX_WORK
    }

    pub fn is_first_visit(&mut self, old: &Shape, new: &Shape) -> bool {
        self.seen.insert((ptr::from_ref(old).addr(), ptr::from_ref(new).addr()))
    }

    /// What a value meant under the old shape, if that shape took it.
    pub fn old_meaning(&self, value: &Json, shape: &Shape) -> Option<Value> {
        meaning_as(value, shape, self.old, DecodeSettings::EXACT)
    }

    /// Whether the old shape took this value, and the new one refuses it or reads it differently.
    pub fn breaks(&self, value: &Json, old: &Shape, new: &Shape) -> bool {
        self.old_meaning(value, old).is_some_and(|before| {
            meaning_as(value, new, self.new, self.new_settings).is_none_or(|after| {
                !same_value(&before, &after) && !self.is_renamed((&before, old), (&after, new))
            })
        })
    }

    /// Whether a variant has a new name, and its old name as an alias.
    fn is_renamed(&self, (before, old): (&Value, &Shape), (after, new): (&Value, &Shape)) -> bool {
        let forms = self.new.resolve(new).alternatives().iter();
        let mut choices = forms.flat_map(|form| self.new.resolve(form).choices());
        choices.any(|it| it.value == *after && it.aliases.iter().any(|alias| before == alias))
            // Otherwise two variants have become one.
            && self.old_meaning(&after.clone().into(), old).is_none_or(|meant| meant == *before)
    }

    /// Made-up values of `form` that break. `form` is one of the forms of `old`.
    pub fn broken_samples(&self, form: &Shape, old: &Shape, new: &Shape) -> Vec<Json> {
        samples(self.old, form).into_iter().filter(|sample| self.breaks(sample, old, new)).collect()
    }

    /// Compares a position that is not a property. There, `null` is a value like any other.
    pub fn shapes(&mut self, old: &'a Shape, new: &'a Shape) {
        let null = Json::from(Value::Null);
        match (self.old.takes_null(old), self.new.takes_null(new)) {
            (true, _) if self.breaks(&null, old, new) => {
                self.add_with(Impact::Breaking, "null is no longer accepted", [null]);
            }
            (false, true) => self.add(self.addition, "null is now accepted"),
            _ => {}
        }
        self.values(old, new);
    }

    pub fn descriptions(&mut self, old: &Shape, new: &Shape) {
        if old.description != new.description {
            self.add(
                Impact::Note,
                describe_texts("the description", &old.description, &new.description),
            );
        }
    }
}
