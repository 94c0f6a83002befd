//! The values of JSON Schema's `format` keyword, and their checks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::uri::{is_uri, is_web_address};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StringFormat {
    pub name: String,
    known: Option<usize>,
    /// The format comes from a Rust type, such as a `Url`, which reads more than the standard does.
    pub of_rust_type: bool,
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
    pub fn new(name: &str, of_rust_type: bool) -> Self {
        let known = KNOWN.iter().position(|known| known.0 == name);
        Self { name: name.to_owned(), known, of_rust_type }
    }

    /// A format that is not known admits everything.
    pub fn admits(&self, text: &str) -> bool {
        match (self.name.as_str(), self.known) {
            ("duration", _) if self.of_rust_type => is_iso_duration(text),
            ("uri", _) if self.of_rust_type => is_web_address(text),
            (_, Some(index)) => KNOWN[index].2(text),
            (_, None) => true,
        }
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

/// The minutes since midnight of `hh:mm`.
fn minutes(text: &str) -> Option<u32> {
    let [hour, minute] = groups(text, ':', [2, 2])?;
    (hour < 24 && minute < 60).then_some(hour * 60 + minute)
}

/// The minutes since midnight and the second of `hh:mm:ss`, which may have a fraction.
fn clock(text: &str) -> Option<(u32, u32)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let (hours_and_minutes, second) = whole.rsplit_once(':')?;
    let [second] = groups(second, ':', [2])?;
    (second <= 60 && is_digits(fraction)).then_some((minutes(hours_and_minutes)?, second))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_local_time(text: &str) -> bool {
    clock(text).is_some() || minutes(text).is_some()
}

fn is_time(text: &str) -> bool {
    const DAY: u32 = 24 * 60;
    let (local, minutes_to_utc) = if let Some(local) = text.strip_suffix(['Z', 'z']) {
        (local, Some(0))
    } else if let Some((local, offset)) = text.split_once('+') {
        (local, minutes(offset).map(|ahead| DAY - ahead))
    } else if let Some((local, offset)) = text.split_once('-') {
        (local, minutes(offset))
    } else {
        return false;
    };
    let (Some((minute, second)), Some(shift)) = (clock(local), minutes_to_utc) else {
        return false;
    };
    // A leap second comes only in the last minute of a UTC day.
    second < 60 || (minute + shift) % DAY == DAY - 1
}

/// RFC 3339, appendix A: whole amounts, no unit skipped between two others, and weeks alone.
fn is_duration(text: &str) -> bool {
    let units: String = text.chars().filter(|c| !c.is_ascii_digit()).collect();
    let Some(units) = units.strip_prefix('P') else { return false };
    let (date, time) = units.split_once('T').unwrap_or((units, ""));
    is_iso_duration(text) && (units == "W" || "YMD".contains(date) && "HMS".contains(time))
}

/// ISO 8601, with the sign and the fractions that Rust's time crates write.
fn is_iso_duration(text: &str) -> bool {
    fn has_units(mut text: &str, units: &str) -> bool {
        for unit in units.chars() {
            let Some((amount, rest)) = text.split_once(unit) else { continue };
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

#[cfg(test)]
mod tests {
    use super::{KNOWN, StringFormat};

    #[test]
    fn each_format_admits_its_sample() {
        for (name, sample, _) in KNOWN {
            assert!(StringFormat::new(name, false).admits(sample), "{name}");
        }
    }

    #[test]
    fn formats_follow_their_standards() {
        let cases = [
            ("time", "10:15:60Z", false),
            ("time", "00:59:60+01:00", true),
            ("date-time", "2030-06-30T18:59:60-05:00", true),
            ("date-time", "2030-06-30T23:59:60-05:00", false),
            ("date", "2100-02-29", false),
            ("duration", "P2Y3W", false),
            ("duration", "PT1.5S", false),
            ("duration", "P3W", true),
            ("duration", "P1M2DT3H", true),
            ("uri", "https://example.com:port/", false),
            ("uri", "https://example.com/%zz", false),
            ("uri", "https://example.com/<>", false),
            ("uri", "https://example.com/#a#b", false),
            ("uri", "https://a:b@[::1]:80/c?d=/e#f", true),
            ("uri", "file:///tmp/a%20b", true),
            ("email", "a@b@example.com", false),
            ("hostname", "-a.example", false),
        ];
        for (name, text, expected) in cases {
            assert_eq!(StringFormat::new(name, false).admits(text), expected, "{name}: {text}");
        }
    }

    #[test]
    fn a_rust_type_keeps_what_it_reads_beyond_the_standard() {
        let cases = [("duration", "-PT1H0.5S"), ("uri", "https://example.com/é?a[]=b|c")];
        for (name, text) in cases {
            let verdicts = [true, false].map(|typed| StringFormat::new(name, typed).admits(text));
            assert_eq!(verdicts, [true, false], "{text}");
        }
    }
}
