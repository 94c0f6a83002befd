//! Which of a server's tools the user wants.

use serde_json::Value;

use crate::results::read::text;

/// Patterns for the names that the server gives its tools.
#[derive(Clone, Default)]
pub(super) struct ToolFilter {
    /// A tool must be in each of these lists.
    pub included: Vec<Vec<String>>,
    pub excluded: Vec<String>,
    /// These are for all the servers of a file, so they may put a server's name before the tool's.
    pub excluded_by_file: Vec<String>,
    pub server: String,
}

impl ToolFilter {
    pub fn allows(&self, name: &str) -> bool {
        let has = |patterns: &[String], name: &str| patterns.iter().any(|it| matches(it, name));
        let server = &self.server;
        // Gemini CLI's names for the tool.
        let full_names = [name, &format!("{server}__{name}"), &format!("mcp_{server}_{name}")];
        self.included.iter().all(|patterns| has(patterns, name))
            && !has(&self.excluded, name)
            && !full_names.iter().any(|name| has(&self.excluded_by_file, name))
    }

    /// A misspelt name would leave a tool on that the user meant to turn off.
    pub fn unknown_names(&self, listed: &[Value]) -> impl Iterator<Item = &str> {
        let patterns = self.included.iter().flatten().chain(&self.excluded).map(String::as_str);
        patterns.filter(|pattern| !listed.iter().any(|tool| matches(pattern, text(&tool["name"]))))
    }
}

/// In a pattern, `*` stands for any text.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let find_parts =
        |name| middle.split('*').try_fold(name, |left: &str, part| Some(left.split_once(part)?.1));
    between.and_then(find_parts).is_some()
}
