//! Whether the attribute is inside an `impl` block or a trait.
//!
//! The tokens of `fn new()` do not show that, and the compiler's own error would not name the fix.
//! So this looks at the source file. It only ever turns one compile error into a better one.

use proc_macro::Span;

pub fn is_directly_in_block() -> bool {
    let span = Span::call_site();
    let source = span
        .local_file()
        .filter(|_| span.column() > 1)
        .and_then(|path| std::fs::read_to_string(path).ok());
    source.is_some_and(|source| is_in_block(&source, span.line()))
}

/// `line` is counted from 1.
fn is_in_block(source: &str, line: usize) -> bool {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<_> = source.lines().take(line).collect();
    let Some((attribute, before)) = lines.split_last() else { return false };
    // The header of a block can go on with `where` and `{` on lines of their own.
    let is_header = |line: &&str| {
        indent(line) < indent(attribute) && !["", "{", "where"].contains(&line.trim())
    };
    let Some(header) = before.iter().rposition(is_header) else { return false };
    if !before[header]
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| word == "impl" || word == "trait")
    {
        return false;
    }
    // Indentation is only a hint. It is certain if a method here would complete the block.
    let block = format!("{}\nfn method() {{}} }}", before[header..].join("\n"));
    let is_balanced = block.matches('{').count() == block.matches('}').count();
    is_balanced && matches!(syn::parse_str(&block), Ok(syn::Item::Impl(_) | syn::Item::Trait(_)))
}
