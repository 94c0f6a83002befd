//! An outcome as a tool result, with its data.

use rmcp::model::{CallToolResult, ContentBlock};
use toolwright::Outcome;

use super::structured::OutputSchema;
use crate::results::to_rmcp;

const MISFIT: &str = "The tool ran and succeeded, so do not repeat the call. But its result \
                      does not fit the tool's output schema";

pub(super) fn result(outcome: &Outcome, schema: Option<OutputSchema>) -> CallToolResult {
    let mut result = to_rmcp(outcome);
    let Some(schema) = schema.filter(|_| !outcome.is_error()) else { return result };
    match schema.structured_content(outcome.full_text()) {
        Ok(data) => result.structured_content = Some(data),
        Err(reason) => {
            tracing::warn!(reason, "a result does not fit its tool's output schema");
            // A client throws away a success whose data does not fit, but it shows an error's text.
            result.content.push(ContentBlock::text(format!("{MISFIT}: {reason}.")));
            result.is_error = Some(true);
        }
    }
    result
}
