//! Money: exact digits, and bounds that hold for every spelling.
#![allow(dead_code)]

use bigdecimal::BigDecimal;
use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use test_support::{call, echo, registry, taking};
use toolwright::{Format, Tool, tool};

async fn given(tool: Tool, value: &str) -> Result<String, String> {
    let outcome = call(tool, &format!(r#"{{"v":{value}}}"#)).await;
    let text = outcome.text().to_owned();
    if outcome.is_error() { Err(text) } else { Ok(text) }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Payment {
    Card {
        #[schemars(range(max = 1e18))]
        amount: Decimal,
    },
}

/// Write a number out.
#[tool]
async fn big(v: BigDecimal) -> String {
    v.to_plain_string()
}

#[tokio::test]
async fn the_function_gets_the_digits_that_were_written() {
    let cases = [
        ("12345678901234567.89", "12345678901234567.89"),
        ("\"12345678901234567.89\"", "12345678901234567.89"),
        ("19.90", "19.90"),
        ("0.1", "0.1"),
        ("15e-3", "0.015"),
        ("79228162514264337593543950335", "79228162514264337593543950335"),
    ];
    for (sent, expected) in cases {
        assert_eq!(given(taking!(v: Decimal), sent).await.as_deref(), Ok(expected));
        assert_eq!(given(big_tool(), sent).await.as_deref(), Ok(expected));
    }
    let tagged =
        given(taking!(v: Payment), r#"{"kind":"Card","amount":12345678901234567.89}"#).await;
    assert_eq!(tagged.as_deref(), Ok("Card { amount: 12345678901234567.89 }"));
}

#[tokio::test]
async fn rust_decimal_refuses_what_it_would_round_and_bigdecimal_takes_it() {
    let wide = [
        "1.00000000000000000000000000001",
        "0.00000000000000000000000000001",
        "9.9999999999999999999999999999",
        "79228162514264337593543950336",
        "100000000000000000000000000000",
    ];
    for digits in wide {
        for sent in [digits.to_owned(), format!("\"{digits}\"")] {
            let refusal = given(taking!(v: Decimal), &sent).await.unwrap_err();
            assert!(refusal.contains("write at most 28"), "{refusal}");
            assert_eq!(given(big_tool(), &sent).await.as_deref(), Ok(digits));
        }
    }
    let tagged = format!(r#"{{"kind":"Card","amount":{}}}"#, wide[0]);
    assert!(given(taking!(v: Payment), &tagged).await.unwrap_err().contains("write at most 28"));
}

#[tokio::test]
async fn a_huge_exponent_is_refused() {
    assert!(given(big_tool(), "\"1e999999999\"").await.unwrap_err().contains("4096 digits"));
}

#[tokio::test]
async fn bounds_hold_for_every_spelling_in_every_format() {
    let tools = [
        taking!(#[arg(min = 0.01, max = 100)] v: Decimal),
        taking!(#[arg(min = 0.01, max = 100)] v: Option<BigDecimal>),
    ];
    let cases = [
        ("100", true),
        ("\"100.00\"", true),
        ("0.01", true),
        ("\"5000\"", false),
        ("\"5e3\"", false),
        ("\"5_000\"", false),
        ("100.00000000000000000001", false),
        ("\"0.00999999999999999999999\"", false),
    ];
    for registry in tools.map(|tool| registry([tool])) {
        for (format, (sent, runs)) in Format::ALL.iter().flat_map(|f| cases.map(|case| (*f, case)))
        {
            let outcome = registry.call(format, "take", &format!(r#"{{"v":{sent}}}"#)).await;
            assert_eq!(!outcome.is_error(), runs, "{format} {sent}: {outcome:?}");
        }
    }
}

#[tokio::test]
async fn constraints_on_text_hold_for_a_number_too() {
    let cents = || taking!(#[arg(pattern = r"^\d+\.\d\d$")] v: Decimal);
    assert_eq!(given(cents(), "1.50").await.as_deref(), Ok("1.50"));
    assert!(given(cents(), "1.505").await.is_err());
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Count {
    Number(u32),
    Text(String),
}

#[tokio::test]
async fn bounds_hold_for_any_type_that_takes_a_number_as_a_string() {
    for (sent, runs) in
        [("50", true), ("auto", true), ("5000", false), ("+5000", false), ("inf", false)]
    {
        let got = given(taking!(#[arg(max = 100)] v: Count), &json!(sent).to_string()).await;
        assert_eq!(got.is_ok(), runs, "{sent}: {got:?}");
    }
}

#[tokio::test]
async fn a_dynamic_tool_that_takes_a_string_asks_for_one_in_place_of_rounding() {
    let tool = || echo("t", json!({"properties": {"v": {"type": ["number", "string"]}}})).unwrap();
    assert_eq!(given(tool(), "19.99").await.as_deref(), Ok(r#"{"v":19.99}"#));
    assert!(
        given(tool(), "12345678901234567.89").await.unwrap_err().contains("write it as a string")
    );
}
