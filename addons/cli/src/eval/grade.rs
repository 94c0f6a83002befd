//! Compares the calls that a model made with those expected.

use serde_json::Value;

use super::{
    arguments::remove,
    calls::{ExpectedCall, MadeCall, Try},
};

/// The expected tools that were not called, and the called tools that were not expected.
pub(super) fn unmatched_tools<'a>(
    expected: &'a [ExpectedCall],
    made: &'a [MadeCall],
) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut unexpected: Vec<_> = made.iter().map(|call| call.name.as_str()).collect();
    let mut missing = Vec::new();
    for name in expected.iter().map(|call| call.name.as_str()) {
        match unexpected.iter().position(|called| *called == name) {
            Some(place) => _ = unexpected.remove(place),
            None => missing.push(name),
        }
    }
    (missing, unexpected)
}

/// The calls that would have run. After feedback, a model may repeat each valid call once.
pub(super) fn valid_calls<'a>(tries: &'a [Try], expected: &[ExpectedCall]) -> Vec<&'a MadeCall> {
    let valid = |one: &'a Try| one.calls.iter().filter(|call| call.refusal.is_none());
    let mut calls: Vec<_> = tries.iter().take(1).flat_map(valid).collect();
    let mut not_repeated = calls.clone();
    let mut surplus = tries.iter().flat_map(valid).count().saturating_sub(expected.len());
    for call in tries.iter().skip(1).flat_map(valid) {
        let ignore: Vec<_> = expected
            .iter()
            .filter(|it| it.name == call.name)
            .flat_map(|it| it.ignore.clone())
            .collect();
        let repeat =
            ExpectedCall { name: call.name.clone(), arguments: call.arguments.clone(), ignore };
        match not_repeated.iter().position(|earlier| suits(&repeat, earlier)) {
            Some(place) if surplus > 0 => {
                not_repeated.remove(place);
                surplus -= 1;
            }
            _ => calls.push(call),
        }
    }
    calls
}

/// Whether the calls can be paired off with the expected ones, in any order.
pub(super) fn calls_match(expected: &[ExpectedCall], made: &[&MadeCall]) -> bool {
    let mut pairing = Pairing { expected, made, partners: vec![None; made.len()] };
    expected.len() == made.len()
        && (0..expected.len()).all(|wanted| pairing.pair(wanted, &mut vec![false; made.len()]))
}

/// One call can suit two expected ones, so an earlier pair may have to give way.
struct Pairing<'a> {
    expected: &'a [ExpectedCall],
    made: &'a [&'a MadeCall],
    /// For each call made, the expected call that it is paired with.
    partners: Vec<Option<usize>>,
}

impl Pairing<'_> {
    fn pair(&mut self, wanted: usize, tried: &mut [bool]) -> bool {
        for place in 0..self.made.len() {
            if !tried[place] && suits(&self.expected[wanted], self.made[place]) {
                tried[place] = true;
                if self.partners[place].is_none_or(|other| self.pair(other, tried)) {
                    self.partners[place] = Some(wanted);
                    return true;
                }
            }
        }
        false
    }
}

pub(super) fn suits(expected: &ExpectedCall, made: &MadeCall) -> bool {
    let compared = |arguments: &Value| {
        let mut arguments = arguments.clone();
        expected.ignore.iter().for_each(|path| remove(&mut arguments, path));
        arguments
    };
    expected.name == made.name
        && expected.arguments.as_ref().is_none_or(|wanted| {
            made.arguments.as_ref().is_some_and(|got| is_equal(&compared(wanted), &compared(got)))
        })
}

/// Equality, with `5` equal to `5.0`.
fn is_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_equal(a, b)))
        }
        _ => a == b,
    }
}
