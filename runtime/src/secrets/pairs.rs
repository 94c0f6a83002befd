//! Finds the value after a secret's name: in a query, a header, `name=value`, JSON, XML or `Debug`.

use std::{iter::successors, ops::Range};

use super::{
    names::{Name, Secrecy, is_listed, looks_generated},
    values::{LONGEST_REMARK, Proof, Value, inside_wrappers, is_placeholder},
    words::{is_in_word, take_while},
};

const SCHEMES: &str = "bearer basic token apikey api-key key bot negotiate ntlm ssws";
/// The credential of these schemes is a list that fills the line.
const LIST_SCHEMES: &str = "digest oauth aws4-hmac-sha256";
/// These name a secret by themselves in a URL's query, or as a command's option.
const BARE_NAMES: &str = "key token auth sig signature appid jwt pass pw";
/// A header holds few cookies, and the limit keeps the work linear.
const MAX_COOKIES: usize = 50;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// `=` with no space around it.
    Tight,
    /// `:`, `=>`, or `=` with spaces.
    Loose,
    /// As in `("x-api-key", "…")`.
    Comma,
    Space,
    /// The `>` of an XML element.
    Element,
}

/// The places of the secrets that follow the word at `word`, if that word is a secret's name.
pub(super) fn secrets_after(text: &[u8], word: Range<usize>, in_query: bool) -> Vec<Range<usize>> {
    let (before, written) = (&text[..word.start], &text[word.clone()]);
    let Some((joint, start)) = joint_after(text, word.end) else { return Vec::new() };
    let (name, is_option) = (name_at(text, word), written.starts_with(b"--"));
    let in_query = in_query && matches!(before.last(), Some(b'?' | b'&' | b';' | b'"'));
    let is_assigned = matches!(joint, Joint::Tight | Joint::Loose | Joint::Comma);
    if is_assigned && name.ends_in("cookie") {
        return cookies(text, start);
    }
    if is_assigned && name.ends_in("authorization") {
        return authorization(text, start).into_iter().collect();
    }
    let is_working_directory =
        written.eq_ignore_ascii_case(b"pwd") && text[start..].starts_with(b"/");
    let is_in_arn = before.ends_with(b":") && joint == Joint::Loose;
    let is_variable = written.contains(&b'_') && !written.iter().any(u8::is_ascii_lowercase);
    let is_setting = in_query || is_option;
    if is_working_directory || is_in_arn {
        return Vec::new();
    }
    let for_name = if name.is_secret() || (is_setting && name.is_one_of(BARE_NAMES)) {
        Proof::None
    } else if (is_setting || is_variable) && name.is_secret_setting() {
        Proof::Generated
    } else if in_query && name.is_one_of("code") {
        Proof::LongAndGenerated
    } else {
        return Vec::new();
    };
    if joint == Joint::Element {
        return element(text, start, for_name).into_iter().collect();
    }
    // "The secret 550e8400… is not found" names a stored secret.
    if joint == Joint::Space && name.is_one_of("secret") && !is_option {
        return Vec::new();
    }
    let value = Value::at(text, start, in_query);
    let after = skip_spaces(&text[value.place.end..]);
    let indent = before.iter().rev().take_while(|byte| **byte == b' ').count();
    let fills_line = matches!(before[..before.len() - indent].last(), None | Some(b'\n'))
        && matches!(after.first(), None | Some(b'\r' | b'\n'));
    let is_number = text[value.place.clone()].iter().all(u8::is_ascii_digit)
        && matches!(after.first(), Some(b',' | b'}'));
    let for_joint = match joint {
        Joint::Tight => Proof::None,
        Joint::Loose if value.is_quoted || is_number || fills_line => Proof::None,
        Joint::Space | Joint::Comma if is_option && name.is_secret() => Proof::None,
        Joint::Comma if written.contains(&b'-') => Proof::None,
        Joint::Space if !is_option => Proof::LongAndGenerated,
        _ => Proof::Generated,
    };
    let values = successors(Some(value), |value| value.next(text));
    let secrets = values.take_while(|value| value.is_credential(text, for_name.max(for_joint)));
    secrets.map(|value| value.place).collect()
}

/// Prose writes a name as two words, such as "API key" or "access token".
fn name_at(text: &[u8], word: Range<usize>) -> Name {
    let before = text[..word.start].strip_suffix(b" ").unwrap_or_default();
    let kind = before.iter().rev().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
    let kind = String::from_utf8_lossy(&before[before.len() - kind..]);
    let is_two_words = is_listed("api access refresh auth client secret", &kind);
    Name::new(&text[if is_two_words { before.len() - kind.len() } else { word.start }..word.end])
}

