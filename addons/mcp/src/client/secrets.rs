//! The values that we gave a server, and that it may repeat in an error.

use std::{
    collections::BTreeSet,
    process::Command,
    sync::{Arc, Mutex, PoisonError},
};

use reqwest::Url;

/// A word of a variable's or an option's name that ends like this marks a secret, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD"];
const SECRET_WORDS: [&str; 6] =
    ["PAT", "PASS", "AUTH", "AUTHORIZATION", "CREDENTIAL", "CREDENTIALS"];
/// A shorter value would match ordinary words.
const SHORTEST_SECRET: usize = 5;
/// Some hosted servers put the key in the URL's path.
const SHORTEST_KEY_IN_PATH: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Secrets(Arc<Mutex<BTreeSet<String>>>);

impl Secrets {
    pub fn of_http(url: &str, headers: &[(String, String)]) -> Self {
        let tokens = headers.iter().filter_map(|(_, value)| value.split_whitespace().last());
        let mut values: Vec<String> = tokens.map(str::to_owned).collect();
        if let Ok(url) = Url::parse(url) {
            let pairs = url.query().unwrap_or_default().split('&');
            let encoded = pairs.flat_map(|pair| [pair, pair.split_once('=').unwrap_or_default().1]);
            values.extend(encoded.map(str::to_owned));
            values.extend(url.query_pairs().map(|(_, decoded)| decoded.into_owned()));
            values.push(url.password().unwrap_or(url.username()).to_owned());
            let keys = url.path().split('/').filter(|part| part.len() >= SHORTEST_KEY_IN_PATH);
            values.extend(keys.map(str::to_owned));
        }
        let secrets = Self::default();
        values.iter().for_each(|value| secrets.add(value));
        secrets
    }

    pub fn of_command(command: &Command) -> Self {
        let secrets = Self::default();
        for (name, value) in command.get_envs() {
            secrets
                .add_setting(&name.to_string_lossy(), &value.unwrap_or_default().to_string_lossy());
        }
        let mut option = String::new();
        for argument in command.get_args().map(|argument| argument.to_string_lossy()) {
            secrets.add_setting(&option, &argument);
            option.clear();
            match argument.split_once('=') {
                Some((name, value)) => secrets.add_setting(name, value),
                None if argument.starts_with('-') => option = argument.into_owned(),
                None => {}
            }
        }
        secrets
    }

    fn add_setting(&self, name: &str, value: &str) {
        let is_secret = name.to_uppercase().split(|c: char| !c.is_ascii_alphabetic()).any(|word| {
            SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
        });
        if is_secret {
            self.add(value);
        }
        if let Ok(url) = Url::parse(value) {
            self.add(url.password().unwrap_or_default());
        }
    }

    pub fn add(&self, value: &str) {
        if value.len() >= SHORTEST_SECRET {
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            known.extend([value.to_owned(), value.replace('/', "\\/")]);
        }
    }

    pub fn remove_from(&self, text: String) -> String {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // In reverse, a secret comes before any other that is a prefix of it.
        known.iter().rev().fold(text, |text, secret| text.replace(secret, "[redacted]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commands_secrets_are_removed_and_its_other_settings_stay() {
        let mut command = Command::new("server");
        command.args(["--api-key", "first", "folder", "--token=second", "pg://me:third@db/shop"]);
        command.envs([
            ("GITHUB_PAT", "fourth"),
            ("PGPASSWORD", "fifth"),
            ("DB", "pg://me:sixth@db"),
        ]);
        command.envs([("MAX_TOKENS", "100000"), ("PATH", "/usr/bin")]);
        let text = "first second third fourth fifth sixth folder 100000 /usr/bin".to_owned();
        let expected = "[redacted] ".repeat(6) + "folder 100000 /usr/bin";
        assert_eq!(Secrets::of_command(&command).remove_from(text), expected);
    }
}
