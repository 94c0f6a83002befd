//! Fields with which other hosts confine a server. Ignoring one would give the server, or the model,
//! more than the file allows. Hosts keep adding such fields, so they are found by the words in their names.

use serde_json::{Map, Value};

/// The restrictions that an entry's reader applies.
const APPLIED: [&str; 6] =
    ["disabled", "enabled", "isActive", "includeTools", "excludeTools", "disabledTools"];
/// These grant something, so ignoring them is safe.
const GRANTS: [&str; 3] = ["alwaysallow", "autoallow", "autoapprove"];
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
    "requireapproval",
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

/// The name of a field that asks for a restriction which we do not apply.
pub(super) fn unmet(fields: &Map<String, Value>) -> Option<&str> {
    let mut others = fields.iter().filter(|(name, _)| !APPLIED.contains(&name.as_str()));
    others.find(|(name, value)| restricts(name, value)).map(|(name, _)| name.as_str())
}

fn restricts(name: &str, value: &Value) -> bool {
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let is_off = match value {
        // A number is a size or a time, such as `networkTimeout`.
        Value::Null | Value::Number(_) => return false,
        Value::Bool(is_on) => !is_on,
        Value::String(text) => ["", "false", "none", "never", "off"].contains(&text.as_str()),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty() || value["enabled"] == false,
    };
    match name.as_str() {
        _ if GRANTS.iter().any(|grant| name.starts_with(grant)) => false,
        // As an array it is a list of names, which is applied, or a host's cache.
        "tools" => !is_off && !value.is_array() && value != "*",
        "enable" | "enabled" | "active" | "isactive" => is_off,
        _ if has(&RESTRICTING) => !is_off,
        _ => has(&PERMITTING) && value != true,
    }
}
