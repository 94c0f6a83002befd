//! The values of JSON Schema's `format` keyword, and their checks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StringFormat {
    pub name: String,
    known: Option<usize>,
}

/// A format's name, a valid value, and its check.
type Known = (&'static str, &'static str, fn(&str) -> bool);

/// The formats of JSON Schema itself come first, then those that schemars adds.
const KNOWN: [Known; 14] = [
    ("date", "2030-01-31", is_date),
    ("date-time", "2030-01-31T09:30:00Z", |text| after_date(text).is_some_and(is_time)),
    ("time", "09:30:00Z", is_time),
    ("duration", "PT1H30M", is_duration),
    ("email", "name@example.com", is_email),
    ("hostname", "example.com", is_hostname),
    ("ipv4", "192.0.2.1", |text| text.parse::<Ipv4Addr>().is_ok()),
    ("ipv6", "2001:db8::1", |text| text.parse::<Ipv6Addr>().is_ok()),
    ("uuid", "123e4567-e89b-42d3-a456-426614174000", is_uuid),
    ("uri", "https://example.com/page", is_uri),
    ("ip", "192.0.2.1", |text| text.parse::<IpAddr>().is_ok()),
    ("partial-time", "09:30:00", is_local_time),
    ("partial-date-time", "2030-01-31T09:30:00", |t| after_date(t).is_some_and(is_local_time)),
    ("zoned-date-time", "2030-01-31T09:30:00+00:00[UTC]", |t| after_date(t).is_some()),
];
const STANDARD: usize = 10;

impl StringFormat {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), known: KNOWN.iter().position(|known| known.0 == name) }
    }

    /// A format that is not known admits everything.
    pub fn admits(&self, text: &str) -> bool {
        self.known.is_none_or(|index| KNOWN[index].2(text))
    }

    pub fn sample(&self) -> Option<&'static str> {
        self.known.map(|index| KNOWN[index].1)
    }

    pub fn is_standard(&self) -> bool {
        self.known.is_some_and(|index| index < STANDARD)
    }
}

/// The numbers in `text`, if it is groups of exactly these many digits between separators.
fn groups<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[u32; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        let digits = |part: &&str| part.len() == width && part.bytes().all(|b| b.is_ascii_digit());
        *number = parts.next().filter(digits)?.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

fn is_date(text: &str) -> bool {
    groups(text, '-', [4, 2, 2]).is_some_and(|[year, month, day]| {
        let days = match month {
            2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            1..=12 => 31,
            _ => 0,
        };
        (1..=days).contains(&day)
    })
}

fn after_date(text: &str) -> Option<&str> {
    let (date, time) = text.split_once(['T', 't'])?;
    is_date(date).then_some(time)
}

fn is_hours_and_minutes(text: &str) -> bool {
    groups(text, ':', [2, 2]).is_some_and(|[hour, minute]| hour < 24 && minute < 60)
}

fn is_clock(text: &str) -> bool {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    groups(whole, ':', [2, 2, 2]).is_some_and(|[h, m, s]| h < 24 && m < 60 && s <= 60)
        && !fraction.is_empty()
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_local_time(text: &str) -> bool {
    is_clock(text) || is_hours_and_minutes(text)
}

fn is_time(text: &str) -> bool {
    match (text.strip_suffix(['Z', 'z']), text.split_once(['+', '-'])) {
        (Some(clock), _) => is_clock(clock),
        (None, Some((clock, offset))) => is_clock(clock) && is_hours_and_minutes(offset),
        (None, None) => false,
    }
}

/// ISO 8601, with the sign and the fractions that Rust's time crates write.
fn is_duration(text: &str) -> bool {
    fn has_units(mut text: &str, units: &str) -> bool {
        for unit in units.chars() {
            let Some((amount, rest)) = text.split_once(unit) else { continue };
            let is_digits = |part: &str| part.parse::<u128>().is_ok() && !part.starts_with('+');
            if !amount.splitn(2, '.').all(is_digits) {
                return false;
            }
            text = rest;
        }
        text.is_empty()
    }
    let Some(body) = text.strip_prefix('-').unwrap_or(text).strip_prefix('P') else { return false };
    let (date, time) = body.split_once('T').unwrap_or((body, ""));
    !body.is_empty() && !body.ends_with('T') && has_units(date, "YMWD") && has_units(time, "HMS")
}

fn is_hostname(text: &str) -> bool {
    text.is_ascii() && is_domain(text)
}

fn is_domain(text: &str) -> bool {
    text.len() <= 253
        && text.split('.').all(|label| {
            (1..=63).contains(&label.len())
                && label.trim_matches('-').len() == label.len()
                && label.chars().all(|c| c.is_alphanumeric() || c == '-')
        })
}

/// One bare address. Quoted local parts are left out: they can hide spaces and a second `@`.
fn is_email(text: &str) -> bool {
    let is_atom = |atom: &str| {
        !atom.is_empty()
            && atom.chars().all(|c| c.is_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c))
    };
    text.split_once('@').is_some_and(|(local, domain)| {
        local.len() <= 64 && local.split('.').all(is_atom) && is_domain(domain)
    })
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

fn is_uri(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
            && !rest.contains(|c: char| c.is_whitespace() || c.is_control())
    })
}
