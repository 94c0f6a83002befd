//! `#[arg(alias = "..")]`.

use test_support::{registry, schema};
use toolwright::{Format, ProblemKind, Registry, tool};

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
    let outcome = test_support::call(after_tool(), r#"{"sum": 5, "cents": 500}"#).await;
    assert_eq!(outcome.problems().first().map(|it| it.kind()), Some(ProblemKind::Repeated));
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
