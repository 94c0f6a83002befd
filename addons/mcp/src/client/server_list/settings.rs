//! Gemini CLI's lists of servers and tools, which are outside the entries. Each has an older name too.

use std::io;

use serde::Deserialize;
use serde_json::Value;

use super::error::invalid;
use crate::client::filter::matches;

#[derive(Clone)]
pub(super) struct Settings {
    /// A server must be in each of these lists.
    allowed_servers: Vec<Vec<String>>,
    excluded_servers: Vec<String>,
    pub excluded_tools: Vec<String>,
}

impl Settings {
    pub fn read(file: &Value) -> io::Result<Self> {
        Ok(Self {
            allowed_servers: lists(file, ["mcp.allowed", "allowMCPServers"])?,
            excluded_servers: lists(file, ["mcp.excluded", "excludeMCPServers"])?.concat(),
            excluded_tools: lists(file, ["tools.exclude", "excludeTools"])?.concat(),
        })
    }

    pub fn allows(&self, server: &str) -> bool {
        let is_in = |patterns: &Vec<String>| patterns.iter().any(|it| matches(it, server));
        self.allowed_servers.iter().all(is_in) && !is_in(&self.excluded_servers)
    }
}

fn lists(file: &Value, paths: [&str; 2]) -> io::Result<Vec<Vec<String>>> {
    let list = |path: &str| {
        let value = path.split('.').fold(file, |value, key| &value[key]);
        let names = Option::deserialize(value);
        names.map_err(|_| invalid(format!("`{path}` must be an array of strings"))).transpose()
    };
    paths.into_iter().filter_map(list).collect()
}
