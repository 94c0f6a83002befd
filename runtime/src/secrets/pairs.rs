//! Finds the value after a secret's name: in a query, a header, `name=value`, JSON or `Debug` output.

use std::ops::Range;

use super::{
    REDACTED,
    names::{Name, Secrecy, is_listed, looks_generated},
    shapes::is_in_word,
    take_while,
};

const SCHEMES: &str = "bearer basic token apikey api-key key bot negotiate ntlm ssws";
/// The credential of these schemes is a list that fills the line.
const LIST_SCHEMES: &str = "digest oauth aws4-hmac-sha256";
/// A value with one of these words says something about a secret, as in `"password": "too short"`.
const REMARKS: &str = "must should cannot can't not required expected missing invalid incorrect \
    wrong expired too blank empty null none true false";
/// A longer value is always taken and skipped. So no part of a text is read more than a few times.
const LONGEST_REMARK: usize = 200;

/// The value after a name.
struct Value {
    place: Range<usize>,
    /// Quotes or a tight `=` show that this is data. After `name: `, a sentence may go on.
    is_data: bool,
    is_quoted: bool,
}

/// The places of the secrets that follow the word at `word`, if that word is a secret's name.
pub(super) fn secrets_after(text: &[u8], word: Range<usize>, in_query: bool) -> Vec<Range<usize>> {
    let (before, written) = (&text[..word.start], &text[word.clone()]);
    let is_option = written.starts_with(b"--");
    let Some((start, is_tight)) = value_start(text, word.clone(), is_option) else {
        return Vec::new();
    };
    // Prose writes "API key" as two words.
    let with_kind = &text[word.start.saturating_sub("api ".len())..word.end];
    let name =
        Name::new(if with_kind.eq_ignore_ascii_case(b"api key") { with_kind } else { written });
    let in_query = in_query && matches!(before.last(), Some(b'?' | b'&' | b';'));
    let value = || value_at(text, start, is_tight, in_query);
    if name.ends_in("cookie") {
        let list = inside_wrappers(&text[start..]);
        let is_quoted = matches!(list, [b'"' | b'\'', ..]);
        return cookies(text, if is_quoted { text.len() - list.len() + 1 } else { start });
    }
    let is_variable = written.contains(&b'_') && !written.iter().any(u8::is_ascii_lowercase);
    let is_working_directory = written == b"PWD" && text.get(start) == Some(&b'/');
    let place = if is_working_directory {
        None
    } else if name.ends_in("authorization") {
        authorization(text, value())
    } else if name.is_secret() || ((in_query || is_option) && name.is_secret_in_query()) {
        secret(text, value())
    } else if is_variable && name.is_secret_in_query() {
        secret(text, Value { is_data: false, ..value() })
    } else {
        None
    };
    place.into_iter().collect()
}

/// Where a value starts after the name at `word`, and whether a bare `=` joins the two.
fn value_start(text: &[u8], word: Range<usize>, is_option: bool) -> Option<(usize, bool)> {
    let is_in_tuple = text[..word.start].ends_with(b"(\"") || text[..word.start].ends_with(b"('");
    let rest = match &text[word.end..] {
        [b'"' | b'\'', rest @ ..] | rest => rest,
    };
    let value = match skip_spaces(rest) {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        [b'=', b'>', value @ ..] | [b'=' | b':', value @ ..] => value,
        [b',', value @ ..] if is_in_tuple => value,
        value if is_option => value,
        _ => return None,
    };
    let value = skip_spaces(value);
    let start = text.len() - value.len();
    Some((start, text[word.end..start] == *b"="))
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    &text[take_while(text, |byte| byte == b' ' || byte == b'\t').len()..]
}

fn value_at(text: &[u8], start: usize, is_tight: bool, in_query: bool) -> Value {
    let inner = inside_wrappers(&text[start..]);
    if let [quote @ (b'"' | b'\''), quoted @ ..] = inner
        && !in_query
    {
        let start = text.len() - quoted.len();
        let place = start..start + quoted_length(quoted, *quote);
        return Value { place, is_data: true, is_quoted: true };
    }
    let place = start..start + bare_length(&text[start..], in_query);
    let is_number = text[place.clone()].iter().all(u8::is_ascii_digit)
        && matches!(skip_spaces(&text[place.end..]), [b',' | b'}', ..]);
    Value { place, is_data: is_tight || is_number, is_quoted: false }
}

