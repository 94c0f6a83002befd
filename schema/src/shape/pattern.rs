//! The regular expression of a `pattern`, with the meaning that JavaScript gives it.

use std::sync::Arc;

use regex_lite::{Regex, RegexBuilder};

/// ECMA-262's `\s`, `\S` and `.`, each as the inside of a class.
const SPACE: &str = r"\t-\r\x20\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
const NOT_SPACE: &str = concat!(
    r"\x00-\x08\x0E-\x1F\x21-\x9F\xA1-\u167F\u1681-\u1FFF\u200B-\u2027\u202A-\u202E",
    r"\u2030-\u205E\u2060-\u2FFF\u3001-\uFEFE\uFF00-\x{10FFFF}",
);
const NOT_LINE_END: &str = r"^\n\r\u2028\u2029";

/// Clones share one compiled expression and its cache.
#[derive(Clone, Debug)]
pub(crate) struct Pattern(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    /// The pattern matches where any of these does.
    regexes: Vec<Regex>,
    size: usize,
}

#[derive(Debug)]
pub(crate) enum PatternError {
    TooLarge,
    Syntax(regex_lite::Error),
}

impl Pattern {
    pub fn new(source: &str, max_size: usize) -> Result<Self, PatternError> {
        let (regex, size) = match compile(source, max_size) {
            Err(PatternError::Syntax(_)) => compile(&with_plain_classes(source, true), max_size),
            compiled => compiled,
        }?;
        Ok(Self(Arc::new(Compiled { source: source.to_owned(), regexes: vec![regex], size })))
    }

    pub fn any_of(patterns: Vec<Self>) -> Self {
        Self(Arc::new(Compiled {
            source: patterns.iter().map(Self::source).collect::<Vec<_>>().join("|"),
            regexes: patterns.iter().flat_map(|pattern| pattern.0.regexes.clone()).collect(),
            size: patterns.iter().map(Self::size).sum(),
        }))
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> bool {
        self.0.regexes.iter().any(|regex| regex.is_match(text))
    }

    /// Its compiled bytes, rounded up to a power of two.
    pub fn size(&self) -> usize {
        self.0.size
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The source in a form that Python's `re` takes too. OpenAI compiles each pattern with it.
    pub fn sendable(&self) -> String {
        with_plain_classes(self.source(), false)
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source()
    }
}

/// regex-lite does not tell a compiled size, so this doubles a limit until the expression fits.
fn compile(source: &str, max_size: usize) -> Result<(Regex, usize), PatternError> {
    let mut builder = RegexBuilder::new(&with_javascript_classes(source));
    let mut limit = 512;
    loop {
        limit = (limit * 2).min(max_size);
        match builder.size_limit(limit).build() {
            Ok(regex) => return Ok((regex, limit)),
            Err(error) if !error.to_string().contains("size limit") => {
                return Err(PatternError::Syntax(error));
            }
            Err(_) if limit == max_size => return Err(PatternError::TooLarge),
            Err(_) => {}
        }
    }
}

/// The inline flags that change how the text of a pattern is read.
#[derive(Clone, Copy, Default)]
struct Flags {
    dot_takes_all: bool,
    has_comments: bool,
}

impl Flags {
    /// Applies letters such as `is-x`.
    fn apply(&mut self, letters: &str) {
        let (on, off) = letters.split_once('-').unwrap_or((letters, ""));
        self.dot_takes_all = (self.dot_takes_all || on.contains('s')) && !off.contains('s');
        self.has_comments = (self.has_comments || on.contains('x')) && !off.contains('x');
    }
}

/// Spells out `\s`, `\S` and `.`, which regex-lite would read by ASCII alone.
fn with_javascript_classes(source: &str) -> String {
    let mut written = String::new();
    let mut rest = source;
    let mut in_class = false;
    let mut flags = Flags::default();
    let mut outer_flags = Vec::new();
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest, in_class, flags));
        rest = after;
        let class = match token {
            r"\s" => Some(SPACE),
            r"\S" => Some(NOT_SPACE),
            "." if !in_class && !flags.dot_takes_all => Some(NOT_LINE_END),
            _ => None,
        };
        match class {
            Some(class) if in_class => written.push_str(class),
            Some(class) => written.extend(["[", class, "]"]),
            None => written.push_str(token),
        }
        if in_class {
            in_class = token != "]";
        } else if token.starts_with('[') {
            in_class = true;
        } else if token == ")" {
            flags = outer_flags.pop().unwrap_or_default();
        } else if token.starts_with('(') {
            // `(?s)` opens no group, and lasts to the end of the one around it.
            if !token.ends_with(')') {
                outer_flags.push(flags);
            }
            flags.apply(token.trim_matches(['(', '?', ':', ')']));
        }
    }
    written
}

