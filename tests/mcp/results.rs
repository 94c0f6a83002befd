//! Structured results and documents.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use bigdecimal::BigDecimal;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use test_support::{Running, example, registry};
use toolwright::{Registry, Tool, tool};
use toolwright_mcp::{Client, Server};

use super::{
    connect, listen, run,
    server::{NEW, OLD, call, list},
    shop::{self, find_tool, search_tool, stock_tool},
};

macro_rules! returning {
    ($ty:ty = $value:expr) => {{
        /// Give a value.
        #[tool]
        async fn give() -> $ty {
            $value
        }
        give_tool()
    }};
}

/// The first tool's `outputSchema`, and its result.
async fn served(server: Server, version: &str) -> (Value, Value) {
    let url = listen(server).await;
    let mut tool = list(&url, version).await[0].take();
    let mut answer = call(&url, version, json!({"name": tool["name"]})).await;
    (tool["outputSchema"].take(), answer["result"].take())
}

fn serving(tool: Tool) -> Server {
    Server::new(registry([tool]))
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
enum Parcel<T> {
    Sent { code: T },
}

#[tokio::test]
async fn structured_content_is_the_result_and_fits_the_output_schema() {
    let tools = [
        stock_tool(),
        search_tool(),
        find_tool(),
        returning!(bool = true),
        returning!([BigDecimal; 3] = ["1e-30", "-1.5e40", "2.5"].map(|it| it.parse().unwrap())),
        returning!(Option<f64> = Some(1.5)),
        returning!((u8, String) = (1, "a".to_owned())),
        returning!(BTreeMap<String, u8> = [("result".to_owned(), 1)].into()),
        returning!(Result<Parcel<u8>, String> = Ok(Parcel::Sent { code: 7 })),
    ];
    for (tool, version) in tools.iter().flat_map(|tool| [(tool, OLD), (tool, NEW)]) {
        let (schema, result) = served(serving(tool.clone()), version).await;
        let said = result["content"][0]["text"].as_str().unwrap();
        let said: Value = serde_json::from_str(said).unwrap();
        let data = if version == OLD && !said.is_object() { json!({"result": said}) } else { said };
        assert_eq!(result.get("structuredContent"), Some(&data), "{schema}");
        let judge = jsonschema::validator_for(&schema).unwrap();
        assert!(judge.is_valid(&data) && !judge.is_valid(&json!("text")), "{schema}");
    }
}

#[tokio::test]
async fn a_structs_properties_are_at_the_root_with_no_format_of_rusts() {
    let (schema, _) = served(serving(stock_tool()), OLD).await;
    assert_eq!(schema["properties"]["count"], json!({"type": "integer", "minimum": 0}));
}

#[tokio::test]
async fn a_result_that_can_be_text_has_no_output_schema() {
    let tools = [
        returning!(String = "12".to_owned()),
        returning!(Option<String> = Some("null".to_owned())),
        returning!(Value = json!("12")),
        returning!(() = {}),
        returning!(toolwright::Output = toolwright::Output::json([1])),
    ];
    for tool in tools {
        let (schema, result) = served(serving(tool), NEW).await;
        assert!(schema.is_null() && result.get("structuredContent").is_none(), "{schema} {result}");
    }
}

#[derive(Serialize, JsonSchema)]
struct Stats {
    #[schemars(range(max = 100))]
    mean: f64,
}

#[derive(Serialize, JsonSchema)]
struct Colour {
    #[serde(serialize_with = "as_hex")]
    code: u32,
}

fn as_hex<S: serde::Serializer>(code: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&format!("{code:x}"))
}

#[tokio::test]
async fn a_result_that_breaks_its_output_schema_is_an_error_that_says_the_tool_ran() {
    let cases = [
        (returning!(Stats = Stats { mean: f64::NAN }), "/mean"),
        (returning!(Stats = Stats { mean: 101.0 }), "maximum"),
        (returning!(Vec<Stats> = vec![Stats { mean: f64::NEG_INFINITY }]), "/0/mean"),
        (returning!(BTreeMap<u8, [f32; 1]> = [(7, [f32::NAN])].into()), "/7/0"),
        (returning!(Parcel<f64> = Parcel::Sent { code: f64::NAN }), "schema"),
        (returning!(f64 = f64::NAN), "NaN"),
        (returning!(Colour = Colour { code: 255 }), "#[schemars(with = ..)]"),
    ];
    for ((tool, cause), version) in cases.iter().flat_map(|case| [(case, OLD), (case, NEW)]) {
        let (_, result) = served(serving(tool.clone()), version).await;
        let note = result["content"][1]["text"].as_str().unwrap_or_default();
        assert!(result["isError"] == true && result.get("structuredContent").is_none(), "{result}");
        assert!(note.starts_with("The tool ran") && note.contains(cause), "{note}");
    }
}

