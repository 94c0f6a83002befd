//! What the formats share for reading responses and writing requests. No I/O.

pub(crate) mod draft;
pub(crate) mod failure;
#[cfg(feature = "agent-core")]
pub(crate) mod file_keys;
pub(crate) mod history;
pub(crate) mod parsed_numbers;
pub(crate) mod payload;
pub(crate) mod reader;
#[cfg(feature = "agent-core")]
pub(crate) mod request;
pub(crate) mod sse;
pub(crate) mod surrogates;
pub(crate) mod unparsed;
