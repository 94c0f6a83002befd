//! A bound on a field holds when the field's type is a newtype, though schemars drops it there.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};
use test_support::{call_naturally, schema, taking};
use toolwright::{Format, OutcomeKind, Patch, Registry, Tool};

crate::parameters! {
    struct Cents(u32);
    struct Price(Decimal);
    struct Code(String);
    struct Basket(Vec<Cents>);
    struct Tip(#[schemars(range(max = 100))] Cents);
    struct Payment { #[schemars(range(max = 100))] amount: Cents, total: Option<Cents> }
    struct Forms {
        #[schemars(range(min = 1, max = 100))] optional: Option<Box<Cents>>,
        #[schemars(range(max = 100))] patch: Patch<Cents>,
        #[schemars(range(max = 100))] price: Option<Price>,
        #[schemars(length(max = 3), regex(pattern = "^[A-Z]+$"))] code: Option<Code>,
        #[serde(default)] #[schemars(inner(range(max = 100)))] list: Vec<Cents>,
        #[schemars(length(max = 2), inner(range(max = 100)))] basket: Option<Basket>,
        #[schemars(range(min = 1))] tip: Option<Tip>,
        by_name: Option<BTreeMap<String, (u8, Payment)>>,
        action: Option<Action>,
        next: Option<Box<Forms>>,
    }
    #[serde(tag = "kind")]
    enum Action {
        Pay(Payment),
        Hold { #[serde(flatten)] payment: Payment },
        Refund { #[schemars(range(max = 100))] amount: Cents },
    }
}

async fn kind(tool: Tool, value: Value) -> OutcomeKind {
    call_naturally(tool, &json!({"v": value}).to_string()).await.kind()
}

#[test]
fn the_bound_is_stated() {
    let schema = schema(taking!(v: Payment), Format::Mcp);
    assert_eq!(schema["properties"]["v"]["properties"]["amount"]["maximum"], 100);
}

#[tokio::test]
async fn the_bound_is_enforced_wherever_the_field_stands() {
    let calls = |amount: u32| {
        let (code, items) = ("ABCD"[..amount as usize - 97].to_owned(), amount as usize - 98);
        [
            json!({"optional": amount}),
            json!({"patch": amount}),
            json!({"price": amount.to_string()}),
            json!({"code": code}),
            json!({"code": if amount == 100 { "A" } else { "a" }}),
            json!({"list": [amount]}),
            json!({"basket": [amount]}),
            json!({"basket": vec![1; items]}),
            json!({"tip": amount}),
            json!({"tip": 101 - amount}),
            json!({"by_name": {"a": [1, {"amount": amount}]}}),
            json!({"action": {"kind": "Pay", "amount": amount}}),
            json!({"action": {"kind": "Hold", "amount": amount}}),
            json!({"action": {"kind": "Refund", "amount": amount}}),
            json!({"next": {"next": {"optional": amount}}}),
        ]
    };
    for (amount, expected) in [(100, OutcomeKind::Success), (101, OutcomeKind::InvalidArguments)] {
        for value in calls(amount) {
            assert_eq!(kind(taking!(v: Forms), value.clone()).await, expected, "{value}");
        }
    }
}

#[tokio::test]
async fn another_field_of_that_type_is_not_bound() {
    let value = json!({"amount": 1, "total": 5000});
    assert_eq!(kind(taking!(v: Payment), value).await, OutcomeKind::Success);
}

/// Each type holds the one before it twice, so in place the last has 2^24 leaves.
macro_rules! doubling {
    ($inner:ident) => { pub type Last = $inner; };
    ($inner:ident $outer:ident $($rest:ident)*) => {
        crate::parameters! { pub struct $outer { a: Option<Box<$inner>>, b: Option<Box<$inner>> } }
        doubling!($outer $($rest)*);
    };
}

mod over_a_newtype {
    use super::*;
    doubling!(Payment A B C D E F G H I J K L M N O P Q R S T U V W X);
}

mod over_no_newtype {

    doubling!(u8 A B C D E F G H I J K L M N O P Q R S T U V W X);
}

#[test]
fn types_too_large_to_search_for_bounds_are_refused_with_the_way_out() {
    let error = Registry::new([taking!(v: over_a_newtype::Last)]).unwrap_err();
    assert!(error.message().ends_with("`Cents`; add #[schemars(inline)] to that type"), "{error}");
}

#[test]
fn large_types_without_a_newtype_are_not_searched() {
    assert!(Registry::new([taking!(v: over_no_newtype::Last)]).is_ok());
}
