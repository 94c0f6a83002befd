//! One `tools/call` request of the Model Context Protocol, and its response.

use serde_json::{Value, json};

use super::{
    Reader,
    draft::{Draft, Ending},
    history::{Past, PastCall},
    payload::{Path, invalid, text},
};
use crate::{Error, Image, OutcomeKind};

/// The one native block of a turn is the request's id.
pub(super) struct Mcp;

impl Reader for Mcp {
    fn paths(&self) -> &'static [Path] {
        &[&["params", "arguments"]]
    }

    fn whole(&mut self, body: Value, draft: &mut Draft) -> Result<(), Error> {
        if body["method"] == "tools/call" {
            let index = draft.open_call("", text(&body["params"]["name"]));
            draft.add_arguments(index, body["params"]["arguments"].as_str().unwrap_or("{}"));
            draft.turn.native.push(body["id"].clone());
            draft.end(Ending::Normal);
        }
        Ok(())
    }

    fn event(&mut self, _: Value, _: &mut Draft) -> Result<(), Error> {
        Err(invalid("an MCP request is not a stream"))
    }
}

pub(super) fn messages(past: &Past<'_>) -> Vec<Value> {
    let response = |call: &PastCall<'_>| {
        let id = past.native.first().cloned().unwrap_or_else(|| call.id.as_str().into());
        if call.result.kind() == OutcomeKind::UnknownTool {
            let error = json!({"code": -32602, "message": call.result.text()});
            return json!({"jsonrpc": "2.0", "id": id, "error": error});
        }
        let image = |image: &Image| json!({"type": "image", "data": image.base64(), "mimeType": image.media_type()});
        let said = [json!({"type": "text", "text": call.result.text()})].into_iter();
        let content = Value::from_iter(said.chain(call.result.images().iter().map(image)));
        let result = json!({"resultType": "complete", "content": content, "isError": call.result.is_error()});
        json!({"jsonrpc": "2.0", "id": id, "result": result})
    };
    past.calls.iter().map(response).collect()
}
