//! `#[arg(multiple_of)]` and the exclusive bounds.

use test_support::{call, schema, taking};
use toolwright::{Format, Registry, Tool};

async fn takes(tool: &Tool, value: &str) -> bool {
    call(tool.clone(), &format!(r#"{{"v":{value}}}"#)).await.problems().is_empty()
}

#[tokio::test]
async fn each_option_is_enforced() {
    for (tool, good, bad) in [
        (taking!(#[arg(exclusive_min = 0)] v: f64), "0.001", "0"),
        (taking!(#[arg(exclusive_max = 0.1)] v: f32), "0.09", "0.1"),
        (taking!(#[arg(exclusive_min = -3)] v: Option<i8>), "-2", "-3"),
        (taking!(#[arg(exclusive_max = 10)] v: u8), "9", "10"),
        (taking!(#[arg(exclusive_min = 0)] v: rust_decimal::Decimal), "\"0.01\"", "\"0.00\""),
        (taking!(#[arg(multiple_of = 15)] v: u32), "45", "50"),
        (taking!(#[arg(multiple_of = 0.1)] v: f64), "0.3", "0.35"),
    ] {
        assert!(takes(&tool, good).await && !takes(&tool, bad).await, "{good}, {bad}");
    }
}

#[test]
fn each_option_is_stated() {
    let tool = taking!(#[arg(exclusive_min = 0, exclusive_max = 1, multiple_of = 0.25)] v: f64);
    let stated = &schema(tool, Format::Mcp)["properties"]["v"];
    let found =
        ["exclusiveMinimum", "exclusiveMaximum", "multipleOf"].map(|it| stated[it].as_f64());
    assert_eq!(found, [Some(0.0), Some(1.0), Some(0.25)]);
}

#[test]
fn a_misuse_that_the_macro_cannot_see_is_an_error_at_registration() {
    type Name = String;
    const ZERO: u8 = 0;
    for tool in [
        taking!(#[arg(multiple_of = 2)] v: Name),
        taking!(#[arg(multiple_of = ZERO)] v: u8),
        taking!(#[arg(min = 0, exclusive_max = ZERO)] v: f64),
        taking!(#[arg(exclusive_min = 1, exclusive_max = 2)] v: u8),
        taking!(#[arg(default = 0, exclusive_min = 0)] v: u8),
    ] {
        assert!(Registry::new([tool]).is_err());
    }
}
