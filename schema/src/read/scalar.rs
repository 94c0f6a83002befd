//! Numbers, strings and listed values.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    labels::labels,
    part::Part,
    reader::{MAX_PATTERN_BYTES, Read, Reader},
};
use crate::{
    json::{Digits, identity},
    shape::{
        Bound, Choice, Decimal, Integer, Kind, Length, Number, Pattern, PatternError, Shape,
        StringFormat, Text, Types,
    },
    text::{add_line, quote},
};

const LOWER: [&str; 2] = ["minimum", "exclusiveMinimum"];
const UPPER: [&str; 2] = ["maximum", "exclusiveMaximum"];

/// Our own keyword, with the constraints of an `#[arg]` as they were written. A JSON number may not
/// hold every digit of a bound.
pub(super) const ARG_OPTIONS: &str = "x-toolwright-arg";

/// Every bound on one side.
fn bounds(parts: &[Part<'_>], [inclusive, exclusive]: [&str; 2]) -> Vec<Bound> {
    let mut bounds = Vec::new();
    for Part { schema, .. } in parts {
        // Draft 4 marks a bound as exclusive with a flag beside it.
        for (keyword, is_exclusive) in [(inclusive, schema[exclusive] == true), (exclusive, true)] {
            let Some(number) = schema[keyword].as_number() else { continue };
            let exact = schema[ARG_OPTIONS][keyword].as_str().and_then(Digits::parse);
            let digits = exact.or_else(|| Digits::parse(&number.to_string()));
            bounds.extend(digits.map(|digits| Bound::new(digits, is_exclusive)));
        }
    }
    bounds
}

/// The values that every `enum` and `const` allows, if there is any such keyword.
pub(super) fn listed_values<'a>(parts: &[Part<'a>]) -> Option<Vec<&'a Value>> {
    let lists = parts.iter().flat_map(|part| {
        let constant = part.schema.get("const").map(std::slice::from_ref);
        constant.into_iter().chain(part.schema["enum"].as_array().map(Vec::as_slice))
    });
    lists.fold(None, |so_far: Option<Vec<_>>, list| match so_far {
        None => Some(list.iter().collect()),
        Some(values) => {
            let listed: HashSet<_> = list.iter().map(identity).collect();
            Some(values.into_iter().filter(|value| listed.contains(&identity(value))).collect())
        }
    })
}

