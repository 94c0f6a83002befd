//! How a model is asked in each format: the endpoint, the headers and the body. No I/O.

mod anthropic;
pub(super) mod api;
mod chat;
mod converse;
pub(super) mod files;
mod gemini;
#[cfg(feature = "agent")]
pub(super) mod ollama;
mod openai;
pub(super) mod request;
mod responses;
pub(super) mod tools;
pub(super) mod vendor;

use self::api::Api;
use crate::{error::Error, formats::Format};

pub(super) fn api_of(format: Format) -> Result<&'static Api, Error> {
    match format {
        Format::Chat | Format::OpenChat => Ok(&chat::API),
        Format::Responses => Ok(&responses::API),
        Format::Anthropic => Ok(&anthropic::API),
        Format::Gemini => Ok(&gemini::API),
        Format::Converse => Ok(&converse::API),
        Format::Mcp => Err(Error::config(format!("no model is asked in the format `{format}`"))),
    }
}
