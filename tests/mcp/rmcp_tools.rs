//! `#[tool]` on functions that are written for rmcp.

use rmcp::{
    ErrorData, Json,
    handler::server::wrapper::Parameters,
    model::{CallToolResponse, CallToolResult, ContentBlock, RequestId},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use toolwright::{Format, Outcome, OutcomeKind, Output, Registry, Tool, tool};
use toolwright_mcp::{RmcpResult, from_rmcp, to_rmcp};

#[derive(Deserialize, JsonSchema)]
struct Args {
    city: String,
}

type Input = Parameters<Args>;
type Answer = Result<CallToolResult, ErrorData>;

/// The tool of a function with this signature.
macro_rules! tool_of {
    (($($parameters:tt)*) -> $returns:ty $body:block) => {{
        /// Act.
        #[tool]
        async fn act($($parameters)*) -> $returns $body
        act_tool()
    }};
}

async fn call(tool: Tool, arguments: &str) -> Outcome {
    Registry::new([tool]).unwrap().call(Format::Mcp, "act", arguments).await
}

fn flaw(tool: Tool) -> String {
    Registry::new([tool]).unwrap_err().to_string()
}

fn converted(result: impl RmcpResult) -> Outcome {
    from_rmcp(result).map_or_else(Into::into, Into::into)
}

fn stuck() -> Vec<ContentBlock> {
    vec![ContentBlock::text("stuck")]
}

#[tokio::test]
async fn the_fields_of_parameters_are_the_arguments() {
    for tool in [
        tool_of!((Parameters(args): Parameters<Args>) -> String { args.city }),
        tool_of!((params: Parameters<Args>) -> String { params.0.city }),
        tool_of!((params: Input) -> String { params.0.city }),
        tool_of!((params: &Input) -> String { params.0.city.clone() }),
        tool_of!((params: Box<Input>) -> String { params.0.city }),
        tool_of!((#[arg(flatten)] params: Input) -> String { params.0.city }),
    ] {
        assert_eq!(call(tool, r#"{"city": "Oslo"}"#).await.text(), "Oslo");
    }
}

#[test]
fn parameters_in_an_option_or_a_list_names_the_edit() {
    for tool in [
        tool_of!((params: Option<Input>) -> bool { params.is_some() }),
        tool_of!((params: Vec<Input>) -> usize { params.len() }),
    ] {
        assert!(flaw(tool).contains("write `T` in place of"));
    }
}

#[test]
fn the_model_does_not_supply_a_request_id() {
    let tool = tool_of!((id: RequestId) -> String { id.to_string() });
    assert!(flaw(tool).contains("#[state] call: &Call"));
}

#[test]
fn a_result_that_would_be_sent_as_json_names_the_conversion() {
    for tool in [
        tool_of!(() -> CallToolResult { CallToolResult::error(stuck()) }),
        tool_of!(() -> Answer { Ok(CallToolResult::error(stuck())) }),
        tool_of!(() -> Option<Box<CallToolResult>> { None }),
        tool_of!(() -> ContentBlock { ContentBlock::text("") }),
        tool_of!(() -> anyhow::Result<Vec<ContentBlock>> { Ok(stuck()) }),
        tool_of!(() -> ErrorData { ErrorData::internal_error("stuck", None) }),
        tool_of!(() -> Option<ErrorData> { None }),
    ] {
        assert!(flaw(tool).contains("toolwright_mcp::from_rmcp(result)"));
    }
}

#[tokio::test]
async fn error_data_in_an_err_fails_the_call() {
    fn error() -> ErrorData {
        ErrorData::internal_error("stuck", None)
    }
    for tool in [
        tool_of!(() -> Result<String, ErrorData> { Err(error()) }),
        tool_of!(() -> Result<String, Box<ErrorData>> { Err(error().into()) }),
    ] {
        assert_eq!(call(tool, "{}").await.kind(), OutcomeKind::Failed);
    }
}

#[tokio::test]
async fn types_of_the_same_names_from_elsewhere_are_plain_data() {
    mod rmcp {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        pub struct Parameters<T>(pub T);
        #[derive(serde::Serialize)]
        pub struct CallToolResult(pub u8);
    }
    let tool = tool_of!((params: rmcp::Parameters<u8>) -> rmcp::CallToolResult {
        rmcp::CallToolResult(params.0)
    });
    assert_eq!(call(tool, r#"{"params": 7}"#).await.text(), "7");
}

#[test]
fn each_kind_of_error_stays_an_error() {
    for outcome in [
        converted(CallToolResult::error(stuck())),
        converted(Answer::Ok(CallToolResult::error(stuck()))),
        converted(Answer::Err(ErrorData::internal_error("stuck", None))),
        converted(Err::<(), _>(CallToolResult::success(stuck()))),
        converted(Some(Box::new(CallToolResponse::from(CallToolResult::error(stuck()))))),
    ] {
        assert!(outcome.is_error() && outcome.text().contains("stuck"), "{outcome:?}");
    }
}

#[test]
fn structured_data_is_said_once() {
    for outcome in
        [converted(Json(json!({"a": 1}))), converted(CallToolResult::structured(json!({"a": 1})))]
    {
        assert_eq!(outcome.text(), r#"{"a":1}"#);
    }
}

#[test]
fn images_and_documents_survive_both_conversions() {
    let output = Output::text("Here.").with_image("image/png", [1, 2]);
    let sent = Outcome::from(output.with_document("a b.pdf", "application/pdf", "%PDF-1"));
    assert_eq!(json!(converted(to_rmcp(&sent))), json!(sent));
}
