//! A call's arguments as the client wrote them. rmcp's parsed copy has rounded any long number, has
//! kept only the last value of a repeated key, and can take a hundred times the memory of its text.

use bytes::Bytes;
use http::request::Parts;
use rmcp::{
    ErrorData,
    model::{RequestId, ServerJsonRpcMessage},
};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::context::{Context, internal};

/// The most that rmcp is given to build a tree of.
const MAX_PARSED_BYTES: usize = 256 << 10;

/// The bytes of a request. Each transport puts them in the request's extensions.
#[derive(Clone, Default)]
pub(super) struct RawRequest(pub Bytes);

#[derive(Deserialize)]
struct Request<'a> {
    /// As text, since reading an id would build a tree of whatever stands in its place.
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Deserialize)]
struct Params<'a> {
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

impl RawRequest {
    /// What rmcp gets to parse, or the answer that refuses the request. A long request loses its
    /// arguments, which the registry reads under its own limits.
    pub fn for_rmcp(&self) -> Result<Bytes, Box<ServerJsonRpcMessage>> {
        if self.0.len() <= MAX_PARSED_BYTES {
            return Ok(self.0.clone());
        }
        let refusal = |error, id| Box::new(ServerJsonRpcMessage::error(error, id));
        let request: Request<'_> =
            serde_json::from_slice(&self.0).map_err(|cause| refusal(unreadable(&cause), None))?;
        match request.arguments() {
            Some(arguments) if self.0.len() - arguments.len() <= MAX_PARSED_BYTES => {
                let start = arguments.as_ptr().addr() - self.0.as_ptr().addr();
                Ok([&self.0[..start], b"{}", &self.0[start + arguments.len()..]].concat().into())
            }
            _ => {
                let reason = format!(
                    "Invalid request: apart from a call's arguments, the limit is \
                     {MAX_PARSED_BYTES} bytes"
                );
                Err(refusal(ErrorData::invalid_request(reason, None), request.id()))
            }
        }
    }
}

impl<'a> Request<'a> {
    fn id(&self) -> Option<RequestId> {
        serde_json::from_str(self.id.map(RawValue::get).filter(|id| id.len() <= MAX_PARSED_BYTES)?)
            .ok()
    }

    fn arguments(&self) -> Option<&'a str> {
        Some(self.params.as_ref()?.arguments?.get())
    }
}

pub(super) fn unreadable(cause: &serde_json::Error) -> ErrorData {
    match cause.is_data() {
        // serde would quote the value, however long it is.
        true => ErrorData::invalid_request("Invalid request: it is not one JSON-RPC message", None),
        false => ErrorData::parse_error(format!("Parse error: {cause}"), None),
    }
}

pub(super) fn read(context: &Context) -> Result<&str, ErrorData> {
    let extensions = &context.extensions;
    let raw = extensions.get().or_else(|| extensions.get::<Parts>()?.extensions.get());
    let bytes = raw.map(|RawRequest(bytes)| &bytes[..]).unwrap_or_default();
    let request: Request<'_> = serde_json::from_slice(bytes)
        .map_err(|cause| ErrorData::invalid_params(format!("Invalid call: {cause}"), None))?;
    // Should a later rmcp read ahead on stdio, no tool runs on another call's arguments.
    if request.id().as_ref() != Some(&context.id) {
        return Err(internal("the text of the request was lost"));
    }
    Ok(request.arguments().unwrap_or("{}"))
}
