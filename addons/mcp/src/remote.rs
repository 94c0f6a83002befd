//! A server's tools as our own.

use std::{
    collections::{HashMap, HashSet},
    io,
    sync::Arc,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use toolwright::{Output, Registry, Tool, ToolError};

use crate::{client::Connection, failure::Secrets};

/// Any other would make providers refuse the whole history.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_PAGES: usize = 1000;

/// The tools of an MCP server.
#[derive(Clone, Debug)]
pub struct Remote {
    registry: Registry,
    skipped: Vec<(String, String)>,
}

impl Remote {
    /// The tools, with strict schemas and names that every provider takes. Arguments are checked
    /// here before the server sees them. A server that dies or hangs gives error results.
    pub fn into_registry(self) -> Registry {
        self.registry
    }

    /// The name of each tool that was left out, and why. Each is also a `tracing` warning.
    pub fn skipped(&self) -> impl Iterator<Item = (&str, &str)> {
        self.skipped.iter().map(|(name, reason)| (name.as_str(), reason.as_str()))
    }

    pub(crate) async fn load(connection: Connection, trusts_hints: bool) -> io::Result<Self> {
        let (listed, connection) = (list(&connection).await?, Arc::new(connection));
        // A name that is already valid keeps itself, wherever it is in the list.
        let names = listed.iter().map(|tool| text(&tool["name"]));
        let mut taken: HashSet<_> =
            names.filter(|name| valid_name(name) == *name).map(str::to_owned).collect();
        let (mut seen, mut tools, mut skipped) = (HashSet::new(), Vec::new(), Vec::new());
        // The last number tried for each stem, so that many equal names take linear time.
        let mut numbers = HashMap::new();
        for described in &listed {
            // Lets the client's timeout fire during a long list.
            tokio::task::yield_now().await;
            let name = text(&described["name"]);
            if name.is_empty() || !seen.insert(name) {
                skipped.push((name.to_owned(), "its name is missing or repeated".to_owned()));
                continue;
            }
            let wanted = valid_name(name);
            let mut local = wanted.clone();
            while wanted != name && !taken.insert(local.clone()) {
                let stem = &wanted[..wanted.len().min(56)];
                let number = numbers.entry(stem.to_owned()).or_insert(1_usize);
                *number += 1;
                local = format!("{stem}_{number}");
            }
            match tool(local, described, &connection) {
                Ok(tool) if trusts_hints => tools.push(with_hints(tool, &described["annotations"])),
                Ok(tool) => tools.push(tool),
                Err(error) => skipped.push((name.to_owned(), error.to_string())),
            }
        }
        for (tool, reason) in &skipped {
            tracing::warn!(tool, reason, "a tool of the MCP server was left out");
        }
        Ok(Self { registry: Registry::new(tools).map_err(io::Error::other)?, skipped })
    }
}

async fn list(connection: &Connection) -> io::Result<Vec<Value>> {
    let (mut tools, mut params) = (Vec::new(), json!({}));
    for _ in 0..MAX_PAGES {
        let page = connection.request("tools/list", params.clone()).await?;
        let listed = page["tools"]
            .as_array()
            .ok_or_else(|| io::Error::other("the server sent no list of tools"))?;
        tools.extend_from_slice(listed);
        match page["nextCursor"].as_str() {
            Some(cursor) if !cursor.is_empty() && params["cursor"] != cursor => {
                params = json!({"cursor": cursor})
            }
            _ => return Ok(tools),
        }
    }
    Err(io::Error::other(format!("the list of tools has more than {MAX_PAGES} pages")))
}

fn valid_name(name: &str) -> String {
    let lead = (!name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')).then_some('_');
    let safe = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    lead.into_iter().chain(safe).take(64).collect()
}

fn tool(
    local: String,
    described: &Value,
    connection: &Arc<Connection>,
) -> Result<Tool, toolwright::Error> {
    let (name, connection) = (described["name"].clone(), connection.clone());
    let description = described["description"].as_str().unwrap_or(text(&described["title"]));
    Tool::dynamic(local, description, described["inputSchema"].clone(), move |arguments, _| {
        let (params, connection) =
            (json!({"name": name, "arguments": arguments}), connection.clone());
        async move {
            let result = connection.request("tools/call", params).await;
            let result = result.map_err(|cause| {
                ToolError::new(format!(
                    "The call failed, and may or may not have taken effect: {cause}"
                ))
            })?;
            output(&result, &connection.secrets)
        }
    })
}

fn with_hints(tool: Tool, hints: &Value) -> Tool {
    let is_read_only = hints["readOnlyHint"] == true;
    let is_destructive = hints["destructiveHint"].as_bool().unwrap_or(!is_read_only);
    let tool = if is_read_only { tool.read_only() } else { tool };
    if is_destructive { tool.confirm() } else { tool }
}

fn output(result: &Value, secrets: &Secrets) -> Result<Output, ToolError> {
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return Err(ToolError::new("The server asks for input that this client cannot give."));
    }
    let data = &result["structuredContent"];
    if !result["content"].is_array() && data.is_null() {
        return Err(ToolError::new("The server's answer is not a tool result: outcome unknown."));
    }
    let (mut lines, mut images) = (Vec::new(), Vec::new());
    for block in result["content"].as_array().into_iter().flatten() {
        match (text(&block["type"]), &block["resource"]["text"]) {
            ("text", _) => lines.push(text(&block["text"]).to_owned()),
            ("image", _)
                if IMAGE_TYPES.contains(&text(&block["mimeType"]))
                    && let Ok(bytes) = BASE64_STANDARD.decode(text(&block["data"])) =>
            {
                images.push((text(&block["mimeType"]), bytes));
            }
            ("resource", Value::String(embedded)) => lines.push(embedded.clone()),
            ("resource_link", _) => lines.push(block.to_string()),
            (other, _) => lines.push(format!("[{other} content was left out]")),
        }
    }
    if !data.is_null() && !repeats(&lines, data) {
        lines.push(data.to_string());
    }
    if result["isError"] == true {
        return Err(ToolError::new(secrets.remove_from(lines.join("\n"))));
    }
    let add = |output: Output, (media_type, bytes)| output.with_image(media_type, bytes);
    Ok(images.into_iter().fold(Output::text(lines.join("\n")), add))
}

/// Whether the text already holds all the data, as it usually does.
fn repeats(lines: &[String], data: &Value) -> bool {
    let parsed: Vec<Value> =
        lines.iter().map(|line| serde_json::from_str(line).unwrap_or(json!(line))).collect();
    // Python servers wrap data that is no object, and write a list as one block for each item.
    let wrapped = data.get("result").filter(|_| data.as_object().is_some_and(|all| all.len() == 1));
    let is_said = |value: &Value| {
        parsed.contains(value)
            || lines.iter().any(|line| value == line)
            || value.as_array() == Some(&parsed)
    };
    is_said(data) || wrapped.is_some_and(is_said)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
