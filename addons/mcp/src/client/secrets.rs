//! The secrets that we gave a server, and that it may repeat in anything it says.

use std::{
    process::Command,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use serde_json::Value;
use toolwright::Secrets;

/// These keywords decide what a schema accepts, or are its own syntax.
const RULES: [&str; 13] = [
    "$anchor",
    "$dynamicAnchor",
    "$dynamicRef",
    "$id",
    "$ref",
    "$schema",
    "const",
    "discriminator",
    "enum",
    "format",
    "pattern",
    "required",
    "type",
];
/// The keys under these keywords are names, and no keywords.
const BY_NAME: [&str; 7] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "patternProperties",
    "properties",
];
/// A model may copy the values under these keywords into a call.
const SAMPLES: [&str; 3] = ["default", "example", "examples"];
/// An option that starts with one of these takes no value.
const SWITCHES: [&str; 5] = ["--no-", "--disable-", "--enable-", "--skip-", "--without-"];

/// Clones share them, since a bearer token is added whenever one is fetched.
#[derive(Clone, Default)]
pub(super) struct ServerSecrets(Arc<RwLock<Secrets>>);

impl ServerSecrets {
    pub fn of_http(url: &str, headers: &[(String, String)]) -> Self {
        let mut secrets = Secrets::default();
        secrets.add_url(url);
        headers.iter().for_each(|(name, value)| secrets.add_header(name, value));
        Self(Arc::new(secrets.into()))
    }

    pub fn of_command(command: &Command) -> Self {
        let mut secrets = Secrets::default();
        for (name, value) in command.get_envs() {
            secrets.add_variable(
                &name.to_string_lossy(),
                &value.unwrap_or_default().to_string_lossy(),
            );
        }
        let arguments =
            Vec::from_iter(command.get_args().map(|argument| argument.to_string_lossy()));
        let mut option = "";
        for argument in &arguments {
            add_option(&mut secrets, option, argument);
            option = "";
            match argument.split_once('=') {
                // In a script, the text before the sign is more than a name.
                Some((name, value)) if !name.contains(' ') => add_option(&mut secrets, name, value),
                None if SWITCHES.iter().any(|start| argument.starts_with(start)) => {}
                None if argument.starts_with('-') => option = argument,
                _ => {}
            }
        }
        // mcp-proxy takes a header's name and its value as two arguments.
        for words in arguments.windows(3) {
            if words[0] == "--headers" || words[0] == "-H" {
                let is_name =
                    words[1].chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
                if is_name {
                    secrets.add_header(&words[1], &words[2]);
                }
            }
        }
        Self(Arc::new(secrets.into()))
    }

    pub fn edit(&self) -> RwLockWriteGuard<'_, Secrets> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// For the text of a failure.
    pub fn scrub(&self, text: &str) -> String {
        self.read().scrub(text).into_owned()
    }

    /// For any other text, which may hold somebody else's credential on purpose.
    pub fn remove_from(&self, text: &str) -> String {
        self.read().remove_values(text).into_owned()
    }

    /// A server may put its key in a description, a default or an example. What the schema accepts
    /// stays the same, since a weak password such as `postgres` may also be a value of an `enum`.
    pub fn remove_from_schema(&self, schema: &Value) -> Value {
        let named = |(name, value): (&String, &Value)| match value {
            Value::Object(_) => (name.clone(), self.remove_from_schema(value)),
            _ => (name.clone(), value.clone()),
        };
        let member = |(key, value): (&String, &Value)| {
            let is_in = |keywords: &[&str]| keywords.contains(&key.as_str());
            let value = match value {
                _ if is_in(&RULES) => value.clone(),
                _ if is_in(&SAMPLES) => {
                    let text = value.to_string();
                    (self.remove_from(&text) == text).then(|| value.clone())?
                }
                Value::Object(members) if is_in(&BY_NAME) => members.iter().map(named).collect(),
                _ => self.remove_from_schema(value),
            };
            Some((key.clone(), value))
        };
        match schema {
            Value::String(text) => self.remove_from(text).into(),
            Value::Array(items) => items.iter().map(|item| self.remove_from_schema(item)).collect(),
            Value::Object(members) => members.iter().filter_map(member).collect(),
            _ => schema.clone(),
        }
    }

    pub fn read(&self) -> RwLockReadGuard<'_, Secrets> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

fn add_option(secrets: &mut Secrets, option: &str, value: &str) {
    // `--no-auth --verbose` is two switches.
    if value.starts_with("--") && !value.contains(char::is_numeric) {
        return;
    }
    secrets.add_variable(option, value);
    // A proxy such as mcp-remote takes a server's headers as arguments.
    if let ("--header" | "--headers" | "-H", Some((name, value))) = (option, value.split_once(':'))
    {
        secrets.add_header(name, value);
    }
}
