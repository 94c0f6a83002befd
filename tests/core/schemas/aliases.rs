//! `#[serde(alias)]` is accepted and not advertised.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use std::{collections::BTreeMap, net::SocketAddr};

use serde_json::json;
use test_support::{Log, call, call_naturally, registry, schema, taking};
use toolwright::{Format, OutcomeKind, ProblemKind, Tool, Turn, tool};

crate::parameters! {
    #[serde(rename_all = "camelCase")]
    struct Page { #[serde(alias = "old_size", alias = "old")] #[schemars(range(max = 9))] page_size: u8, #[serde(alias = "old_from")] from: Option<u8> }
    #[serde(deny_unknown_fields)]
    struct Closed { #[serde(alias = "old")] #[schemars(range(max = 9))] size: u8 }
    struct Tree { #[serde(alias = "old")] #[schemars(range(max = 9))] size: u8, #[serde(default, alias = "old_kids")] kids: Vec<Tree> }
    struct Flat { #[serde(alias = "old_id")] id: u8, #[serde(flatten)] page: Page }
    struct MaybeFlat { #[serde(flatten)] page: Option<Page> }
    struct Open { #[serde(alias = "old")] #[schemars(range(max = 9))] size: Option<u8>, #[serde(flatten)] rest: BTreeMap<String, u8> }
    struct Host { #[serde(alias = "old_at")] at: SocketAddr, via: SocketAddr, #[serde(flatten)] page: Page }
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    #[serde(rename_all = "lowercase")]
    enum Unit { #[serde(alias = "c")] Celsius, #[serde(alias = "f")] Fahrenheit, #[serde(alias = "si")] Kelvin }
    enum External {
        #[serde(alias = "Halt")] Stop,
        #[serde(alias = "Old")] Take { #[serde(alias = "old")] #[schemars(range(max = 9))] size: u8 },
        #[serde(alias = "Turn")] Wrap(Page),
    }
    #[serde(tag = "kind")]
    enum Internal {
        #[serde(alias = "Halt")] Stop,
        #[serde(alias = "Old")] Take { #[serde(alias = "old")] #[schemars(range(max = 9))] size: u8 },
        #[serde(alias = "Turn")] Wrap(Page),
        Measure { unit: Unit },
        Then { #[serde(alias = "old_next")] next: Box<Internal> },
    }
    #[serde(tag = "kind", content = "with")]
    enum Adjacent {
        #[serde(alias = "Halt")] Stop,
        #[serde(alias = "Old")] Take { #[serde(alias = "old")] #[schemars(range(max = 9))] size: u8 },
    }
    #[serde(untagged)]
    enum Untagged { Unit(Unit), Take { #[serde(alias = "old")] #[schemars(range(max = 9))] size: u8 }, Text(String) }
    #[serde(untagged)]
    enum Rivals { Small { #[serde(alias = "n")] #[schemars(range(max = 9))] size: u8 }, Large { n: u8 } }
    #[serde(untagged)]
    enum OrMap { Small(Closed), Map(BTreeMap<String, u8>) }
    #[serde(untagged)]
    enum LenientOrMap { Small(Page), Map(BTreeMap<String, u8>) }
    struct FlatExternal { id: u8, #[serde(flatten)] action: External }
    struct FlatInternal { id: u8, #[serde(flatten)] action: Internal }
    enum Role { Read, #[schemars(skip)] Root }
    struct FlatRole { #[serde(flatten)] inner: HasRole }
    struct HasRole { role: Role }
}

/// Take flattened parameters.
#[tool]
async fn beside(id: u8, #[arg(flatten)] page: Page, #[arg(flatten)] closed: Named) -> String {
    format!("{id} {page:?} {closed:?}")
}

crate::parameters! {
    #[serde(deny_unknown_fields)]
    struct Named { #[serde(alias = "old_name")] name: String }
}

/// Each tool with a call that uses aliases, and the same call without. A `7` has a bound of 9.
#[rustfmt::skip]
fn cases() -> Vec<(Tool, &'static str, &'static str)> {
    vec![
        (taking!(v: Page), r#"{"v":{"old_size":7,"old_from":1}}"#, r#"{"v":{"pageSize":7,"from":1}}"#),
        (taking!(v: Option<Vec<Closed>>), r#"{"v":[{"size":1},{"old":7}]}"#, r#"{"v":[{"size":1},{"size":7}]}"#),
        (taking!(v: BTreeMap<u8, (u8, Flat)>), r#"{"v":{"1":[1,{"old_id":1,"old":7}]}}"#, r#"{"v":{"1":[1,{"id":1,"pageSize":7}]}}"#),
        (taking!(v: Tree), r#"{"v":{"size":1,"old_kids":[{"old":7}]}}"#, r#"{"v":{"size":1,"kids":[{"size":7}]}}"#),
        (taking!(v: MaybeFlat), r#"{"v":{"old":7}}"#, r#"{"v":{"pageSize":7}}"#),
        (taking!(v: Open), r#"{"v":{"a":1,"old":7}}"#, r#"{"v":{"a":1,"size":7}}"#),
        (taking!(v: Host), r#"{"v":{"old_at":"1.1.1.1:1","via":"1.1.1.1:2","old":7}}"#, r#"{"v":{"at":"1.1.1.1:1","via":"1.1.1.1:2","pageSize":7}}"#),
        (taking!(v: Vec<Unit>), r#"{"v":["c","f","si"]}"#, r#"{"v":["celsius","fahrenheit","kelvin"]}"#),
        (taking!(v: BTreeMap<Unit, u8>), r#"{"v":{"f":1}}"#, r#"{"v":{"fahrenheit":1}}"#),
        (taking!(v: Vec<External>), r#"{"v":["Halt",{"Old":{"old":7}},{"Turn":{"old":1}}]}"#, r#"{"v":["Stop",{"Take":{"size":7}},{"Wrap":{"pageSize":1}}]}"#),
        (taking!(v: Vec<Internal>), r#"{"v":[{"kind":"Halt"},{"old":7,"kind":"Old"},{"kind":"Turn","old":1}]}"#, r#"{"v":[{"kind":"Stop"},{"size":7,"kind":"Take"},{"kind":"Wrap","pageSize":1}]}"#),
        (taking!(v: Internal), r#"{"v":{"kind":"Then","old_next":{"kind":"Old","old":7}}}"#, r#"{"v":{"kind":"Then","next":{"kind":"Take","size":7}}}"#),
        (taking!(v: Internal), r#"{"v":{"kind":"Measure","unit":"si"}}"#, r#"{"v":{"kind":"Measure","unit":"kelvin"}}"#),
        (taking!(v: Vec<Adjacent>), r#"{"v":[{"kind":"Halt"},{"kind":"Old","with":{"old":7}}]}"#, r#"{"v":[{"kind":"Stop"},{"kind":"Take","with":{"size":7}}]}"#),
        (taking!(v: Vec<Untagged>), r#"{"v":["c",{"old":7}]}"#, r#"{"v":["celsius",{"size":7}]}"#),
        (taking!(v: Rivals), r#"{"v":{"n":7}}"#, r#"{"v":{"size":7}}"#),
        (taking!(v: OrMap), r#"{"v":{"old":7}}"#, r#"{"v":{"size":7}}"#),
        (taking!(v: LenientOrMap), r#"{"v":{"old":7}}"#, r#"{"v":{"pageSize":7}}"#),
        (taking!(v: FlatExternal), r#"{"v":{"id":1,"Old":{"old":7}}}"#, r#"{"v":{"id":1,"Take":{"size":7}}}"#),
        (taking!(v: FlatInternal), r#"{"v":{"id":1,"kind":"Old","old":7}}"#, r#"{"v":{"id":1,"kind":"Take","size":7}}"#),
        (taking!(#[arg(flatten)] v: Flat), r#"{"old_id":1,"old":7}"#, r#"{"id":1,"pageSize":7}"#),
        (taking!(#[arg(flatten)] v: Internal), r#"{"arguments":{"kind":"Old","old":7}}"#, r#"{"arguments":{"kind":"Take","size":7}}"#),
        (beside_tool(), r#"{"id":1,"old":7,"old_name":"a"}"#, r#"{"id":1,"pageSize":7,"name":"a"}"#),
    ]
}

#[tokio::test]
async fn an_alias_gives_what_the_advertised_name_gives() {
    for (tool, aliased, plain) in cases() {
        let expected = call_naturally(tool.clone(), plain).await;
        assert_eq!(expected.kind(), OutcomeKind::Success, "{plain}: {}", expected.text());
        assert_eq!(
            call_naturally(tool.clone(), aliased).await.text(),
            expected.text(),
            "{aliased}"
        );
        for format in Format::ALL {
            let outcome = registry([tool.clone()]).call(*format, tool.name(), aliased).await;
            assert_eq!(outcome.text(), expected.text(), "{format}: {aliased}");
        }
    }
}

#[tokio::test]
async fn a_bound_holds_under_an_alias() {
    for (tool, aliased, _) in cases().into_iter().filter(|case| case.1.contains('7')) {
        let outcome = call_naturally(tool, &aliased.replace('7', "70")).await;
        assert!(!outcome.problems().is_empty(), "{aliased}: {}", outcome.text());
    }
}

#[tokio::test]
async fn a_rule_sees_the_advertised_names() {
    for (tool, aliased, plain) in cases() {
        let (name, log) = (tool.name().to_owned(), Log::default());
        let seen = log.clone();
        let tools = registry([tool]).confirm_if(move |arguments, _| {
            seen.add(arguments.to_string());
            false
        });
        tools.call(Format::Mcp, &name, aliased).await;
        tools.call(Format::Mcp, &name, plain).await;
        assert!(matches!(&log.all()[..], [a, b] if a == b), "{aliased}: {:?}", log.all());
    }
}

#[test]
fn an_alias_is_not_advertised() {
    for (tool, ..) in cases() {
        let schema = schema(tool, Format::Chat).to_string();
        assert!(["old", "Old", "Halt", "\"si\""].iter().all(|it| !schema.contains(it)), "{schema}");
    }
}

#[tokio::test]
async fn two_names_of_one_field_or_key_are_refused() {
    for (tool, value) in [
        (taking!(v: Page), json!({"old": 1, "pageSize": 2})),
        (taking!(v: Page), json!({"old": 1, "old_size": 2})),
        (taking!(v: Flat), json!({"id": 1, "old": 1, "pageSize": 2})),
        (taking!(v: Open), json!({"old": 1, "size": 2})),
        (taking!(v: Internal), json!({"kind": "Take", "old": 1, "size": 2})),
        (taking!(v: BTreeMap<Unit, u8>), json!({"c": 1, "celsius": 2})),
    ] {
        let outcome = call_naturally(tool, &json!({"v": value}).to_string()).await;
        assert!(!outcome.problems().is_empty(), "{value}: {}", outcome.text());
    }
}

#[tokio::test]
async fn an_unknown_name_beside_an_alias_is_the_only_problem() {
    let outcome = call(taking!(v: Flat), r#"{"v":{"old_id":1,"old":1,"colour":1}}"#).await;
    let kinds: Vec<_> = outcome.problems().iter().map(|it| it.kind()).collect();
    assert_eq!(kinds, [ProblemKind::Unknown], "{}", outcome.text());
}

#[tokio::test]
async fn an_alias_among_the_further_properties_of_a_strict_format_is_refused() {
    let text = r#"{"v":{"size":null,"other_properties":[{"key":"old","value":70}]}}"#;
    let outcome = call(taking!(v: Open), text).await;
    assert_eq!(outcome.problems().first().map(|it| it.kind()), Some(ProblemKind::Repeated));
}

#[tokio::test]
async fn many_further_properties_do_not_hide_an_alias() {
    let keys: String = (0..5000).map(|at| format!(r#""key{at}":1,"#)).collect();
    for (size, is_refused) in [(7, false), (70, true)] {
        let text = format!(r#"{{"v":{{{keys}"old":{size}}}}}"#);
        let outcome = call_naturally(taking!(v: Open), &text).await;
        assert_eq!(!outcome.problems().is_empty(), is_refused);
    }
}

#[tokio::test]
async fn a_key_with_a_control_character_is_no_alias() {
    let outcome = call(taking!(v: Page), r#"{"v":{"\u0000watchpageSize":1}}"#).await;
    assert!(!outcome.problems().is_empty(), "{}", outcome.text());
}

#[tokio::test]
async fn an_approval_holds_where_a_name_is_an_alias_in_another_variant() {
    crate::parameters! {
    #[serde(tag = "kind", deny_unknown_fields)]
    enum Order { Buy { #[serde(alias = "n")] size: u8 }, Sell { n: u8 } }
    }
    let tools = registry([taking!(#[arg(flatten)] v: Order).confirm()]);
    let mut turn = Turn::calling([("take", json!({"arguments": {"kind": "Sell", "n": 1}}))]);
    let pending = tools.review(&mut turn).await;
    turn.approve(pending[0].key()).unwrap();
    tools.run(&mut turn).await;
    assert_eq!(test_support::results(&turn), ["Sell { n: 1 }"]);
}

#[tokio::test]
async fn a_variant_that_the_schema_skips_is_no_alias() {
    for tool in [taking!(v: HasRole), taking!(v: FlatRole)] {
        let outcome = call(tool, r#"{"v":{"role":"Root"}}"#).await;
        assert!(!outcome.problems().is_empty(), "{}", outcome.text());
    }
}

/// serde lists `celsius`, `f`, `fahrenheit`, and hides which variant it chose in a tagged enum.
#[tokio::test]
async fn an_alias_whose_variant_is_in_doubt_is_refused() {
    let outcome = call(taking!(v: Internal), r#"{"v":{"kind":"Measure","unit":"f"}}"#).await;
    assert!(outcome.text().contains("\"fahrenheit\""), "{}", outcome.text());
}
