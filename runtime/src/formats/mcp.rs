//! One `tools/call` request of the Model Context Protocol, and its response.

use serde_json::{Value, json};
use toolwright_schema::{Json, Rules, text::safe_name};

use super::{
    definition::ToolParts,
    shared::{
        draft::{Draft, Ending},
        history::{Past, PastCall},
        payload::invalid,
        reader::Reader,
        sse,
    },
    spec::FormatSpec,
};
use crate::{
    error::Error,
    formats::shared::{parse::Paths, payload::Payload},
    message::{Document, Image, OutcomeKind},
};

pub(super) static SPEC: FormatSpec = FormatSpec {
    schema_rules: Rules::NATURAL,
    fit_strict: None,
    max_tools: None,
    takes_examples: false,
    definition,
    tool_list: Json::Array,
    tool_search: None,
    framing: sse::framing,
    argument_paths: &PATHS,
    reader: || Box::new(McpReader),
    turn_messages: messages,
    blocks_for_calls: |blocks, _| blocks.len(),
};

fn definition(tool: &ToolParts<'_>) -> Json {
    let mut members = tool.members("inputSchema");
    members.extend(tool.hints.title.as_deref().map(|title| ("title".to_owned(), title.into())));
    // A host may run a harmless tool unasked, so only the author can call one harmless.
    let is_harmless =
        tool.hints.is_non_destructive || tool.is_read_only && !tool.always_needs_approval;
    let hints = [
        ("readOnlyHint", tool.is_read_only.then_some(true)),
        ("destructiveHint", Some(!is_harmless)),
        ("idempotentHint", tool.hints.is_idempotent.then_some(true)),
        ("openWorldHint", tool.hints.is_closed_world.then_some(false)),
    ];
    let hints = hints.into_iter().filter_map(|(key, hint)| Some((key, hint?)));
    members.push(("annotations".to_owned(), Value::from_iter(hints).into()));
    Json::Object(members)
}

/// The one native block of a turn is the request's id.
struct McpReader;

const PATHS: Paths =
    Paths::Members(&[("params", Paths::Members(&[("arguments", Paths::Arguments)]))]);

impl Reader for McpReader {
    fn whole(&mut self, body: Payload<'_>, draft: &mut Draft) -> Result<(), Error> {
        if body["method"].text() == "tools/call" {
            let index = draft.open_call("", body["params"]["name"].text());
            draft.add_arguments(index, body["params"]["arguments"].verbatim().unwrap_or("{}"));
            draft.turn.native.push(body["id"].to_value()?);
            draft.end(Ending::Normal);
        }
        Ok(())
    }

    fn event(&mut self, _: Payload<'_>, _: &mut Draft) -> Result<(), Error> {
        Err(invalid("an MCP request is not a stream"))
    }
}

fn messages(past: Past<'_>) -> Vec<Value> {
    let response = |call: &PastCall<'_>| {
        let id = past.native.first().cloned().unwrap_or_else(|| call.id.as_str().into());
        if call.result.kind() == OutcomeKind::UnknownTool {
            let error = json!({"code": -32602, "message": call.result.text()});
            return json!({"jsonrpc": "2.0", "id": id, "error": error});
        }
        let image = |image: &Image| json!({"type": "image", "data": image.base64(), "mimeType": image.media_type()});
        let said = [json!({"type": "text", "text": call.result.text()})].into_iter();
        let images = call.result.images().iter().map(image);
        let documents = call.result.documents().iter().map(resource);
        let content = Value::from_iter(said.chain(images).chain(documents));
        let result = json!({"resultType": "complete", "content": content, "isError": call.result.is_error()});
        json!({"jsonrpc": "2.0", "id": id, "result": result})
    };
    past.calls.iter().map(response).collect()
}

fn resource(document: &Document) -> Value {
    let uri = format!("attachment:///{}", safe_name(document.name()));
    let resource =
        json!({"uri": uri, "mimeType": document.media_type(), "blob": document.base64()});
    json!({"type": "resource", "resource": resource})
}
