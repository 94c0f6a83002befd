//! Variables and `~` in an entry's values. A reference is filled in or is an error, and its value
//! is not expanded again. No value is put into a script, where a shell would run it.

use std::{env, path::MAIN_SEPARATOR};

use super::script::{self, Place};

/// A bare `$` or `%` after one of these, a letter or a digit is inside a word, such as a password.
const INSIDE_WORD: &str = "$%?&!#*^+~";

/// Expands the values of one entry. Its lists hold names and values.
#[derive(Default)]
pub(super) struct Variables {
    /// The entry's `env`, which comes before our own environment.
    pub own: Vec<(String, String)>,
    /// Each variable that a value has used.
    pub used: Vec<(String, String)>,
    /// Those of them that a script names, and that its shell therefore needs.
    pub for_shell: Vec<(String, String)>,
}

/// What a reference stands for and the text after it, or `None` for text that is no reference.
type Filled<'a> = Result<Option<(String, &'a str)>, String>;

impl Variables {
    pub fn expand(&mut self, mut text: &str, place: Place) -> Result<String, String> {
        let (mut expanded, mut previous) = (String::new(), None);
        let whole = text;
        let is_script = matches!(place, Place::Script | Place::PowerShell);
        while let Some(first) = text.chars().next() {
            let rest = &text[first.len_utf8()..];
            let starts_word =
                previous.is_none_or(|c: char| !c.is_alphanumeric() && !INSIDE_WORD.contains(c));
            let filled = match first {
                '$' if is_script => self.in_script(whole, rest, place)?,
                _ if is_script => None,
                '$' if rest.starts_with('{') => self.braced(&rest[1..], place)?,
                '$' if starts_word => self.bare(rest, previous)?,
                // SQL has `LIKE '%USER%'`.
                '%' if starts_word && previous != Some('\'') => self.windows(rest)?,
                '~' if place == Place::Path && is_before_path(&expanded) => tilde(rest)?,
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
        if let Some(value) = of_host(reference)? {
            return Ok(Some((value, after)));
        }
        let named = without_env(reference).unwrap_or(reference);
        let (name, default) = named.split_once(":-").map_or((named, None), |(a, b)| (a, Some(b)));
        if name.is_empty() || split_name(name).0 != name {
            return Err(format!("has a `${{..}}` that names no variable{}", hint('$')));
        }
        let value = match (self.get(name)?, default) {
            (Some(value), None) => value,
            (Some(value), _) if !value.is_empty() => value,
            (_, Some(default)) => self.expand(default, place)?,
            (None, None) => return Err(not_set(name)),
        };
        Ok(Some((value, after)))
    }

    /// `$NAME` or `$env:NAME`.
    fn bare<'a>(&mut self, text: &'a str, previous: Option<char>) -> Filled<'a> {
        let (name, after) = split_name(without_env(text).unwrap_or(text));
        if !name.contains(|c: char| c.is_ascii_alphabetic()) {
            return Ok(None);
        }
        // As in `{"$gt": 1}`, `/odata/$metadata` and the hash `$argon2id$v=19`.
        let is_syntax = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
            && (matches!(previous, Some('"' | '\'' | '/')) || after.starts_with('$'));
        match self.get(name)? {
            Some(value) => Ok(Some((value, after))),
            None if is_syntax => Ok(None),
            None => Err(bare_not_set(name, '$')),
        }
    }

