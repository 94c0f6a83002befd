//! The text of an error together with its causes.

use std::error::Error;

use crate::message::{BoxError, ToolError};

/// An error's message, followed by those of its causes that it does not repeat.
pub(crate) fn with_causes(error: &(dyn Error + 'static)) -> String {
    let mut text = String::new();
    for cause in std::iter::successors(Some(error), |&cause| cause.source()) {
        // Our own message has all that may be shown of its source.
        let ours = cause.downcast_ref::<super::Error>().filter(|ours| ours.source().is_some());
        let message = ours.map_or_else(|| cause.to_string(), |ours| ours.message().to_owned());
        if text.is_empty() {
            text = message;
        } else if !text.contains(&message) {
            text = format!("{text}: {message}");
        }
        if ours.is_some() {
            break;
        }
    }
    text
}

impl<E: Into<BoxError>> From<E> for ToolError {
    fn from(error: E) -> Self {
        let source = error.into();
        Self::with_source(with_causes(&*source), source)
    }
}
