//! A reference page for a registry's tools.

use std::{collections::HashSet, fmt::Write};

use serde_json::Value;

use super::example::example;
use crate::{
    format::Format,
    registry::{Registry, tool::Tool},
    schema::{Field, Kind, Schema, Shape, constraints, is_width},
};

impl Registry {
    /// A reference page in Markdown: an index, then each tool with its parameters, its result and
    /// an example call. [`assert_current`](crate::assert_current) keeps a committed copy current.
    ///
    /// Types and examples are natural JSON, as [`Format::Mcp`] takes it. Each example has passed
    /// the tool's decoder; a tool without [examples](Tool::example) gets a made-up one, if any passes.
    pub fn markdown(&self) -> String {
        let mut page = "# Tools\n\n| Tool | Description |\n|---|---|\n".to_owned();
        let mut anchors = HashSet::from(["tools".to_owned()]);
        for tool in self {
            let wanted = tool.name().to_lowercase();
            let numbered = (1..).map(|number| format!("{wanted}-{number}"));
            let anchor =
                [wanted.clone()].into_iter().chain(numbered).find(|a| anchors.insert(a.clone()));
            let summary = tool.description().trim().split("\n\n").next().unwrap_or_default();
            let (name, anchor) = (tool.name(), anchor.unwrap_or_default());
            let _ = writeln!(page, "| [`{name}`](#{anchor}) | {} |", prose(summary, true));
        }
        self.iter().for_each(|tool| page.push_str(&self.section(tool)));
        page
    }

    fn section(&self, tool: &Tool) -> String {
        let paragraphs = tool.description().split("\n\n").filter(|text| !text.trim().is_empty());
        let mut blocks = vec![format!("## `{}`", tool.name())];
        blocks.extend(paragraphs.map(|text| prose(text, false)));
        blocks.push(policies(tool));
        let schema = &tool.0.body.natural;
        let rows = Table::of(schema, true);
        blocks.push(prose(&schema.root.description, false));
        blocks.push(if !rows.is_empty() {
            format!("| Parameter | Type | Required | Description |\n|---|---|---|---|\n{rows}")
        } else if schema.root.map_parts().is_none() {
            "It takes no parameters.".to_owned()
        } else {
            format!("**Parameters:** {}", type_words(schema, &schema.root))
        });
        let result = tool.result_schema();
        if let Some(result) = result.filter(|result| result.root.kind != Kind::Null) {
            let about = prose(&result.root.description, false);
            blocks.push(format!("**Returns:** {}. {about}", type_words(&result, &result.root)));
            let rows = Table::of(&result, false);
            blocks.extend(
                (!rows.is_empty())
                    .then(|| format!("| Field | Type | Description |\n|---|---|---|\n{rows}")),
            );
        }
        // JSON has no line that starts with a backtick, so nothing in it can close the fence.
        let given = tool.examples_in(Format::NATURAL).iter();
        let mut examples: Vec<_> =
            given.filter_map(|json| serde_json::to_string_pretty(json).ok()).collect();
        if examples.is_empty() {
            examples.extend(self.made_up_example(tool));
        }
        if !examples.is_empty() {
            blocks.push("**Example arguments:**".to_owned());
        }
        blocks.extend(examples.iter().map(|json| format!("```json\n{json}\n```")));
        blocks
            .iter()
            .map(|block| block.trim_end())
            .filter(|block| !block.is_empty())
            .map(|block| format!("\n{block}\n"))
            .collect()
    }

    fn made_up_example(&self, tool: &Tool) -> Option<String> {
        let schema = &tool.0.body.natural;
        let is_wrapped = matches!(tool.0.body.lowered(Format::NATURAL).root.kind, Kind::Wrapped(_));
        let tries =
            (0..4).flat_map(|variant| [true, false].map(|all| example(schema, all, variant)));
        let whole = |made| {
            if is_wrapped { crate::schema::Json::object([("arguments", made)]) } else { made }
        };
        let mut texts =
            tries.flatten().filter_map(|made| serde_json::to_string_pretty(&whole(made)).ok());
        texts.find(|text| {
            self.prepare(Format::NATURAL, tool.name(), text, None).tool_to_run().is_some()
        })
    }
}

fn policies(tool: &Tool) -> String {
    let mut facts = Vec::new();
    facts.extend(tool.always_needs_approval().then(|| "**Needs approval.**".to_owned()));
    facts.extend(tool.is_read_only().then(|| "Read-only.".to_owned()));
    facts.extend(tool.is_exclusive().then(|| "Runs alone.".to_owned()));
    facts.extend(tool.0.timeout.map(|limit| format!("Times out after {limit:?}.")));
    let tags: Vec<_> = tool.0.tags.iter().map(|tag| code(tag, false)).collect();
    facts.extend((!tags.is_empty()).then(|| format!("Tags: {}.", tags.join(", "))));
    facts.join(" ")
}

/// A row for each property at any depth.
struct Table<'a> {
    schema: &'a Schema,
    with_required: bool,
    rows: String,
    listed: HashSet<usize>,
}

