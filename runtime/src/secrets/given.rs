//! Finds the secrets among the settings that a server is given.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    Secrets, escapes,
    names::{Name, Secrecy, is_listed},
    shapes,
};

/// A shorter value would match parts of ordinary words and numbers.
const SHORTEST_SECRET: usize = 5;
/// What people write in a secret's setting where there is no secret.
const PLACEHOLDERS: &str = "false empty dummy enabled disabled required optional default";
/// A shorter segment of a URL's path is a name.
const SHORTEST_KEY_IN_PATH: usize = 16;

impl Secrets {
    /// Adds a secret. A value under five bytes is left out, since it would match ordinary text.
    pub fn add(&mut self, value: &str) {
        self.add_as(Secrecy::Secret, value);
    }

    /// Adds what is secret in an HTTP header: a key, the credential after a scheme such as `Bearer`,
    /// a session's cookie, or a value that looks generated. Any other long value is removed only
    /// from [failures](Self::scrub).
    pub fn add_header(&mut self, name: &str, value: &str) {
        if !name.eq_ignore_ascii_case("cookie") {
            let credential = value.split_whitespace().last().unwrap_or_default();
            self.add_as(Secrecy::of(name.as_bytes(), credential.as_bytes()), credential);
            let basic = BASE64_STANDARD.decode(credential).ok();
            let login = basic.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
            self.add(login.split_once(':').unwrap_or_default().1);
        }
        for (name, value) in value.split([';', ',']).filter_map(|part| part.split_once('=')) {
            // The model has no use for any cookie, so each that may be a secret is one.
            let value = value.trim().trim_matches('"');
            if Secrecy::of(name.as_bytes(), value.as_bytes()) != Secrecy::Public {
                self.add(value);
            }
        }
    }

    /// Adds what is secret in a server's URL: its password, a key in its path, and the values in
    /// its query as for a [header](Self::add_header).
    pub fn add_url(&mut self, url: &str) {
        let Some((_, rest)) = url.trim().split_once("://") else { return };
        let rest = rest.split('#').next().unwrap_or_default();
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = location.split_once('/').unwrap_or((location, ""));
        if let Some((login, _)) = authority.rsplit_once('@') {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            self.add(if password.is_empty() { user } else { password });
            // A request carries the two as Basic authentication.
            let basic = escapes::percent_decoded(format!("{user}:{password}").as_bytes());
            self.add(&BASE64_STANDARD.encode(basic));
        }
        for segment in path.split('/').filter(|segment| segment.len() >= SHORTEST_KEY_IN_PATH) {
            if segment.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()) {
                self.add(segment);
            }
        }
        for pair in query.split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            // With its name, even a short key can be told from ordinary text.
            let is_short = (1..SHORTEST_SECRET).contains(&value.len());
            let secrecy = Secrecy::of(name.as_bytes(), value.as_bytes());
            self.add_as(secrecy, if is_short { pair } else { value });
        }
    }

    /// Adds what is secret in an environment variable or a command's option. That is its value, if
    /// its name is like `API_KEY` or `--token`, and any part that has the shape of a credential.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        let is_working_directory = name == "PWD" && value.starts_with('/');
        if Name::new(name.as_bytes()).is_secret_setting() && !is_working_directory {
            self.add(value);
        }
        for place in shapes::find(value.as_bytes()) {
            self.add(value.get(place).unwrap_or_default());
        }
    }

    fn add_as(&mut self, secrecy: Secrecy, value: &str) {
        let values = match secrecy {
            _ if is_listed(PLACEHOLDERS, value.trim()) => return,
            Secrecy::Public => return,
            Secrecy::Unknown => &mut self.suspects,
            Secrecy::Secret => &mut self.values,
        };
        let forms = escapes::forms(value.trim().as_bytes());
        values.extend(forms.filter(|form| form.len() >= SHORTEST_SECRET));
    }
}