    /// `%NAME%`, which must not be mistaken for a URL's `%C3%A4` or the pattern `%error%`.
    fn windows<'a>(&mut self, text: &'a str) -> Filled<'a> {
        let (name, rest) = split_name(text);
        let Some(after) = rest.strip_prefix('%').filter(|_| name.len() > 2) else {
            return Ok(None);
        };
        let is_hex =
            |text: &str| text.get(..2).is_some_and(|two| u8::from_str_radix(two, 16).is_ok());
        let is_pattern =
            name.chars().all(|c| c.is_ascii_lowercase()) && !after.starts_with(['/', '\\']);
        match self.get(name)? {
            Some(value) => Ok(Some((value, after))),
            None if is_pattern || is_hex(name) && is_hex(after) => Ok(None),
            None => Err(bare_not_set(name, '%')),
        }
    }

    /// Hands the variable after a `$` to the shell, and writes a host's reference as the shell does.
    fn in_script<'a>(&mut self, script: &str, text: &'a str, place: Place) -> Filled<'a> {
        let Some((reference, after)) = text.strip_prefix('{').and_then(|it| it.split_once('}'))
        else {
            self.pass_to_shell(split_name(without_env(text).unwrap_or(text)).0)?;
            return Ok(None);
        };
        if reference == "userHome" {
            return Ok(Some(("${HOME}".to_owned(), after)));
        }
        if let Some(value) = of_host(reference)? {
            return Ok(Some((value, after)));
        }
        let named = without_env(reference);
        let (name, rest) = split_name(named.unwrap_or(reference).trim_start_matches('#'));
        let is_set = self.pass_to_shell(name)?;
        // The shell would put in an empty text.
        let is_missing = !is_set && !name.is_empty() && rest.is_empty();
        if is_missing && (named.is_some() || !script::may_set(script, name)) {
            return Err(format!("{}; if the shell sets it, write `${name}`", not_set(name)));
        }
        Ok(match (named, place) {
            (Some(_), Place::Script) => Some(("${".to_owned(), &text["{env:".len()..])),
            (_, Place::PowerShell) if is_set => Some((format!("${{env:{name}}}"), after)),
            (_, Place::PowerShell) => {
                rest.strip_prefix(":-").map(|default| (default.to_owned(), after))
            }
            _ => None,
        })
    }

    /// Says whether the variable is set.
    fn pass_to_shell(&mut self, name: &str) -> Result<bool, String> {
        let Some(value) = self.get(name)? else { return Ok(false) };
        self.for_shell.push((name.to_owned(), value));
        Ok(true)
    }

    fn get(&mut self, name: &str) -> Result<Option<String>, String> {
        let own = self.own.iter().find(|(own, _)| own == name);
        match own.map_or_else(|| env::var(name), |(_, value)| Ok(value.clone())) {
            Ok(value) => {
                self.used.push((name.to_owned(), value.clone()));
                Ok(Some(value))
            }
            Err(env::VarError::NotPresent) => Ok(None),
            Err(_) => Err(format!("uses the variable {name}, which is not Unicode")),
        }
    }
}

/// The value of a `${..}` that names no variable of the environment.
fn of_host(reference: &str) -> Result<Option<String>, String> {
    let (word, rest) = split_name(reference);
    match reference {
        "$" | "%" | "~" => Ok(Some(reference.to_owned())),
        "/" | "pathSeparator" => Ok(Some(MAIN_SEPARATOR.into())),
        "userHome" => home().map(Some),
        _ if without_env(reference).is_some() => Ok(None),
        _ if reference.starts_with("input:")
            || word.starts_with("workspaceFolder")
            || word == "workspaceRoot" =>
        {
            Err(format!("has `${{{word}}}`, which only an editor can fill in"))
        }
        // The name of a host's setting, such as `user_config.key`.
        _ if rest.starts_with(['.', ':']) && !split_name(&rest[1..]).0.is_empty() => {
            Err(format!("has `${{{word}..}}`, which only its own host can fill in"))
        }
        _ => Ok(None),
    }
}

fn without_env(text: &str) -> Option<&str> {
    text.split_at_checked("env:".len())
        .filter(|(start, _)| start.eq_ignore_ascii_case("env:"))
        .map(|(_, rest)| rest)
}

/// Whether a path can start after `text`. One does after `/usr/bin:`, but none of ours after `host:`.
fn is_before_path(text: &str) -> bool {
    let value = text.rsplit('=').next().unwrap_or_default();
    value.is_empty() || value.ends_with([':', ';', ',']) && value.starts_with(['/', '.'])
}

fn tilde(text: &str) -> Filled<'_> {
    match split_name(text) {
        ("", rest)
            if rest.is_empty() || rest.starts_with(['/', '\\']) || rest.starts_with(":/") =>
        {
            Ok(Some((home()?, rest)))
        }
        (user, rest) if rest.starts_with('/') && !user.contains(char::is_uppercase) => {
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

fn home() -> Result<String, String> {
    let home = env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
    home.ok_or_else(|| "refers to the home folder, and none is known".to_owned())
}

fn not_set(name: &str) -> String {
    format!("uses the variable {name}, which is not set")
}

/// What follows a bare sign may be the rest of a password, so only a name like `SHOP_KEY` is shown.
fn bare_not_set(name: &str, sign: char) -> String {
    match name.contains('_') && name.chars().all(|c| c.is_ascii_uppercase() || c == '_') {
        true => not_set(name) + &hint(sign),
        false => format!("has a `{sign}` before a variable that is not set{}", hint(sign)),
    }
}

fn hint(sign: char) -> String {
    format!("; for a plain `{sign}`, write `${{{sign}}}`")
}
