//! Takes a model's secrets out of the text of an error, since servers repeat what they were sent.

use base64::{Engine, prelude::BASE64_STANDARD};
use regex_lite::Regex;
use reqwest::Url;

const REDACTED: &str = "[redacted]";
/// A shorter key is a placeholder, and would match ordinary words.
const SHORTEST_KEY: usize = 6;
/// A shorter value of a header or a query parameter is a setting, unless its name says otherwise.
const SHORTEST_VALUE: usize = 12;
/// A shorter segment of a path is a name.
const SHORTEST_TOKEN: usize = 16;
const KEY_NAMES: [&str; 7] = ["key", "token", "secret", "sig", "pass", "auth", "code"];

#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub fn add_key(&mut self, key: &str) {
        if key.len() >= SHORTEST_KEY {
            self.0.push(key.to_owned());
        }
    }

    pub fn add_header(&mut self, name: &str, value: &str) {
        // Without a scheme such as `Bearer`.
        self.add_named(name, value.split_whitespace().last().unwrap_or_default());
        // A cookie holds several values.
        for part in value.split([';', ',', '=', ' ']) {
            self.add_named("", part);
        }
    }

    /// The value of a header that is as secret as a key, whatever its name.
    pub fn add_credential(&mut self, value: &str) {
        self.add_header("key", value);
    }

    /// Adds the credentials, the query's values, and whatever looks like a token in the path.
    pub fn add_url(&mut self, url: &str) {
        let Ok(url) = Url::parse(url.trim()) else { return };
        for (name, value) in url.query_pairs() {
            self.add_named(&name, &value);
            if value.is_empty() {
                self.add_named("", &name);
            }
            if names_a_key(&name) && !value.is_empty() {
                self.0.push(format!("{name}={value}"));
            }
        }
        for segment in url.path().split('/') {
            if segment.len() >= SHORTEST_TOKEN && segment.contains(|c: char| c.is_ascii_digit()) {
                self.add_key(segment);
            }
        }
        self.add_key(url.password().unwrap_or(url.username()));
        if !url.username().is_empty() {
            // The request carries them as Basic authentication. A query is decoded the same way.
            let mut pair = url.clone();
            let credentials = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            pair.set_query(Some(&credentials.replace('+', "%2B").replace('&', "%26")));
            for (decoded, _) in pair.query_pairs() {
                self.add_key(&BASE64_STANDARD.encode(&*decoded));
            }
        }
    }

    fn add_named(&mut self, name: &str, value: &str) {
        if names_a_key(name) || value.len() >= SHORTEST_VALUE {
            self.add_key(value);
        }
    }

    pub fn remove_from(&self, text: &mut String) {
        for secret in &self.0 {
            if let Ok(spellings) = Regex::new(&secret.chars().map(spellings).collect::<String>()) {
                *text = spellings.replace_all(text, REDACTED).into_owned();
            }
            *text =
                text.split_inclusive('…').map(|part| without_cut_secret(part, secret)).collect();
        }
    }
}

/// A long text may have been cut in the middle of the secret.
fn without_cut_secret(text: &str, secret: &str) -> String {
    let Some(uncut) = text.strip_suffix('…') else { return text.to_owned() };
    let mut starts = (4..secret.len()).rev().filter_map(|end| secret.get(..end));
    match starts.find_map(|start| uncut.strip_suffix(start)) {
        Some(before) => format!("{before}{REDACTED}"),
        None => text.to_owned(),
    }
}

fn names_a_key(name: &str) -> bool {
    KEY_NAMES.iter().any(|part| name.to_lowercase().contains(part))
}

/// A pattern for the character as it is, or as JSON, a URL or HTML escapes it.
fn spellings(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    let (text, code) = (character.to_string(), u32::from(character));
    let plain = regex_lite::escape(&text);
    let in_url: String = text.bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    // A query reads `+` as a space.
    let plus = if character == ' ' { r"|\+" } else { "" };
    format!(r"(?:\\*{plain}|(?i:\\+u{code:04x}|{in_url}|&#x{code:x};|&#{code};){plus})")
}
