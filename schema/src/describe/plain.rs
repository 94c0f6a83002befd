//! Writes text so that no markup in it takes effect.

use serde_json::Value;

pub(super) fn value(value: &Value) -> String {
    code(&value.to_string(), true)
}

/// `text` as a code span that nothing in it can end.
pub fn code(text: &str, in_table: bool) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (ticks, pad) =
        ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    let text = text.replace(['\n', '\r'], " ");
    // Renderers disagree about a pipe in a code span in a cell. And GitHub lets a bare URL swallow
    // the backtick after it, so that the markup inside the span takes effect.
    if in_table && text.contains('|') || text.contains('<') || text.contains("](") {
        format!("<code>{}</code>", escaped(&text))
    } else {
        format!("{ticks}{pad}{text}{pad}{ticks}")
    }
}

/// A description as text. Its `code spans` stay, and no other markup takes effect.
pub(super) fn prose(text: &str, in_table: bool) -> String {
    let mut page = String::new();
    let mut after_blank = false;
    for line in text.trim().split(['\n', '\r']).map(str::trim) {
        let is_item =
            line.starts_with(['-', '*']) || line.starts_with(|c: char| c.is_ascii_digit());
        if line.is_empty() {
            after_blank = !text.contains('\r');
            continue;
        }
        if !page.is_empty() {
            page.push_str(if std::mem::take(&mut after_blank) || is_item { "<br>" } else { " " });
        }
        let pieces: Vec<_> = line.split('`').collect();
        let has_empty_piece = pieces.iter().skip(1).rev().skip(1).any(|piece| piece.is_empty());
        if pieces.len() % 2 == 0 || has_empty_piece {
            page.push_str(&escaped(line));
            continue;
        }
        for (at, piece) in pieces.iter().enumerate() {
            page.push_str(&if at % 2 == 1 { code(piece, in_table) } else { escaped(piece) });
        }
    }
    if in_table { page } else { starting_no_block(page) }
}

/// Escapes what would begin a list, a heading, a rule or a definition at the start of a line.
pub(super) fn starting_no_block(mut line: String) -> String {
    let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let marks: &[char] = if digits > 0 { &['.', ')'] } else { &['-', '+', '=', '#', ':'] };
    let is_rule = !line.is_empty() && line.trim_matches(['*', '_', ' ', '\t']).is_empty();
    let is_other_block = ["* ", "*\t", "~~~"].iter().any(|start| line.starts_with(start));
    if line[digits..].starts_with(marks) || is_rule || is_other_block {
        line.insert(digits, '\\');
    }
    line
}

pub(super) fn escaped(text: &str) -> String {
    let mut safe = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let in_word = safe.ends_with(char::is_alphanumeric)
            && chars.peek().is_some_and(|c| c.is_alphanumeric());
        match c {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '|' => safe.push_str("&#124;"),
            '_' if in_word => safe.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => safe.extend(['\\', c]),
            _ => safe.push(c),
        }
    }
    safe
}
