//! Pairs each form of an old shape with a form of the new one. A shape that is no union has one form.

use std::mem::discriminant;
use std::{
    collections::{HashMap, HashSet},
    ptr,
};

use serde_json::Value;

use super::{Impact, comparison::Comparison, describe_texts};
use crate::{
    json::Json,
    shape::{Choices, Kind, Object, Schema, Shape, Types, expectation, visit_mut},
    text::clip,
};

/// The forms of a shape, through nested unions and references.
#[derive(Default)]
struct Forms<'a> {
    all: Vec<&'a Shape>,
    /// For each form, the types of which JSON Schema takes more than we do.
    narrowed: Vec<Types>,
    /// One of the unions is a `oneOf`, which refuses a value that fits two forms.
    some_exclusive: bool,
    /// One of them is an `anyOf`, where the first form that fits wins.
    some_not_exclusive: bool,
    /// One of them is an untagged enum.
    serde_picks: bool,
}

impl<'a> Forms<'a> {
    fn of(schema: &'a Schema, shape: &'a Shape) -> Self {
        let (mut forms, mut followed) = (Self::default(), HashSet::new());
        let mut waiting = vec![(shape, Types::NONE)];
        while let Some((shape, outer)) = waiting.pop() {
            let narrowed = Types::union([outer, shape.narrowed]);
            match &shape.kind {
                Kind::Null => {}
                Kind::Ref(index) => waiting
                    .extend(followed.insert(index).then(|| (schema.resolve(shape), narrowed))),
                Kind::Union(union) => {
                    forms.some_exclusive |= union.exclusive && !union.tagged;
                    forms.some_not_exclusive |= !union.exclusive;
                    forms.serde_picks |= union.serde_picks;
                    waiting.extend(union.branches.iter().rev().map(|branch| (branch, narrowed)));
                }
                _ => {
                    forms.all.push(shape);
                    forms.narrowed.push(narrowed);
                }
            }
        }
        forms
    }

    fn objects(&self) -> usize {
        self.all.iter().filter(|form| as_object(form).is_some()).count()
    }
}