impl<'a> Table<'a> {
    fn of(schema: &'a Schema, with_required: bool) -> String {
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
                        let others =
                            Field { required: false, ..Field::required("*", value.clone()) };
                        self.row(&path, &others, when);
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
                items
                    .iter()
                    .zip(0..)
                    .for_each(|(item, at)| self.inside(item, &format!("{path}[{at}]"), when));
            }
            Kind::Union(union) => {
                for (branch, number) in union.branches.iter().zip(1..) {
                    let tag =
                        if let Kind::Object(object) = &branch.kind { object.tag() } else { None };
                    let when = tag.map_or_else(
                        || format!("in form {number}"),
                        |(_, tag)| format!("for {}", code(tag, true)),
                    );
                    self.inside(branch, path, &when);
                }
            }
            Kind::Ref(index) if self.listed.insert(*index) => {
                self.inside(self.schema.resolve(shape), path, when)
            }
            _ => {}
        }
    }

    fn row(&mut self, path: &str, field: &Field, when: &str) {
        let mut about = vec![prose(&field.shape.description, true)];
        about.extend(field.default.iter().map(|default| format!("Default: {}.", value(default))));
        meanings(&field.shape, &mut about);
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
        let kind = type_words(self.schema, &field.shape);
        let _ = writeln!(
            self.rows,
            "| {} | {kind} |{required} {} |",
            code(path, true),
            about.join("<br>")
        );
    }
}

/// The descriptions inside a shape that have no row of their own.
fn meanings(shape: &Shape, about: &mut Vec<String>) {
    let mut inner = |label: String, shape: &Shape| {
        about.extend(
            (!shape.description.is_empty())
                .then(|| format!("{label}: {}", prose(&shape.description, true))),
        );
        meanings(shape, about);
    };
    match &shape.kind {
        Kind::Choice(choices) => {
            let described = choices.iter().filter(|choice| !choice.description.is_empty());
            about.extend(described.map(|choice| {
                format!("{}: {}", value(&choice.value), prose(&choice.description, true))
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
                let tag = if let Kind::Object(object) = &branch.kind { object.tag() } else { None };
                inner(
                    tag.map_or_else(|| format!("Form {number}"), |(_, tag)| code(tag, true)),
                    branch,
                );
            }
        }
        _ => {}
    }
}

fn type_words(schema: &Schema, shape: &Shape) -> String {
    let list =
        |shapes: &[Shape]| shapes.iter().map(|shape| type_words(schema, shape)).collect::<Vec<_>>();
    let grouped = |shape: &Shape| match type_words(schema, shape) {
        words if words.contains(" or ") => format!("({words})"),
        words => words,
    };
    let mut words = match &shape.kind {
        Kind::Null => return "null".to_owned(),
        Kind::Boolean => "boolean".to_owned(),
        Kind::Integer(_) => "integer".to_owned(),
        Kind::Number(_) => "number".to_owned(),
        Kind::String(_) => "string".to_owned(),
        Kind::Decimal(_) => "decimal".to_owned(),
        Kind::Choice(choices) => {
            choices.iter().map(|c| value(&c.value)).collect::<Vec<_>>().join(" or ")
        }
        Kind::List(items) if !items.leading.is_empty() => {
            format!(
                "array \\[{}, then each {}\\]",
                list(&items.leading).join(", "),
                grouped(&items.item)
            )
        }
        Kind::List(items) => format!("array of {}", grouped(&items.item)),
        Kind::Tuple(items) => format!("array \\[{}\\]", list(items).join(", ")),
        Kind::Object(object) => match object.rest.as_deref().filter(|_| object.fields.is_empty()) {
            Some((key, value)) => format!("map from {} to {}", grouped(key), grouped(value)),
            None => "object".to_owned(),
        },
        Kind::Union(union) => {
            let mut forms = list(&union.branches);
            forms.dedup();
            forms.join(" or ")
        }
        Kind::Ref(index) => code(&schema.definitions[*index].name, true),
        _ => "any JSON".to_owned(),
    };
    // The range of a wide integer type tells a reader nothing.
    let is_wide = |bound: &Value| {
        is_width(&shape.kind, bound) && bound.as_i64().is_some_and(|n| n.abs() > 65_535)
    };
    let limits = constraints(&shape.kind).into_iter().filter(|limit| !is_wide(&limit.value));
    let limits: Vec<_> = limits
        .map(|limit| match (limit.keyword, limit.value.as_str()) {
            ("pattern", Some(pattern)) => format!("matching {}", code(pattern, true)),
            (_, Some(format)) => prose(format, true),
            _ => limit.words,
        })
        .collect();
    if !limits.is_empty() {
        words = format!("{words} ({})", limits.join(", "));
    }
    if shape.nullable { format!("{words} or null") } else { words }
}

fn value(value: &Value) -> String {
    code(&value.to_string(), true)
}

/// `text` as a code span that nothing in it can end.
fn code(text: &str, in_table: bool) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (ticks, pad) =
        ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    let text = text.replace(['\n', '\r'], " ");
    if in_table && text.contains('|') {
        // Renderers disagree on a pipe in a code span in a cell, and agree on an entity outside one.
        format!("<code>{}</code>", escaped(&text))
    } else {
        format!("{ticks}{pad}{text}{pad}{ticks}")
    }
}

/// A description as text. Its `code spans` stay, and no other markup takes effect.
fn prose(text: &str, in_table: bool) -> String {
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
        if pieces.len() % 2 == 0
            || pieces.iter().skip(1).rev().skip(1).any(|piece| piece.is_empty())
        {
            page.push_str(&escaped(line));
            continue;
        }
        for (at, piece) in pieces.iter().enumerate() {
            page.push_str(&if at % 2 == 1 { code(piece, in_table) } else { escaped(piece) });
        }
    }
    // At the start of a paragraph, these would begin a list, a heading or a rule.
    let digits = page.len() - page.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    if !in_table
        && page[digits..].starts_with(if digits > 0 {
            &['.', ')'][..]
        } else {
            &['-', '+', '=', '#']
        })
    {
        page.insert(digits, '\\');
    }
    page
}

fn escaped(text: &str) -> String {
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
