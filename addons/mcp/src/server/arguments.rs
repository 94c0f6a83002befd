//! A call's arguments as the client wrote them. rmcp's parsed copy has rounded any long number, and
//! has kept only the last value of a repeated key.

use std::{
    mem,
    sync::{Arc, Mutex, PoisonError},
};

use http::request::Parts;
use rmcp::{ErrorData, model::RequestId};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::handler::{Context, internal};

/// The bytes of a request. Each transport puts them in the request's extensions.
#[derive(Clone, Default)]
pub(super) struct RawRequest(Arc<Mutex<Vec<u8>>>);

impl RawRequest {
    pub fn append(&self, bytes: &[u8]) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(bytes);
    }

    fn take(&self) -> Vec<u8> {
        mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

pub(super) fn take(context: &Context) -> Result<String, ErrorData> {
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
        params: Params,
    }

    #[derive(Deserialize)]
    struct Params {
        arguments: Option<Box<RawValue>>,
    }

    let extensions = &context.extensions;
    let raw = extensions.get().or_else(|| extensions.get::<Parts>()?.extensions.get());
    let bytes = raw.map(RawRequest::take).unwrap_or_default();
    let Request { id, params } = serde_json::from_slice(&bytes)
        .map_err(|cause| ErrorData::invalid_params(format!("Invalid call: {cause}"), None))?;
    // Should a later rmcp read ahead on stdio, no tool runs on another call's arguments.
    if id != context.id {
        return Err(internal("the text of the request was lost"));
    }
    Ok(params.arguments.map_or("{}".to_owned(), |text| Box::<str>::from(text).into()))
}
