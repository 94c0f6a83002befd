//! Strings that differ, and that some types read as one value: `::1` and `0::1`, or `1.0` and `1.00`.

use std::{
    net::{Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
};

use crate::json::Digits;

/// The kind of type for which several spellings are one value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Notation {
    Number,
    Url,
    /// An address, a UUID, a date or a time.
    Other,
}

/// A spelling that `text` shares with every string that some type may read as the same value.
/// `None` means that `text` is that spelling. A path has no notation, because any text is a path.
#[inline]
pub(super) fn usual_spelling(text: &str) -> Option<(Option<Notation>, String)> {
    let is_plain_word = text.len() < 32
        && text.starts_with(char::is_alphabetic)
        && !text.bytes().any(|byte| byte == b':' || byte == b'/');
    if is_plain_word { None } else { respelt(text) }
}

fn respelt(text: &str) -> Option<(Option<Notation>, String)> {
    if let Some(usual) = url(text) {
        return Some((Some(Notation::Url), usual));
    }
    let path = text.contains('/').then(|| Path::new(text).components().collect::<PathBuf>());
    let path = path.map(|path| path.to_string_lossy().into_owned());
    let text = path.as_deref().unwrap_or(text);
    let other = uuid(text).or_else(|| ip_address(text)).or_else(|| moment(text));
    (other.map(|usual| (Some(Notation::Other), usual)))
        .or_else(|| number(text).map(|digits| (Some(Notation::Number), digits.scientific())))
        .or_else(|| path.clone().map(|usual| (None, usual)))
}

/// Whether `text` is a number with more digits than rust_decimal holds.
pub(super) fn is_wide(text: &str) -> bool {
    text.len() > 28 && number(text).is_some_and(|digits| !digits.fits_rust_decimal())
}

/// Reads a number. Decimal types also take `+1`, `01`, `.5`, `1.` and `1_000`.
fn number(text: &str) -> Option<Digits> {
    let text = text.strip_prefix('+').unwrap_or(text).replace('_', "");
    let (sign, text) = text.strip_prefix('-').map_or(("", &*text), |rest| ("-", rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    mantissa.find(|c: char| c.is_ascii_digit())?;
    Digits::parse(&format!("{sign}0{whole}.{fraction}0e{exponent}"))
}

fn uuid(text: &str) -> Option<String> {
    let digits = text.strip_prefix("urn:uuid:").unwrap_or(text).trim_matches(['{', '}']);
    let digits = digits.replace('-', "").to_ascii_lowercase();
    (digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

fn ip_address(text: &str) -> Option<String> {
    let (ip, prefix) = text.split_once('/').unwrap_or((text, ""));
    let network = ip.parse::<Ipv6Addr>().map(|ip| format!("{ip}/{prefix}"));
    network.or_else(|_| text.parse::<SocketAddr>().map(|socket| socket.to_string())).ok()
}

/// A date, a time of day, or both with an offset: as seconds, and the digits of their fraction.
fn moment(text: &str) -> Option<String> {
    let numbers = |text: &str, between| -> Option<Vec<i64>> {
        text.split(between).map(|it| it.parse::<u16>().ok().map(i64::from)).collect()
    };
    let seconds_of = |clock: &str| match *numbers(clock, ':')? {
        [hour, minute] => Some(hour * 3600 + minute * 60),
        [hour, minute, second] => Some(hour * 3600 + minute * 60 + second),
        _ => None,
    };
    let alone = if text.contains(':') { ("0-1-1", text) } else { (text, "0:0") };
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or(alone);
    let (time, zone) = time.split_at(time.find(['Z', 'z', '+', '-', ' ']).unwrap_or(time.len()));
    // An offset is `+01:00`, `+0100` or `+01`, and a zone's name may follow it.
    let digits = zone.split('[').next()?.replace(|c: char| !c.is_ascii_digit(), "");
    let clock = i64::from(format!("{digits:0<4}").parse::<u16>().ok()?);
    let is_west = zone.trim_start().starts_with('-');
    let offset = (clock / 100 * 3600 + clock % 100 * 60) * if is_west { -1 } else { 1 };
    let [year, month @ 1..=12, day] = *numbers(date, '-')? else { return None };
    // The year starts in March here, so that a leap day comes last.
    let (year, month) = (year + 400 - i64::from(month < 3), (month + 9) % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    let (clock, fraction) = time.split_once('.').unwrap_or((time, ""));
    let seconds = days * 86400 + seconds_of(clock)? - offset;
    Some(format!("{seconds}s{}", fraction.trim_end_matches('0')))
}

fn url(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://")?;
    let (host, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let (path, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    let (scheme, host) = (scheme.to_ascii_lowercase(), host.to_lowercase());
    let host = match &*scheme {
        "http" | "ws" => host.trim_end_matches(":80"),
        "https" | "wss" => host.trim_end_matches(":443"),
        _ => &host,
    };
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    let escape = |byte: u8| match byte.is_ascii_graphic() && !b"\"<>".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let rest: String = (segments.join("/") + query).bytes().map(escape).collect();
    Some(format!("{scheme}://{host}/{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike(a: &str, b: &str) -> bool {
        let usual = |text: &str| usual_spelling(text).map_or(text.to_owned(), |(_, usual)| usual);
        usual(a) == usual(b)
    }

    #[test]
    fn spellings_of_one_value_are_alike() {
        for (a, b) in [
            ("+01.50", "15e-1"),
            ("-0", ".0"),
            ("1_000", "1000."),
            ("[::1]:80", "[0::0001]:080"),
            ("FE80::/10", "fe80:0::/10"),
            ("2028-03-01T00:30:00+01:00", "2028-02-29 23:30:00.000z"),
            ("2027-01-01T00:00:00Z", "2026-12-31T19:00:00-05:00"),
            ("2027-1-5", "2027-01-05"),
            ("2027-01-01T01:00:00+0100", "2027-01-01 00:00:00 UTC"),
            ("2027-01-01T01:00:00+01", "2027-01-01T00:00:00Z"),
            ("https://shop.test/é?q=a b", "https://shop.test/%C3%A9?q=a%20b"),
            ("2027/", "2027"),
            ("9:00", "09:00:00"),
            ("HTTPS://Shop.test:443", "https://shop.test/a/../"),
            ("docs/", "docs"),
            ("a//b/./c", "a/b/c"),
        ] {
            assert!(are_alike(a, b), "{a} {b}");
        }
    }

    #[test]
    fn other_values_are_not() {
        for (a, b) in [
            ("10", "1"),
            ("1.05", "1.5"),
            ("-1", "1"),
            ("a", "A"),
            ("::1", "::10"),
            ("2027-03-01", "2027-02-28"),
            ("09:00:00.5", "09:00:00.05"),
            ("https://shop.test/a", "https://shop.test/a/"),
            ("a/../b", "b"),
            ("redis://cache:443/", "redis://cache/"),
        ] {
            assert!(!are_alike(a, b), "{a} {b}");
        }
    }
}
