//! Tells the lines of a doc comment apart: prose, headings and code.

use crate::markdown::{
    after_bullet, closes_fence, heading_level, indent, opening_fence, underline_level,
};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Line {
    Blank,
    Prose(String),
    /// `title` is in lower case, without marks.
    Heading {
        level: usize,
        title: String,
        text: String,
    },
    /// A line of a code block that is not Rust, or its fence.
    Verbatim(String),
    /// A whole block that rustdoc would compile.
    RustBlock,
}

impl Line {
    pub fn text(&self) -> &str {
        match self {
            Self::Blank | Self::RustBlock => "",
            Self::Prose(text) | Self::Heading { text, .. } | Self::Verbatim(text) => text,
        }
    }
}

pub(super) fn title(text: &str) -> String {
    text.trim_matches(['#', '*', '_', ':', ' ', '\t']).to_lowercase()
}

pub(super) fn classify(docs: &str) -> Vec<Line> {
    let all: Vec<_> = docs.lines().collect();
    let (mut lines, mut rest, mut in_list) = (Vec::new(), all.as_slice(), false);
    while let [first, later @ ..] = rest {
        let follows_blank = lines.last().is_none_or(|line| *line == Line::Blank);
        let mut taken = 1;
        if first.trim().is_empty() {
            lines.push(Line::Blank);
        } else if let Some((fence, language)) = opening_fence(first) {
            let end = later.iter().position(|line| closes_fence(line, fence));
            taken = end.map_or(rest.len(), |end| end + 2);
            if is_rust(language, &rest[..taken]) {
                lines.push(Line::RustBlock);
            } else {
                lines.extend(rest[..taken].iter().map(|line| Line::Verbatim((*line).to_owned())));
            }
        } else if let Some(length) = indented_rust(rest).filter(|_| follows_blank && !in_list) {
            taken = length;
            lines.push(Line::RustBlock);
        } else if let Some(level) = heading_level(first) {
            lines.push(Line::Heading { level, title: title(first), text: (*first).to_owned() });
        } else if let Some(level) =
            later.first().and_then(|next| underline_level(next)).filter(|_| follows_blank)
        {
            taken = 2;
            lines.push(Line::Heading { level, title: title(first), text: rest[..2].join("\n") });
        } else {
            lines.push(Line::Prose((*first).to_owned()));
        }
        if after_bullet(first).is_some() {
            in_list = true;
        } else if follows_blank && !first.is_empty() && indent(first) == 0 {
            in_list = false;
        }
        rest = &rest[taken..];
    }
    lines
}

/// rustdoc takes a block without a language for Rust, but programs that run no doctests put anything there.
fn is_rust(language: &str, block: &[&str]) -> bool {
    if language.trim().is_empty() {
        return looks_like_rust(block);
    }
    let mut words = language.split([',', ' ', '\t', '{', '}', '.']).filter(|word| !word.is_empty());
    let is_doctest_option = |word: &str| {
        ["no_run", "should_panic", "compile_fail", "test_harness", "standalone_crate"]
            .contains(&word)
            || ["ignore", "edition", "E0"].iter().any(|start| word.starts_with(start))
    };
    words.clone().any(|word| word == "rust" || word == "rs") || words.all(is_doctest_option)
}

/// The length of an indented block of Rust.
fn indented_rust(lines: &[&str]) -> Option<usize> {
    let block = &lines
        [..lines.iter().take_while(|line| indent(line) >= 4 || line.trim().is_empty()).count()];
    let last = block.iter().rposition(|line| !line.trim().is_empty())?;
    looks_like_rust(block).then_some(last + 1)
}

fn looks_like_rust(block: &[&str]) -> bool {
    block.iter().map(|line| line.trim()).any(|line| {
        let callee = line.split_once('(').map(|(callee, _)| callee).unwrap_or_default();
        let is_call = callee.starts_with(char::is_lowercase)
            && !callee.contains(' ')
            && line.ends_with([')', ';', '?']);
        let starts = ["let ", "use ", "fn ", "async fn ", "#[", "assert"];
        let hidden_starts = ["# use ", "# fn ", "# let ", "# async "];
        is_call
            || starts.iter().chain(&hidden_starts).any(|start| line.starts_with(start))
            || [".await", "::new(", "!("].iter().any(|part| line.contains(part))
            || line.contains("::") && line.ends_with([';', '{', '}', ')'])
    })
}
