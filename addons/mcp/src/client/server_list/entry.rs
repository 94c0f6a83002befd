//! One server of the file. An error names the field and never its value, which may be a key.

use std::{io, path::Path, process::Command};

use serde_json::Value;

use super::{
    invalid, restrictions,
    variables::{Place, Variables},
};
use crate::client::{link::Endpoint, tools::ToolFilter};

/// Hosts differ in what they call it.
const URL_FIELDS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
/// Each with the value that turns a server off.
const SWITCHES: [(&str, bool); 3] = [("disabled", true), ("enabled", false), ("isActive", false)];
const SHELLS: [&str; 8] = ["sh", "bash", "zsh", "dash", "ash", "fish", "pwsh", "powershell"];

pub(in crate::client) struct Entry {
    pub endpoint: Endpoint,
    pub filter: ToolFilter,
}

impl Entry {
    pub(super) fn read(fields: &Value) -> io::Result<Self> {
        let members = fields.as_object().ok_or_else(|| invalid("the entry must be an object"))?;
        if let Some(name) = restrictions::unmet(members) {
            return Err(invalid(format!(
                "`{name}` asks for a restriction that this client cannot apply; remove it to \
                 load the server without one"
            )));
        }
        for (switch, _) in SWITCHES {
            if !fields[switch].is_null() && !fields[switch].is_boolean() {
                return Err(invalid(format!("`{switch}` must be true or false")));
            }
        }
        if fields["type"] == "sse" {
            return Err(invalid("the old transport `sse` is not supported; use the `http` URL"));
        }
        let mut reader = Reader { fields, variables: Variables::default() };
        let url_field = URL_FIELDS.into_iter().find(|name| !is_blank(&fields[name]));
        let endpoint = match (is_blank(&fields["command"]), url_field) {
            (false, None) => reader.process()?,
            (true, Some(url_field)) => reader.http(url_field)?,
            (false, Some(url)) => {
                return Err(invalid(format!("it has both `command` and `{url}`")));
            }
            (true, None) => return Err(invalid("it needs a `command` or a `url`")),
        };
        // A key keeps its variable's name, wherever the entry puts it.
        for (name, value) in &reader.variables.used {
            endpoint.secrets.edit().add_variable(name, value);
        }
        let excluded = [reader.names("disabledTools")?, reader.names("excludeTools")?];
        let excluded = excluded.into_iter().flatten().flatten().collect();
        // Some hosts keep whole definitions under `tools`, as a cache.
        let names_tools =
            fields["tools"].as_array().is_some_and(|all| all.iter().all(Value::is_string));
        let included = reader.names(if names_tools && fields["includeTools"].is_null() {
            "tools"
        } else {
            "includeTools"
        })?;
        let included = included.filter(|names| !names.iter().any(|name| name == "*"));
        Ok(Self { endpoint, filter: ToolFilter { included, excluded } })
    }
}

pub(super) fn is_off(fields: &Value) -> bool {
    SWITCHES.into_iter().any(|(switch, off)| fields[switch] == off)
}

pub(super) fn names_a_server(fields: &Value) -> bool {
    URL_FIELDS.iter().chain(&["command"]).any(|name| fields[name].is_string())
}

/// A host's settings form saves the fields that were left empty.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

/// Whether the word after these is a shell's script, as in `sh -c` or `docker run image bash -lc`.
fn is_before_script(words: &[String]) -> bool {
    let [earlier @ .., option] = words else { return false };
    let is_shell = |word: &String| {
        Path::new(word).file_stem().is_some_and(|stem| SHELLS.iter().any(|shell| stem == *shell))
    };
    let is_short = option.starts_with('-') && !option.starts_with("--");
    (is_short && option.ends_with('c') || option.eq_ignore_ascii_case("-command"))
        && earlier.iter().rfind(|word| !word.starts_with('-')).is_some_and(is_shell)
}

struct Reader<'a> {
    fields: &'a Value,
    variables: Variables,
}

impl<'a> Reader<'a> {
    fn process(&mut self) -> io::Result<Endpoint> {
        let fields = self.fields;
        if let Some(name) = ["envFile", "env_file"].into_iter().find(|it| !is_blank(&fields[it])) {
            return Err(invalid(format!("`{name}` is not supported; put the variables in `env`")));
        }
        let program = self.text(&fields["command"], "command", Place::Path)?;
        if program.trim().is_empty() {
            return Err(invalid("`command` is empty"));
        }
        // A whole command line would go into the error that it is not found, with any key in it.
        if program.contains(char::is_whitespace) && !Path::new(&program).exists() {
            return Err(invalid(
                "`command` is no file; write the program alone, and the rest in `args`",
            ));
        }
        let mut words = vec![program];
        for (index, value) in self.array("args")?.unwrap_or_default().iter().enumerate() {
            let place = if is_before_script(&words) { Place::Script } else { Place::Path };
            words.push(self.text(value, &format!("args[{index}]"), place)?);
        }
        let mut command = Command::new(&words[0]);
        let Variables { used, for_shell } = &self.variables;
        command.args(&words[1..]).envs(used.iter().filter(|(name, _)| for_shell.contains(name)));
        command.envs(self.pairs("env", Place::Path)?);
        if !is_blank(&fields["cwd"]) {
            let folder = self.text(&fields["cwd"], "cwd", Place::Path)?;
            if !Path::new(&folder).is_dir() {
                return Err(invalid("`cwd` is not a folder"));
            }
            command.current_dir(folder);
        }
        Ok(Endpoint::process(command))
    }

    fn http(&mut self, url_field: &str) -> io::Result<Endpoint> {
        let url = self.text(&self.fields[url_field], url_field, Place::Text)?.trim().to_owned();
        if !reqwest::Url::parse(&url).is_ok_and(|url| ["http", "https"].contains(&url.scheme())) {
            return Err(invalid(format!("`{url_field}` must be a URL with http:// or https://")));
        }
        Endpoint::http(url, &self.pairs("headers", Place::Text)?, None)
    }

    fn text(&mut self, value: &Value, path: &str, place: Place) -> io::Result<String> {
        let text = match value {
            Value::String(text) => self.variables.expand(text, place),
            // Such as a port. A fraction could not be written back as it was typed.
            _ if value.is_boolean() || value.is_i64() => Ok(value.to_string()),
            _ => Err("must be a string".to_owned()),
        };
        text.map_err(|cause| invalid(format!("`{path}` {cause}")))
    }

    fn array(&self, name: &str) -> io::Result<Option<&'a [Value]>> {
        match &self.fields[name] {
            Value::Null => Ok(None),
            Value::Array(items) => Ok(Some(items)),
            _ => Err(invalid(format!("`{name}` must be an array of strings"))),
        }
    }

    fn names(&mut self, name: &str) -> io::Result<Option<Vec<String>>> {
        let Some(items) = self.array(name)? else { return Ok(None) };
        let item = |(index, value)| self.text(value, &format!("{name}[{index}]"), Place::Text);
        items.iter().enumerate().map(item).collect::<Result<_, _>>().map(Some)
    }

    fn pairs(&mut self, name: &str, place: Place) -> io::Result<Vec<(String, String)>> {
        let members = match &self.fields[name] {
            Value::Null => return Ok(Vec::new()),
            Value::Object(members) => members.iter().filter(|(_, value)| !value.is_null()),
            _ => return Err(invalid(format!("`{name}` must be an object of strings"))),
        };
        let pair = |(key, value): (&String, _)| {
            Ok((key.clone(), self.text(value, &format!("{name}.{key}"), place)?))
        };
        members.map(pair).collect()
    }
}
