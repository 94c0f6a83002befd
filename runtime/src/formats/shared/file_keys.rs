//! Names each image and document of a history, for the list of those that a model refused.
//!
//! The model is part of the key, since another model on the same server may take the file.

use crate::{
    hash::fingerprint,
    message::{Input, ToolCall},
};

/// One key for each image, and then for each document.
pub(crate) fn of_prompt(prompt: &Input, model: &str) -> Vec<String> {
    let images = prompt.images().iter().map(|image| image.base64());
    let files = images.chain(prompt.documents().iter().map(|document| document.base64()));
    files.map(|file| key(model, &fingerprint(file))).collect()
}

/// One key for each image, and then for each document.
pub(crate) fn of_result(call: &ToolCall, model: &str) -> Vec<String> {
    let files = call.outcome().map_or(0, |result| result.images().len() + result.documents().len());
    (0..files).map(|place| key(model, &format!("{} {place}", call.key))).collect()
}

fn key(model: &str, file: &str) -> String {
    fingerprint(&format!("{model} {file}"))
}
