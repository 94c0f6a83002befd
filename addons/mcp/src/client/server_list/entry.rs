//! One server of the file. An error names the field and never its value, which may be a key.

use std::{io, path::Path, process::Command};

use serde_json::Value;

use super::{
    error::invalid,
    restrictions::{self, SWITCHES},
    script::{self, Place},
    settings::Settings,
    variables::Variables,
};
use crate::client::{filter::ToolFilter, link::Endpoint};

/// Hosts differ in what they call it.
const URL_FIELDS: [&str; 3] = ["url", "serverUrl", "httpUrl"];

pub(in crate::client) struct Entry {
    pub endpoint: Endpoint,
    pub filter: ToolFilter,
}

impl Entry {
    pub(super) fn read(name: &str, fields: &Value, settings: &Settings) -> io::Result<Self> {
        let members = fields.as_object().ok_or_else(|| invalid("the entry must be an object"))?;
        for (switch, _) in SWITCHES {
            if !fields[switch].is_null() && !fields[switch].is_boolean() {
                return Err(invalid(format!("`{switch}` must be true or false")));
            }
        }
        restrictions::check(members)?;
        if fields["type"] == "sse" {
            return Err(invalid("the old transport `sse` is not supported; use the `http` URL"));
        }
        if let Some(name) = ["envFile", "env_file"].into_iter().find(|it| !is_blank(&fields[it])) {
            return Err(invalid(format!("`{name}` is not supported; put the variables in `env`")));
        }
        let mut reader = Reader { fields, variables: Variables::default() };
        reader.variables.own = reader.pairs("env", Place::Path)?;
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
        let filter = ToolFilter {
            excluded_by_file: settings.excluded_tools.clone(),
            server: name.to_owned(),
            ..reader.filter()?
        };
        Ok(Self { endpoint, filter })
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

struct Reader<'a> {
    fields: &'a Value,
    variables: Variables,
}

impl<'a> Reader<'a> {
    fn process(&mut self) -> io::Result<Endpoint> {
        let fields = self.fields;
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
            let place = script::place_after(&words);
            words.push(self.text(value, &format!("args[{index}]"), place)?);
        }
        let mut command = Command::new(&words[0]);
        let Variables { own, for_shell, .. } = &self.variables;
        command.args(&words[1..]).envs(for_shell.iter().chain(own).cloned());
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

    fn filter(&mut self) -> io::Result<ToolFilter> {
        let mut included = Vec::from_iter(self.names("includeTools")?);
        let mut excluded = self.names("disabledTools")?.unwrap_or_default();
        excluded.extend(self.names("excludeTools")?.unwrap_or_default());
        match self.fields["tools"].as_array() {
            // Some hosts keep whole definitions here, each with a switch of its own.
            Some(tools) if !tools.is_empty() && tools.iter().all(Value::is_object) => {
                for (index, tool) in tools.iter().enumerate() {
                    if is_off(tool) {
                        let path = format!("tools[{index}].name");
                        excluded.push(self.text(&tool["name"], &path, Place::Text)?);
                    } else if let Some(members) = tool.as_object() {
                        restrictions::check(members)?;
                    }
                }
            }
            Some(_) => included.extend(self.names("tools")?),
            None => {}
        }
        // Such a pattern would match nothing, and leave its tools on.
        if excluded.iter().any(|name| name.contains(['?', '[', '{', '|', '^', '\\'])) {
            return Err(invalid("in the name of an excluded tool, only `*` can be a wildcard"));
        }
        Ok(ToolFilter { included, excluded, ..ToolFilter::default() })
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
