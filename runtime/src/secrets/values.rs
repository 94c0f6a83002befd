//! Where the value after a name ends, and whether it is a credential or only words about one.

use std::ops::Range;

use super::{
    names::{Name, is_listed, looks_generated},
    words::{REDACTED, is_in_word, take_while},
};

/// A value with one of these words says something about a secret, as in `"password": "too short"`.
const REMARKS: &str = "must should cannot can't not is has was required requires needs expected \
    missing invalid incorrect wrong expired too blank empty null none true false characters match";
/// A longer value is always taken and skipped. So no part of a text is read more than a few times.
pub(super) const LONGEST_REMARK: usize = 200;

/// How much a value must look like a credential to be taken for one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Proof {
    /// The name and the punctuation are enough, as in `password=…`.
    None,
    /// It must be unlike words, since a sentence may go on after `password: `.
    Generated,
    /// It must also be long, since only a space follows the name.
    LongAndGenerated,
}

pub(super) struct Value {
    pub place: Range<usize>,
    pub is_quoted: bool,
    /// It is an item of a list, which more may follow.
    pub is_listed: bool,
}

impl Value {
    pub fn at(text: &[u8], start: usize, in_query: bool) -> Self {
        let inner = inside_wrappers(&text[start..]);
        let at = text.len() - inner.len();
        let is_listed = text[start..at].contains(&b'[');
        let (place, is_quoted) = match inner {
            _ if in_query => (start..start + bare_length(&text[start..], true), false),
            [quote @ (b'"' | b'\''), rest @ ..] => {
                (at + 1..at + 1 + quoted_length(rest, *quote), true)
            }
            // `Debug` writes bytes as a list of numbers.
            [b'0'..=b'9', ..] if is_listed => {
                let bytes =
                    take_while(inner, |byte| byte.is_ascii_digit() || b", ".contains(&byte));
                (at..at + bytes.len(), true)
            }
            _ => (start..start + bare_length(&text[start..], false), false),
        };
        Self { place, is_quoted, is_listed }
    }

    /// The next string of its list.
    pub fn next(&self, text: &[u8]) -> Option<Self> {
        let rest = text.get(self.place.end + 1..).filter(|_| self.is_listed)?.strip_prefix(b",")?;
        let next = Self::at(text, text.len() - rest.trim_ascii_start().len(), false);
        next.is_quoted.then_some(Self { is_listed: true, ..next })
    }

    pub fn is_credential(&self, text: &[u8], proof: Proof) -> bool {
        let value = &text[self.place.clone()];
        if value.len() > LONGEST_REMARK {
            return true;
        }
        let written = String::from_utf8_lossy(value);
        let is_generated = || looks_generated(value) && !names_a_cause(&written);
        let is_proved = match proof {
            Proof::None => true,
            Proof::Generated => is_generated(),
            Proof::LongAndGenerated => is_generated() && value.len() >= 16,
        };
        is_proved && !is_placeholder(&written) && !self.is_remark(&written)
    }

    fn is_remark(&self, value: &str) -> bool {
        let words = || value.split(' ').map(|word| word.trim_end_matches(['.', ',']));
        let is_sentence = words().count() >= 3 && value.starts_with(char::is_uppercase);
        is_sentence
            || (self.is_listed && value.contains(' ') && value.contains(char::is_alphabetic))
            || words().any(|word| is_listed(REMARKS, word))
    }
}

/// `Debug` puts a string inside `Some(`, `[`, `Key { value: ` or `b`, and on a line of its own.
pub(super) fn inside_wrappers(mut text: &[u8]) -> &[u8] {
    for _ in 0..3 {
        match &text[take_while(text, |byte| byte.is_ascii_alphabetic()).len()..] {
            [b'(' | b'[', inner @ ..] => text = inner.trim_ascii_start(),
            [b' ', b'{', fields @ ..] => {
                let field = |name: &str| fields.trim_ascii_start().strip_prefix(name.as_bytes());
                let Some(inner) = field("value: ").or_else(|| field("inner: ")) else { break };
                text = inner;
            }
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

/// As in `set API_KEY=<your key>`, or in a traceback's `api_key=settings.api_key`.
pub(super) fn is_placeholder(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || "_-.>}".contains(c));
    let is_hidden = value.chars().all(|c| "*.…".contains(c));
    // A bare value has lost its closing bracket.
    let is_redacted = REDACTED.strip_prefix(value).is_some_and(|rest| rest.len() <= 1);
    let is_variable = value
        .strip_prefix('$')
        .is_some_and(|name| name.starts_with('{') || (is_name(name) && name.contains('_')));
    let is_code = value.rsplit_once('.').is_some_and(|(owner, member)| {
        is_name(owner) && (member.ends_with(['[', '(']) || Name::new(member.as_bytes()).is_secret())
    });
    is_hidden
        || is_redacted
        || is_variable
        || is_code
        || value.starts_with("YOUR_")
        || value.strip_prefix(['<', '{']).is_some_and(is_name)
}

/// As in `cannot read private_key: /etc/keys/id_ed25519` or `…: ConnectionRefusedError(111)`.
fn names_a_cause(value: &str) -> bool {
    let is_folder = |first: &str| first.chars().all(|c| c.is_ascii_lowercase() || ".~".contains(c));
    let name = value.split('(').next().unwrap_or_default();
    value.split_once('/').is_some_and(|(first, _)| is_folder(first))
        || name.ends_with("Error")
        || name.ends_with("Exception")
}
