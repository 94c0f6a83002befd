//! What the formats share for reading responses and writing turns. No I/O.

pub(crate) mod blocks;
pub(crate) mod draft;
pub(crate) mod failure;
pub(crate) mod history;
pub(crate) mod parse;
pub(crate) mod parsed_numbers;
pub(crate) mod payload;
pub(crate) mod reader;
pub(crate) mod sse;
pub(crate) mod surrogates;
pub(crate) mod unparsed;
