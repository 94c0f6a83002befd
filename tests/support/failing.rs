//! A tool that fails with a given text, in each way that a tool can fail.

use std::io;

use toolwright::{Registry, ToolError, tool};

use crate::registry;

pub const KEY: &str = "Zq8x7Lm2Vt5Rb9Wd";

/// Fail with a text.
#[tool]
async fn fail(how: String, #[state] text: &String) -> Result<(), ToolError> {
    match &*how {
        "plainly" => Err(io::Error::other(text.clone()).into()),
        "fatally" => Err(ToolError::fatal(text)),
        "fatally, with a type" => Err(ToolError::from(io::Error::other(text.clone())).into_fatal()),
        _ => panic!("{text}"),
    }
}

pub const WAYS: [&str; 4] = ["plainly", "fatally", "fatally, with a type", "by a panic"];

pub fn failing(text: &str) -> Registry {
    registry([fail_tool()]).with_state(text.to_owned())
}
