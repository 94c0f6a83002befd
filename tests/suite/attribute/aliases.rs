//! `#[arg(alias = "..")]`.

use serde_json::json;
use toolwright::{Agent, Conversation, Format, Model, ProblemKind, Registry, Stop, Turn, tool};

use crate::support::{registry, results, schema, through_json};

/// Pay.
#[tool(name = "pay", confirm)]
async fn before(sum: u32, #[arg(default = 1)] n: u8) -> String {
    format!("{sum} x {n}")
}

/// Pay.
#[tool(name = "pay")]
async fn after(
    #[arg(alias = "sum", alias = "amount")] cents: u32,
    #[arg(default = 1, alias = "n")] times: u8,
) -> String {
    format!("{cents} x {times}")
}

#[tokio::test]
async fn an_old_name_is_accepted_in_every_format_without_a_repair() {
    for format in Format::ALL {
        let tools = registry([after_tool()]).repairs(false);
        let outcome = tools.call(*format, "pay", r#"{"amount": 5, "n": null}"#).await;
        assert_eq!(outcome.text(), "5 x 1", "{format}");
    }
}

#[test]
fn an_old_name_is_not_advertised() {
    let schema = schema(after_tool(), Format::Chat).to_string();
    assert!(!schema.contains("sum") && !schema.contains("alias"), "{schema}");
}

#[tokio::test]
async fn both_names_together_are_refused() {
    let outcome = crate::support::call(after_tool(), r#"{"sum": 5, "cents": 500}"#).await;
    assert_eq!(outcome.problems().first().map(|it| it.kind()), Some(ProblemKind::Repeated));
}

#[tokio::test]
async fn a_call_that_was_approved_before_the_rename_runs_after_it() {
    let model =
        Model::scripted([Turn::calling([("pay", json!({"sum": 5}))]), Turn::saying("Paid.")]);
    let mut conversation = Conversation::new();
    Agent::new(model.clone(), registry([before_tool()]))
        .run(&mut conversation, "Pay.")
        .await
        .unwrap();
    conversation.approve(conversation.pending()[0].key()).unwrap();
    let mut conversation = through_json(&conversation);
    let reply =
        Agent::new(model, registry([after_tool().confirm()])).resume(&mut conversation).await;
    let turn = conversation.messages()[1].turn().unwrap();
    assert_eq!((reply.unwrap().stop(), results(turn)), (Stop::Done, vec!["5 x 1"]));
}

#[test]
fn an_alias_that_a_flattened_field_has_is_an_error() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Rest {
        sum: u8,
    }
    /// Pay.
    #[tool]
    async fn pay(#[arg(alias = "sum")] cents: u8, #[arg(flatten)] rest: Rest) -> u8 {
        cents + rest.sum
    }
    let error = Registry::new([pay_tool()]).unwrap_err();
    assert!(error.message().contains("its alias `sum`"), "{error}");
}
