//! A shape in words, and its constraints as keywords. Schemas, refusals and docs all use these.

use serde_json::Value;

use super::{Bound, Decimal, Integer, Kind, Length, Number, Schema, Shape, Text};
use crate::text::clip;

/// One constraint on a value.
pub struct Constraint {
    /// JSON Schema's keyword for it, or an empty string if there is none.
    pub keyword: &'static str,
    /// The keyword's value.
    pub value: Value,
    /// The constraint for a reader, such as "at least 1".
    pub words: String,
}

impl Shape {
    /// The constraints that tell a person something. The range of a 32-bit integer is left out.
    pub fn limits(&self) -> impl Iterator<Item = Constraint> {
        let is_wide = |bound: &Value| bound.as_i64().is_some_and(|n| n.unsigned_abs() > 65_535);
        let all = constraints(&self.kind).into_iter();
        all.filter(move |it| !(is_width(&self.kind, &it.value) && is_wide(&it.value)))
    }
}

fn constraint(keyword: &'static str, words: &str, value: impl Into<Value>) -> Constraint {
    let value = value.into();
    Constraint { keyword, words: format!("{words} {value}"), value }
}

/// The constraints worth stating. The range of a 64-bit number is not one of them.
pub(crate) fn constraints(kind: &Kind) -> Vec<Constraint> {
    match kind {
        Kind::Integer(integer) => of_integer(integer),
        Kind::Number(number) => of_number(number),
        Kind::String(text) => of_text(text),
        Kind::Decimal(decimal) => {
            let is_own = |constraint: &Constraint| constraint.value != Decimal::PATTERN;
            let of_text = of_text(&decimal.text).into_iter().filter(is_own);
            of_number(&decimal.number).into_iter().chain(of_text).collect()
        }
        Kind::List(list) | Kind::Entries(list) => {
            let mut all = of_length(list.length, ["minItems", "maxItems"], ["item", "items"]);
            let (keyword, words) = ("uniqueItems", "no item twice".to_owned());
            all.extend(list.unique.then(|| Constraint { keyword, value: true.into(), words }));
            all
        }
        Kind::Object(object) => {
            of_length(object.length, ["minProperties", "maxProperties"], ["entry", "entries"])
        }
        _ => Vec::new(),
    }
}

fn of_integer(integer: &Integer) -> Vec<Constraint> {
    let stated = |bound: i128| {
        let is_width = [i64::MIN.into(), i64::MAX.into(), u64::MAX.into()].contains(&bound);
        let fits = (i64::MIN.into()..=u64::MAX.into()).contains(&bound);
        serde_json::Number::from_i128(bound).filter(|_| fits && !is_width)
    };
    let min = stated(integer.min).map(|min| constraint("minimum", "at least", min));
    let max = stated(integer.max).map(|max| constraint("maximum", "at most", max));
    let nonzero = integer.nonzero.then(|| constraint("", "not", 0));
    [min, max, of_step(integer.step), nonzero].into_iter().flatten().collect()
}

