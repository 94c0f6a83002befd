//! Tool definitions as each provider takes them, and which of them can be strict.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Registry, Tool};
use crate::{
    Format,
    schema::{Counts, Json},
};

/// A registry's tools in one format. It serialises as the request's `tools` field.
///
/// Serialise it straight into the request text. Models write properties in schema order, and a
/// trip through [`Value`] (as in `json!`) sorts them.
#[derive(Clone, Debug)]
pub struct Definitions {
    format: Format,
    items: Vec<Definition>,
}

/// One tool in one format, for an SDK that wants the parts.
#[derive(Clone, Debug)]
pub struct Definition {
    tool: Tool,
    format: Format,
    strict: bool,
    /// Why the tool cannot be strict, where the format has a strict mode.
    pub(crate) loose: Option<Loose>,
}

/// A provider's limit that a tool passes.
#[derive(Clone, Debug)]
pub(crate) struct Loose {
    pub reason: String,
    /// The tool would fit in a request with fewer others.
    pub crowded: bool,
}

impl Registry {
    /// The tools as `format` defines them. The same tools always give the same bytes.
    ///
    /// Every tool is strict where the provider can enforce it; [`lint`](Self::lint) says why one
    /// is not.
    pub fn definitions(&self, format: Format) -> Definitions {
        let mut budget = Budget::default();
        let define = |tool: &Tool| {
            let counts = &tool.0.body.rendered(format).counts;
            let verdict = match format {
                Format::Chat | Format::Responses => Some(fits_openai(counts)),
                Format::Anthropic => Some(budget.fit_anthropic(counts)),
                Format::Gemini | Format::Mcp => None,
            };
            let strict = matches!(verdict, Some(Ok(())));
            Definition { tool: tool.clone(), format, strict, loose: verdict.and_then(Result::err) }
        };
        Definitions { format, items: self.iter().map(define).collect() }
    }
}

fn within(limits: &[(usize, usize, &str)], crowded: bool) -> Result<(), Loose> {
    let passed = limits.iter().find(|(count, most, _)| count > most);
    passed.map_or(Ok(()), |(count, most, what)| {
        let subject = if crowded { "the request would have" } else { "it has" };
        Err(Loose { reason: format!("{subject} {count} {what}, and the limit is {most}"), crowded })
    })
}

fn fits_openai(counts: &Counts) -> Result<(), Loose> {
    let limits = [
        (counts.properties, 5000, "properties"),
        (counts.depth, 10, "levels of nesting"),
        (counts.enum_values, 1000, "enum values"),
        (counts.characters, 120_000, "characters in names and values"),
        (counts.large_enum, 15_000, "characters in one large enum"),
    ];
    within(&limits, false)
}

/// What the strict tools before this one have used of Anthropic's limits on a request.
#[derive(Default)]
struct Budget {
    tools: usize,
    optional: usize,
    unions: usize,
}

impl Budget {
    fn fit_anthropic(&mut self, counts: &Counts) -> Result<(), Loose> {
        if counts.recursive {
            return Err(Loose { reason: "it has a recursive type".to_owned(), crowded: false });
        }
        // Anthropic's unpublished limit on a grammar's size has refused one tool just past these.
        let alone = [
            (counts.optional, 23, "optional properties"),
            (counts.unions, 15, "unions"),
            (counts.properties, 59, "properties"),
        ];
        within(&alone, false)?;
        let (tools, optional, unions) =
            (self.tools + 1, self.optional + counts.optional, self.unions + counts.unions);
        let together = [
            (tools, 20, "strict tools"),
            (optional, 24, "optional properties in strict tools"),
            (unions, 16, "unions in strict tools"),
        ];
        within(&together, true).map(|()| *self = Self { tools, optional, unions })
    }
}

impl Definitions {
    /// Each tool's definition, in the registry's order.
    pub fn iter(&self) -> std::slice::Iter<'_, Definition> {
        self.items.iter()
    }

    /// The same schemas with no tool marked strict, for a server that refuses the flag.
    #[must_use]
    pub fn without_strict(mut self) -> Self {
        self.items.iter_mut().for_each(|item| item.strict = false);
        self
    }
}

impl Definition {
    /// The tool's name.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// The tool's description.
    pub fn description(&self) -> &str {
        self.tool.description()
    }

    /// The schema of the arguments. A [`Value`] sorts properties by name.
    pub fn schema(&self) -> Value {
        self.ordered_schema().to_value()
    }

    /// The schema of the arguments as JSON text, with properties in their declared order.
    pub fn schema_text(&self) -> String {
        serde_json::to_string(self.ordered_schema()).unwrap_or_default()
    }

    /// The `strict` flag. It is false for Gemini and MCP, which have none.
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    fn ordered_schema(&self) -> &Json {
        &self.tool.0.body.rendered(self.format).json
    }

    fn members<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let mut map = serializer.serialize_map(None)?;
        if self.format == Format::Responses {
            map.serialize_entry("type", "function")?;
        }
        map.serialize_entry("name", self.name())?;
        if !self.description().is_empty() {
            map.serialize_entry("description", self.description())?;
        }
        let schema_key = match self.format {
            Format::Chat | Format::Responses => "parameters",
            Format::Anthropic => "input_schema",
            Format::Gemini => "parametersJsonSchema",
            Format::Mcp => "inputSchema",
        };
        map.serialize_entry(schema_key, self.ordered_schema())?;
        // Responses takes a missing flag as leave to rewrite the schema.
        if self.strict || self.format == Format::Responses {
            map.serialize_entry("strict", &self.strict)?;
        }
        let hints = [
            ("readOnlyHint", self.tool.is_read_only()),
            ("destructiveHint", self.tool.always_needs_approval()),
        ];
        if self.format == Format::Mcp && hints.iter().any(|(_, holds)| *holds) {
            let hints: Value = hints.into_iter().filter(|(_, holds)| *holds).collect();
            map.serialize_entry("annotations", &hints)?;
        }
        map.end()
    }
}

/// As one item of the request's `tools`, or of Gemini's `functionDeclarations`.
impl Serialize for Definition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Chat<'a> {
            r#type: &'a str,
            #[serde(serialize_with = "Definition::members")]
            function: &'a Definition,
        }
        match self.format {
            Format::Chat => Chat { r#type: "function", function: self }.serialize(serializer),
            _ => self.members(serializer),
        }
    }
}

impl Serialize for Definitions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Gemini<'a> {
            function_declarations: &'a [Definition],
        }
        if self.format == Format::Gemini && !self.items.is_empty() {
            return serializer.collect_seq([Gemini { function_declarations: &self.items }]);
        }
        self.items.serialize(serializer)
    }
}

impl IntoIterator for Definitions {
    type Item = Definition;
    type IntoIter = std::vec::IntoIter<Definition>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter()
    }
}

impl<'a> IntoIterator for &'a Definitions {
    type Item = &'a Definition;
    type IntoIter = std::slice::Iter<'a, Definition>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
