//! A hand-written `Deserialize` gets the same from both decoders, whatever it does with errors.

#![expect(dead_code, reason = "the values are read through `Debug`")]

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer,
    de::{SeqAccess, Visitor},
};
use serde_json::Value;
use test_support::{registry, taking};
use toolwright::{
    __private::{takes_one_pass, without_one_pass},
    Format, Tool, ToolError,
};

/// What the function gets, once both decoders have agreed on that and on what a hook sees.
async fn agreed(tool: Tool, sent: &str) -> String {
    let name = tool.name().to_owned();
    let direct = registry([tool]).wrap(|_, next| async {
        let seen = format!("{:?}", next.arguments());
        ToolError::new(format!("{}\n{seen}", next.run().await.text())).into()
    });
    let checked = without_one_pass(direct.clone()).call(Format::Mcp, &name, sent).await;
    assert_eq!(direct.call(Format::Mcp, &name, sent).await.text(), checked.text());
    checked.text().lines().next().unwrap().to_owned()
}

#[derive(Debug, JsonSchema)]
struct GoodItems(#[schemars(with = "Vec<Value>")] Vec<u32>);

impl<'de> Visitor<'de> for GoodItems {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<u32>().transpose() {
            self.0.extend(item.ok());
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for GoodItems {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_seq(Self(Vec::new()))
    }
}

#[tokio::test]
async fn a_visitor_that_skips_bad_items_ends() {
    assert_eq!(agreed(taking!(v: GoodItems), r#"{"v":[1,"x",2]}"#).await, "GoodItems([1, 2])");
    assert!(!agreed(taking!(v: GoodItems), r#"{"v":[1,2"#).await.contains("GoodItems"));
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, JsonSchema)]
struct Lenient(#[schemars(with = "String")] Option<String>);

impl<'de> Deserialize<'de> for Lenient {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Ok(Self(Option::deserialize(json).unwrap_or_default()))
    }
}

#[tokio::test]
async fn a_key_or_item_that_swallows_errors_loses_nothing() {
    let set = agreed(taking!(v: BTreeSet<Lenient>), r#"{"v":["a","b"]}"#).await;
    assert_eq!(set, r#"{Lenient(Some("a")), Lenient(Some("b"))}"#);
    let map = agreed(taking!(v: BTreeMap<Lenient, u8>), r#"{"v":{"a":1}}"#).await;
    assert_eq!(map, r#"{Lenient(Some("a")): 1}"#);
}

#[derive(Debug, JsonSchema)]
struct Borrowing(#[schemars(with = "String")] Option<String>);

impl<'de> Deserialize<'de> for Borrowing {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Ok(Self(<&str>::deserialize(json).ok().map(str::to_owned)))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Buffered {
    Leaf { text: Borrowing },
    Node { inner: Box<Buffered> },
}

#[tokio::test]
async fn an_error_that_is_swallowed_behind_a_buffer_loses_nothing() {
    let got = agreed(taking!(v: Buffered), r#"{"v":{"kind":"Leaf","text":"a\/b"}}"#).await;
    assert_eq!(got, r#"Leaf { text: Borrowing(Some("a/b")) }"#);
}

#[test]
fn one_pass_does_not_skip_the_same_text_for_each_late_tag() {
    let tool = taking!(v: Buffered);
    let is_taken = |levels: usize| {
        let leaf = format!(r#"{{"text":"{}","kind":"Leaf"}}"#, "a".repeat(10_000));
        let nested =
            (0..levels).fold(leaf, |inner, _| format!(r#"{{"inner":{inner},"kind":"Node"}}"#));
        let sent = format!(r#"{{"v":{nested}}}"#);
        takes_one_pass(&registry([tool.clone()]), Format::Mcp, tool.name(), &sent)
    };
    assert_eq!([2, 20].map(is_taken), [true, false]);
}

#[derive(Debug, JsonSchema)]
struct Unread(u8);

impl<'de> Deserialize<'de> for Unread {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Ok(Self(0))
    }
}

#[tokio::test]
async fn a_type_that_reads_nothing_does_not_run_on_broken_json() {
    assert!(!agreed(taking!(v: Unread), r#"{"v":}"#).await.contains("Unread"));
    assert!(!agreed(taking!(v: Vec<Unread>), r#"{"v":[,,]}"#).await.contains("Unread"));
}

#[tokio::test]
async fn a_negative_zero_keeps_its_sign() {
    assert_eq!(agreed(taking!(v: f32), r#"{"v":-0.0}"#).await, "-0.0");
}