/// `Debug` puts a string inside `Some(`, `Secret(`, `[` or `b`, and on a line of its own.
fn inside_wrappers(mut text: &[u8]) -> &[u8] {
    for _ in 0..3 {
        match &text[take_while(text, |byte| byte.is_ascii_alphabetic()).len()..] {
            [b'(' | b'[', inner @ ..] => text = inner.trim_ascii_start(),
            _ => break,
        }
    }
    text.strip_prefix(b"b").unwrap_or(text)
}

/// A string that is not closed reaches to the end of its line.
fn quoted_length(text: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while text.get(at).is_some_and(|byte| *byte != quote && *byte != b'\n') {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

/// A password may hold punctuation, so a delimiter ends it only before another name.
fn bare_length(text: &[u8], in_query: bool) -> usize {
    let is_end = |at: &usize| match &text[*at..] {
        [b'&' | b'#' | b'<' | b'>', ..] if in_query => true,
        [b'&' | b';' | b',', rest @ ..] => {
            rest.get(take_while(rest, is_in_word).len()) == Some(&b'=')
        }
        [b'"', ..] | [b'\\', b'"' | b'n', ..] => true,
        rest => rest[0].is_ascii_whitespace(),
    };
    let value = &text[..(0..text.len()).find(is_end).unwrap_or(text.len())];
    let closing = value.iter().rev().take(4).take_while(|byte| b".,;:)]}'`".contains(byte));
    value.len() - closing.count()
}

fn secret(text: &[u8], Value { place, is_data, .. }: Value) -> Option<Range<usize>> {
    let value = &text[place.clone()];
    let is_secret = value.len() > LONGEST_REMARK
        || (!is_placeholder(value) && !is_remark(value) && (is_data || looks_generated(value)));
    is_secret.then_some(place)
}

/// As in `set API_KEY=<your key>`.
fn is_placeholder(value: &[u8]) -> bool {
    let is_hidden = String::from_utf8_lossy(value).chars().all(|c| "*.…".contains(c));
    // A bare value has lost its closing bracket.
    let is_redacted = REDACTED.as_bytes().strip_prefix(value).is_some_and(|rest| rest.len() <= 1);
    let is_reference = match value {
        [b'$', b'{', ..] | [b'{', ..] => true,
        [b'<', name @ ..] => !looks_generated(name),
        [b'$', name @ ..] => name.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_'),
        _ => false,
    };
    is_hidden || is_redacted || is_reference
}

fn is_remark(value: &[u8]) -> bool {
    let value = String::from_utf8_lossy(value);
    value.split(' ').any(|word| is_listed(REMARKS, word.trim_end_matches(['.', ','])))
}

/// The scheme stays, since it tells the reader what kind of credential was sent.
fn authorization(text: &[u8], value: Value) -> Option<Range<usize>> {
    let rest = &text[value.place.start..];
    let scheme = take_while(rest, is_in_word);
    let start = value.place.start + scheme.len() + 1;
    let is_among = |schemes| {
        rest.get(scheme.len()) == Some(&b' ')
            && is_listed(schemes, &String::from_utf8_lossy(scheme))
    };
    let end = if value.is_quoted && (is_among(SCHEMES) || is_among(LIST_SCHEMES)) {
        value.place.end
    } else if is_among(SCHEMES) {
        start + bare_length(&text[start..], false)
    } else if is_among(LIST_SCHEMES) {
        start + take_while(&text[start..], |byte| byte != b'\n').len()
    } else {
        return secret(text, value);
    };
    // As in "Authorization: Bearer token required".
    let first = take_while(&text[start..end], |byte| byte != b' ');
    let is_prose = is_listed("token header is", &String::from_utf8_lossy(first));
    secret(text, Value { place: start..end, is_data: !is_prose, ..value })
}

/// The secret values in a list such as `session=…; theme=dark`.
fn cookies(text: &[u8], mut at: usize) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    // A header holds few cookies, and the limit keeps the work linear.
    for _ in 0..50 {
        let name = take_while(&text[at..], |byte| is_in_word(byte) || byte == b'.');
        let Some(rest) = text[at + name.len()..].strip_prefix(b"=") else { break };
        let value =
            take_while(rest, |byte| !byte.is_ascii_whitespace() && !b";\"'\\".contains(&byte));
        let start = text.len() - rest.len();
        if value.len() > LONGEST_REMARK
            || (Secrecy::of(name, value) != Secrecy::Public && !is_placeholder(value))
        {
            places.push(start..start + value.len());
        }
        let Some(next) = rest[value.len()..].strip_prefix(b";") else { break };
        at = text.len() - skip_spaces(next).len();
    }
    places
}
