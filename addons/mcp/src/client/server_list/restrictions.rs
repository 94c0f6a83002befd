//! Fields with which other hosts confine a server. Ignoring one would give the server, or the model,
//! more than the file allows. Hosts keep adding such fields, so they are found by the words in their names.

use std::io;

use serde_json::{Map, Value};

use super::error::invalid;

/// The fields that turn a server off, each with the value that does so.
pub(super) const SWITCHES: [(&str, bool); 3] =
    [("disabled", true), ("enabled", false), ("isActive", false)];
/// The restrictions that an entry's reader applies.
const APPLIED: [&str; 3] = ["includeTools", "excludeTools", "disabledTools"];
/// These grant something, so ignoring them is safe.
const GRANTS: [&str; 3] = ["alwaysallow", "autoallow", "autoapprov"];
/// A field with one of these in its name is about something else, whatever other words it has.
const UNRELATED: [&str; 6] =
    ["telemetry", "analytics", "insecure", "timeout", "retries", "containername"];
/// A field whose name ends with one of these only describes something.
const DESCRIBING: [&str; 6] = ["reason", "note", "comment", "description", "message", "size"];
/// A field with one of these in its name restricts unless it is off or empty.
const RESTRICTING: [&str; 18] = [
    "sandbox",
    "isolat",
    "confine",
    "container",
    "jail",
    "chroot",
    "seccomp",
    "readonly",
    "restrict",
    "deny",
    "denied",
    "block",
    "blacklist",
    "exclude",
    "disable",
    "approval",
    "confirm",
    "runas",
];
/// A field with one of these in its name restricts unless it is `true`.
const PERMITTING: [&str; 9] = [
    "allow",
    "permission",
    "whitelist",
    "network",
    "filesystem",
    "roots",
    "enabledtools",
    "includetools",
    "toolfilter",
];

/// Fails if a field asks for a restriction which we do not apply.
pub(super) fn check(fields: &Map<String, Value>) -> io::Result<()> {
    let is_applied = |name: &str, value: &Value| {
        APPLIED.contains(&name)
            || SWITCHES.iter().any(|(switch, _)| name == *switch) && value.is_boolean()
    };
    match fields.iter().find(|(name, value)| !is_applied(name, value) && restricts(name, value)) {
        Some((name, _)) => Err(invalid(format!(
            "`{name}` asks for a restriction that this client cannot apply; remove it to load the \
             server without one"
        ))),
        None => Ok(()),
    }
}

fn restricts(name: &str, value: &Value) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_off = match value {
        Value::Null => return false,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::Bool(is_on) => !is_on,
        Value::String(text) => {
            ["", "false", "none", "never", "off", "auto", "0"].contains(&text.as_str())
        }
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty() || value["enabled"] == false,
    };
    match name.as_str() {
        _ if GRANTS.iter().any(|grant| name.starts_with(grant)) => false,
        _ if has(&UNRELATED) || DESCRIBING.iter().any(|word| name.ends_with(word)) => false,
        // As an array it is a list of tools, which is applied.
        "tools" => !is_off && !value.is_array() && value != "*",
        "enable" | "enabled" | "active" | "isactive" => is_off,
        _ if has(&RESTRICTING) => !is_off,
        _ => has(&PERMITTING) && value != true && (is_off || !value.is_number()),
    }
}
