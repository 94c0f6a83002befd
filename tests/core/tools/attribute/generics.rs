//! Parameters that are generic over a conversion.

use std::{
    borrow::{Borrow, Cow},
    ffi::OsStr,
    fmt::{Debug, Display},
    path::{Path, PathBuf},
    sync::Arc,
};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{call, registry, schema};
use toolwright::{Format, OutcomeKind, Tool, tool};

#[derive(Debug, Default, Deserialize, JsonSchema)]
struct Point {
    x: u8,
}

fn schema_of_value(tool: Tool) -> Value {
    schema(tool, Format::Mcp)["properties"]["value"].clone()
}

/// Each case is a generic signature, the type that it implies, an argument, and what the body sees.
macro_rules! cases {
    ($([$($generics:tt)*] $ty:ty $(where [$($bounds:tt)*])? => $owned:ty, $json:tt, |$value:ident| $body:expr, $seen:expr;)*) => {$({
        /// Take a value.
        #[tool]
        async fn generic<$($generics)*>($value: $ty) -> String $(where $($bounds)*)? {
            format!("{:?}", $body)
        }
        /// Take a value.
        #[tool]
        async fn owned(value: $owned) {
            let _ = value;
        }
        let outcome = call(generic_tool(), &json!({"value": $json}).to_string()).await;
        assert_eq!(
            (schema_of_value(generic_tool()), outcome.text()),
            (schema_of_value(owned_tool()), $seen),
            stringify!($ty)
        );
    })*};
}