pub(crate) fn of_number(number: &Number) -> Vec<Constraint> {
    let stated = |bound: &Bound, forms: [(&'static str, &str); 2]| {
        let (keyword, words) = forms[usize::from(bound.exclusive)];
        let mut stated = constraint(keyword, words, short(bound.value));
        let length = bound.digits.whole_digits().max(bound.digits.fraction_digits());
        if length < 100 && !bound.digits.fits_f64() {
            stated.words = format!("{words} {}", bound.digits);
        }
        (bound.value.abs() < f32::MAX.into()).then_some(stated)
    };
    let min = stated(&number.min, [("minimum", "at least"), ("exclusiveMinimum", "more than")]);
    let max = stated(&number.max, [("maximum", "at most"), ("exclusiveMaximum", "less than")]);
    [min, max, of_step(number.step)].into_iter().flatten().collect()
}

fn of_step(step: Option<f64>) -> Option<Constraint> {
    step.map(|step| constraint("multipleOf", "a multiple of", short(step)))
}

/// Writes `5.0` as `5`.
fn short(number: f64) -> Value {
    let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
    if is_whole { (number as i64).into() } else { number.into() }
}

pub(crate) fn of_text(text: &Text) -> Vec<Constraint> {
    let mut all = of_length(text.length, ["minLength", "maxLength"], ["character", "characters"]);
    all.extend(text.patterns.iter().map(|pattern| Constraint {
        keyword: "pattern",
        value: pattern.sendable().into(),
        words: format!("matching {}", pattern.source()),
    }));
    all.extend(text.formats.iter().map(|format| Constraint {
        keyword: if format.is_standard() { "format" } else { "" },
        value: format.name.as_str().into(),
        words: match (format.sample(), format.is_standard()) {
            (Some(sample), true) => format!("in {} format, like {sample}", format.name),
            (Some(sample), false) => format!("written like {sample}"),
            (None, _) => format!("in {} format", format.name),
        },
    }));
    all.extend(text.excluded.iter().map(|key| constraint("", "not", key.as_str())));
    for Constraint { value, words, .. } in text.as_number.iter().flat_map(|range| of_number(range))
    {
        all.push(Constraint { keyword: "", value, words: format!("as a number, {words}") });
    }
    all
}

fn of_length(length: Length, keywords: [&'static str; 2], units: [&str; 2]) -> Vec<Constraint> {
    let side = |keyword, words: &str, count: usize| Constraint {
        keyword,
        value: count.into(),
        words: format!("{words} {count} {}", units[usize::from(count != 1)]),
    };
    let min = (length.min > 0).then(|| side(keywords[0], "at least", length.min));
    let max = (length.max < usize::MAX).then(|| side(keywords[1], "at most", length.max));
    min.into_iter().chain(max).collect()
}

/// What a value of this kind is called, such as "an integer".
pub(crate) fn noun(kind: &Kind) -> &'static str {
    match kind {
        Kind::Any | Kind::Choice(_) | Kind::Union(_) | Kind::Ref(_) => "a value",
        Kind::Null => "null",
        Kind::Boolean => "true or false",
        Kind::Integer(_) => "an integer",
        Kind::Number(_) => "a number",
        Kind::String(_) => "a string",
        Kind::Decimal(_) => "a decimal number",
        Kind::List(_) | Kind::Tuple(_) => "an array",
        Kind::Object(_) | Kind::Positions(_) | Kind::Wrapped(_) => "an object",
        Kind::JsonText(inner) if inner.map_parts().is_some() => "a JSON object written as a string",
        Kind::JsonText(_) => "a JSON value written as a string",
        Kind::Entries(_) => "an array of {key, value} objects",
    }
}

/// What a value of this shape must be, in words.
pub(crate) fn expectation(schema: &Schema, shape: &Shape) -> String {
    let branches = schema.resolve(shape).alternatives().iter().take(12);
    let words: Vec<_> = branches.map(|branch| one_kind(&schema.resolve(branch).kind)).collect();
    let or_null = if shape.nullable && shape.kind != Kind::Null { " or null" } else { "" };
    format!("{}{or_null}", clip(&words.join(" or "), 400))
}

fn one_kind(kind: &Kind) -> String {
    match kind {
        Kind::Choice(choices) if choices.len() == 1 => choices[0].value.to_string(),
        Kind::Choice(choices) => {
            let values: Vec<_> = choices.iter().take(100).map(|c| c.value.to_string()).collect();
            format!("one of {}", values.join(", "))
        }
        Kind::Tuple(items) => format!("an array of {} items", items.len()),
        Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object)
            if !object.fields.is_empty() && object.length == Length::default() =>
        {
            let names = object.fields.iter().take(50).map(|field| match field.shape.constant() {
                Some(tag) => format!("{}: {tag:?}", field.name),
                None => field.name.clone(),
            });
            format!("an object {{{}}}", names.collect::<Vec<_>>().join(", "))
        }
        _ => {
            let words: Vec<_> = constraints(kind).into_iter().map(|c| c.words).collect();
            let noun = noun(kind);
            if words.is_empty() {
                noun.to_owned()
            } else {
                format!("{noun} ({})", words.join(", "))
            }
        }
    }
}

/// Whether a bound is no more than the range of an integer type.
pub(crate) fn is_width(kind: &Kind, bound: &Value) -> bool {
    const WIDTHS: [i64; 10] =
        [0, -128, 127, 255, -32_768, 32_767, 65_535, -(1 << 31), (1 << 31) - 1, (1 << 32) - 1];
    matches!(kind, Kind::Integer(_)) && bound.as_i64().is_some_and(|bound| WIDTHS.contains(&bound))
}
