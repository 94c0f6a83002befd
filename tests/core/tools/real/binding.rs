use rust_decimal::Decimal;
use serde_json::{Value, json};
use test_support::{Log, echo, registry};
use toolwright::{Format, OutcomeKind, Patch, Permission, Registry, Tool, tool};

use super::{approved, call, finish, reviewed};

struct User(&'static str);

fn search(more: Value) -> Tool {
    let properties =
        json!({"tenant": {"type": "string", "minLength": 3}, "query": {"type": "string"}});
    echo(
        "search",
        json!({"properties": properties, "required": ["tenant"], "additionalProperties": more}),
    )
    .unwrap()
}

fn for_user(tool: Tool) -> Registry {
    registry([tool.bind_state("tenant", |user: &User| user.0)]).with_state(User("acme"))
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[tokio::test]
async fn the_function_gets_the_value_and_the_model_never_sees_the_field() {
    let tools = for_user(search(false.into()).example(json!({"tenant": "demo", "query": "a"})));
    for format in Format::ALL {
        assert!(!json!(tools.definitions(*format)).to_string().contains("tenant"), "{format}");
        let outcome = tools.call(*format, "search", r#"{"query": "a"}"#).await;
        assert_eq!(parsed(outcome.text()), json!({"query": "a", "tenant": "acme"}), "{format}");
    }
}

#[tokio::test]
async fn the_model_cannot_override_it() {
    let arguments = json!({"tenant": "other"});
    let refusal = call(&for_user(search(false.into())), "search", arguments.clone()).await;
    assert!(refusal.kind() == OutcomeKind::InvalidArguments && !refusal.text().contains("acme"));
    let open = call(&for_user(search(true.into())), "search", arguments).await;
    assert_eq!(open.text(), r#"{"tenant":"acme"}"#);
}

#[tokio::test]
async fn a_nested_value_is_set_even_if_the_model_leaves_its_object_out() {
    let inner = json!({"properties": {"tenant": {"type": "integer"}}});
    let schema =
        json!({"properties": {"filter": inner, "rows": {"type": "array", "items": inner}}});
    let tools =
        registry([echo("t", schema).unwrap().bind("filter.tenant", 7).bind("rows.tenant", 8)]);
    let outcome = call(&tools, "t", json!({"rows": [{}, {}]})).await;
    assert_eq!(
        parsed(outcome.text()),
        json!({"filter": {"tenant": 7}, "rows": [{"tenant": 8}, {"tenant": 8}]})
    );
}

fn variant(names: &[&str]) -> Value {
    json!({"type": "object", "properties": Value::from_iter(names.iter().map(|name| (*name, json!({"type": "string"})))), "required": names})
}

#[test]
fn a_field_that_a_call_could_do_without_cannot_be_bound() {
    let nesting =
        json!({"properties": {"tenant": {"type": "string"}, "or": {"$ref": "#/$defs/filter"}}});
    for filter in [
        json!({"anyOf": [variant(&["tenant"]), variant(&["global"])]}),
        json!({"anyOf": [variant(&["tenant"]), {"type": "string"}]}),
        nesting,
    ] {
        let schema =
            json!({"properties": {"f": {"$ref": "#/$defs/filter"}}, "$defs": {"filter": filter}});
        let error = Registry::new([echo("t", schema).unwrap().bind("f.tenant", "a")]).unwrap_err();
        assert!(error.message().contains("`bind` cannot apply"), "{error}");
    }
}

#[tokio::test]
async fn a_field_of_every_variant_of_the_whole_can_be_bound() {
    let tool = echo("t", json!({"oneOf": [variant(&["tenant", "a"]), variant(&["tenant", "b"])]}))
        .unwrap();
    let outcome =
        call(&registry([tool.bind("tenant", "acme")]), "t", json!({"arguments": {"b": "x"}})).await;
    assert_eq!(parsed(outcome.text()), json!({"b": "x", "tenant": "acme"}));
}

#[test]
fn the_object_around_a_bound_value_is_required_unless_an_empty_one_will_do() {
    let mut defaulted =
        json!({"properties": {"tenant": {"type": "string"}, "status": {"type": "string"}}});
    defaulted["default"] = json!({"status": "open"});
    for (filter, is_required) in
        [(variant(&["tenant"]), false), (variant(&["tenant", "status"]), true), (defaulted, true)]
    {
        let tool = echo("t", json!({"properties": {"f": filter}})).unwrap().bind("f.tenant", "a");
        assert_eq!(
            test_support::schema(tool, Format::Mcp)["required"] == json!(["f"]),
            is_required
        );
    }
}

#[tokio::test]
async fn a_guard_sees_the_value_and_an_approver_does_not() {
    let log = Log::default();
    let seen = log.clone();
    let tools = for_user(search(false.into()).guard(move |arguments, _| {
        seen.add(arguments.to_string());
        async { Ok(Permission::Ask) }
    }));
    let pending = reviewed(&tools, "search", json!({})).await.1.unwrap();
    assert_eq!(log.all(), [r#"{"tenant":"acme"}"#]);
    assert!(!json!(pending).to_string().contains("acme"));
}

#[tokio::test]
async fn an_edit_cannot_set_it() {
    let tools = for_user(search(false.into()).confirm());
    let (mut turn, pending) = reviewed(&tools, "search", json!({})).await;
    turn.approve_edited(pending.unwrap().key(), json!({"tenant": "other"})).unwrap();
    assert!(tools.review(&mut turn).await[0].edit_error().unwrap().contains("unknown property"));
}

#[tokio::test]
async fn an_approval_lapses_when_the_value_changes() {
    let tools = for_user(search(false.into()).confirm());
    let turn = approved(&tools, "search", json!({})).await;
    assert!(!finish(&tools, turn.clone()).await.is_error());
    assert_eq!(finish(&tools.with_state(User("other")), turn).await.kind(), OutcomeKind::Denied);
}

#[tokio::test]
async fn a_value_that_does_not_fit_ends_the_run_and_the_model_is_not_told_it() {
    let outcome =
        call(&for_user(search(false.into())).with_state(User("zq")), "search", json!({})).await;
    assert_eq!(outcome.kind(), OutcomeKind::Fatal);
    assert!(outcome.cause().contains("tenant") && !outcome.text().contains("zq"));
}

#[test]
fn missing_state_is_reported_by_check() {
    let tools = registry([search(false.into()).bind_state("tenant", |user: &User| user.0)]);
    assert!(tools.check().unwrap_err().message().contains("User"));
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Transfer {
    tenant: String,
    to: String,
}

fn is_outward(transfer: &Transfer) -> Result<(), String> {
    if transfer.to == "self" {
        Err(format!("{} cannot pay itself", transfer.tenant))
    } else {
        Ok(())
    }
}

/// Transfer.
#[tool]
fn transfer(
    #[arg(check = is_outward)] what: Transfer,
    euros: Decimal,
    memo: Patch<String>,
    id: Option<u128>,
) -> String {
    format!("{} {euros} {memo:?} {id:?}", what.tenant)
}

#[tokio::test]
async fn a_typed_tool_gets_the_models_other_values_exactly() {
    let tools = registry([transfer_tool().bind("what.tenant", "acme")]);
    for (rest, expected) in [
        (r#""euros": "1.10", "memo": {"clear": true}, "id": 7"#, "acme 1.10 Clear Some(7)"),
        (
            r#""euros": 0.1234567890123456789012, "memo": null, "id": null"#,
            "acme 0.1234567890123456789012 Keep None",
        ),
        (
            r#""euros": 1, "memo": "a", "id": 18446744073709551615"#,
            r#"acme 1 Set("a") Some(18446744073709551615)"#,
        ),
    ] {
        let arguments = format!(r#"{{"what": {{"to": "b"}}, {rest}}}"#);
        assert_eq!(tools.call(Format::Chat, "transfer", &arguments).await.text(), expected);
    }
}

#[tokio::test]
async fn a_refusal_does_not_repeat_a_check_that_names_the_value() {
    let tools = registry([transfer_tool().bind("what.tenant", "acme")]);
    let refusal = call(&tools, "transfer", json!({"what": {"to": "self"}, "euros": 1})).await;
    assert_eq!(refusal.problems()[0].to_string(), "what: not allowed");
}

#[tokio::test]
async fn an_integer_that_json_values_cannot_hold_is_refused_and_not_rounded() {
    let tools = registry([transfer_tool().bind("what.tenant", "acme")]);
    let arguments = r#"{"what": {"to": "b"}, "euros": 1, "id": 18446744073709551617}"#;
    assert_eq!(tools.call(Format::Mcp, "transfer", arguments).await.problems()[0].path(), "id");
}