/// The length of the escape, class opening, group opening, comment or character that comes first.
fn token_length(text: &str, in_class: bool, flags: Flags) -> usize {
    let characters = |count: usize| text.chars().take(count).map(char::len_utf8).sum();
    let after_letters = |start: usize| {
        let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || b"-^".contains(byte);
        start + text.bytes().skip(start).take_while(is_letter).count()
    };
    if text.starts_with('\\') {
        characters(2)
    } else if flags.has_comments && text.starts_with('#') {
        text.find('\n').unwrap_or(text.len())
    } else if in_class && text.starts_with("[:") && text[after_letters(2)..].starts_with(":]") {
        after_letters(2) + 2
    } else if in_class {
        characters(1)
    } else if text.starts_with("(?") && text[after_letters(2)..].starts_with([':', ')']) {
        after_letters(2) + 1
    } else {
        // A `]` that comes first in a class is one of its members.
        let opening = ["[^]", "[]"].into_iter().find(|opening| text.starts_with(opening));
        opening.map_or_else(|| characters(1), str::len)
    }
}

/// Escapes what JavaScript takes literally inside a class: a `-` that joins a class such as `\w` to
/// another member, and with `escapes_brackets` also `[`.
fn with_plain_classes(source: &str, escapes_brackets: bool) -> String {
    let is_class = |token: &str| [r"\w", r"\d", r"\s", r"\W", r"\D", r"\S"].contains(&token);
    let first_token = |text: &str| {
        let characters = if text.starts_with('\\') { 2 } else { 1 };
        text.chars().take(characters).map(char::len_utf8).sum::<usize>()
    };
    let (mut plain, mut in_class, mut previous, mut rest) = (String::new(), false, "", source);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(first_token(rest));
        let next = &after[..first_token(after)];
        let is_inside = !matches!(previous, "[" | "^") && next != "]";
        let is_plain_dash = token == "-" && is_inside && (is_class(previous) || is_class(next));
        if in_class && (is_plain_dash || token == "[" && escapes_brackets) {
            plain.push('\\');
        }
        plain.push_str(token);
        if matches!(token, "[" | "]") {
            in_class = token == "[";
        }
        (previous, rest) = (token, after);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::{Pattern, PatternError};

    #[test]
    fn patterns_mean_what_they_do_in_javascript_and_inline_flags_still_work() {
        let cases = [
            (r"^\S+$", "a\u{a0}b", false),
            (r"^[^\s]+$", "a\u{2003}", false),
            (r"^[\S]+$", "é\u{85}", true),
            (r"^[\s\S]+$", "a\r\u{feff}\u{10ffff}", true),
            (r"^[\s-x]+$", "\u{3000}-x", true),
            (r"^.+$", "a\r", false),
            (r"^.+$", "a\u{2028}", false),
            (r"^\.[.]\\s$", r"..\s", true),
            (r"^[].]+$", "].", true),
            (r"^[[:alpha:].]+$", "a.", true),
            (r"(?i)^a.$", "Ab", true),
            (r"(?s)^.+$", "a\r\n", true),
            (r"^(?s:.).$", "\n\r", false),
            (r"^((?s).).$", "\na", true),
            (r"(?s)^.(?-s).$", "\n\r", false),
            ("(?x)^ a # [\n . $", "a\r", false),
            ("(?x)^ a \\s $", "a ", true),
        ];
        for (source, text, expected) in cases {
            let pattern = Pattern::new(source, 1 << 20).unwrap();
            assert_eq!(pattern.is_match(text), expected, "{source} on {text:?}");
        }
    }

    #[test]
    fn a_pattern_over_its_size_is_refused() {
        assert!(Pattern::new("a{2000}", 100_000).is_ok());
        assert!(matches!(Pattern::new("a{2000}", 10_000), Err(PatternError::TooLarge)));
    }
}
