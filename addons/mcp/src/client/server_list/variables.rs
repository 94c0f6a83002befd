//! `${NAME}`, `${env:NAME}` and `${NAME:-default}`, which keep keys out of the file.

use std::env;

/// A value is put in as it is: no shell reads it, and it is not expanded again.
pub(super) fn expand(mut text: &str) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((reference, after)) = rest.split_once('}')
    {
        expanded += before;
        expanded += &value(reference)?;
        text = after;
    }
    Ok(expanded + text)
}

fn value(reference: &str) -> Result<String, String> {
    if reference.starts_with("input:") || reference == "workspaceFolder" {
        let name = reference.split(':').next().unwrap_or_default();
        return Err(format!("has `${{{name}}}`, which only an editor can fill in"));
    }
    if reference == "userHome" {
        let home = env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
        return home.ok_or_else(|| "has `${userHome}`, and no home folder is known".to_owned());
    }
    if reference.contains("${") {
        return Err("has one `${..}` inside another, which is not supported".to_owned());
    }
    let named = reference.strip_prefix("env:").unwrap_or(reference);
    let (name, default) = named.split_once(":-").map_or((named, None), |(a, b)| (a, Some(b)));
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_name {
        return Ok(format!("${{{reference}}}"));
    }
    match (env::var(name), default) {
        (Ok(value), Some(default)) if value.is_empty() => Ok(default.to_owned()),
        (Ok(value), _) => Ok(value),
        (Err(env::VarError::NotPresent), Some(default)) => Ok(default.to_owned()),
        (Err(env::VarError::NotPresent), None) => {
            Err(format!("uses the variable {name}, which is not set"))
        }
        (Err(_), _) => Err(format!("uses the variable {name}, which is not Unicode")),
    }
}
