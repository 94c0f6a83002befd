//! Input that is small for the work that it asks for. The benchmark has the times.

use serde_json::{Map, Value, json};
use test_support::{Log, PROVIDERS, echo, provider, registry, results, schema};
use toolwright::{Format, LintKind};

fn properties(count: usize, each: Value) -> Value {
    json!({"properties": (0..count).map(|at| (format!("p{at}"), each.clone())).collect::<Map<_, _>>()})
}

#[test]
fn text_that_references_multiply_is_refused_whichever_keyword_holds_it() {
    let long = "x".repeat(400_000);
    let leaves = [
        json!({"type": "string", "description": long}),
        json!({"type": "string", "default": long}),
        json!({"type": "string", "format": long}),
        json!({"const": long}),
        json!({"enum": [[long]]}),
        json!({"properties": {&long: {}}}),
        json!({"required": [long]}),
        #[cfg(feature = "full")]
        json!({"not": {"const": long}}),
    ];
    for leaf in leaves {
        let mut written = properties(100, json!({"$ref": "#/$defs/object"}));
        written["$defs"] =
            json!({"object": properties(100, json!({"$ref": "#/$defs/leaf"})), "leaf": leaf});
        let error = echo("t", written).unwrap_err();
        assert!(error.message().contains("more than 8 MiB"), "{error}");
    }
}

#[test]
fn patterns_that_compile_large_are_refused() {
    let error = echo("t", properties(100, json!({"pattern": "(a{500}){500}"}))).unwrap_err();
    assert!(error.message().contains("more than 16 MiB"), "{error}");
}

#[test]
fn a_huge_example_is_not_made() {
    for huge in [
        json!({"items": {"type": ["string", "null"]}, "minItems": 1_000_000_000}),
        json!({"minProperties": 1_000_000_000}),
    ] {
        let tool = echo("t", json!({"properties": {"v": huge}, "required": ["v"]})).unwrap();
        assert!(!registry([tool]).markdown().contains("Example"));
    }
}

#[tokio::test]
async fn what_is_kept_of_a_flood_of_calls_is_bounded_and_can_be_sent_back() {
    for format in PROVIDERS {
        let decoded = Log::default();
        let log = decoded.clone();
        let registry =
            registry([echo("t", json!({"properties": {}})).unwrap()]).max_calls_per_turn(2);
        let registry = registry.confirm_if(move |_, _| {
            log.add("decoded");
            false
        });
        let body = provider::calling(format, &vec![("t", json!({})); 2000]);
        let turn = registry.dispatch(format, &body).await.unwrap();
        assert_eq!((decoded.all().len(), turn.calls().len()), (2, 130), "{format}");
        assert!(results(&turn)[129].ends_with("1870 more were dropped."), "{format}");
        assert!(json!(turn).to_string().len() < 50_000, "{format}");
        let sent = json!(turn.into_messages()).to_string();
        assert_eq!(sent.matches("The call was not run").count(), 128, "{format}");
    }
}

#[tokio::test]
async fn a_large_enum_is_matched_as_a_small_one_is() {
    let names = (0..100).map(|at| json!(format!("Name{at}"))).chain([json!("name0"), json!(7)]);
    let registry =
        registry([echo("t", properties(1, json!({"enum": names.collect::<Value>()}))).unwrap()]);
    let cases = [
        ("\"NAME5\"", Some(json!("Name5"))),
        ("\"NAME0\"", None),
        ("7.0", Some(json!(7))),
        ("8", None),
    ];
    for (sent, expected) in cases {
        let outcome = registry.call(Format::Mcp, "t", &format!(r#"{{"p0":{sent}}}"#)).await;
        let got = serde_json::from_str::<Value>(outcome.text()).ok().map(|got| got["p0"].clone());
        assert_eq!(got, expected, "{sent}");
    }
}

#[tokio::test]
async fn many_names_that_a_format_refuses_stay_apart() {
    let names: Vec<_> =
        (0..300).map(|at| char::from_u32(0x4e00 + at).unwrap().to_string()).collect();
    let all: Map<_, _> =
        names.iter().map(|name| (name.clone(), json!({"type": "integer"}))).collect();
    let tool = echo("t", json!({"properties": all})).unwrap();
    assert_eq!(
        schema(tool.clone(), Format::Anthropic)["properties"].as_object().unwrap().len(),
        300
    );
    let outcome = registry([tool]).call(Format::Anthropic, "t", r#"{"__300":1}"#).await;
    assert_eq!(outcome.text(), json!({&names[299]: 1}).to_string());
}

#[test]
fn twins_are_found_among_many_tools() {
    let tool = |name: &str, about: &str| echo(name, json!({})).unwrap().with_description(about);
    let many =
        (0..500).map(|at| tool(&format!("get_item{at}"), &format!("Get item{at} from the store.")));
    let twin = tool("item7", "Get item7 from this one store.");
    let lints = registry(many.chain([twin])).lint(Format::Mcp);
    let alike: Vec<_> = lints
        .iter()
        .filter(|lint| lint.kind() == LintKind::Alike)
        .map(|lint| lint.message())
        .collect();
    assert_eq!(alike, ["it reads much like `get_item7`"]);
}
