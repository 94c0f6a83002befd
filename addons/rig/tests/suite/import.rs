//! rig's tools in a registry.

use std::collections::BTreeMap;

use rig::{
    message::{DocumentSourceKind, Image, ImageMediaType, ToolName, ToolResultContent},
    rig_tool,
    tool::{ContextValue, DynamicTool, ToolContext, ToolExecutionError, ToolOutput},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright::{Error, ErrorKind, Format, Outcome, OutcomeKind, Registry, Tool};
use toolwright_rig::{import_dynamic_tool, import_tool};

use crate::common::tools::PICTURE_IN_BASE64;

/// Add two numbers.
#[rig_tool]
pub fn add(left: i32, right: i32) -> Result<i64, ToolExecutionError> {
    Ok(i64::from(left) + i64::from(right))
}

/// Count the hours worked.
#[rig_tool]
fn count(hours: BTreeMap<String, u8>, unit: Option<String>) -> Result<String, ToolExecutionError> {
    Ok(format!("{hours:?} {unit:?}"))
}

fn registry(tool: Result<Tool, Error>) -> Registry {
    Registry::new([tool.unwrap()]).unwrap()
}

fn dynamic(schema: Value, result: Result<ToolOutput, ToolExecutionError>) -> Result<Tool, Error> {
    let run = move |_| Box::pin(std::future::ready(result.clone())) as _;
    import_dynamic_tool(DynamicTool::new(ToolName::new("fixed").unwrap(), "", schema, run))
}

async fn outcome_of(result: Result<ToolOutput, ToolExecutionError>) -> Outcome {
    registry(dynamic(json!({"type": "object"}), result)).call(Format::Mcp, "fixed", "{}").await
}

#[tokio::test]
async fn a_map_gets_a_strict_form_and_is_changed_back() {
    let registry = registry(import_tool(Count));
    assert!(registry.definitions(Format::Chat).iter().all(|definition| definition.is_strict()));
    let arguments = json!({"hours": [{"key": "ann", "value": 3}], "unit": null}).to_string();
    assert_eq!(registry.call(Format::Chat, "count", &arguments).await.text(), r#"{"ann": 3} None"#);
}

#[tokio::test]
async fn a_misspelt_option_and_a_bad_value_are_refused_together() {
    let arguments = json!({"hours": {"ann": 300}, "unti": "h"}).to_string();
    let outcome = registry(import_tool(Count)).call(Format::Mcp, "count", &arguments).await;
    assert_eq!((outcome.kind(), outcome.problems().len()), (OutcomeKind::InvalidArguments, 2));
}

#[tokio::test]
async fn it_answers_an_mcp_request() {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": {"name": "add", "arguments": {"left": 1, "right": 2}}});
    let turn =
        registry(import_tool(Add)).dispatch(Format::Mcp, &request.to_string()).await.unwrap();
    assert_eq!(turn.into_messages()[0]["result"]["content"][0]["text"], "3");
}

#[test]
fn it_is_on_the_reference_page() {
    let page = registry(import_tool(Add)).markdown();
    assert!(page.contains("Add two numbers.") && page.contains("`left`"), "{page}");
}

#[test]
fn it_is_linted() {
    let undescribed = dynamic(json!({"type": "object", "properties": {}}), Ok("".into()));
    let lints = registry(undescribed).lint(Format::Chat);
    assert!(lints.iter().any(|lint| lint.to_string().contains("description")), "{lints:?}");
}

#[test]
fn a_schema_that_cannot_be_enforced_is_an_error_that_names_the_tool() {
    let schema = json!({"properties": {"a": {"$ref": "other.json"}}});
    let error = dynamic(schema, Ok("".into())).unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidTool && error.message().contains("fixed"), "{error}");
}

#[derive(Serialize, Deserialize)]
struct User(String);

impl ContextValue for User {
    const KEY: &'static str = "user";
}

/// Say who is logged in.
#[rig_tool]
fn whoami(context: &mut rig::tool::ToolContext) -> Result<String, ToolExecutionError> {
    Ok(context.require::<User>()?.0)
}

#[tokio::test]
async fn its_context_comes_from_the_registrys_state() {
    let mut context = ToolContext::new();
    context.insert(User("Ann".to_owned())).unwrap();
    let registry = registry(import_tool(Whoami)).with_state(context);
    assert_eq!(registry.call(Format::Mcp, "whoami", "{}").await.text(), "Ann");
}

#[tokio::test]
async fn the_model_reads_an_error_that_was_written_for_it() {
    let outcome = outcome_of(Err(ToolExecutionError::not_found("No such order."))).await;
    assert_eq!((outcome.kind(), outcome.text()), (OutcomeKind::Failed, "No such order."));
}

#[tokio::test]
async fn a_cause_that_rig_hides_goes_to_the_application_alone() {
    let hidden = ToolExecutionError::from_error(std::io::Error::other("the key is 1234"));
    let outcome = outcome_of(Err(hidden)).await;
    assert!(!outcome.text().contains("1234") && format!("{:?}", outcome.error()).contains("1234"));
}

#[tokio::test]
async fn every_part_of_a_result_is_kept_or_named() {
    let png = |data| {
        let media_type = Some(ImageMediaType::PNG);
        ToolResultContent::Image(Image { data, media_type, ..Image::default() })
    };
    let outcome = outcome_of(ToolOutput::content(vec![
        ToolResultContent::text("Found:"),
        ToolResultContent::json(json!({"doors": 2})),
        png(DocumentSourceKind::Base64(PICTURE_IN_BASE64.to_owned())),
        png(DocumentSourceKind::Raw(b"picture".to_vec())),
        png(DocumentSourceKind::Url("https://example.com/a.png".to_owned())),
        png(DocumentSourceKind::Base64("not base64".to_owned())),
    ]))
    .await;
    let text = "Found:\n{\"doors\":2}\n\
        [The image at https://example.com/a.png was left out of this result.]\n\
        [An image was left out of this result.]";
    let images: Vec<_> = outcome.images().iter().map(|image| image.base64()).collect();
    assert_eq!((outcome.text(), images), (text, vec![PICTURE_IN_BASE64; 2]));
}