/// What follows a name that ends at `end`, and where the value starts.
fn joint_after(text: &[u8], end: usize) -> Option<(Joint, usize)> {
    let rest = match &text[end..] {
        [b'"' | b'\'' | b'`', rest @ ..] | rest => rest,
    };
    let is_quoted = rest.len() < text.len() - end;
    let rest = rest.strip_prefix(b" provided").unwrap_or(rest);
    let (joint, value) = match (rest, skip_spaces(rest)) {
        (_, [b':', b':', ..] | [b'=', b'=', ..]) => return None,
        (_, [b'=', b'>', value @ ..]) => (Joint::Loose, value),
        ([b'=', value @ ..], _) if !value.starts_with(b" ") => (Joint::Tight, value),
        (_, [b'=' | b':', value @ ..]) => (Joint::Loose, value),
        ([b',', value @ ..], _) if is_quoted => (Joint::Comma, value),
        ([b'>', value @ ..], _) => (Joint::Element, value),
        ([b' ', ..], value) => (Joint::Space, value),
        _ => return None,
    };
    Some((joint, text.len() - skip_spaces(value).len()))
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    &text[take_while(text, |byte| byte == b' ' || byte == b'\t').len()..]
}

fn element(text: &[u8], start: usize, proof: Proof) -> Option<Range<usize>> {
    let end = start + take_while(&text[start..], |byte| !b"<>\n".contains(&byte)).len();
    let value = Value { place: start..end, is_quoted: true, is_listed: false };
    (text[end..].starts_with(b"</") && value.is_credential(text, proof)).then_some(value.place)
}

/// The scheme stays, since it tells the reader what kind of credential was sent.
fn authorization(text: &[u8], start: usize) -> Option<Range<usize>> {
    let whole = Value::at(text, start, false);
    let scheme = take_while(&text[whole.place.clone()], is_in_word);
    let start = whole.place.start + scheme.len() + 1;
    let is_among = |schemes| is_listed(schemes, &String::from_utf8_lossy(scheme));
    let has_scheme = text.get(start - 1) == Some(&b' ') && !scheme.is_empty();
    let is_known = is_among(SCHEMES) || is_among(LIST_SCHEMES);
    if !has_scheme || (!is_known && looks_generated(scheme)) {
        let is_data = whole.is_quoted || text[..whole.place.start].ends_with(b"=");
        let proof = if is_data { Proof::None } else { Proof::Generated };
        return whole.is_credential(text, proof).then_some(whole.place);
    }
    let mut credential = Value::at(text, start, false);
    let first = String::from_utf8_lossy(&text[credential.place.clone()]);
    if whole.is_quoted {
        credential.place = start..whole.place.end.max(start);
    } else if is_among(LIST_SCHEMES)
        || first.ends_with('=') && text[credential.place.end..].starts_with(b"\"")
    {
        credential.place = start..start + take_while(&text[start..], |byte| byte != b'\n').len();
    }
    // As in "Authorization: Bearer token required".
    let is_prose = is_listed("token header scheme", &first);
    let proof = if is_known && !is_prose { Proof::None } else { Proof::LongAndGenerated };
    credential.is_credential(text, proof).then_some(credential.place)
}

/// The secret values in a list such as `session=…; theme=dark`.
fn cookies(text: &[u8], start: usize) -> Vec<Range<usize>> {
    let mut at = match inside_wrappers(&text[start..]) {
        [b'"' | b'\'', list @ ..] => text.len() - list.len(),
        _ => start,
    };
    let mut places = Vec::new();
    for _ in 0..MAX_COOKIES {
        let name = take_while(&text[at..], |byte| is_in_word(byte) || byte == b'.');
        let Some(rest) = text[at + name.len()..].strip_prefix(b"=") else { break };
        let value =
            take_while(rest, |byte| !byte.is_ascii_whitespace() && !b";\"'\\".contains(&byte));
        let is_secret = Secrecy::of_request_part(name, value) != Secrecy::Public
            && !is_placeholder(&String::from_utf8_lossy(value));
        if is_secret || value.len() > LONGEST_REMARK {
            places.push(text.len() - rest.len()..text.len() - rest.len() + value.len());
        }
        let Some(next) = rest[value.len()..].strip_prefix(b";") else { break };
        at = text.len() - skip_spaces(next).len();
    }
    places
}
