//! Tells the lines of a doc comment apart: prose, headings and code.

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

pub(super) fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// The text of a list item after its bullet or number.
pub(super) fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] =
        if after_digits.len() < line.len() { &['.', ')'] } else { &['*', '-', '+'] };
    after_digits.strip_prefix(marks)?.strip_prefix([' ', '\t']).map(str::trim_start)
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
            let closes = |line: &&str| {
                line.trim().starts_with(fence) && line.trim().trim_matches(['`', '~']).is_empty()
            };
            taken = later.iter().position(closes).map_or(rest.len(), |end| end + 2);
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

fn opening_fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, language) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !language.contains('`')).then_some((fence, language))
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
        let starts = [
            "let ",
            "use ",
            "fn ",
            "async fn ",
            "# use ",
            "# fn ",
            "# let ",
            "# async ",
            "#[",
            "assert",
        ];
        is_call
            || starts.iter().any(|start| line.starts_with(start))
            || [".await", "::new(", "!("].iter().any(|part| line.contains(part))
            || line.contains("::") && line.ends_with([';', '{', '}', ')'])
    })
}

fn heading_level(line: &str) -> Option<usize> {
    let title = line.trim_start().trim_start_matches('#');
    let level = line.trim_start().len() - title.len();
    // rustdoc needs a space after the marks, and people forget it. `#1` and `#ff0000` are no headings.
    let is_heading = title.starts_with([' ', '\t'])
        || ["Arguments", "Parameters", "Example", "Panics", "Safety"]
            .iter()
            .any(|word| title.starts_with(word));
    ((1..=6).contains(&level) && indent(line) < 4 && is_heading).then_some(level)
}

fn underline_level(line: &str) -> Option<usize> {
    let is_all = |mark: char| line.trim().len() >= 3 && line.trim().chars().all(|c| c == mark);
    [('=', 1), ('-', 2)].into_iter().find(|(mark, _)| is_all(*mark)).map(|(_, level)| level)
}