#[tokio::test]
async fn a_result_with_a_128_bit_integer_is_text_with_every_digit() {
    let (_, result) = served(serving(returning!(Vec<u128> = vec![u128::MAX])), NEW).await;
    assert_eq!(result["content"][0]["text"], format!("[{}]", u128::MAX));
    assert_eq!(result.get("structuredContent"), None);
}

#[tokio::test]
async fn an_error_has_no_structured_content() {
    let tool = returning!(Result<Vec<u8>, String> = Err("[1]".to_owned()));
    let (_, result) = served(serving(tool), NEW).await;
    assert!(result["isError"] == true && result.get("structuredContent").is_none(), "{result}");
}

#[tokio::test]
async fn a_result_that_is_cut_keeps_its_data_whole() {
    let tool = returning!(Vec<u8> = vec![7; 500]).max_result_bytes(200);
    let (_, result) = served(serving(tool), NEW).await;
    assert!(result["content"][0]["text"].as_str().unwrap().contains("items are left out"));
    assert_eq!(result["structuredContent"], json!(vec![7; 500]));
}

fn rewritten(rewrite: fn(&str) -> String) -> Registry {
    registry([stock_tool()]).wrap(move |_, next| async move {
        let outcome = next.run().await;
        let text = rewrite(outcome.text());
        outcome.with_text(text)
    })
}

#[tokio::test]
async fn what_a_hook_removes_is_not_in_the_data() {
    let server = Server::new(rewritten(|text| text.replace("pot", "***")));
    assert_eq!(served(server, NEW).await.1["structuredContent"]["name"], "***");
}

#[tokio::test]
async fn a_result_that_a_hook_made_unfit_is_an_error_that_says_the_tool_ran() {
    for rewrite in [|_: &str| "Hidden.".to_owned(), |text: &str| format!(r#"{{"data": {text}}}"#)] {
        let (_, result) = served(Server::new(rewritten(rewrite)), NEW).await;
        let note = result["content"][1]["text"].as_str().unwrap();
        assert!(result["isError"] == true && note.starts_with("The tool ran"), "{result}");
    }
}

#[tokio::test]
async fn without_output_schemas_a_hook_may_write_anything() {
    let server = Server::new(rewritten(|_| "Hidden.".to_owned())).output_schemas(false);
    let (schema, result) = served(server, NEW).await;
    assert!(schema.is_null() && result["isError"] == false, "{result}");
}

#[tokio::test]
async fn the_command_line_can_leave_output_schemas_out() {
    let folder = tempfile::tempdir().unwrap();
    for (flag, has_schemas) in [(None, true), (Some("--output-schemas=false"), false)] {
        let mut toolbox = example("toolbox");
        toolbox.args(["mcp", "--http", "0"]).args(flag).current_dir(&folder);
        let (_process, url) = Running::server(&mut toolbox, true);
        assert_eq!(list(&url, NEW).await.to_string().contains("outputSchema"), has_schemas);
    }
}

#[tokio::test]
async fn documents_reach_our_client_as_a_pdf_and_as_text() {
    let outcome = run(&connect(Client::new(), &shop::url().await).await, "invoice").await;
    let [pdf] = outcome.documents() else { panic!("{outcome:?}") };
    assert_eq!(
        [outcome.text(), pdf.name(), pdf.media_type(), pdf.base64()],
        ["Here.\na,b", "März 1/2.pdf", "application/pdf", &BASE64_STANDARD.encode(shop::PDF)]
    );
}

#[tokio::test]
async fn a_results_data_goes_in_meta_and_reaches_our_client() {
    let giving = |_, _| async { Ok(toolwright::Output::json([1]).with_data(["private"])) };
    let tool = toolwright::Tool::dynamic("rows", "Give.", json!({}), giving).unwrap();
    let url = crate::listen(toolwright_mcp::Server::new(test_support::registry([tool]))).await;
    let mut result =
        crate::server::call(&url, crate::server::NEW, json!({"name": "rows"})).await["result"]
            .take();
    assert_eq!(result["_meta"]["toolwright/data"].take(), json!(["private"]));
    assert!(!result.to_string().contains("private"));
    let outcome =
        crate::run(&crate::connect(toolwright_mcp::Client::new(), &url).await, "rows").await;
    assert_eq!(
        (outcome.text(), outcome.is_json(), outcome.data()),
        ("[1]", true, Some(&json!(["private"])))
    );
}