impl<'a> Reader<'a> {
    /// This is a function of its own to keep the stack frames of the recursion small in a debug
    /// build.
    pub fn read_scalar(&mut self, parts: &[Part<'a>], one: Types) -> Read {
        let kind = match one {
            Types::NULL => Kind::Null,
            Types::BOOLEAN => Kind::Boolean,
            Types::INTEGER => Kind::Integer(self.read_integer(parts)?),
            Types::NUMBER => Kind::Number(self.read_number(parts)?),
            _ => Kind::String(self.read_string(parts)?),
        };
        Ok(Some(kind.into()))
    }

    pub fn read_decimal(&mut self, parts: &[Part<'a>], nullable: bool) -> Read {
        let decimal = Decimal { number: self.read_number(parts)?, text: self.read_text(parts)? };
        Ok(Some(Shape { nullable, ..Kind::Decimal(Box::new(decimal)).into() }))
    }

    pub fn read_choice(&mut self, parts: &[Part<'a>], types: Types, all: Vec<&Value>) -> Read {
        let (text, number) = (self.read_text(parts)?, self.read_number(parts)?);
        let nonzero = parts.iter().any(Part::is_nonzero);
        let has_container = all.iter().any(|value| value.is_array() || value.is_object());
        if has_container && parts.iter().any(Part::restricts_containers) {
            self.inexact("rules for arrays or objects beside listed values cannot be enforced")?;
        }
        self.size += all.len() / 8;
        self.spend(all.len() / 8)?;
        let values = || all.iter().copied().filter(|value| types.contains(Types::of(value)));
        let admits_number = |value: f64| number.admits(value) && !(nonzero && value == 0.0);
        let labels = labels(parts);
        let (mut choices, nullable) = (Vec::new(), values().any(Value::is_null));
        for mut value in values().filter(|value| !value.is_null()).cloned() {
            if value.as_str().is_none_or(|it| text.admits(it))
                && value.as_f64().is_none_or(admits_number)
            {
                value.sort_all_objects();
                let mut description = String::new();
                for text in value
                    .is_number()
                    .then(|| labels.get(&identity(&value)))
                    .flatten()
                    .into_iter()
                    .flatten()
                {
                    self.spend_bytes(text.len())?;
                    add_line(&mut description, text);
                }
                choices.push(Choice { description, ..Choice::new(value) });
            }
        }
        if choices.is_empty() {
            return Ok(nullable.then(|| Kind::Null.into()));
        }
        Ok(Some(Shape { nullable, ..Kind::Choice(choices.into()).into() }))
    }

    fn read_integer(&mut self, parts: &[Part<'a>]) -> Result<Integer, String> {
        let nonzero = parts.iter().any(Part::is_nonzero);
        let mut integer = Integer { step: self.read_step(parts)?, nonzero, ..Integer::ANY };
        for format in parts.iter().filter_map(|part| part.text("format")) {
            let (min, max) = match format {
                "int8" => (i8::MIN.into(), i8::MAX.into()),
                "int16" => (i16::MIN.into(), i16::MAX.into()),
                "int32" => (i32::MIN.into(), i32::MAX.into()),
                // These are `isize` and `usize`, which have 32 bits on wasm32.
                "int" if self.derived => (isize::MIN as i128, isize::MAX as i128),
                "uint" if self.derived => (0, usize::MAX as i128),
                "int64" | "int" => (i64::MIN.into(), i64::MAX.into()),
                "uint8" => (0, u8::MAX.into()),
                "uint16" => (0, u16::MAX.into()),
                "uint32" => (0, u32::MAX.into()),
                "uint64" | "uint" => (0, u64::MAX.into()),
                _ => continue,
            };
            integer.min = integer.min.max(min);
            integer.max = integer.max.min(max);
        }
        for Bound { digits, exclusive, .. } in bounds(parts, LOWER) {
            let least = digits.rounded(!exclusive).saturating_add(exclusive.into());
            integer.min = integer.min.max(least);
        }
        for Bound { digits, exclusive, .. } in bounds(parts, UPPER) {
            let most = digits.rounded(exclusive).saturating_sub(exclusive.into());
            integer.max = integer.max.min(most);
        }
        if integer.min > integer.max {
            return self.fail("the minimum is above the maximum");
        }
        Ok(integer)
    }

    fn read_number(&mut self, parts: &[Part<'a>]) -> Result<Number, String> {
        let single = parts.iter().any(|part| part.text("format") == Some("float"));
        let mut number = Number { step: self.read_step(parts)?, ..Number::of_width(single) };
        // An `f32` bound of 0.1 arrives widened, as 0.10000000149.
        let narrowed = |bound: Bound| {
            if single && f64::from(bound.value as f32) == bound.value {
                return Bound::new(Digits::of(bound.value as f32), bound.exclusive);
            }
            bound
        };
        for bound in bounds(parts, LOWER).into_iter().map(narrowed) {
            if (&bound.digits, bound.exclusive) > (&number.min.digits, number.min.exclusive) {
                number.min = bound;
            }
        }
        for bound in bounds(parts, UPPER).into_iter().map(narrowed) {
            if (&bound.digits, !bound.exclusive) < (&number.max.digits, !number.max.exclusive) {
                number.max = bound;
            }
        }
        let (min, max) = (&number.min, &number.max);
        if min.digits == max.digits && (min.exclusive || max.exclusive) {
            return self.fail("no number lies between the minimum and the maximum");
        }
        if number.min.value > number.max.value {
            return self.fail("the minimum is above the maximum");
        }
        Ok(number)
    }

    fn read_step(&mut self, parts: &[Part<'a>]) -> Result<Option<f64>, String> {
        let mut steps = parts.iter().filter_map(|part| part.schema["multipleOf"].as_f64());
        let Some(step) = steps.next() else { return Ok(None) };
        if step <= 0.0 {
            return self.fail("`multipleOf` must be a number above zero");
        }
        for other in steps.filter(|other| *other != step) {
            self.inexact("a second `multipleOf` cannot be enforced")?;
            self.words.push(format!("It must be a multiple of {other}."));
        }
        Ok(Some(step))
    }

    /// A Rust type with bounds may read its number from a string too, and the bounds must hold there.
    fn read_string(&mut self, parts: &[Part<'a>]) -> Result<Text, String> {
        let mut text = self.read_text(parts)?;
        let mut keywords = LOWER.iter().chain(&UPPER).chain(&["multipleOf"]);
        if self.derived && keywords.any(|keyword| parts.iter().any(|part| part.has(keyword))) {
            text.as_number = Some(Box::new(self.read_number(parts)?));
        }
        Ok(text)
    }

    fn read_text(&mut self, parts: &[Part<'a>]) -> Result<Text, String> {
        let length = self.read_length(parts, ["minLength", "maxLength"])?;
        let mut text = Text { length, ..Text::default() };
        for part in parts {
            if let Some(source) = part.text("pattern") {
                match self.pattern(source)? {
                    Some(pattern) => text.patterns.push(pattern),
                    None => self.words.push(format!("It must match the pattern {source}")),
                }
            }
            let of_rust_type = self.derived && !part.has(ARG_OPTIONS);
            text.formats
                .extend(part.text("format").map(|name| StringFormat::new(name, of_rust_type)));
        }
        let constrains = |part: &&Part<'a>| {
            ["pattern", "minLength", "maxLength"].iter().any(|key| part.has(key))
        };
        text.of_named_type = parts.iter().find(constrains).is_some_and(|part| part.name.is_some());
        text.patterns.dedup();
        text.formats.dedup();
        Ok(text)
    }

    /// Compiles each pattern once. Each place that has it counts toward the limit, since each costs
    /// time to match.
    pub fn pattern(&mut self, source: &'a str) -> Result<Option<Pattern>, String> {
        let bytes_left = MAX_PATTERN_BYTES - self.pattern_bytes;
        let known = self.patterns.get(source).cloned();
        let pattern = match known.map_or_else(|| Pattern::new(source, bytes_left), Ok) {
            Ok(pattern) => pattern,
            Err(PatternError::TooLarge) => return self.fail_for_pattern_size(),
            Err(PatternError::Syntax(error)) => {
                self.inexact(format!("the pattern {} cannot be used: {error}", quote(source)))?;
                return Ok(None);
            }
        };
        if self.pattern_places.insert(source.as_ptr()) {
            if pattern.size() > bytes_left {
                return self.fail_for_pattern_size();
            }
            self.pattern_bytes += pattern.size();
        }
        self.patterns.insert(source, pattern.clone());
        Ok(Some(pattern))
    }

    fn fail_for_pattern_size<T>(&self) -> Result<T, String> {
        self.fail(format!("the patterns compile to more than {} MiB", MAX_PATTERN_BYTES >> 20))
    }

    pub fn read_length(&self, parts: &[Part<'a>], [min, max]: [&str; 2]) -> Result<Length, String> {
        let mut length = Length::default();
        for part in parts {
            let count = |keyword: &str| part.schema[keyword].as_f64().map(|count| count as usize);
            length.min = length.min.max(count(min).unwrap_or(0));
            length.max = length.max.min(count(max).unwrap_or(usize::MAX));
        }
        if length.min > length.max {
            return self.fail("the minimum length is above the maximum");
        }
        Ok(length)
    }
}
