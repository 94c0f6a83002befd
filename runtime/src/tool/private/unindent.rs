//! The text of a doc comment, from the `#[doc]` attributes that the macro passes.

use toolwright_schema::markdown;

/// The text of doc comments, without their common indent.
pub(super) fn unindent(docs: &[&str]) -> String {
    let mut lines = Vec::new();
    for doc in docs {
        let doc = doc.trim_start_matches('\u{feff}');
        let later = || doc.lines().skip(1).filter(|line| !line.trim().is_empty());
        // The margin of a block comment is an indented star, unlike the marks of a Markdown list.
        let starred =
            later().all(|line| line.starts_with([' ', '\t']) && line.trim().starts_with('*'));
        for (number, line) in doc.split('\n').enumerate() {
            let bare = line.trim_start().strip_prefix('*').filter(|_| starred && number > 0);
            lines.push(bare.unwrap_or(line).trim_end());
        }
    }
    let indents = lines.iter().filter(|line| !line.is_empty()).map(|line| markdown::indent(line));
    let common = indents.min().unwrap_or(0);
    let lines: Vec<_> = lines.iter().map(|line| line.get(common..).unwrap_or_default()).collect();
    lines.join("\n").trim().to_owned()
}
