//! Takes a model's secrets out of the text of an error, since servers repeat what they were sent.

use regex_lite::Regex;
use reqwest::Url;

const REDACTED: &str = "[redacted]";
/// A shorter key is a placeholder, and would match ordinary words.
const SHORTEST_KEY: usize = 6;
/// A shorter value of a header or a query parameter is a setting, unless its name says otherwise.
const SHORTEST_VALUE: usize = 12;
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
    }

    /// Adds the credentials and the query's values.
    pub fn add_url(&mut self, url: &str) {
        let Ok(url) = Url::parse(url.trim()) else { return };
        for (name, value) in url.query_pairs() {
            self.add_named(&name, &value);
            if names_a_key(&name) && !value.is_empty() {
                self.0.push(format!("{name}={value}"));
            }
        }
        self.add_key(url.password().unwrap_or(url.username()));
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
            // A long message may have been cut in the middle of the secret.
            let Some(uncut) = text.strip_suffix('…') else { continue };
            let mut starts = (4..secret.len()).rev().filter_map(|end| secret.get(..end));
            if let Some(before) = starts.find_map(|start| uncut.strip_suffix(start)) {
                *text = format!("{before}{REDACTED}");
            }
        }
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
