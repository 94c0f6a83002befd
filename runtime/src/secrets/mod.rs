//! The one scrubber. It takes secrets out of text before the text is cut or goes anywhere.

mod escapes;
mod given;
mod names;
mod pairs;
mod shapes;
pub(crate) mod stream;
mod values;
mod words;

use std::{borrow::Cow, collections::BTreeSet, fmt, ops::Range};

use memchr::memmem;

use self::words::without;

/// Values that must not be repeated, and the scrubber that replaces them with `[redacted]`.
///
/// Every tool's error, panic and [`Error`](crate::Error) is scrubbed without this type. Use it in
/// an integration that gives secrets to a server, since servers repeat what they were sent.
///
/// ```
/// let mut secrets = toolwright::Secrets::default();
/// secrets.add_header("Cookie", "session=f00d/42; theme=dark");
/// assert_eq!(secrets.remove_values("f00d%2F42 is dark"), "[redacted] is dark");
/// assert_eq!(secrets.scrub("no pg://app:pw@db"), "no pg://app:[redacted]@db");
/// ```
#[derive(Clone, Default)]
pub struct Secrets {
    /// Each value as it was given, and with its own escapes undone.
    values: BTreeSet<Vec<u8>>,
    /// The same for settings that may be secrets. A failure loses these, and a result keeps them.
    suspects: BTreeSet<Vec<u8>>,
}

impl Secrets {
    /// `text` without the added values, also where JSON, a URL or HTML escapes them. Use it for text
    /// that is no failure, since a successful result may hold a credential on purpose.
    pub fn remove_values<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.values.is_empty() {
            return text.into();
        }
        redact(text, |text| {
            let mut places = find_values(&self.values, text);
            places.retain(|place| !is_part_of_a_word(text, place));
            places
        })
    }

    /// `text` without the added values, and without anything that has the shape of a credential. Use
    /// it for the text of a failure.
    ///
    /// The shapes are a URL's password, an authorisation or cookie header, a JWT, a private key in
    /// PEM, and a key with a well-known prefix such as `sk-`. The value after a secret's name is one
    /// too: `?api_key=…`, `password=…` or `"client_secret": "…"`. A bare `key` or `token` is such a
    /// name only in a URL's query or as a command's option.
    pub fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        redact(text, |text| {
            [find_values(&self.values, text), find_values(&self.suspects, text), shapes::find(text)]
                .concat()
        })
    }
}

/// A weak password such as `admin` is also the start of `administrator`.
fn is_part_of_a_word(text: &[u8], place: &Range<usize>) -> bool {
    let value = &text[place.clone()];
    let neighbours = [text[..place.start].last(), text.get(place.end)];
    value.len() <= 8
        && (value.iter().all(u8::is_ascii_lowercase) || value.iter().all(u8::is_ascii_digit))
        && neighbours.into_iter().flatten().any(u8::is_ascii_alphanumeric)
}

fn find_values(values: &BTreeSet<Vec<u8>>, text: &[u8]) -> Vec<Range<usize>> {
    let places = values.iter().flat_map(|value| {
        memmem::find_iter(text, value).map(move |start| start..start + value.len())
    });
    places.collect()
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// A failure's text without anything that has the shape of a credential.
pub(crate) fn scrubbed(text: String) -> String {
    match Secrets::default().scrub(&text) {
        Cow::Borrowed(_) => text,
        Cow::Owned(clean) => clean,
    }
}

fn redact(text: &str, find: impl Fn(&[u8]) -> Vec<Range<usize>>) -> Cow<'_, str> {
    let places = escapes::find_at_each_level(text.as_bytes(), &find);
    if places.is_empty() { text.into() } else { without(text, places, 0).into() }
}
