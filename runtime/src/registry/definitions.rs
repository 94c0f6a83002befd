//! Tool definitions as each provider takes them, and which of them can be strict.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;
use toolwright_schema::{Json, Rendering};

use super::Registry;
use crate::{
    formats::{
        Format,
        definition::{NotStrict, StrictTotals, ToolParts},
    },
    tool::{Loading, Tool},
};

/// A registry's tools in one format. It serialises as the request's `tools` field.
///
/// Serialise it straight into the request text. Models write properties in schema order, and a
/// trip through [`Value`] (as in `json!`) sorts them.
#[derive(Clone, Debug)]
pub struct Definitions {
    format: Format,
    pub(crate) items: Vec<Definition>,
}

/// One tool in one format, for an SDK that wants the parts.
#[derive(Clone, Debug)]
pub struct Definition {
    tool: Tool,
    format: Format,
    pub(crate) strict: bool,
    pub(crate) is_deferred: bool,
    pub(crate) rendering: Rendering,
    /// Set where the tool's examples are added to its description.
    description: Option<String>,
    /// Why the tool cannot be strict, where the format has a strict mode.
    pub(crate) not_strict: Option<NotStrict>,
}

impl Registry {
    /// The tools as `format` defines them. The same tools always give the same bytes.
    ///
    /// Every tool is strict where the provider can enforce it; [`lint`](Self::lint) says why one
    /// is not.
    pub fn definitions(&self, format: Format) -> Definitions {
        self.define(format, true)
    }

    /// The tools of a request, where the provider has a search of its own or has none.
    pub(crate) fn sent_tools(&self, provider_searches: bool) -> impl Iterator<Item = &Tool> {
        let is_routed = self.iter().any(|tool| tool.0.loading == Loading::InPlaceOfSearch);
        self.iter().filter(move |tool| match tool.0.loading {
            Loading::Always => true,
            Loading::Deferred => provider_searches || !is_routed,
            Loading::InPlaceOfSearch => !provider_searches,
        })
    }

    pub(crate) fn define(&self, format: Format, with_tool_search: bool) -> Definitions {
        let provider_searches = with_tool_search && format.spec().tool_search.is_some();
        let mut totals = StrictTotals::default();
        let define = |own: &Tool| {
            let fits = |tool: &Tool| {
                let fit = format.spec().fit_strict;
                fit.is_none_or(|fit| {
                    fit(&tool.0.body.rendered(format).counts, &mut totals.clone()).is_ok()
                })
            };
            // An enum of choices is not worth the loss of strict mode.
            let tool = self.with_loaded_choices(own)?;
            let tool = if std::ptr::eq(tool, own) || fits(tool) || !fits(own) { tool } else { own };
            let counts = &tool.0.body.rendered(format).counts;
            let verdict = format.spec().fit_strict.map(|fit| fit(counts, &mut totals));
            let strict = matches!(verdict, Some(Ok(())));
            Some(Definition {
                tool: tool.clone(),
                format,
                strict,
                is_deferred: provider_searches && tool.is_deferred(),
                rendering: Rendering::Usual,
                description: description_with_examples(tool, format),
                not_strict: verdict.and_then(Result::err),
            })
        };
        Definitions {
            format,
            items: self.sent_tools(provider_searches).filter_map(define).collect(),
        }
    }
}

fn description_with_examples(tool: &Tool, format: Format) -> Option<String> {
    let examples = tool.examples_in(format);
    if examples.is_empty() || format.spec().takes_examples {
        return None;
    }
    let lines: Vec<_> =
        examples.iter().filter_map(|json| serde_json::to_string(json).ok()).collect();
    Some(
        format!("{}\n\nExample arguments:\n{}", tool.description(), lines.join("\n"))
            .trim_start()
            .to_owned(),
    )
}

impl Definitions {
    /// Each tool's definition, in the registry's order.
    pub fn iter(&self) -> std::slice::Iter<'_, Definition> {
        self.items.iter()
    }

    pub(crate) fn to_json(&self) -> Json {
        let spec = self.format.spec();
        let search = spec.tool_search.filter(|_| self.iter().any(Definition::is_deferred));
        (spec.tool_list)(
            self.iter().map(Definition::to_json).chain(search.map(|it| it())).collect(),
        )
    }
}

impl Definition {
    /// The tool's name.
    pub fn name(&self) -> &str {
        self.tool.name()
    }

    /// The tool's description, and its [examples](Tool::example) unless the format has a field for them.
    pub fn description(&self) -> &str {
        self.description.as_deref().unwrap_or(self.tool.description())
    }

    /// The schema of the arguments. A [`Value`] sorts properties by name.
    pub fn schema(&self) -> Value {
        self.ordered_schema().to_value()
    }

    /// The schema of the arguments as JSON text, with properties in their declared order.
    pub fn schema_text(&self) -> String {
        serde_json::to_string(&**self.ordered_schema()).unwrap_or_default()
    }

    /// The `strict` flag. It is false for Gemini and MCP, which have none.
    pub fn is_strict(&self) -> bool {
        self.strict
    }

    /// The `defer_loading` flag. Where any tool has it, the serialised [`Definitions`] end with the
    /// provider's search tool.
    pub fn is_deferred(&self) -> bool {
        self.is_deferred
    }

    fn ordered_schema(&self) -> &Arc<Json> {
        &self.tool.0.body.lowered(self.format).rendered_as(self.rendering).json
    }

    fn to_json(&self) -> Json {
        (self.format.spec().definition)(&ToolParts {
            name: self.name(),
            description: self.description(),
            schema: Json::Shared(self.ordered_schema().clone()),
            examples: self.tool.examples_in(self.format),
            is_strict: self.strict,
            is_deferred: self.is_deferred,
            is_read_only: self.tool.is_read_only(),
            always_needs_approval: self.tool.always_needs_approval(),
            hints: &self.tool.0.hints,
        })
    }
}

/// As one item of the request's `tools`, or of Gemini's `functionDeclarations`.
impl Serialize for Definition {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}

impl Serialize for Definitions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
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
