//! The table of a schema's properties.

use std::{collections::HashSet, fmt::Write};

use super::{
    markup::Markup,
    plain::{code, value},
    type_words::type_words,
};
use crate::shape::{Field, Kind, NullRole, Schema, Shape};

const THREE_STATES: &str =
    "Leave it out to keep it, send `null` to clear it, or send a value to set it.";

/// A row for each property at any depth.
pub struct Table<'a> {
    schema: &'a Schema,
    with_required: bool,
    rows: String,
    listed: HashSet<usize>,
}

impl<'a> Table<'a> {
    /// The rows, without a heading. `with_required` adds the column that says what must be given.
    pub fn of(schema: &'a Schema, with_required: bool) -> String {
        let mut table = Self { schema, with_required, rows: String::new(), listed: HashSet::new() };
        let is_wrapped =
            with_required && !matches!(schema.resolve(&schema.root).kind, Kind::Object(_));
        table.inside(&schema.root, if is_wrapped { "arguments" } else { "" }, "");
        table.rows
    }

    /// `when` says under which form of a union these properties exist.
    fn inside(&mut self, shape: &Shape, path: &str, when: &str) {
        let dot = if path.is_empty() { "" } else { "." };
        match &shape.kind {
            Kind::Object(object) => {
                for field in &object.fields {
                    let path = format!("{path}{dot}{}", field.name);
                    self.row(&path, field, when);
                    self.inside(&field.shape, &path, when);
                }
                if let Some((_, value)) = object.rest.as_deref() {
                    let path = format!("{path}{dot}*");
                    if !object.fields.is_empty() {
                        self.row(&path, &Field::optional("*", value.clone()), when);
                    }
                    self.inside(value, &path, when);
                }
            }
            Kind::List(list) => {
                for (at, item) in list.leading.iter().enumerate() {
                    self.inside(item, &format!("{path}[{at}]"), when);
                }
                self.inside(&list.item, &format!("{path}[]"), when);
            }
            Kind::Tuple(items) => {
                for (at, item) in items.iter().enumerate() {
                    self.inside(item, &format!("{path}[{at}]"), when);
                }
            }
            Kind::Union(union) => {
                for (branch, number) in union.branches.iter().zip(1..) {
                    let inner =
                        tag(branch).map_or(format!("in form {number}"), |it| format!("for {it}"));
                    let all = if when.is_empty() { inner } else { format!("{when}, {inner}") };
                    self.inside(branch, path, &all);
                }
            }
            Kind::Ref(index) if self.listed.insert(*index) => {
                self.inside(self.schema.resolve(shape), path, when)
            }
            _ => {}
        }
    }

    fn row(&mut self, path: &str, field: &Field, when: &str) {
        let markup = Markup::of(self.schema);
        let mut about = vec![markup.cell(&field.shape.description)];
        about.extend(field.default.iter().map(|default| format!("Default: {}.", value(default))));
        meanings(&field.shape, markup, &mut about);
        if self.with_required {
            about.extend((field.null == NullRole::Clears).then(|| THREE_STATES.to_owned()));
            let aliases: Vec<_> = field.aliases.iter().map(|alias| code(alias, true)).collect();
            let aliases = aliases.join(" or ");
            about.extend((!aliases.is_empty()).then(|| format!("Also accepted as {aliases}.")));
        }
        let required = match (field.required, when) {
            (true, "") => "yes".to_owned(),
            (true, when) => when.to_owned(),
            (false, "") => "no".to_owned(),
            (false, when) => format!("optional {when}"),
        };
        if !self.with_required && !when.is_empty() {
            about.push(format!("Only {when}."));
        }
        about.retain(|text| !text.is_empty());
        let required = if self.with_required { format!(" {required} |") } else { String::new() };
        let (kind, about) = (type_words(self.schema, &field.shape), about.join("<br>"));
        let _ = writeln!(self.rows, "| {} | {kind} |{required} {about} |", code(path, true));
    }
}

/// The tag of an enum's variant, as code.
fn tag(variant: &Shape) -> Option<String> {
    variant.as_object()?.tag().map(|(_, tag)| code(tag, true))
}

/// The descriptions inside a shape that have no row of their own.
fn meanings(shape: &Shape, markup: Markup, about: &mut Vec<String>) {
    let mut inner = |label: String, shape: &Shape| {
        let text = Some(&shape.description).filter(|text| !text.is_empty());
        about.extend(text.map(|text| format!("{label}: {}", markup.cell(text))));
        meanings(shape, markup, about);
    };
    match &shape.kind {
        Kind::Choice(choices) => {
            let described = choices.iter().filter(|choice| !choice.description.is_empty());
            about.extend(described.map(|choice| {
                format!("{}: {}", value(&choice.value), markup.cell(&choice.description))
            }));
        }
        Kind::List(list) => inner("Each item".to_owned(), &list.item),
        Kind::Tuple(items) => {
            items.iter().zip(0..).for_each(|(item, at)| inner(format!("Item {at}"), item))
        }
        Kind::Object(object) => {
            object.rest.iter().for_each(|rest| inner("Each value".to_owned(), &rest.1))
        }
        Kind::Union(union) => {
            for (branch, number) in union.branches.iter().zip(1..) {
                inner(tag(branch).unwrap_or(format!("Form {number}")), branch);
            }
        }
        _ => {}
    }
}
