//! Doc comments as a model should read them: without what only a Rust programmer needs.

mod lines;
mod links;
mod parameters;

use self::lines::{Line, classify};

pub use self::parameters::ParameterDoc;

/// Sections about calling the function from Rust.
const LEFT_OUT: [&str; 9] = [
    "example",
    "examples",
    "example usage",
    "usage example",
    "panic",
    "panics",
    "safety",
    "cancel safety",
    "type parameters",
];
/// A line like this means nothing once its code block is gone.
const LEAD_INS: [&str; 5] = ["example", "examples", "for example", "usage", "example usage"];

/// The description of a type, a field or a parameter.
pub(crate) fn for_model(docs: &str) -> String {
    join(&without_rust(docs))
}

/// The description of a function, and the entries of its list of parameters.
pub fn for_model_with_parameters(docs: &str) -> (String, Vec<ParameterDoc>) {
    let (lines, parameters) = parameters::take(without_rust(docs));
    (join(&lines), parameters)
}

fn without_rust(docs: &str) -> Vec<Line> {
    let mut kept: Vec<Line> = Vec::new();
    let mut left_out_level = None;
    for line in links::to_text(classify(docs)) {
        if let Line::Heading { level, title, .. } = &line
            && left_out_level.is_none_or(|left_out| *level <= left_out)
        {
            left_out_level =
                LEFT_OUT.contains(&title.split(':').next().unwrap_or_default()).then_some(*level);
        }
        let is_markup = matches!(&line, Line::Prose(text) if ["<div class=\"warning\">", "</div>"].contains(&text.trim()));
        if left_out_level.is_some() || is_markup {
            continue;
        }
        if line != Line::RustBlock {
            kept.push(line);
        } else if let Some(last) = kept.iter().rposition(|line| *line != Line::Blank)
            && matches!(&kept[last], Line::Prose(text) if LEAD_INS.contains(&lines::title(text).as_str()))
        {
            kept.truncate(last);
        }
    }
    kept
}

/// Leaves one blank line where there were several, and no heading without a section.
fn join(lines: &[Line]) -> String {
    let mut text = String::new();
    for (place, line) in lines.iter().enumerate() {
        let is_needless = match line {
            Line::Blank => text.is_empty() || text.ends_with("\n\n"),
            Line::Heading { level, .. } if !text.is_empty() => {
                match lines[place + 1..].iter().find(|next| **next != Line::Blank) {
                    Some(Line::Heading { level: next, .. }) => next <= level,
                    next => next.is_none(),
                }
            }
            _ => false,
        };
        if !is_needless {
            text.push_str(line.text());
            text.push('\n');
        }
    }
    text.trim().to_owned()
}

#[cfg(test)]
mod tests;
