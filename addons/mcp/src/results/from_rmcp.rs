//! What a function that is written for rmcp returns, as our own result.

use rmcp::{
    ErrorData,
    model::{CallToolResponse, CallToolResult, ContentBlock, InputRequiredResult},
};
use toolwright::{Output, Secrets, ToolError};

use super::read::output;

/// The result of a function that is written for rmcp, as a tool's result.
///
/// An error stays an error, an image stays an image, and an embedded file becomes a document.
/// Content that no model takes, such as audio, becomes a note.
///
/// ```
/// use rmcp::model::{CallToolResult, ContentBlock};
/// use toolwright::{Output, ToolError, tool};
///
/// /// Open the gate.
/// #[tool]
/// fn open_gate() -> Result<Output, ToolError> {
///     toolwright_mcp::from_rmcp(CallToolResult::error(vec![ContentBlock::text("It is stuck.")]))
/// }
/// ```
///
/// # Errors
/// For `CallToolResult::error`, an `ErrorData` or any `Err`. Also for a response that asks for input
/// or starts a task, since only an MCP client can go on from there.
pub fn from_rmcp(result: impl RmcpResult) -> Result<Output, ToolError> {
    output(&serde_json::to_value(result.complete()?)?, &Secrets::default())
}

/// What [`from_rmcp`] takes: rmcp's results and content, alone or in a `Result`, an `Option` or a `Box`.
pub trait RmcpResult {
    #[doc(hidden)]
    fn complete(self) -> Result<CallToolResult, ToolError>;
}

macro_rules! rmcp_results {
    ($([$($generics:tt)*] $ty:ty: |$value:pat_param| $complete:expr;)*) => {$(
        impl<$($generics)*> RmcpResult for $ty {
            fn complete(self) -> Result<CallToolResult, ToolError> {
                let $value = self;
                $complete
            }
        }
    )*};
}

rmcp_results! {
    [] CallToolResult: |result| Ok(result);
    [] Vec<ContentBlock>: |blocks| Ok(CallToolResult::success(blocks));
    [] ContentBlock: |block| vec![block].complete();
    [] String: |text| ContentBlock::text(text).complete();
    [] (): |()| Vec::new().complete();
    [] ErrorData: |error| Err(error.into());
    [] InputRequiredResult: |question| CallToolResponse::InputRequired(question).complete();
    [] CallToolResponse: |response| match response {
        CallToolResponse::Complete(result) => Ok(result),
        _ => Err(ToolError::new("The tool asked for input or started a task, and has no result.")),
    };
    [T: RmcpResult] Box<T>: |boxed| T::complete(*boxed);
    [T: RmcpResult] Option<T>: |found| found.map_or_else(|| "null".to_owned().complete(), T::complete);
    [T: RmcpResult, E: RmcpResult] Result<T, E>: |result| result.map_or_else(as_error, T::complete);
}

/// (Feature `server`)
#[cfg(feature = "server")]
impl<T: serde::Serialize> RmcpResult for rmcp::Json<T> {
    fn complete(self) -> Result<CallToolResult, ToolError> {
        serde_json::to_string(&self.0)?.complete()
    }
}

fn as_error(error: impl RmcpResult) -> Result<CallToolResult, ToolError> {
    let mut result = error.complete()?;
    result.is_error = Some(true);
    Ok(result)
}
