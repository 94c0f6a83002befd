//! The secrets that we gave a server, and that it may repeat in anything it says.

use std::{
    process::Command,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard},
};

use serde_json::Value;
use toolwright::Secrets;

/// The strings under these keywords are a schema's own syntax, or the names of its properties.
const SYNTAX: [&str; 5] = ["$ref", "$schema", "format", "required", "type"];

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
        let mut option = String::new();
        for argument in command.get_args().map(|argument| argument.to_string_lossy()) {
            add_option(&mut secrets, &option, &argument);
            option.clear();
            match argument.split_once('=') {
                // In a script, the text before the sign is more than a name.
                Some((name, value)) if !name.contains(' ') => add_option(&mut secrets, name, value),
                None if argument.starts_with('-') => option = argument.into_owned(),
                _ => {}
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

    /// A server may put its key in a description, a default or an example.
    pub fn remove_from_schema(&self, schema: &Value) -> Value {
        let member = |(key, value): (&String, &Value)| match value {
            Value::String(_) | Value::Array(_) if SYNTAX.contains(&key.as_str()) => {
                (key.clone(), value.clone())
            }
            _ => (key.clone(), self.remove_from_schema(value)),
        };
        match schema {
            Value::String(text) => self.remove_from(text).into(),
            Value::Array(items) => items.iter().map(|item| self.remove_from_schema(item)).collect(),
            Value::Object(members) => members.iter().map(member).collect(),
            _ => schema.clone(),
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Secrets> {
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
    if let ("--header" | "-H", Some((name, value))) = (option, value.split_once(':')) {
        secrets.add_header(name, value);
    }
}
