//! One server of the file. An error names the field and never its value, which may be a key.

use std::{io, path::Path, process::Command};

use serde_json::Value;

use super::{invalid, variables::expand};
use crate::client::{link::Endpoint, tools::ToolFilter};

/// Hosts differ in what they call it.
const URL_FIELDS: [&str; 3] = ["url", "serverUrl", "httpUrl"];
/// Each with the value that turns a server off.
const SWITCHES: [(&str, bool); 3] = [("disabled", true), ("enabled", false), ("isActive", false)];

pub(in crate::client) struct Entry {
    pub endpoint: Endpoint,
    pub filter: ToolFilter,
}

impl Entry {
    pub(super) fn read(fields: &Value) -> io::Result<Self> {
        if !fields.is_object() {
            return Err(invalid("the entry must be an object"));
        }
        for (switch, _) in SWITCHES {
            if !fields[switch].is_null() && !fields[switch].is_boolean() {
                return Err(invalid(format!("`{switch}` must be true or false")));
            }
        }
        if fields["type"] == "sse" {
            return Err(invalid("the old transport `sse` is not supported; use the `http` URL"));
        }
        let url_field = URL_FIELDS.into_iter().find(|name| !is_blank(&fields[name]));
        let endpoint = match (is_blank(&fields["command"]), url_field) {
            (false, None) => process(fields)?,
            (true, Some(url_field)) => http(fields, url_field)?,
            (false, Some(url)) => {
                return Err(invalid(format!("it has both `command` and `{url}`")));
            }
            (true, None) => return Err(invalid("it needs a `command` or a `url`")),
        };
        let excluded = [list(fields, "disabledTools")?, list(fields, "excludeTools")?];
        let excluded = excluded.into_iter().flatten().flatten().collect();
        // Some hosts keep whole definitions under `tools`, as a cache.
        let names_tools =
            fields["tools"].as_array().is_some_and(|all| all.iter().all(Value::is_string));
        let included = list(
            fields,
            if names_tools && fields["includeTools"].is_null() { "tools" } else { "includeTools" },
        )?;
        let included = included.filter(|names| !names.iter().any(|name| name == "*"));
        Ok(Self { endpoint, filter: ToolFilter { included, excluded } })
    }
}

pub(super) fn is_off(fields: &Value) -> bool {
    SWITCHES.into_iter().any(|(switch, off)| fields[switch] == off)
}

/// A host's settings form saves the fields that were left empty.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}

fn process(fields: &Value) -> io::Result<Endpoint> {
    if !fields["envFile"].is_null() {
        return Err(invalid("`envFile` is not supported; put the variables in `env`"));
    }
    let program = text(&fields["command"], "command")?;
    if program.trim().is_empty() {
        return Err(invalid("`command` is empty"));
    }
    // A whole command line would go into the error that it is not found, with any key in it.
    if program.contains(char::is_whitespace) && !Path::new(&program).exists() {
        return Err(invalid(
            "`command` is no file; write the program alone, and the rest in `args`",
        ));
    }
    let mut command = Command::new(program);
    command.args(list(fields, "args")?.unwrap_or_default()).envs(pairs(fields, "env")?);
    if !is_blank(&fields["cwd"]) {
        let folder = text(&fields["cwd"], "cwd")?;
        if !Path::new(&folder).is_dir() {
            return Err(invalid("`cwd` is not a folder"));
        }
        command.current_dir(folder);
    }
    Ok(Endpoint::process(command))
}

fn http(fields: &Value, url_field: &str) -> io::Result<Endpoint> {
    let url = text(&fields[url_field], url_field)?.trim().to_owned();
    if !reqwest::Url::parse(&url).is_ok_and(|url| ["http", "https"].contains(&url.scheme())) {
        return Err(invalid(format!("`{url_field}` must be a URL with http:// or https://")));
    }
    Endpoint::http(url, &pairs(fields, "headers")?, None)
}

fn text(value: &Value, path: &str) -> io::Result<String> {
    match value {
        Value::String(text) => expand(text).map_err(|cause| invalid(format!("`{path}` {cause}"))),
        // Such as a port. A fraction could not be written back as it was typed.
        _ if value.is_boolean() || value.is_i64() => Ok(value.to_string()),
        _ => Err(invalid(format!("`{path}` must be a string"))),
    }
}

fn list(fields: &Value, name: &str) -> io::Result<Option<Vec<String>>> {
    let item = |(index, value)| text(value, &format!("{name}[{index}]"));
    match &fields[name] {
        Value::Null => Ok(None),
        Value::Array(items) => {
            items.iter().enumerate().map(item).collect::<Result<_, _>>().map(Some)
        }
        _ => Err(invalid(format!("`{name}` must be an array of strings"))),
    }
}

fn pairs(fields: &Value, name: &str) -> io::Result<Vec<(String, String)>> {
    let pair =
        |(key, value): (&String, _)| Ok((key.clone(), text(value, &format!("{name}.{key}"))?));
    match &fields[name] {
        Value::Null => Ok(Vec::new()),
        Value::Object(members) => {
            members.iter().filter(|(_, value)| !value.is_null()).map(pair).collect()
        }
        _ => Err(invalid(format!("`{name}` must be an object of strings"))),
    }
}
