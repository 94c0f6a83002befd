//! Reads the list under `# Arguments` or `# Parameters`.

use super::lines::{Line, title};
use crate::markdown::{after_bullet, indent};

const TITLES: [&str; 6] = ["arguments", "argument", "args", "parameters", "parameter", "params"];
const SEPARATORS: [&str; 9] = ["--", "->", "=>", "-", ":", "=", "–", "—", "→"];

/// One entry in a doc comment's list of parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct ParameterDoc {
    /// The parameter's name, or a path into it such as `filter.status`.
    pub name: String,
    /// What the entry says.
    pub text: String,
}

/// Takes the lists of parameters out of the lines. Other text under their headings stays.
pub(super) fn take(lines: Vec<Line>) -> (Vec<Line>, Vec<ParameterDoc>) {
    let (mut kept, mut parameters, mut rest) = (Vec::new(), Vec::new(), lines.as_slice());
    while let [first, later @ ..] = rest {
        rest = later;
        let is_title = match first {
            Line::Heading { title, .. } => TITLES.contains(&title.as_str()),
            Line::Prose(text) => TITLES.contains(&title(text).as_str()),
            _ => false,
        };
        if !is_title {
            kept.push(first.clone());
            continue;
        }
        let (start, known) = (kept.len(), parameters.len());
        let mut is_bulleted = false;
        while let [line, later @ ..] = rest {
            let has_bullet = after_bullet(line.text()).is_some();
            if let Some((names, text, after)) = entry(rest).filter(|_| has_bullet || !is_bulleted) {
                is_bulleted = has_bullet;
                let entry = |name| ParameterDoc { name, text: text.clone() };
                parameters.extend(names.into_iter().map(entry));
                rest = after;
                continue;
            }
            // A sentence may introduce the list. Any other text ends it.
            let is_introduction = parameters.len() == known && matches!(line, Line::Prose(_));
            if *line != Line::Blank && !is_introduction {
                break;
            }
            kept.push(line.clone());
            rest = later;
        }
        if parameters.len() == known {
            kept.insert(start, first.clone());
        } else {
            let remarks = kept.split_off(start);
            kept.extend(remarks.into_iter().filter(|line| !line.text().ends_with(':')));
        }
    }
    (kept, parameters)
}

/// The names and the text of the entry at the start, and the lines after it.
fn entry(lines: &[Line]) -> Option<(Vec<String>, String, &[Line])> {
    let [Line::Prose(first), later @ ..] = lines else { return None };
    let (names, start) = first_line(first)?;
    let (mut text, mut rest) = (start, later);
    loop {
        let blanks = rest.iter().take_while(|line| **line == Line::Blank).count();
        let Some(next @ (Line::Prose(_) | Line::Verbatim(_))) = rest.get(blanks) else { break };
        let line = next.text();
        let is_indented = indent(line) > indent(first);
        let is_next_entry = after_bullet(line).is_some()
            || after_bullet(first).is_none() && first_line(line).is_some();
        let is_wrapped = blanks == 0 && !is_next_entry && !is_remark(line);
        let is_code = blanks == 0 && matches!(next, Line::Verbatim(_));
        if !(is_indented || is_wrapped || is_code) {
            break;
        }
        let begins_a_line =
            blanks > 0 || after_bullet(line).is_some() || matches!(next, Line::Verbatim(_));
        text.push(if begins_a_line { '\n' } else { ' ' });
        text.push_str(line.trim());
        rest = &rest[blanks + 1..];
    }
    Some((names, text.trim().to_owned(), rest))
}

/// Reads "* `from`, `to` (dates) - The span.", with any of its marks left out or spelt otherwise.
fn first_line(line: &str) -> Option<(Vec<String>, String)> {
    let bulleted = after_bullet(line);
    let mut rest = bulleted.unwrap_or(line.trim_start());
    let is_quoted = rest.starts_with(['`', '*']);
    if bulleted.is_none() && is_remark(line) {
        return None;
    }
    let mut names = Vec::new();
    loop {
        let (name, after) = name(rest)?;
        names.push(name.to_owned());
        rest = after.trim_start();
        let further = [",", "and ", "/"].iter().find_map(|joint| rest.strip_prefix(joint));
        match further.map(str::trim_start).filter(|next| !is_quoted || next.starts_with(['`', '*']))
        {
            Some(next) => rest = next,
            None => break,
        }
    }
    let in_brackets = rest.strip_prefix('(').and_then(|inside| inside.split_once(')'));
    let (remark, after) =
        in_brackets.map_or(("", rest), |(remark, after)| (remark, after.trim_start()));
    let Some(mut text) = after_separator(after) else {
        return (is_quoted && bulleted.is_some()).then(|| (names, rest.to_owned()));
    };
    // As in "`city`: `String` - The city."
    let quoted = text.strip_prefix('`').and_then(|quoted| quoted.split_once('`'));
    if let Some((_, after)) = quoted.filter(|(word, _)| is_type(word)) {
        text = after_separator(after.trim_start()).unwrap_or(text);
    }
    let has_remark = !remark.is_empty() && !is_type(remark);
    Some((names, if has_remark { format!("({remark}) {text}") } else { text.to_owned() }))
}

/// The minus of "-1 means the end" is no separator.
fn after_separator(text: &str) -> Option<&str> {
    let is_separate =
        |after: &&str| !after.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with(':');
    let after =
        SEPARATORS.iter().find_map(|separator| text.strip_prefix(separator)).filter(is_separate)?;
    Some(after.trim_start_matches("**").trim())
}

fn is_type(text: &str) -> bool {
    let text = text.trim_matches('`');
    let width = text.strip_prefix(['u', 'i', 'f']);
    let is_number = width.is_some_and(|width| width == "size" || width.parse::<u8>().is_ok());
    let has_both_cases = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    let is_marked = text.starts_with('&') || text.ends_with('>');
    let is_named = has_both_cases && !text.contains(' ') || ["bool", "str", "char"].contains(&text);
    is_number || is_named || is_marked
}

/// Such as "Returns: the id" or "**Note:** it is slow". A parameter's name has no capital.
fn is_remark(line: &str) -> bool {
    let label = line.split_once(':').map_or("", |(label, _)| label.trim().trim_matches('*'));
    label.starts_with(char::is_uppercase) && label.chars().all(char::is_alphabetic)
}

/// The name at the start, which may be bold, or in backticks with its type.
fn name(text: &str) -> Option<(&str, &str)> {
    let bare = text.trim_start_matches('*');
    let (word, rest) = match bare.strip_prefix('`') {
        Some(quoted) => quoted.split_once('`')?,
        None => bare
            .split_at(bare.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(bare.len())),
    };
    let pattern = word.split(':').next()?.trim();
    let name = pattern.trim_start_matches('&').trim_start_matches("mut ").trim_start_matches("r#");
    let is_name = !name.is_empty() && !name.contains(char::is_whitespace);
    is_name.then_some((name, rest.trim_start_matches('*')))
}
