//! The pieces of Markdown syntax that both doc comments and the reference page need.

/// The number of spaces and tabs at the start of a line.
pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The text of a list item after its bullet or number.
pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] =
        if after_digits.len() < line.len() { &['.', ')'] } else { &['*', '-', '+'] };
    after_digits.strip_prefix(marks)?.strip_prefix([' ', '\t']).map(str::trim_start)
}

/// The marks and the language of a line that opens a code block.
pub fn opening_fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !language.contains('`')).then_some((fence, language))
}

/// The level of a heading that starts with `#`.
pub fn heading_level(line: &str) -> Option<usize> {
    let title = line.trim_start().trim_start_matches('#');
    let level = line.trim_start().len() - title.len();
    // rustdoc needs a space after the marks, and people forget it. `#1` and `#ff0000` are no headings.
    let starts = [" ", "\t", "Arguments", "Parameters", "Example", "Panics", "Safety"];
    let is_heading = starts.iter().any(|start| title.starts_with(start));
    ((1..=6).contains(&level) && indent(line) < 4 && is_heading).then_some(level)
}

/// The level of the heading above a line of `=` or `-`.
pub fn underline_level(line: &str) -> Option<usize> {
    let is_all = |mark: char| line.trim().len() >= 3 && line.trim().chars().all(|c| c == mark);
    [('=', 1), ('-', 2)].into_iter().find(|(mark, _)| is_all(*mark)).map(|(_, level)| level)
}

/// What lies between the bracket at the start and its partner, and what follows.
pub fn enclosed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let inside = text.strip_prefix(open)?;
    let mut depth = 0;
    // No link is longer, and a text of opening brackets would otherwise take quadratic time.
    for (place, c) in inside.char_indices().take(500) {
        if c == close && depth == 0 {
            return Some((&inside[..place], &inside[place + 1..]));
        }
        depth += i32::from(c == open) - i32::from(c == close);
    }
    None
}

/// Whether this line ends the code block that `fence` opened.
pub fn closes_fence(line: &str, fence: &str) -> bool {
    line.trim().starts_with(fence) && line.trim().trim_matches(['`', '~']).is_empty()
}

/// The label and the target of a line such as `[label]: target`.
pub fn link_definition(line: &str) -> Option<(&str, &str)> {
    let (label, target) = line.trim().strip_prefix('[')?.split_once("]:")?;
    Some((label, crate::text::only(target.split_whitespace())?))
}
