//! Finds the secrets among the settings that a server is given.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::{
    Secrets, escapes,
    names::{Name, Secrecy, is_listed, looks_generated},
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
        self.add_cookies(value);
        if name.eq_ignore_ascii_case("cookie") {
            return;
        }
        let credential = match *value.split_whitespace().collect::<Vec<_>>() {
            [scheme, credential] if !looks_generated(scheme.as_bytes()) => credential,
            _ => value,
        };
        self.add_with_parts(
            Secrecy::of_request_part(name.as_bytes(), credential.as_bytes()),
            credential,
        );
        let basic = BASE64_STANDARD.decode(credential).ok();
        let login = basic.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
        self.add(login.split_once(':').unwrap_or_default().1);
    }

    /// Adds what is secret in a server's URL: its password, a key in its path, and the values in
    /// its query as for a [header](Self::add_header).
    pub fn add_url(&mut self, url: &str) {
        let Some((scheme, rest)) = url.trim().split_once("://") else { return };
        let rest = rest.split('#').next().unwrap_or_default();
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = location.split_once('/').unwrap_or((location, ""));
        if let Some((login, _)) = authority.rsplit_once('@') {
            let (user, password) = login.split_once(':').unwrap_or((login, ""));
            let is_key = password.is_empty()
                || (user.len() >= SHORTEST_KEY_IN_PATH && looks_generated(user.as_bytes()));
            self.add(if is_key { user } else { "" });
            // In `postgres://postgres:postgres@db`, the password is a word that results are full of.
            let is_common = password == user || password == scheme;
            self.add_as(if is_common { Secrecy::Unknown } else { Secrecy::Secret }, password);
            // A request carries the two as Basic authentication.
            let basic = escapes::percent_decoded(format!("{user}:{password}").as_bytes());
            self.add(&BASE64_STANDARD.encode(basic));
        }
        for segment in path.split('/').filter(|segment| segment.len() >= SHORTEST_KEY_IN_PATH) {
            let is_key = looks_generated(segment.as_bytes());
            self.add_as(if is_key { Secrecy::Secret } else { Secrecy::Unknown }, segment);
        }
        for pair in query.split('&') {
            let (name, value) = pair.split_once('=').unwrap_or(("", pair));
            // With its name, even a short key can be told from ordinary text.
            let is_short = (1..SHORTEST_SECRET).contains(&value.len());
            let secrecy = Secrecy::of_request_part(name.as_bytes(), value.as_bytes());
            self.add_as(secrecy, if is_short { pair } else { value });
        }
    }

    /// Adds what is secret in an environment variable or a command's option. That is its value, if
    /// its name is like `API_KEY` or `--token`, and any part that has the shape of a credential.
    pub fn add_variable(&mut self, name: &str, value: &str) {
        self.add_with_parts(Secrecy::of_variable(name.as_bytes(), value.as_bytes()), value);
        if Name::new(name.as_bytes()).ends_in("cookie cookies") {
            self.add_cookies(value);
            self.add(if value.contains('=') { "" } else { value });
        }
        // The value may be a script or JSON, with settings of its own.
        let words = value.split(|c: char| c.is_whitespace() || "\"'{},".contains(c));
        words.clone().for_each(|word| self.add_url(word));
        let words: Vec<_> =
            words.flat_map(|it| it.split(['=', ':'])).filter(|it| !it.is_empty()).collect();
        for pair in words
            .windows(2)
            .filter(|it| it[0].starts_with("--") || looks_generated(it[1].as_bytes()))
        {
            self.add_as(Secrecy::of_variable(pair[0].as_bytes(), pair[1].as_bytes()), pair[1]);
        }
        for shaped in shapes::find(value.as_bytes()).into_iter().filter_map(|at| value.get(at)) {
            if !self.suspects.contains(shaped.as_bytes()) || looks_generated(shaped.as_bytes()) {
                self.add(shaped);
            }
        }
    }

    /// The model has no use for any cookie, so each that may be a secret is one.
    fn add_cookies(&mut self, list: &str) {
        for (name, value) in list.split([';', ',']).filter_map(|part| part.split_once('=')) {
            let value = value.trim().trim_matches('"');
            if Secrecy::of_request_part(name.as_bytes(), value.as_bytes()) != Secrecy::Public {
                self.add(value);
            }
        }
    }

    /// A server may repeat one key of a list, or the password of `user/password`.
    fn add_with_parts(&mut self, secrecy: Secrecy, value: &str) {
        self.add_as(secrecy, value);
        for part in value.split([' ', ',', ':', '/']).filter(|it| looks_generated(it.as_bytes())) {
            self.add_as(secrecy, part);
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
