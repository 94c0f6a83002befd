//! The tools that servers list, as one registry.

use std::{
    collections::{HashMap, HashSet},
    io,
    sync::Arc,
};

use serde_json::{Value, json};
use toolwright::{Registry, Tool};

use super::{call::call, filter::ToolFilter, link::Link};
use crate::results::read::text;

const MAX_PREFIX_CHARS: usize = 24;

/// One server, and what it listed last.
#[derive(Clone)]
pub(super) struct Source {
    pub prefix: String,
    pub filter: ToolFilter,
    pub link: Arc<Link>,
    pub listed: Vec<Value>,
}

/// Leaves room for the tool's own name. A long server name is mostly a path, whose end says most.
pub(super) fn prefix(server: &str) -> String {
    let excess = server.chars().count().saturating_sub(MAX_PREFIX_CHARS);
    server.chars().skip(excess).chain(['_']).collect()
}

/// Also gives the name of each tool that was left out, and why.
pub(super) async fn registry(
    sources: &[Source],
    trusts_hints: bool,
) -> io::Result<(Registry, Vec<(String, String)>)> {
    let mut wanted = Vec::new();
    for (index, source) in sources.iter().enumerate() {
        for described in &source.listed {
            let name = text(&described["name"]);
            if source.filter.allows(name) {
                wanted.push((index, format!("{}{name}", source.prefix), described));
            }
        }
    }
    let reserved = wanted.iter().map(|(_, name, _)| name.clone()).collect();
    let mut names = Names { reserved, taken: HashSet::new(), numbers: HashMap::new() };
    let (mut seen, mut tools, mut skipped) = (HashSet::new(), Vec::new(), Vec::new());
    for (index, full_name, described) in wanted {
        // Lets the client's timeout fire during a long list.
        tokio::task::yield_now().await;
        let name = text(&described["name"]);
        if name.is_empty() || !seen.insert((index, name)) {
            skipped.push((full_name, "its name is missing or repeated".to_owned()));
            continue;
        }
        let link = &sources[index].link;
        match tool(names.take(&full_name), described, link) {
            Ok(tool) if trusts_hints => tools.push(with_hints(tool, &described["annotations"])),
            Ok(tool) => tools.push(tool),
            Err(error) => skipped.push((full_name, link.secrets.scrub(&error.to_string()))),
        }
    }
    for (tool, reason) in &skipped {
        tracing::warn!(tool, reason, "a tool of the MCP server was left out");
    }
    Ok((Registry::new(tools).map_err(io::Error::other)?, skipped))
}

/// Gives out names that every provider takes, each once.
struct Names {
    /// A name that is already valid keeps itself, wherever it is in the list.
    reserved: HashSet<String>,
    taken: HashSet<String>,
    /// The last number tried for each stem, so that many equal names take linear time.
    numbers: HashMap<String, usize>,
}

impl Names {
    fn take(&mut self, name: &str) -> String {
        let valid = valid_name(name);
        let mut local = valid.clone();
        while local != name && self.reserved.contains(&local) || !self.taken.insert(local.clone()) {
            let stem = &valid[..valid.len().min(56)];
            let number = self.numbers.entry(stem.to_owned()).or_insert(1);
            *number += 1;
            local = format!("{stem}_{number}");
        }
        local
    }
}

fn valid_name(name: &str) -> String {
    let lead = (!name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')).then_some('_');
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    lead.into_iter().chain(safe).take(64).collect()
}

fn tool(local: String, described: &Value, link: &Arc<Link>) -> Result<Tool, toolwright::Error> {
    let secrets = &link.secrets;
    let (name, link) = (described["name"].clone(), link.clone());
    let description = described["description"].as_str().unwrap_or(text(&described["title"]));
    let description = secrets.remove_from(description);
    let schema = secrets.remove_from_schema(&described["inputSchema"]);
    let tool = Tool::dynamic(local, description, schema, move |arguments, running| {
        let (params, link) = (json!({"name": name, "arguments": arguments}), link.clone());
        async move { call(&link, params, &running).await }
    })?;
    let title = described["title"].as_str().or(described["annotations"]["title"].as_str());
    Ok(title.map(|title| secrets.remove_from(title)).into_iter().fold(tool, Tool::with_title))
}

fn with_hints(tool: Tool, hints: &Value) -> Tool {
    let is_read_only = hints["readOnlyHint"] == true;
    let marks = [
        (is_read_only, Tool::read_only as fn(Tool) -> Tool),
        (hints["destructiveHint"].as_bool().unwrap_or(!is_read_only), Tool::confirm),
        (hints["destructiveHint"] == false, Tool::non_destructive),
        (hints["idempotentHint"] == true, Tool::idempotent),
        (hints["openWorldHint"] == false, Tool::closed_world),
    ];
    marks.into_iter().filter(|(holds, _)| *holds).fold(tool, |tool, (_, mark)| mark(tool))
}
