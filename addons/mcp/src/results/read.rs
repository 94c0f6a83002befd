//! An MCP tool result as our own.

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json, value::RawValue};
use toolwright::{Output, Secrets, ToolError};

use crate::long_numbers::quote_long_numbers;

/// Any other would make providers refuse the whole history.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/// Where in `_meta` a result has its data for the application.
pub(super) const DATA_KEY: &str = "toolwright/data";
const PDF_START: &[u8] = b"%PDF-";

pub(crate) fn output(result: &Value, secrets: &Secrets) -> Result<Output, ToolError> {
    if result["resultType"].as_str().is_some_and(|kind| kind != "complete") {
        return Err(ToolError::new("The server asks for input that this client cannot give."));
    }
    let data = &result["structuredContent"];
    if !result["content"].is_array() && data.is_null() {
        return Err(ToolError::new("The server's answer is not a tool result: outcome unknown."));
    }
    let (mut lines, mut images, mut documents) = (Vec::new(), Vec::new(), Vec::new());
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
            ("resource", _) if let Some(bytes) = readable_blob(&block["resource"]) => {
                documents.push((&block["resource"], bytes));
            }
            ("resource_link", _) => lines.push(block.to_string()),
            (other, _) => lines.push(format!("[{other} content was left out]")),
        }
    }
    if !data.is_null() && !repeats(&lines, data) {
        lines.push(data.to_string());
    }
    if result["isError"] == true {
        return Err(ToolError::new(secrets.scrub(&lines.join("\n"))));
    }
    let said = secrets.remove_values(&lines.join("\n")).into_owned();
    let is_container = said.trim_start().starts_with(['{', '[']);
    let mut output = match serde_json::from_str::<&RawValue>(&said) {
        Ok(json) if is_container || !data.is_null() && !said.starts_with('"') => Output::json(json),
        _ => Output::text(said),
    };
    if let Some(data) = result["_meta"].get(DATA_KEY) {
        output = output.with_data(without_secrets(data, secrets));
    }
    for (media_type, bytes) in images {
        output = output.with_image(media_type, bytes);
    }
    for (resource, bytes) in documents {
        // The media type follows the bytes, since a provider would refuse a PDF that is none.
        let stated = text(&resource["mimeType"]);
        let media_type = if stated.starts_with("text/") { stated } else { "text/plain" };
        let media_type = if bytes.starts_with(PDF_START) { "application/pdf" } else { media_type };
        let bytes = match str::from_utf8(&bytes) {
            Ok(text) if !bytes.starts_with(PDF_START) => {
                secrets.remove_values(text).as_bytes().to_vec()
            }
            _ => bytes,
        };
        let name = file_name(&secrets.remove_values(text(&resource["uri"])));
        output = output.with_document(name, media_type, bytes);
    }
    Ok(output)
}

fn without_secrets(data: &Value, secrets: &Secrets) -> Value {
    match data {
        Value::String(text) => secrets.remove_values(text).into(),
        Value::Array(items) => items.iter().map(|item| without_secrets(item, secrets)).collect(),
        Value::Object(members) => members
            .iter()
            .map(|(key, it)| (secrets.remove_values(key), without_secrets(it, secrets)))
            .collect(),
        other => other.clone(),
    }
}

/// The bytes of a resource that a model can read: a PDF, or text.
fn readable_blob(resource: &Value) -> Option<Vec<u8>> {
    let bytes = BASE64_STANDARD.decode(resource["blob"].as_str()?).ok()?;
    let is_text = || str::from_utf8(&bytes).is_ok_and(|text| !text.contains('\0'));
    (bytes.starts_with(PDF_START) || is_text()).then_some(bytes)
}

fn file_name(uri: &str) -> String {
    let path = uri.split(['?', '#']).next().unwrap_or_default();
    percent_decode_str(path.rsplit('/').next().unwrap_or_default()).decode_utf8_lossy().into_owned()
}

/// Whether the text already holds all the data, as it usually does.
fn repeats(lines: &[String], data: &Value) -> bool {
    let parse =
        |line: &String| serde_json::from_str(&quote_long_numbers(line)).unwrap_or(json!(line));
    let parsed: Vec<Value> = lines.iter().map(parse).collect();
    // Python servers wrap data that is no object, and write a list as one block for each item.
    let wrapped = data.get("result").filter(|_| data.as_object().is_some_and(|all| all.len() == 1));
    let is_said = |value: &Value| {
        parsed.contains(value)
            || lines.iter().any(|line| value == line)
            || value.as_array() == Some(&parsed)
    };
    is_said(data) || wrapped.is_some_and(is_said)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
