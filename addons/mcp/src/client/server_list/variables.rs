//! Variables and `~` in an entry's values. A reference is filled in or is an error, and its value
//! is put in as it is: no shell reads it, and it is not expanded again.

use std::{collections::BTreeMap, env};

/// What a value is, which decides what it can refer to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// A URL, a header or a tool's name.
    Text,
    /// It may be a path, so `~` is the home folder.
    Path,
    /// A shell reads it, and expands `$NAME` and `~` by its own rules.
    Script,
}

/// Expands the values of one entry.
#[derive(Default)]
pub(super) struct Variables {
    /// Each variable that a value has used.
    pub used: BTreeMap<String, String>,
    /// Those of them that a script names, and that its shell therefore needs.
    pub for_shell: Vec<String>,
}

/// What a reference stands for and the text after it, or `None` for text that is no reference.
type Filled<'a> = Result<Option<(String, &'a str)>, String>;

impl Variables {
    pub fn expand(&mut self, mut text: &str, place: Place) -> Result<String, String> {
        let (mut expanded, mut previous) = (String::new(), None);
        while let Some(first) = text.chars().next() {
            let rest = &text[first.len_utf8()..];
            let filled = match first {
                '$' if rest.starts_with('{') => self.braced(&rest[1..], place)?,
                '$' if previous != Some('$') => self.bare(rest, previous, place)?,
                '%' if place != Place::Script => self.windows(rest)?,
                '~' if place == Place::Path && matches!(previous, None | Some('=')) => tilde(rest)?,
                _ => None,
            };
            match filled {
                Some((value, after)) => {
                    expanded += &value;
                    (text, previous) = (after, Some('}'));
                }
                None => {
                    expanded.push(first);
                    (text, previous) = (rest, Some(first));
                }
            }
        }
        Ok(expanded)
    }

    /// `${NAME}`, `${env:NAME}` or `${NAME:-default}`.
    fn braced<'a>(&mut self, text: &'a str, place: Place) -> Filled<'a> {
        let (reference, after) = text.split_once('}').ok_or("has a `${` without its `}`")?;
        if reference.contains("${") {
            return Err("has one `${..}` inside another, which is not supported".to_owned());
        }
        let named = reference.strip_prefix("env:").unwrap_or(reference);
        let (name, default) = named.split_once(":-").map_or((named, None), |(a, b)| (a, Some(b)));
        let (word, rest) = split_name(name);
        let value = match word {
            "" if ["$", "%", "~"].contains(&reference) => reference.to_owned(),
            "userHome" if rest.is_empty() => home()?,
            "input" | "workspaceFolder" => {
                return Err(format!("has `${{{word}}}`, which only an editor can fill in"));
            }
            _ if !word.is_empty() && rest.is_empty() => match (self.get(word)?, default) {
                (Some(value), None) => value,
                (Some(value), _) if !value.is_empty() => value,
                (_, Some(default)) => self.expand(default, place)?,
                (None, None) => return Err(not_set(word)),
            },
            // The name of a host's setting, such as `user_config.key`.
            _ if rest.starts_with(['.', ':']) && !split_name(&rest[1..]).0.is_empty() => {
                return Err(format!("has `${{{word}..}}`, which only its own host can fill in"));
            }
            _ if place == Place::Script => {
                self.pass_to_shell(word)?;
                format!("${{{reference}}}")
            }
            _ => return Err(format!("has a `${{..}}` that names no variable{}", hint('$'))),
        };
        Ok(Some((value, after)))
    }

    /// `$NAME`. Passwords and queries have dollar signs too, as in `pa$word` and `?$top=5`, so a name
    /// that is not set counts only if it is in capitals or is the whole value.
    fn bare<'a>(&mut self, text: &'a str, previous: Option<char>, place: Place) -> Filled<'a> {
        let (name, after) = split_name(text);
        if place == Place::Script {
            return self.pass_to_shell(name).map(|()| None);
        }
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Ok(None);
        }
        let is_whole = previous.is_none() && after.is_empty();
        match self.get(name)? {
            Some(value) => Ok(Some((value, after))),
            None if !is_in_capitals(name) && !is_whole => Ok(None),
            None if is_in_capitals(name) && previous.is_none_or(|c| " =:/".contains(c)) => {
                Err(not_set(name) + &hint('$'))
            }
            // The name may be part of a password.
            None => Err(format!("has a `$` before a variable that is not set{}", hint('$'))),
        }
    }

    /// `%NAME%`, which must not be mistaken for a URL's `%C3%A4`.
    fn windows<'a>(&mut self, text: &'a str) -> Filled<'a> {
        let (name, rest) = split_name(text);
        let Some(after) = rest.strip_prefix('%').filter(|_| name.len() > 2) else {
            return Ok(None);
        };
        let is_hex =
            |text: &str| text.get(..2).is_some_and(|two| u8::from_str_radix(two, 16).is_ok());
        match self.get(name)? {
            Some(value) => Ok(Some((value, after))),
            None if is_in_capitals(name) && !(is_hex(name) && is_hex(after)) => {
                Err(not_set(name) + &hint('%'))
            }
            None => Ok(None),
        }
    }

    fn pass_to_shell(&mut self, name: &str) -> Result<(), String> {
        if !name.is_empty() && self.get(name)?.is_some() {
            self.for_shell.push(name.to_owned());
        }
        Ok(())
    }

    fn get(&mut self, name: &str) -> Result<Option<String>, String> {
        match env::var(name) {
            Ok(value) => {
                self.used.insert(name.to_owned(), value.clone());
                Ok(Some(value))
            }
            Err(env::VarError::NotPresent) => Ok(None),
            Err(_) => Err(format!("uses the variable {name}, which is not Unicode")),
        }
    }
}

fn tilde(text: &str) -> Filled<'_> {
    match split_name(text) {
        ("", rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => Ok(Some((home()?, rest))),
        (_, rest) if rest.starts_with('/') => {
            Err(format!("has `~` before a user's name, which is not supported{}", hint('~')))
        }
        _ => Ok(None),
    }
}

/// The name that `text` starts with, which may be empty, and the rest.
fn split_name(text: &str) -> (&str, &str) {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return ("", text);
    }
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

fn is_in_capitals(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

fn home() -> Result<String, String> {
    let home = env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
    home.ok_or_else(|| "refers to the home folder, and none is known".to_owned())
}

fn not_set(name: &str) -> String {
    format!("uses the variable {name}, which is not set")
}

fn hint(sign: char) -> String {
    format!("; for a plain `{sign}`, write `${{{sign}}}`")
}
