//! Keeps the digits of numbers that a `Value` cannot hold.

/// An `f64` is never written with more significant digits.
const F64_DIGITS: usize = 17;

/// Turns each number that a `Value` would round into a string of its digits.
pub(crate) fn quote_long_numbers(json: &str) -> String {
    let (mut quoted, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(start) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        let (before, from_token) = rest.split_at(start);
        let (token, after) = from_token.split_at(token_length(from_token));
        let quote = if token.starts_with('"') || fits_value(token) { "" } else { "\"" };
        quoted.extend([before, quote, token, quote]);
        rest = after;
    }
    quoted + rest
}

/// The length of the string or the number that `json` starts with.
fn token_length(json: &str) -> usize {
    let mut is_escaped = false;
    let ends_string = |byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    let length = match json.strip_prefix('"') {
        Some(inside) => inside.bytes().position(ends_string).map(|end| end + 2),
        None => json.find(|c: char| !c.is_ascii_digit() && !"+-.eE".contains(c)),
    };
    length.unwrap_or(json.len())
}

fn fits_value(number: &str) -> bool {
    if !number.contains(['.', 'e', 'E']) {
        return number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok();
    }
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    let digits = mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
    digits <= F64_DIGITS && number.parse().is_ok_and(f64::is_finite)
}
