//! Finds what has the shape of a credential.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use memchr::memmem;

use super::{names::looks_generated, pairs, take_while};

const KEY_PREFIXES: &str = "sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ \
    glpat- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- AIza ya29. GOCSPX- ABSK hf_ gsk_ xai- pplx- \
    nvapi- tvly- r8_ npm_ pypi- SG. shpat_ shpss_ dop_v1_ hvs. lin_api_ ntn_ sbp_ sb_secret_";
const SHORTEST_AFTER_PREFIX: usize = 12;

pub(super) fn find(text: &[u8]) -> Vec<Range<usize>> {
    // Each pass skips what it has found, so one shape cannot hide another by starting inside it.
    let standalone = scan(text, |word, _| standalone(text, word).into_iter().collect());
    let named = scan(text, |word, in_query| pairs::secrets_after(text, word, in_query));
    [private_keys(text), standalone, named].concat()
}

/// Calls `look` with each word, and with whether the word is in a URL's query.
fn scan(text: &[u8], look: impl Fn(Range<usize>, bool) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (mut places, mut at, mut in_query) = (Vec::new(), 0, false);
    while let Some(&byte) = text.get(at) {
        let word = at..at + take_while(&text[at..], is_in_word).len();
        if word.is_empty() {
            in_query = byte == b'?' || (in_query && !byte.is_ascii_whitespace());
            at += 1;
        } else {
            places.extend(look(word.clone(), in_query));
            at = word.end.max(places.last().map_or(0, |place| place.end));
        }
    }
    places
}

pub(super) fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-".contains(&byte)
}

/// A credential that needs no name: one that starts with `word`, or follows it as its scheme.
fn standalone(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let (from_word, after) = (&text[word.start..], &text[word.end..]);
    if let Some(length) = jwt(from_word).or_else(|| prefixed_key(from_word)) {
        return Some(word.start..word.start + length);
    }
    let place = url_password(after).or_else(|| after_scheme(&text[word.clone()], after))?;
    Some(word.end + place.start..word.end + place.end)
}

/// A PEM block without its last line reaches to the end of the text.
fn private_keys(text: &[u8]) -> Vec<Range<usize>> {
    const FIRST_LINE: &str = "-----BEGIN ";
    let mut places: Vec<Range<usize>> = Vec::new();
    for start in memmem::find_iter(text, FIRST_LINE) {
        let label = take_while(&text[start + FIRST_LINE.len()..], |byte| byte != b'-');
        let is_new = places.last().is_none_or(|earlier| earlier.end <= start);
        if is_new && memmem::find(label, b"PRIVATE KEY").is_some() {
            let last_line = [b"-----END ", label, b"-----"].concat();
            let length = memmem::find(&text[start..], &last_line).map(|at| at + last_line.len());
            places.push(start..length.map_or(text.len(), |length| start + length));
        }
    }
    places
}

fn jwt(text: &[u8]) -> Option<usize> {
    // Base64 of `{"`.
    text.strip_prefix(b"eyJ")?;
    let header = take_while(text, is_in_word);
    text[header.len()..].strip_prefix(b".").filter(|_| header.len() >= 10)?;
    let length = dotted_length(text);
    (length > header.len()).then_some(length)
}

fn prefixed_key(text: &[u8]) -> Option<usize> {
    if text.starts_with(b"AKIA") || text.starts_with(b"ASIA") {
        let id = take_while(text, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        return (id.len() == 20).then_some(id.len());
    }
    let prefix = KEY_PREFIXES.split(' ').find(|prefix| text.starts_with(prefix.as_bytes()))?;
    let rest = &text[prefix.len()..];
    let key = take_while(rest, is_in_word);
    (key.len() >= SHORTEST_AFTER_PREFIX && looks_generated(key))
        .then(|| prefix.len() + if prefix.ends_with('.') { dotted_length(rest) } else { key.len() })
}

/// The length of the words that dots join, without a sentence's full stop.
fn dotted_length(text: &[u8]) -> usize {
    let dotted = take_while(text, |byte| is_in_word(byte) || byte == b'.');
    dotted.iter().rposition(|byte| *byte != b'.').map_or(0, |last| last + 1)
}

/// `text` follows a URL's scheme.
fn url_password(text: &[u8]) -> Option<Range<usize>> {
    const START: usize = "://".len();
    let url = text.strip_prefix(b"://").filter(|url| !url.starts_with(b"["))?;
    let ends_url = |at: &usize| {
        url[*at].is_ascii_whitespace() || url[*at] == b'"' || url[*at..].starts_with(b"://")
    };
    let url = &url[..(0..url.len()).find(ends_url).unwrap_or(url.len())];
    let authority = take_while(url, |byte| !b"/?#".contains(&byte));
    let last_at_sign = |text: &[u8]| text.iter().rposition(|byte| *byte == b'@');
    let user = take_while(authority, |byte| byte != b':');
    let after_colon = authority.get(user.len() + 1..).unwrap_or_default();
    let port = take_while(after_colon, |byte| byte.is_ascii_digit());
    let end = match last_at_sign(authority) {
        Some(end) if end > user.len() => end,
        // A token can stand in place of the user.
        Some(end) => {
            return (end >= 16 && looks_generated(&url[..end])).then(|| START..START + end);
        }
        None if port.len() == after_colon.len() => return None,
        // People leave a `/`, `?` or `#` in a password unescaped.
        None => last_at_sign(url)?,
    };
    Some(START + user.len() + 1..START + end).filter(|place| !place.is_empty())
}

/// The credential in `Bearer …` or `Basic …`, where no header's name comes before it.
fn after_scheme(word: &[u8], text: &[u8]) -> Option<Range<usize>> {
    let is_basic = word == b"Basic";
    let text = text.strip_prefix(b" ").filter(|_| is_basic || word.eq_ignore_ascii_case(b"bearer"));
    let token = take_while(text?, |byte| is_in_word(byte) || b".~+/=".contains(&byte));
    let token = token.strip_suffix(b".").unwrap_or(token);
    let is_credential = match BASE64_STANDARD.decode(token) {
        Ok(login) if is_basic => login.is_ascii() && login.contains(&b':'),
        _ => !is_basic && looks_generated(token),
    };
    is_credential.then_some(1..1 + token.len())
}
