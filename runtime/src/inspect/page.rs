//! A reference page for a registry's tools.

use std::{collections::HashSet, fmt::Write};

use toolwright_schema::{
    describe::{Markup, Table, code, type_words},
    shape::Kind,
};

use crate::{formats::Format, message::Trust, registry::Registry, tool::Tool};

impl Registry {
    /// A reference page in Markdown: an index, then each tool with its parameters, its result and
    /// an example call. [`assert_current`](crate::assert_current) keeps a committed copy current.
    ///
    /// The Markdown of doc comments renders, but for HTML, images and headings, which become text,
    /// links and bold text. The descriptions of a [dynamic](Tool::dynamic) tool stay plain text.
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
            let summary = Markup::of(&tool.0.body.natural).summary(tool.description());
            let (name, anchor) = (tool.name(), anchor.unwrap_or_default());
            let _ = writeln!(page, "| [`{name}`](#{anchor}) | {summary} |");
        }
        self.iter().for_each(|tool| page.push_str(&self.section(tool)));
        page
    }

    fn section(&self, tool: &Tool) -> String {
        let schema = &tool.0.body.natural;
        let markup = Markup::of(schema);
        let mut blocks = vec![
            format!("## `{}`", tool.name()),
            markup.blocks(tool.description()),
            self.policies(tool),
            markup.blocks(&schema.root.description),
        ];
        let rows = Table::of(schema, true);
        blocks.push(if !rows.is_empty() {
            format!("| Parameter | Type | Required | Description |\n|---|---|---|---|\n{rows}")
        } else if schema.root.map_parts().is_none() {
            "It takes no parameters.".to_owned()
        } else {
            format!("**Parameters:** {}", type_words(schema, &schema.root))
        });
        let result = tool.result_schema();
        if let Some(result) = result.filter(|result| result.root.kind != Kind::Null) {
            let about = Markup::of(&result).cell(&result.root.description);
            blocks.push(format!("**Returns:** {}. {about}", type_words(&result, &result.root)));
            let rows = Table::of(&result, false);
            let heading = "| Field | Type | Description |\n|---|---|---|";
            blocks.extend((!rows.is_empty()).then(|| format!("{heading}\n{rows}")));
        }
        // JSON has no line that starts with a backtick, so nothing in it can close the fence.
        let given = tool.examples_in(Format::NATURAL).iter();
        let mut examples: Vec<_> =
            given.filter_map(|json| serde_json::to_string_pretty(json).ok()).collect();
        // A made-up value would be no choice, and would have no source.
        let mut label = "**Example arguments:**";
        if examples.is_empty() && !tool.has_judged_arguments() {
            examples.extend(self.made_up_example(tool));
            label = "**Made-up arguments.** They fit the schema, and the function may refuse them:";
        }
        blocks.extend((!examples.is_empty()).then(|| label.to_owned()));
        blocks.extend(examples.iter().map(|json| format!("```json\n{json}\n```")));
        let blocks = blocks.iter().map(|block| block.trim_end()).filter(|block| !block.is_empty());
        blocks.map(|block| format!("\n{block}\n")).collect()
    }

    fn made_up_example(&self, tool: &Tool) -> Option<String> {
        // A binding needs state, which a registry that is only documented lacks.
        let dry = self.with_tools(vec![tool.clone().edit(|tool| tool.bindings = None)]);
        let values = tool.0.body.natural.made_up_values();
        values.filter_map(|value| serde_json::to_string_pretty(&value).ok()).find(|text| {
            dry.decode(Format::NATURAL, tool.name(), text, None).tool_to_run().is_some()
        })
    }

    fn policies(&self, tool: &Tool) -> String {
        let mut facts = Vec::new();
        if tool.always_needs_approval() {
            facts.push("**Needs approval.**".to_owned());
        } else if self.count_guards(tool, false) > 0 {
            facts.push("**May need approval:** a rule decides for each call.".to_owned());
        }
        if self.count_guards(tool, true) > 0 {
            facts.push(
                "**Guarded:** a guard allows each call, asks for approval or denies it.".to_owned(),
            );
        }
        for (fact, paths) in [
            (
                "**Choices** from the application",
                Vec::from_iter(tool.0.choices.iter().map(|it| &*it.0)),
            ),
            (
                "**Grounded** in the conversation",
                tool.0.grounded.iter().map(String::as_str).collect(),
            ),
            ("**Bound** by the application", tool.bound_paths().collect()),
        ] {
            let paths = Vec::from_iter(paths.into_iter().map(|path| code(path, false)));
            facts.extend((!paths.is_empty()).then(|| format!("{fact}: {}.", paths.join(", "))));
        }
        facts.extend(
            (tool.0.trust == Trust::Trusted).then(|| "**Trusted** as a source.".to_owned()),
        );
        facts.extend(tool.is_read_only().then(|| "Read-only.".to_owned()));
        facts.extend(tool.is_exclusive().then(|| "Runs alone.".to_owned()));
        facts.extend(tool.is_answered_later().then(|| "Answered later.".to_owned()));
        facts.extend(tool.0.timeout.map(|limit| format!("Times out after {limit:?}.")));
        let tags: Vec<_> = tool.0.tags.iter().map(|tag| code(tag, false)).collect();
        facts.extend((!tags.is_empty()).then(|| format!("Tags: {}.", tags.join(", "))));
        facts.join(" ")
    }
}
