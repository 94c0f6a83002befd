//! Finds what has the shape of a credential.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use memchr::memmem;

use super::{
    names::{is_listed, looks_generated},
    pairs,
    words::{is_in_word, take_while},
};

const KEY_PREFIXES: &str = "sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ \
    glpat- xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- AIza ya29. GOCSPX- ABSK hf_ gsk_ xai- pplx- \
    nvapi- tvly- r8_ npm_ pypi- SG. shpat_ shpss_ dop_v1_ hvs. lin_api_ ntn_ sbp_ sb_secret_";
/// In these services' URLs, the rest of the path is the credential.
const BEFORE_KEY_IN_PATH: [&str; 3] =
    ["hooks.slack.com/services/", "discord.com/api/webhooks/", "api.telegram.org/bot"];
const SHORTEST_AFTER_PREFIX: usize = 12;

pub(super) fn find(text: &[u8]) -> Vec<Range<usize>> {
    // Each pass skips what it has found, so one shape cannot hide another by starting inside it.
    let standalone = scan(text, |word, _| standalone(text, word).into_iter().collect());
    let named = scan(text, |word, in_query| pairs::secrets_after(text, word, in_query));
    [private_keys(text), keys_in_paths(text), go_passwords(text), standalone, named].concat()
}

/// Calls `look` with each word, and with whether the word is in a URL's query.
fn scan(text: &[u8], look: impl Fn(Range<usize>, bool) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (mut places, mut at, mut in_query) = (Vec::new(), 0, false);
    while let Some(&byte) = text.get(at) {
        let word = at..at + take_while(&text[at..], is_in_word).len();
        if word.is_empty() {
            // `Debug` of a `Url` writes its query without the `?`.
            let starts_query = byte == b'?' || text[..=at].ends_with(b"query: Some(\"");
            in_query = starts_query || (in_query && !byte.is_ascii_whitespace());
            at += 1;
        } else {
            places.extend(look(word.clone(), in_query));
            at = word.end.max(places.last().map_or(0, |place| place.end));
        }
    }
    places
}

/// A credential that needs no name: one that starts with `word`, or follows it as its scheme.
fn standalone(text: &[u8], word: Range<usize>) -> Option<Range<usize>> {
    let (from_word, after) = (&text[word.start..], &text[word.end..]);
    if let Some(length) = jwt(from_word).or_else(|| prefixed_key(from_word)) {
        return Some(word.start..word.start + length);
    }
    let place = url_login(&text[word.clone()], after)
        .or_else(|| after_scheme(&text[word.clone()], after))?;
    Some(word.end + place.start..word.end + place.end)
}

/// A PEM block that was cut has no last line, and reaches to the end of the text.
fn private_keys(text: &[u8]) -> Vec<Range<usize>> {
    const DASHES: &str = "-----";
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let block = |start: usize| {
        let label = take_while(&text[start + DASHES.len()..], |byte| byte != b'-');
        memmem::find(label, b"PRIVATE KEY")?;
        let rest = text[start + DASHES.len() + label.len()..].strip_prefix(DASHES.as_bytes())?;
        let mut body = &rest[..memmem::find(rest, DASHES.as_bytes()).unwrap_or(rest.len())];
        // An error may only say which first line it expects.
        body.split(|byte| !is_base64(*byte)).find(|run| run.len() >= 16)?;
        let last_line = [b"-----END", &label["BEGIN".len()..], DASHES.as_bytes()].concat();
        if rest[body.len()..].starts_with(&last_line) {
            body = &rest[..body.len() + last_line.len()];
        }
        Some(start..text.len() - rest.len() + body.len())
    };
    memmem::find_iter(text, "-----BEGIN ").filter_map(block).collect()
}

fn keys_in_paths(text: &[u8]) -> Vec<Range<usize>> {
    let starts = BEFORE_KEY_IN_PATH
        .iter()
        .flat_map(|before| memmem::find_iter(text, before).map(move |start| start + before.len()));
    let keys = starts.map(|start| {
        start..start + take_while(&text[start..], |it| is_in_word(it) || b":/".contains(&it)).len()
    });
    keys.filter(|key| looks_generated(&text[key.clone()])).collect()
}

/// Go's MySQL driver writes an address as `user:password@tcp(host)`.
fn go_passwords(text: &[u8]) -> Vec<Range<usize>> {
    let password = |end: usize| {
        let length =
            text[..end].iter().rev().take(200).take_while(|it| it.is_ascii_graphic()).count();
        let user = take_while(&text[end - length..end], |byte| byte != b':');
        Some(end - length + user.len() + 1..end).filter(|place| !place.is_empty())
    };
    memmem::find_iter(text, "@tcp(").filter_map(password).collect()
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

/// The password in the URL that `scheme` and `text` start, and the user too if that is a key.
fn url_login(scheme: &[u8], text: &[u8]) -> Option<Range<usize>> {
    const START: usize = "://".len();
    let url = text.strip_prefix(b"://").filter(|url| !url.starts_with(b"["))?;
    let ends_url = |at: &usize| {
        url[*at].is_ascii_whitespace() || url[*at] == b'"' || url[*at..].starts_with(b"://")
    };
    let url = &url[..(0..url.len()).find(ends_url).unwrap_or(url.len())];
    let authority = take_while(url, |byte| !b"/?#".contains(&byte));
    let user = take_while(authority, |byte| byte != b':');
    let last_at_sign = |text: &[u8]| text.iter().rposition(|byte| *byte == b'@');
    // People leave a `/`, `?` or `#` in a password unescaped. But the path of a web address, and
    // the value in any query, may hold an `@` of its own.
    let is_web = is_listed("http https ws wss", &String::from_utf8_lossy(scheme));
    let has_port = authority.iter().skip(user.len() + 1).all(u8::is_ascii_digit);
    let is_plain =
        user.len() == authority.len() || (is_web && (has_port || authority.contains(&b'@')));
    let path = take_while(url, |byte| byte != b'?');
    let before_values = path.len() + take_while(&url[path.len()..], |byte| byte != b'=').len();
    let end = last_at_sign(if is_plain { authority } else { &url[..before_values] })?;
    let user = &user[..user.len().min(end)];
    let start = if user.len() >= 16 && looks_generated(user) { 0 } else { user.len() + 1 };
    (start < end).then_some(START + start..START + end)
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
