//! One module for each format, and the table that finds it.
//!
//! To add a format, add its variant to [`Format`], its module here, and its providers to the list
//! in `agent/http/env.rs`. The compiler then names what is missing.

mod anthropic;
#[cfg(feature = "agent-core")]
pub(crate) mod api;
pub(crate) mod assembler;
mod chat;
mod converse;
pub(crate) mod definition;
mod format;
mod gemini;
mod mcp;
mod openai;
mod responses;
pub(crate) mod shared;
mod spec;
mod turn;

use std::str::FromStr;

use self::spec::FormatSpec;
pub use self::{
    assembler::Assembler, format::Format, shared::parsed_numbers::check_parsed_numbers,
};
use crate::error::Error;

impl Format {
    pub(crate) fn spec(self) -> &'static FormatSpec {
        match self {
            Self::Chat => &chat::SPEC,
            Self::Responses => &responses::SPEC,
            Self::Anthropic => &anthropic::SPEC,
            Self::Gemini => &gemini::SPEC,
            Self::Mcp => &mcp::SPEC,
            Self::Converse => &converse::SPEC,
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|format| format.name()).collect();
            Error::config(format!("unknown format `{name}`; use {}", known.join(", ")))
        })
    }
}