impl<'a> Comparison<'a> {
    /// Compares the values other than `null`.
    pub fn values(&mut self, old: &'a Shape, new: &'a Shape) {
        self.descriptions(old, new);
        let (before, after) = (Forms::of(self.old, old), Forms::of(self.new, new));
        if !self.spend(1 + before.all.len() * after.all.len()) {
            return;
        }
        if before.some_exclusive && !before.some_not_exclusive && after.some_not_exclusive {
            self.add(Impact::Widening, "a value may now fit several forms: `oneOf` became `anyOf`");
        }
        let has_variants = before.objects() > 1 || after.objects() > 1;
        let mut is_paired = vec![false; after.all.len()];
        let mut is_replaced = false;
        for (old_place, &form) in before.all.iter().enumerate() {
            if let Some(values) = listed_values(form, &after) {
                self.listed(&values, old, new);
                // The values are accepted, but serde may now give them to another variant.
                let partner =
                    self.partner(form, &after, has_variants).filter(|_| after.serde_picks);
                if partner
                    .is_some_and(|place| self.has_new_rival((&before, old_place), (&after, place)))
                {
                    self.rival_added(form, old, new);
                }
                continue;
            }
            let Some(place) = self.partner(form, &after, has_variants) else {
                is_replaced = before.all.len() == 1;
                self.form_removed(form, old, new, is_replaced);
                continue;
            };
            is_paired[place] = true;
            let partner = after.all[place];
            if self.is_first_visit(form, partner) {
                if !ptr::eq(form, old) && !ptr::eq(partner, new) {
                    self.descriptions(form, partner);
                }
                let outer = self.variant;
                let tag = as_object(form).and_then(Object::tag).filter(|_| has_variants);
                self.variant = tag.map(|(_, tag)| tag).or(outer);
                self.forms(form, partner);
                self.variant = outer;
            }
            if self.has_new_rival((&before, old_place), (&after, place)) {
                self.rival_added(form, old, new);
            }
        }
        let added =
            after.all.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired && !is_replaced);
        for (form, _) in added {
            self.form_added(form, &before, old);
        }
    }

    fn rival_added(&mut self, form: &Shape, old: &Shape, new: &Shape) {
        let message =
            format!("{} may now also fit another of its forms", expectation(self.old, form));
        self.add_with(Impact::Unknown, message, self.broken_samples(form, old, new));
    }

    /// Gives each listed value to both decoders, so this comparison is exact.
    fn listed(&mut self, values: &[Json], old: &Shape, new: &Shape) {
        let broken: Vec<_> = values.iter().filter(|value| self.breaks(value, old, new)).collect();
        if !broken.is_empty() {
            let verb = if broken.len() == 1 { "is" } else { "are" };
            let message = format!("{} {verb} no longer accepted", in_words(&broken));
            self.add_with(Impact::Breaking, message, broken.into_iter().cloned());
        }
    }

    fn form_added(&mut self, form: &Shape, before: &Forms<'_>, old: &Shape) {
        let Some(values) = listed_values(form, &Forms::default()) else {
            // A list of values is a bound, and a form beside it lifts that bound.
            let was_listed = before.all.iter().all(|it| as_choices(it).is_some());
            // So does a second form of one type, such as any string beside one with a pattern.
            let is_twin = |old: &&Shape| discriminant(&old.kind) == discriminant(&form.kind);
            let lifts_bound = was_listed || before.all.iter().any(is_twin);
            let impact = if lifts_bound && as_object(form).is_none() {
                Impact::Widening
            } else {
                self.addition
            };
            return self.add(impact, format!("it now also takes {}", expectation(self.new, form)));
        };
        let is_old = |value: &Json| self.old_meaning(value, old).is_some();
        let mut other_names = HashSet::new();
        for choice in form.choices().iter().filter(|it| !it.aliases.is_empty()) {
            let aliases = choice.aliases.iter().map(|alias| Json::from(alias.as_str()));
            let names = Vec::from_iter(aliases.chain([choice.value.clone().into()]));
            if names.iter().any(is_old) {
                other_names.extend(names.iter().map(Json::to_text));
            }
        }
        let (renamed, added): (Vec<_>, Vec<_>) = (values.iter().filter(|value| !is_old(value)))
            .partition(|value| other_names.contains(&value.to_text()));
        if !added.is_empty() {
            self.add(self.addition, format!("it now also takes {}", in_words(&added)));
        }
        if !renamed.is_empty() {
            let message =
                format!("it also takes {} as another name of a value", in_words(&renamed));
            self.add_name(Impact::Safe, message);
        }
        let Some(old) = before.all.iter().find_map(|form| as_choices(form)) else { return };
        let old: HashMap<_, _> = old.iter().map(|it| (it.value.to_string(), it)).collect();
        for now in form.choices() {
            let earlier = old.get(&now.value.to_string());
            let Some(earlier) = earlier.filter(|it| it.description != now.description) else {
                continue;
            };
            let what = format!("the description of {}", in_words(&[&now.value.clone().into()]));
            let message = describe_texts(&what, &earlier.description, &now.description);
            match now.value.is_number() && earlier.description.is_empty() {
                true => self.add_name(Impact::Note, message),
                false => self.add(Impact::Note, message),
            }
        }
    }

    /// The place of the new form that is most like this old one.
    fn partner(&self, form: &Shape, after: &Forms<'_>, has_variants: bool) -> Option<usize> {
        let likeness = |other: &Shape| {
            let shared = match (as_object(form), as_object(other)) {
                (Some(old), Some(new)) if has_variants && have_other_tags(old, new) => return None,
                (Some(old), Some(new)) => {
                    let shared = old
                        .fields
                        .iter()
                        .filter(|it| new.position_of_key(&it.name).is_some())
                        .count();
                    if has_variants && shared == 0 && !old.fields.is_empty() {
                        return None;
                    }
                    (shared, shared == new.fields.len())
                }
                _ => (0, false),
            };
            let is_same_kind =
                std::mem::discriminant(&form.kind) == std::mem::discriminant(&other.kind);
            let is_equal = after.all.len() > 1 && form.kind == other.kind;
            Some((is_equal, is_same_kind, shared))
        };
        let comparable =
            after.all.iter().enumerate().filter(|(_, it)| self.is_comparable(&form.kind, &it.kind));
        let scored = comparable.filter_map(|(place, other)| Some((likeness(other)?, place)));
        scored.rev().max_by_key(|(score, _)| *score).map(|(_, place)| place)
    }

    /// Whether a new *rival* appeared. A rival is another form that may take this form's values, or
    /// make them ambiguous. It is new unless an equal form was a rival before.
    fn has_new_rival(
        &self,
        (before, old_place): (&Forms<'_>, usize),
        (after, place): (&Forms<'_>, usize),
    ) -> bool {
        let form = before.all[old_place];
        let is_scalar = matches!(form.kind, Kind::Integer(_) | Kind::Number(_) | Kind::String(_));
        // A number is repaired into JSON text only if no other form takes numbers.
        let needs_repair = matches!(form.kind, Kind::Integer(_) | Kind::Number(_))
            && matches!(after.all[place].kind, Kind::JsonText(_));
        // Without `oneOf` the first form that fits wins.
        let rivals = if after.some_exclusive || needs_repair { after.all.len() } else { place };
        // How many of the old forms already competed with this one in the same way.
        let old_rivals = match after.some_exclusive {
            true if before.some_exclusive && !before.some_not_exclusive => before.all.len(),
            true if after.some_not_exclusive
                && before.some_exclusive
                && before.all == after.all =>
            {
                before.all.len()
            }
            true => 0,
            false if before.serde_picks == after.serde_picks => old_place,
            false => 0,
        };
        (0..rivals).filter(|other| *other != place).any(|other| {
            let rival = after.all[other];
            let reads_alike = is_scalar
                && !needs_repair
                && !after.some_exclusive
                && !after.serde_picks
                && !matches!(rival.kind, Kind::JsonText(_) | Kind::Decimal(_));
            !reads_alike
                && self.may_overlap(form, rival, after.narrowed[other], after)
                && !(0..old_rivals)
                    .any(|old| old != old_place && self.is_unchanged(before.all[old], rival))
        })
    }

    /// Whether a value of the old form may fit the rival.
    fn may_overlap(&self, form: &Shape, rival: &Shape, narrowed: Types, after: &Forms<'_>) -> bool {
        let is_loose = after.some_exclusive || after.serde_picks;
        // `oneOf` and serde judge the natural value, and serde can read a struct from an array.
        let types = |schema: &Schema, shape: &Shape| match schema.types(shape) {
            _ if is_loose && matches!(shape.kind, Kind::JsonText(_) | Kind::Wrapped(_)) => {
                Types::ALL
            }
            _ if is_loose && matches!(shape.kind, Kind::Entries(_) | Kind::Positions(_)) => {
                Types::CONTAINER
            }
            types => types,
        };
        let (own, others) = (types(self.old, form), types(self.new, rival));
        if after.some_exclusive && own.overlaps(narrowed)
            || after.serde_picks && own.overlaps(Types::ARRAY) && others.overlaps(Types::OBJECT)
        {
            return true;
        }
        let (Kind::Object(old), Kind::Object(new)) = (&form.kind, &rival.kind) else {
            return own.overlaps(others);
        };
        let is_closed = |object: &Object| object.rest.is_none() && object.spread().is_none();
        let requires_other = |one: &Object, other: &Object| {
            is_closed(other)
                && one.fields.iter().any(|it| {
                    it.required
                        && other.natural_field(it.natural_name()).is_none()
                        && other.alias_position(it.natural_name()).is_none()
                        && it.aliases.iter().all(|alias| other.natural_field(alias).is_none())
                })
        };
        let ignores_unknown = is_loose && new.lenient;
        !(have_other_tags(old, new)
            || requires_other(new, old)
            || !ignores_unknown && requires_other(old, new))
    }

    /// Whether two forms take the same values. They may be described differently.
    fn is_unchanged(&self, old: &Shape, new: &Shape) -> bool {
        // An alias matters only if it is a name that old calls could hold.
        let is_old_name = |name: &String| {
            self.old.shapes().any(|shape| {
                shape.fields().iter().any(|it| it.name == *name)
                    || shape.choices().iter().any(|it| it.value == *name)
            })
        };
        let bare = |shape: &Shape| bare(shape, &is_old_name);
        let (old, has_reference) = bare(old);
        let definitions = |schema: &Schema| -> Vec<_> {
            schema.definitions.iter().map(|it| bare(&it.shape).0).collect()
        };
        old == bare(new).0 && (!has_reference || definitions(self.old) == definitions(self.new))
    }
}

/// The shape without descriptions and with only the aliases to `keep`, and whether it has a reference.
fn bare(shape: &Shape, keep: &dyn Fn(&String) -> bool) -> (Shape, bool) {
    let (mut bare, mut has_reference) = (shape.clone(), false);
    visit_mut(&mut bare, &mut |inner| {
        inner.description.clear();
        match &mut inner.kind {
            Kind::Ref(_) => has_reference = true,
            Kind::Choice(choices) => {
                for choice in choices.edit() {
                    choice.description.clear();
                    choice.aliases.retain(keep);
                }
            }
            Kind::Object(object) => object.fields.iter_mut().for_each(|it| it.aliases.retain(keep)),
            _ => {}
        }
    });
    (bare, has_reference)
}

fn as_object(form: &Shape) -> Option<&Object> {
    match &form.kind {
        Kind::Object(object) | Kind::Wrapped(object) => Some(object),
        _ => None,
    }
}

fn as_choices(form: &Shape) -> Option<&Choices> {
    match &form.kind {
        Kind::Choice(choices) => Some(choices),
        _ => None,
    }
}

/// Whether a property that `old` requires has a constant in each, and not the same one.
fn have_other_tags(old: &Object, new: &Object) -> bool {
    let mut tags = old
        .fields
        .iter()
        .filter(|it| it.required)
        .filter_map(|it| Some((it, it.shape.constant()?)));
    tags.any(|(field, tag)| {
        new.natural_field(field.natural_name())
            .is_some_and(|it| it.shape.constant().is_some() && !it.shape.is_tag_for(tag))
    })
}

/// All values of a form that has few. A small range counts where the new shape lists its values.
fn listed_values(form: &Shape, after: &Forms<'_>) -> Option<Vec<Json>> {
    match &form.kind {
        Kind::Boolean => Some(vec![true.into(), false.into()]),
        Kind::Choice(choices) => {
            let aliases = choices.iter().flat_map(|it| &it.aliases).map(|it| it.as_str().into());
            Some(choices.iter().map(|choice| choice.value.clone().into()).chain(aliases).collect())
        }
        Kind::Integer(range)
            if range.max.abs_diff(range.min) < 256
                && after.all.iter().any(|it| as_choices(it).is_some()) =>
        {
            let numbers = (range.min..=range.max).map(serde_json::Number::from_i128);
            numbers.map(|number| Some(Value::Number(number?).into())).collect()
        }
        _ => None,
    }
}

fn in_words(values: &[&Json]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> = values
        .iter()
        .take(SHOWN)
        .map(|value| clip(&value.to_value().to_string(), 100).into_owned())
        .collect();
    match values.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
