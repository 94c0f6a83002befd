//! A constraint holds for the number that the function gets.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use test_support::{call, echo};
use toolwright::tool;

#[derive(Deserialize, JsonSchema)]
struct Share(#[schemars(extend("exclusiveMinimum" = 0, "exclusiveMaximum" = 1))] f32);

/// Take a share.
#[tool]
async fn share(v: Share) -> f32 {
    v.0
}

#[tokio::test]
async fn a_float_that_rounds_onto_an_exclusive_bound_is_refused() {
    for (sent, runs) in
        [("1e-60", false), ("0.99999999999", false), ("1e-30", true), ("0.9999", true)]
    {
        let outcome = call(share_tool(), &format!(r#"{{"v":{sent}}}"#)).await;
        assert_eq!(!outcome.is_error(), runs, "{sent}: {outcome:?}");
    }
}

#[tokio::test]
async fn steps_and_bounds_are_checked_on_every_digit() {
    let cases = [
        (json!({"multipleOf": 10}), "6000000000000005", false),
        (json!({"multipleOf": 10}), "6000000000000010", true),
        (json!({"multipleOf": 2}), "9007199254740993", false),
        (json!({"multipleOf": 0.01}), "19.99", true),
        (json!({"multipleOf": 0.01}), "100000000000000.5", true),
        (json!({"multipleOf": 0.01}), "1000000000000.005", false),
        (json!({"type": "integer", "multipleOf": 1.5}), "6000000000000001", false),
        (json!({"maximum": 9007199254740992_u64}), "9007199254740993", false),
    ];
    for (schema, sent, runs) in cases {
        let tool = echo("t", json!({"properties": {"v": schema}})).unwrap();
        let outcome = call(tool, &format!(r#"{{"v":{sent}}}"#)).await;
        assert_eq!(!outcome.is_error(), runs, "{schema} {sent}: {outcome:?}");
    }
}

#[tokio::test]
async fn a_bound_wider_than_64_bits_keeps_its_digits() {
    /// Take a wide number.
    #[tool]
    async fn wide(#[arg(max = 99999999999999999999)] v: u128) -> u128 {
        v
    }
    assert!(!call(wide_tool(), r#"{"v":99999999999999999999}"#).await.is_error());
    assert!(call(wide_tool(), r#"{"v":100000000000000000000}"#).await.is_error());
}
