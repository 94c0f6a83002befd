//! Guesses a string that a pattern matches. The decoder judges the guess, so it may be wrong.

use std::{iter::Peekable, str::Chars};

use regex_lite::Regex;

const MAX_BYTES: usize = 1000;

type Source<'a> = Peekable<Chars<'a>>;

/// Each open-ended repetition is taken `stretch` times, or as near as it allows.
pub(super) fn sample(pattern: &str, stretch: usize) -> String {
    group(&mut pattern.chars().peekable(), stretch)
}

/// The first alternative of a group, read up to its end.
fn group(source: &mut Source<'_>, stretch: usize) -> String {
    let (mut text, mut first) = (String::new(), None);
    while let Some(c) = source.next() {
        let atom = match c {
            ')' => break,
            '^' | '$' => continue,
            '|' => {
                first.get_or_insert(std::mem::take(&mut text));
                continue;
            }
            '(' => {
                if source.next_if_eq(&'?').is_some()
                    && source.find(|c| ":>)".contains(*c)) == Some(')')
                {
                    continue;
                }
                group(source, stretch)
            }
            '[' => member_of(&class(source)),
            '\\' => member_of(&format!("\\{}", source.next().unwrap_or_default())),
            '.' => "a".to_owned(),
            literal => literal.to_string(),
        };
        let times = repetitions(source, stretch);
        text.push_str(&atom.repeat(times.min(MAX_BYTES / atom.len().max(1))));
        text.truncate(text.floor_char_boundary(MAX_BYTES));
    }
    first.unwrap_or(text)
}

fn class(source: &mut Source<'_>) -> String {
    let (mut class, mut open) = ("[".to_owned(), 1);
    while open > 0
        && let Some(c) = source.next()
    {
        class.push(c);
        match c {
            '\\' => class.extend(source.next()),
            '[' if source.peek() == Some(&':') => open += 1,
            ']' if !matches!(class.as_str(), "[]" | "[^]") => open -= 1,
            _ => {}
        }
    }
    class
}

/// A character that a class or an escape matches, or nothing for an assertion such as `\b`.
fn member_of(class: &str) -> String {
    let Ok(regex) = Regex::new(class) else { return String::new() };
    let mut candidates = "aA1 ".chars().chain(class.chars()).chain('\t'..='~').map(String::from);
    candidates.find(|c| regex.find(c).is_some_and(|found| !found.is_empty())).unwrap_or_default()
}

fn repetitions(source: &mut Source<'_>, stretch: usize) -> usize {
    let (least, most) = match source.next_if(|c| "*+?{".contains(*c)) {
        None => return 1,
        Some('*') => (0, usize::MAX),
        Some('+') => (1, usize::MAX),
        Some('?') => (0, 0),
        Some(_) => {
            let counts: String = source.take_while(|c| *c != '}').collect();
            let (least, most) = counts.split_once(',').unwrap_or((&counts, &counts));
            (least.trim().parse().unwrap_or(0), most.trim().parse().unwrap_or(usize::MAX))
        }
    };
    source.next_if_eq(&'?');
    stretch.min(most).max(least)
}
