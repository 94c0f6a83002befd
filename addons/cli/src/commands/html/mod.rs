//! The reference page as one HTML file that loads nothing.

use std::{fmt::Write, io};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, html::push_html};
use toolwright::{Definition, Format, Registry};

use super::cost::tokens;

/// The format whose cost the index shows, as the command `cost` does.
const PRICED: Format = Format::Chat;

pub fn page(registry: &Registry) -> io::Result<String> {
    let all: Vec<_> =
        Format::ALL.iter().map(|format| (*format, registry.definitions(*format))).collect();
    let priced = registry.definitions(PRICED);
    let (mut index, mut sections) = (String::new(), String::new());
    for (place, (tool, body)) in registry.iter().zip(bodies(&registry.markdown())).enumerate() {
        let name = text(tool.name());
        let wrapping_name = name.replace('_', "_<wbr>");
        let cost = priced.iter().nth(place).map_or(Ok(0), cost)?;
        let _ = writeln!(
            index,
            r##"<li><a href="#tool-{name}">{wrapping_name}</a><span title="Estimated tokens">{cost}</span></li>"##
        );
        let _ = writeln!(
            sections,
            r#"<section id="tool-{name}">{body}<h3>What each provider is sent</h3>"#
        );
        for (format, definitions) in &all {
            if let Some(definition) = definitions.iter().nth(place) {
                sections += &details(*format, definition)?;
            }
        }
        sections += "</section>\n";
    }
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        script = include_str!("filter.js"),
        count = registry.iter().count(),
        total = tokens(&serde_json::to_string(&priced)?),
        format = PRICED,
        index = index,
        sections = sections,
    ))
}

/// The HTML of each tool's part of the Markdown page. No description can make a heading there.
fn bodies(markdown: &str) -> Vec<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let events: Vec<_> = Parser::new_ext(markdown, options).collect();
    let parts = events.chunk_by(|_, next| !matches!(next, Event::Start(Tag::Heading { .. })));
    // The first part is the index.
    parts.skip(1).map(|part| html(with_labelled_cells(part))).collect()
}

/// Gives each cell the heading of its column, for a phone's narrow screen. The headings are our own words.
fn with_labelled_cells<'a>(events: &[Event<'a>]) -> impl Iterator<Item = Event<'a>> {
    let (mut headings, mut in_head, mut column) = (Vec::new(), false, 0);
    events.iter().map(move |event| {
        match event {
            Event::Start(Tag::TableHead) => (headings, in_head) = (Vec::new(), true),
            Event::End(TagEnd::TableHead) => in_head = false,
            Event::Text(heading) if in_head => headings.push(heading.clone()),
            Event::Start(Tag::TableRow) => column = 0,
            Event::Start(Tag::TableCell) if !in_head => {
                let label = headings
                    .get(column)
                    .map_or("", |it| it)
                    .replace(|c: char| !c.is_alphabetic(), "");
                column += 1;
                return Event::InlineHtml(format!(r#"<td data-label="{label}">"#).into());
            }
            _ => {}
        }
        event.clone()
    })
}

fn details(format: Format, definition: &Definition) -> io::Result<String> {
    let strict = if definition.is_strict() { ", strict" } else { "" };
    let (cost, json) = (cost(definition)?, text(&serde_json::to_string_pretty(definition)?));
    Ok(format!(
        "<details><summary>{format} <span>{cost} tokens{strict}</span></summary><pre>{json}</pre></details>\n"
    ))
}

fn cost(definition: &Definition) -> io::Result<usize> {
    Ok(tokens(&serde_json::to_string(definition)?))
}

/// Escapes text for an element. A tool's name has no quotes, so it is safe in an attribute too.
fn text(text: &str) -> String {
    html([Event::Text(text.into())])
}

fn html<'a>(events: impl IntoIterator<Item = Event<'a>>) -> String {
    let mut html = String::new();
    push_html(&mut html, events.into_iter());
    html
}
