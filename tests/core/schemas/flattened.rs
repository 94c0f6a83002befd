//! `#[serde(flatten)]` loses nothing that the model said.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use std::{collections::BTreeMap, net::SocketAddr};

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use test_support::{call_naturally, registry, taking};
use toolwright::{Format, OutcomeKind, Patch, Registry, Tool};

fn any_option<'de, D: Deserializer<'de>>(json: D) -> Result<Option<u8>, D::Error> {
    Option::deserialize(json)
}

crate::parameters! {
    struct Address { street: String, city: String, floor: Option<u8>, note: Patch<String> }
    struct Proxy { proxy: SocketAddr, #[serde(deserialize_with = "any_option")] tries: Option<u8> }
    struct Order {
        #[serde(skip_serializing_if = "Option::is_none")] gift: Option<bool>,
        #[serde(flatten)] address: Option<Address>,
        #[serde(flatten)] proxy: Option<Proxy>,
    }
    #[serde(tag = "kind")]
    enum Batch { Orders { orders: Vec<Order> } }
    #[serde(tag = "via")]
    enum Route { Direct, Relay { relay: SocketAddr } }
    struct Routed { id: u8, #[serde(flatten)] route: Option<Route> }
    struct Span { from: u8, to: u8 }
    #[serde(try_from = "Span")]
    struct Forward(Span);
    struct Ship { carrier: String, #[serde(flatten)] to: Span }
    struct Billing { amount: u8, #[serde(flatten)] route: Route }
    enum By { Email(String), Phone(String) }
    struct Notify { when: u8, #[serde(flatten)] by: By }
    struct Extra { kind: u8, #[serde(flatten)] rest: BTreeMap<String, Value> }
    struct Maybe<T> { id: Option<u8>, #[serde(flatten)] part: Option<T> }
    struct Beside {
        #[serde(flatten)] span: Option<Span>,
        #[serde(flatten)] by: Option<By>,
        #[serde(flatten)] route: Option<Route>,
    }
    struct BesideMap { #[serde(flatten)] span: Option<Span>, #[serde(flatten)] rest: BTreeMap<String, Value> }
    struct Query { #[serde(flatten)] span: Option<Forward> }
}

impl TryFrom<Span> for Forward {
    type Error = &'static str;

    fn try_from(span: Span) -> Result<Self, Self::Error> {
        if span.from <= span.to { Ok(Self(span)) } else { Err("it runs backwards") }
    }
}

async fn text(tool: Tool, value: Value) -> String {
    call_naturally(tool, &json!({"v": value}).to_string()).await.text().to_owned()
}

#[tokio::test]
async fn a_part_of_an_optional_struct_is_refused_with_the_missing_field() {
    for (value, missing) in [
        (json!({"street": "Storgata"}), "city"),
        (json!({"city": "Oslo", "gift": true}), "street"),
        (json!({"floor": 2}), "street"),
        (json!({"note": null}), "street"),
        (json!({"street": "Storgata", "city": "Oslo", "tries": 2}), "proxy"),
    ] {
        let text = text(taking!(v: Order), value).await;
        assert!(text.contains(&format!("- v: missing field `{missing}`")), "{text}");
    }
}

#[tokio::test]
async fn a_struct_that_flattens_something_itself_runs_only_whole() {
    for (tool, first, second) in [
        (taking!(v: Maybe<Ship>), json!({"carrier": "C"}), json!({"from": 1, "to": 2})),
        (taking!(v: Maybe<Billing>), json!({"amount": 5}), json!({"via": "Direct"})),
        (taking!(v: Maybe<Notify>), json!({"when": 5}), json!({"Email": "a"})),
    ] {
        let parts = [&first, &second].map(|part| part.as_object().unwrap().clone());
        let whole = text(tool.clone(), parts.into_iter().flatten().collect()).await;
        assert!(whole.contains("part: Some("), "{whole}");
        for part in [first, second] {
            let text = text(tool.clone(), part).await;
            assert!(text.contains("missing"), "{text}");
        }
    }
    let text = text(taking!(v: Maybe<Extra>), json!({"x": 1})).await;
    assert!(text.contains("missing field `kind`"), "{text}");
}

#[tokio::test]
async fn an_enum_or_a_map_beside_an_absent_struct_runs() {
    for (tool, value) in [
        (taking!(v: Beside), json!({"Email": "a"})),
        (taking!(v: Beside), json!({"via": "Relay", "relay": "[::1]:80"})),
        (taking!(v: BesideMap), json!({"x": 1})),
    ] {
        let text = text(tool, value).await;
        assert!(text.contains("{ span: None"), "{text}");
    }
}

#[tokio::test]
async fn a_strict_models_part_is_refused_too() {
    let sent = json!({"gift": null, "street": "Storgata", "city": null, "floor": null, "note": null, "proxy": null, "tries": null});
    let tools = registry([taking!(#[arg(flatten)] v: Order)]);
    let outcome = tools.call(Format::Chat, "take", &sent.to_string()).await;
    assert!(outcome.text().contains("missing field `city`"), "{}", outcome.text());
}

#[tokio::test]
async fn one_partial_item_among_whole_ones_is_found_behind_a_tag() {
    let whole = json!({"street": "Storgata", "city": "Oslo"});
    let value = json!({"kind": "Orders", "orders": [whole, {}, {"street": "Torget"}, whole]});
    let text = text(taking!(v: Batch), value).await;
    assert!(text.contains("v.orders[2]: missing field `city`"), "{text}");
}

#[tokio::test]
async fn a_value_that_its_type_refuses_does_not_turn_the_struct_into_none() {
    for (tool, value, reason) in [
        (taking!(v: Order), json!({"proxy": "nowhere", "tries": 1}), "invalid socket address"),
        (taking!(v: Query), json!({"from": 2, "to": 1}), "it runs backwards"),
        (taking!(v: Routed), json!({"id": 1, "via": "Relay", "relay": "nowhere"}), "not valid"),
        (taking!(v: Routed), json!({"id": 1, "via": "Relay"}), "relay"),
    ] {
        let text = text(tool, value).await;
        assert!(text.starts_with("Invalid") && text.contains(reason), "{text}");
    }
}

#[tokio::test]
async fn a_struct_that_is_whole_or_absent_runs() {
    for (value, expected) in [
        (json!({}), "gift: None, address: None, proxy: None"),
        (json!({"gift": true, "floor": null}), "gift: Some(true), address: None, proxy: None"),
        (json!({"street": "S", "city": "C"}), "floor: None, note: Keep }), proxy: None"),
        (json!({"proxy": "[::1]:80"}), "None, proxy: Some(Proxy { proxy: [::1]:80, tries: None"),
    ] {
        let text = text(taking!(v: Order), value).await;
        assert!(text.contains(expected), "{text}");
    }
    let outcome = call_naturally(taking!(v: Routed), r#"{"v": {"id": 1}}"#).await;
    assert_eq!(outcome.kind(), OutcomeKind::Success);
}

crate::parameters! {
    struct Paging { limit: u32 }
    struct MaybePaging { limit: Option<u32> }
    struct Twice { #[schemars(range(max = 50))] limit: u32, #[serde(flatten)] paging: Paging }
    struct TwiceOptional { limit: Option<u32>, #[serde(flatten)] paging: MaybePaging }
    struct TwiceInOption { limit: u32, #[serde(flatten)] paging: Option<Paging> }
    struct Siblings { #[serde(flatten)] a: Paging, #[serde(flatten)] b: MaybePaging }
    #[serde(tag = "limit")]
    enum TagOverField { Page(Paging), All }
    #[serde(tag = "kind")]
    enum Mode { Page { limit: u32 }, All }
    struct BesideVariant { limit: u32, #[serde(flatten)] mode: Mode }
    #[serde(tag = "limit")]
    enum Extent { Few, Many }
    struct BesideTag { limit: Option<String>, #[serde(flatten)] extent: Extent }
    struct Aliased { #[serde(alias = "limit")] most: Option<u32>, #[serde(flatten)] paging: MaybePaging }
    #[serde(tag = "kind")]
    enum Deep { Search { id: u8, filters: Vec<Aliased> } }
}

#[test]
fn a_name_that_two_fields_share_is_an_error_at_registration() {
    for tool in [
        taking!(v: Twice),
        taking!(#[arg(flatten)] v: Twice),
        taking!(v: Vec<TwiceOptional>),
        taking!(v: TwiceInOption),
        taking!(v: Siblings),
        taking!(v: TagOverField),
        taking!(v: BesideVariant),
        taking!(v: BesideTag),
        taking!(v: Aliased),
        taking!(v: Option<Deep>),
    ] {
        let error = Registry::new([tool]).unwrap_err();
        assert!(
            error.message().contains("`limit`") && error.message().contains("rename"),
            "{error}"
        );
    }
}