#[tokio::test]
async fn a_conversion_is_decoded_as_the_owned_type_that_it_implies() {
    cases! {
        [] impl AsRef<Path> => PathBuf, "a/b", |value| value.as_ref(), r#""a/b""#;
        [] impl AsRef<OsStr> => String, "ls", |value| value.as_ref(), r#""ls""#;
        [] impl AsRef<[u8]> => Vec<u8>, [1, 2], |value| value.as_ref(), "[1, 2]";
        [] impl AsRef<Point> => Point, {"x": 1}, |value| value.as_ref().x, "1";
        [] impl Borrow<str> => String, "a", |value| value.borrow(), r#""a""#;
        [] impl Borrow<Point> => Point, {"x": 1}, |value| value.borrow().x, "1";
        [] impl Into<u64> => u64, 7, |value| value.into(), "7";
        [] impl Into<Option<u8>> => Option<u8>, null, |value| value.into(), "None";
        [] impl Into<Arc<str>> => String, "a", |value| value.into(), r#""a""#;
        ['a] impl Into<Cow<'a, str>> => String, "a", |value| value.into(), r#""a""#;
        ['a] impl Into<&'a str> => String, "a", |value| value.into(), r#""a""#;
        [] impl ToString => String, "a", |value| value.to_string(), r#""a""#;
        [] impl Display + Send => String, "a", |value| value.to_string(), r#""a""#;
        [] impl AsRef<Path> + Display => String, "a", |value| value.as_ref(), r#""a""#;
        [] impl Display + Into<u8> => u8, 1, |value| value.into(), "1";
        [P: AsRef<Path> + Debug] P => PathBuf, "a", |value| value, r#""a""#;
        [P] P where [P: Into<String>] => String, "a", |value| value.into(), r#""a""#;
    }
}

#[tokio::test]
async fn a_conversion_works_inside_options_lists_and_references() {
    cases! {
        [] Option<impl AsRef<str> + Debug> => Option<String>, "a", |value| value, r#"Some("a")"#;
        [] Vec<impl Into<u8> + Debug> => Vec<u8>, [1], |value| value, "[1]";
        [] &[impl AsRef<Path> + Debug] => Vec<PathBuf>, ["a"], |value| value, r#"["a"]"#;
        [] &(impl AsRef<str> + ?Sized) => String, "a", |value| value.as_ref(), r#""a""#;
        [S: AsRef<str> + Debug + ?Sized] Option<&S> => Option<String>, "a", |value| value, r#"Some("a")"#;
        [S: AsRef<str> + Debug + ?Sized] &[&S] => Vec<String>, ["a"], |value| value, r#"["a"]"#;
        [S: Display + Debug] impl AsRef<[S]> => Vec<String>, ["a"], |value| value.as_ref(), r#"["a"]"#;
    }
}

#[tokio::test]
async fn an_iterable_is_a_list_of_its_item() {
    cases! {
        [] impl IntoIterator<Item = u8> => Vec<u8>, [1, 2], |value| Vec::from_iter(value), "[1, 2]";
        ['a] impl IntoIterator<Item = &'a str> => Vec<String>, ["\n"], |value| Vec::from_iter(value), r#"["\n"]"#;
        [] impl IntoIterator<Item = impl AsRef<str> + Debug> => Vec<String>, ["a"], |value| Vec::from_iter(value), r#"["a"]"#;
        [] impl IntoIterator<Item: Into<u8> + Debug> => Vec<u8>, [1], |value| Vec::from_iter(value), "[1]";
        [I, S] I where [I: IntoIterator<Item = S>, S: AsRef<str> + Debug] => Vec<String>, ["a"], |value| Vec::from_iter(value), r#"["a"]"#;
        [I: IntoIterator] I where [I::Item: Display + Debug] => Vec<String>, ["a"], |value| Vec::from_iter(value), r#"["a"]"#;
        [I: IntoIterator] I where [<I as IntoIterator>::Item: Into<u8> + Debug] => Vec<u8>, [1], |value| Vec::from_iter(value), "[1]";
    }
}

/// Copy.
#[tool(confirm_if = is_outside(to))]
fn copy<P: AsRef<Path>, S: Display>(
    #[arg(min_len = 2)] from: P,
    #[arg(default = Path::new("out"))] to: P,
    #[arg(default = "plain", pattern = "^[a-z]+$")] mode: impl Into<String>,
    #[arg(default = 3, max = 5)] tries: impl Into<u64>,
    #[state] owner: &S,
) -> String {
    format!("{:?} {:?} {} {} {owner}", from.as_ref(), to.as_ref(), mode.into(), tries.into())
}

fn is_outside(to: &Path) -> bool {
    to.is_absolute()
}

#[tokio::test]
async fn options_and_rules_apply_to_the_owned_type_beside_generic_state() {
    let tools = registry([copy_tool::<u8>()]).with_state(7_u8);
    let cases = [
        (r#"{"from": "in"}"#, r#""in" "out" plain 3 7"#),
        (r#"{"from": "i"}"#, "Invalid arguments"),
        (r#"{"from": "in", "tries": 6}"#, "Invalid arguments"),
        (r#"{"from": "in", "to": "/etc"}"#, "The call was denied"),
    ];
    for (arguments, start) in cases {
        let outcome = tools.call(Format::Chat, "copy", arguments).await;
        assert!(outcome.text().starts_with(start), "{arguments}: {}", outcome.text());
    }
}

#[test]
fn the_function_stays_generic_for_its_other_callers() {
    assert_eq!(copy("a", "b", 'm', 1_u8, &"me"), r#""a" "b" m 1 me"#);
}

/// Pick the larger.
#[tool]
async fn larger<T: PartialOrd>(#[arg(as = f64)] first: T, second: T) -> T {
    if first > second { first } else { second }
}

#[tokio::test]
async fn a_type_that_one_parameter_names_holds_for_the_others() {
    assert_eq!(call(larger_tool(), r#"{"first": 1.5, "second": 2.5}"#).await.text(), "2.5");
}

struct Files;

#[tool]
impl Files {
    /// Join.
    #[tool]
    async fn join<P>(&self, folder: P, name: impl AsRef<Path>) -> PathBuf
    where
        P: Into<PathBuf>,
    {
        folder.into().join(name)
    }
}

#[tool(name = "shouts")]
#[async_trait::async_trait]
trait Shout: Send + Sync {
    /// Shout.
    #[tool]
    async fn shout<S: AsRef<str> + Send>(&self, text: S) -> String {
        text.as_ref().to_uppercase()
    }
}

impl Shout for Files {}

#[tokio::test]
async fn methods_take_conversions_too() {
    let tools = registry([Arc::new(Files).tools(), Arc::new(Files).shouts()].concat());
    let joined = tools.call(Format::Chat, "join", r#"{"folder": "a", "name": "b"}"#).await;
    let shouted = tools.call(Format::Chat, "shout", r#"{"text": "hi"}"#).await;
    assert_eq!((joined.kind(), shouted.text()), (OutcomeKind::Success, "HI"));
}

#[tokio::test]
async fn iterators_system_text_trait_objects_and_copy_bounds_are_decoded() {
    fn is_short(text: &str) -> Result<(), &'static str> {
        if text.len() < 9 { Ok(()) } else { Err("too long") }
    }
    /// Join.
    #[tool]
    fn join<T: AsRef<str> + Copy>(
        numbers: impl ExactSizeIterator<Item = u32>,
        name: &std::ffi::OsStr,
        shown: &dyn std::fmt::Display,
        twice: T,
        #[arg(check = is_short)] note: impl Into<Box<str>>,
    ) -> String {
        format!(
            "{} {name:?} {shown} {} {}",
            numbers.sum::<u32>(),
            [twice; 2].map(|it| it.as_ref().to_owned()).concat(),
            note.into()
        )
    }
    let arguments = r#"{"numbers": [1, 2], "name": "a", "shown": "b", "twice": "c", "note": "d"}"#;
    assert_eq!(test_support::call(join_tool(), arguments).await.text(), r#"3 "a" b cc d"#);
}
