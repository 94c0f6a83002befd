//! One module for each format, and the table that finds it.
//!
//! To add a format, add its variant to [`Format`]. The compiler then names each table that lacks it.

pub(crate) mod anthropic;
pub(crate) mod assembler;
pub(crate) mod chat;
pub(crate) mod converse;
pub(crate) mod definition;
mod format;
pub(crate) mod gemini;
mod mcp;
mod openai;
mod reading;
pub(crate) mod responses;
pub(crate) mod shared;
mod spec;
mod turn;

use std::str::FromStr;

use self::spec::FormatSpec;
use crate::error::Error;

pub use self::{
    assembler::Assembler, format::Format, shared::parsed_numbers::check_parsed_numbers,
};

impl Format {
    pub(crate) fn spec(self) -> &'static FormatSpec {
        match self {
            Self::Chat => &chat::SPEC,
            Self::Responses => &responses::SPEC,
            Self::Anthropic => &anthropic::SPEC,
            Self::Gemini => &gemini::SPEC,
            Self::Mcp => &mcp::SPEC,
            Self::Converse => &converse::SPEC,
            Self::OpenChat => &chat::OPEN_SPEC,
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
