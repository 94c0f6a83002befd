//! Makes up values that fit a shape.

use serde_json::Value;

use super::pattern;
use crate::{
    json::Json,
    shape::{Integer, Kind, Number, Object, Pattern, Schema, Shape, Text},
};

const MAX_NODES: usize = 500;

impl Schema {
    /// Made-up values of a natural schema, as they are written in a format without wire forms.
    /// A Rust type may refuse any of them.
    pub fn made_up_values(&self) -> impl Iterator<Item = Json> {
        let is_wrapped = self.resolve(&self.root).as_object().is_none();
        let tries = (0..4).flat_map(|variant| [(true, variant), (false, variant)]);
        let values =
            tries.filter_map(|(all, variant)| made_up_value(self, &self.root, all, variant));
        values
            .map(move |value| if is_wrapped { Json::object([("arguments", value)]) } else { value })
    }
}

/// `all` includes the optional fields. `variant` picks other choices and branches, for another try.
pub(crate) fn made_up_value(of: &Schema, shape: &Shape, all: bool, variant: usize) -> Option<Json> {
    Maker::new(of, all).value(shape, "text", variant)
}

pub(crate) struct Maker<'a> {
    schema: &'a Schema,
    with_optional: bool,
    /// The definitions being made, none of which may contain itself.
    inside: Vec<usize>,
    nodes: usize,
}

impl<'a> Maker<'a> {
    pub fn new(schema: &'a Schema, with_optional: bool) -> Self {
        Self { schema, with_optional, inside: Vec::new(), nodes: 0 }
    }

    /// Values of different `nth` differ where they can, as the items of a set must.
    fn value(&mut self, shape: &Shape, name: &str, nth: usize) -> Option<Json> {
        self.nodes += 1;
        let made = if self.nodes > MAX_NODES { None } else { self.not_null(shape, name, nth) };
        made.or_else(|| shape.nullable.then(|| Value::Null.into()))
    }

    fn not_null(&mut self, shape: &Shape, name: &str, nth: usize) -> Option<Json> {
        Some(match &shape.kind {
            Kind::Any => text(&Text::default(), name, nth)?.into(),
            Kind::Boolean => nth.is_multiple_of(2).into(),
            Kind::Integer(range) => integer(range, nth)?.into(),
            Kind::Number(range) => number(range, nth)?.into(),
            Kind::Decimal(decimal) => number(&decimal.number, nth)?.to_string().into(),
            Kind::String(rules) => {
                let suggested =
                    suggestions(&shape.description).filter(|_| nth == 0 && !rules.is_free());
                let suggested = suggested.into_iter().find(|word| rules.admits(word));
                suggested.map(str::to_owned).or_else(|| text(rules, name, nth))?.into()
            }
            Kind::Choice(choices) => choices[nth % choices.len()].value.clone().into(),
            Kind::List(list) | Kind::Entries(list) => {
                let count = list.length.min.max(1).min(list.length.max);
                if count > MAX_NODES {
                    return None;
                }
                let positions = list.positions().take(count).enumerate();
                let items = positions.map(|(at, item)| self.value(item, name, nth + at));
                Json::Array(items.collect::<Option<_>>().or((list.length.min == 0).then(Vec::new))?)
            }
            Kind::Tuple(items) => Json::Array(
                items.iter().map(|item| self.value(item, name, nth)).collect::<Option<_>>()?,
            ),
            Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object) => {
                Json::Object(self.members(object, nth)?)
            }
            Kind::JsonText(inner) => self.value(inner, name, nth)?.to_text().into(),
            Kind::Union(union) => {
                let branches = union.branches.iter().cycle().skip(nth).take(union.branches.len());
                branches.into_iter().find_map(|branch| self.value(branch, name, nth))?
            }
            Kind::Ref(index) if !self.inside.contains(index) => {
                self.inside.push(*index);
                let made = self.value(self.schema.resolve(shape), name, nth);
                self.inside.pop();
                made?
            }
            _ => return None,
        })
    }

    pub fn members(&mut self, object: &Object, nth: usize) -> Option<Vec<(String, Json)>> {
        let mut members = Vec::new();
        let with_optional = self.with_optional || object.length.min > 0;
        for field in object.fields.iter().filter(|field| field.required || with_optional) {
            let default = field.default.clone().filter(|_| nth == 0).map(Json::from);
            match default.or_else(|| self.value(&field.shape, &field.name, nth)) {
                Some(value) => members.push((field.name.clone(), value)),
                None if field.required => return None,
                None => {}
            }
        }
        if object.length.min > MAX_NODES {
            return None;
        }
        if let Some((key, value)) = object.rest.as_deref() {
            for at in members.len()..object.length.min.max(1).min(object.length.max) {
                let entry =
                    self.value(key, "key", nth + at).zip(self.value(value, "value", nth + at));
                let Some((key, value)) = entry else { break };
                members.push((key.key_text(), value));
            }
        }
        Some(members)
    }
}

/// The words of a description that follow "such as" or the like.
fn suggestions(description: &str) -> impl Iterator<Item = &str> {
    let cues = ["such as ", "e.g. ", "like ", "example "];
    let rests = cues.into_iter().filter_map(|cue| description.split_once(cue));
    let words = rests.filter_map(|(_, rest)| rest.split_whitespace().next());
    words.map(|word| word.trim_matches(|c| ".,;:()`'\"".contains(c)))
}

fn integer(range: &Integer, nth: usize) -> Option<serde_json::Number> {
    let step = range.step.map_or(1, |step| (step as i128).max(1));
    let start = (nth as i128 + 1).saturating_mul(step).clamp(range.min, range.max) / step;
    let near = [nth as i128 * i128::from(range.min > 1), 0, 1, -1];
    let mut values = near.into_iter().map(|by| start.saturating_add(by).saturating_mul(step));
    serde_json::Number::from_i128(values.find(|value| range.admits(*value))?)
}

fn number(range: &Number, nth: usize) -> Option<f64> {
    let (min, max, step) = (range.min.value, range.max.value, range.step.unwrap_or(1.0));
    let plain = [1.5 + nth as f64, step * (nth + 1) as f64];
    let near_bounds = [min, max, min + step, max - step, min / 2.0 + max / 2.0];
    let near = plain.into_iter().chain(near_bounds);
    let on_step = near.flat_map(|value| [value, (value / step).ceil() * step]);
    on_step.into_iter().find(|value| value.abs() < 1e30 && range.admits(*value))
}

fn text(rules: &Text, name: &str, nth: usize) -> Option<String> {
    text_guesses(rules, name, nth).find(|candidate| rules.admits(candidate))
}

/// Strings that may fit, made from the rules' formats and patterns, and from `name`.
pub(crate) fn text_guesses<'a>(
    rules: &'a Text,
    name: &str,
    nth: usize,
) -> impl Iterator<Item = String> + use<'a> {
    let plain = if nth == 0 { name.to_owned() } else { format!("{nth}-{name}") };
    let length = plain.chars().count().clamp(rules.length.min, rules.length.max).min(10_000);
    let fitted = plain.chars().cycle().take(length).collect();
    let samples = rules.formats.iter().filter_map(|format| format.sample().map(str::to_owned));
    let stretches = [3 + nth, 1, rules.length.min, rules.length.min.div_ceil(2), 2, 8];
    let guess = move |own: &Pattern| stretches.map(|by| pattern::sample(own.source(), by));
    samples.chain([fitted]).chain(rules.patterns.iter().flat_map(guess))
}
