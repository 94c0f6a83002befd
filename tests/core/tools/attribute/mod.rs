//! What `#[tool]` accepts, and what it makes of it.

mod adapters;
mod aliases;
mod checks;
mod doc_comments;
mod example_calls;
mod generics;
mod hints;
mod lent;
mod places;
mod results;
mod typed_approval;

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use test_support::{call, registry, schema};
use toolwright::{ErrorKind, Format, OutcomeKind, Output, Registry, ToolError, tool};

/// Greet someone.
///
/// Be kind.
#[tool]
async fn greet(
    /// Whom to greet.
    name: String,
    #[arg(default = 2, min = 1, max = 3)] times: u8,
    #[arg(rename = "end")] ending: Option<char>,
) -> String {
    format!("{}{}", name.repeat(times.into()), ending.unwrap_or('.'))
}

#[tokio::test]
async fn a_function_stays_callable_and_gets_a_strict_schema_in_declared_order() {
    assert_eq!(greet("a".into(), 1, None).await, "a.");
    assert_eq!(
        serde_json::to_string(&registry([greet_tool()]).definitions(Format::Chat)).unwrap(),
        concat!(
            r#"[{"type":"function","function":{"name":"greet","description":"Greet someone.\n\nBe kind.","#,
            r#""parameters":{"type":"object","properties":{"name":{"type":"string","description":"Whom to greet."},"#,
            r#""times":{"type":["integer","null"],"description":"default: 2","minimum":1,"maximum":3},"#,
            r#""end":{"type":["string","null"],"minLength":1,"maxLength":1}},"#,
            r#""required":["name","times","end"],"additionalProperties":false},"strict":true}}]"#
        )
    );
    for arguments in [r#"{"name":"a","times":null,"end":null}"#, r#"{"name":"a"}"#] {
        assert_eq!(call(greet_tool(), arguments).await.text(), "aa.");
    }
}

type Tag = Option<String>;
const LANGUAGE: &str = "en";
const MOST: usize = 2;

/// Borrow.
#[tool]
async fn borrow<'a>(
    text: &'a str,
    #[arg(max_len = MOST)] numbers: &[u8],
    note: Option<&str>,
    more: Option<&[u8]>,
    path: &Path,
    r#type: Tag,
    #[arg(default = LANGUAGE)] language: &str,
) -> Result<&'a str, String> {
    let all = format!("{numbers:?} {note:?} {more:?} {path:?} {type:?} {language}");
    if text.is_empty() { Err(all) } else { Ok(text) }
}

/** Count
 * down.
 */
#[tool]
fn count_down(mut from: u8) -> (u8, bool) {
    from -= 1;
    (from, std::thread::current().name().is_some_and(|name| name.starts_with("tokio")))
}

#[tool(name = "ping-it", description = "Ping.")]
async fn ping() {}

/// Never compiled.
#[tool]
#[cfg(any())]
async fn absent(value: NoSuchType) {}

#[tokio::test]
async fn ordinary_signatures_work() {
    let arguments = r#"{"text":"","numbers":[1],"note":"n","path":"a/b","type":"t"}"#;
    assert_eq!(
        call(borrow_tool(), arguments).await.text(),
        r#"[1] Some("n") None "a/b" Some("t") en"#
    );
    assert_eq!(call(borrow_tool(), r#"{"text":"x","numbers":[],"path":""}"#).await.text(), "x");
    assert!(call(borrow_tool(), r#"{"text":"x","numbers":[1,2,3],"path":""}"#).await.is_error());
    assert_eq!(call(count_down_tool(), r#"{"from":3}"#).await.text(), "[2,true]");
    assert_eq!(count_down_tool().description(), "Count\ndown.");
    assert_eq!((ping_tool().name(), call(ping_tool(), "{}").await.text()), ("ping-it", "Done."));
    let empty =
        json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false});
    assert_eq!(schema(ping_tool(), Format::Responses), empty);
}

/// Check.
#[tool]
async fn constrained(
    #[arg(format = "date")] day: Option<String>,
    #[arg(format = "date-time")] at: Option<String>,
    #[arg(format = "email")] to: Option<String>,
    #[arg(format = "uuid")] id: Option<String>,
    #[arg(min_len = 2, max_len = 2)] word: Option<String>,
    #[arg(pattern = "^a+$")] code: Option<String>,
    #[arg(min = -0.5, max = 1e3)] size: Option<f32>,
) -> bool {
    [day, at, to, id, word, code].iter().any(Option::is_some) || size.is_some()
}

#[tokio::test]
async fn constraints_are_enforced_in_every_format() {
    let registry = registry([constrained_tool()]);
    let cases = [
        ("day", json!("2028-02-29"), json!("2027-02-29")),
        ("at", json!("2027-01-01T10:00:00+03:00"), json!("2027-01-01T10:00:00")),
        ("to", json!("a@example.com"), json!("a@")),
        ("id", json!("123e4567-e89b-12d3-a456-426614174000"), json!("123e4567")),
        ("word", json!("яя"), json!("я")),
        ("code", json!("aa"), json!("aa\nb")),
        ("size", json!(-0.5), json!(1000.5)),
    ];
    for (format, (name, good, bad)) in
        Format::ALL.iter().flat_map(|f| cases.iter().map(move |c| (*f, c)))
    {
        assert_eq!(
            registry.call(format, "constrained", &json!({*name: good}).to_string()).await.text(),
            "true"
        );
        let refused = registry.call(format, "constrained", &json!({*name: bad}).to_string()).await;
        assert_eq!(refused.problems()[0].path(), *name);
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
enum Unit {
    Metres,
    #[default]
    Feet,
}

static TICKETS: AtomicU32 = AtomicU32::new(1);

/// Measure.
#[tool]
async fn defaults(
    #[arg(default)] unit: Unit,
    #[arg(default = vec![1, 2])] list: Vec<u8>,
    #[arg(default = 0.1)] step: f32,
    #[arg(default = TICKETS.fetch_add(1, Ordering::SeqCst))] ticket: u32,
) -> String {
    format!("{unit:?} {list:?} {step} {ticket}")
}

#[tokio::test]
async fn only_constant_defaults_are_stated() {
    let properties = &schema(defaults_tool(), Format::Chat)["properties"];
    let said =
        ["unit", "list", "step", "ticket"].map(|name| properties[name]["description"].as_str());
    assert_eq!(
        said,
        [Some("default: \"Feet\""), Some("default: [1,2]"), Some("default: 0.1"), None]
    );
    assert_eq!(call(defaults_tool(), "{}").await.text(), "Feet [1, 2] 0.1 1");
    assert_eq!(call(defaults_tool(), r#"{"unit":"Metres"}"#).await.text(), "Metres [1, 2] 0.1 2");
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Page {
    size: u8,
}

/// List.
#[tool]
async fn flattened(
    query: String,
    #[arg(flatten)] page: Page,
    #[arg(flatten)] rest: BTreeMap<String, u8>,
) -> String {
    format!("{query} {} {rest:?}", page.size)
}

/// Clash.
#[tool]
async fn clashing(size: u8, #[arg(flatten)] page: Page) -> u8 {
    size + page.size
}

/// Contradict.
#[tool]
async fn contradictory(#[arg(default = 0, min = 1)] n: u8) -> u8 {
    n
}

/// Misfit.
#[tool]
async fn misfit(#[arg(min = 1)] unit: Unit) -> String {
    format!("{unit:?}")
}

#[tokio::test]
async fn flattened_parameters_share_one_object() {
    let arguments = r#"{"query":"q","size":2,"other_properties":[{"key":"k","value":1}]}"#;
    assert_eq!(call(flattened_tool(), arguments).await.text(), r#"q 2 {"k": 1}"#);
}

#[test]
fn what_only_the_schema_shows_fails_when_the_registry_is_built() {
    let cases = [
        (
            vec![clashing_tool()],
            "tool `clashing`: `page`: another parameter also takes the property `size`",
        ),
        (vec![contradictory_tool()], "tool `contradictory`: `n`: the default 0 breaks"),
        (vec![misfit_tool()], "tool `misfit`: `unit`: `min` needs a number"),
        (vec![greet_tool(), ping_tool(), greet_tool()], "two tools are named `greet`"),
        (vec![greet_tool().with_name("a.b")], "tool `a.b`: a name must be"),
        (vec![greet_tool().with_name("1a")], "tool `1a`: a name must be"),
        (vec![greet_tool().with_name("")], "tool ``: a name must be"),
    ];
    for (tools, expected) in cases {
        let error = Registry::new(tools).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidTool && error.message().starts_with(expected),
            "{error}"
        );
    }
}

#[derive(Debug, Serialize)]
struct Both;

impl std::fmt::Display for Both {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("both")
    }
}

#[tokio::test]
async fn each_return_type_gives_the_right_outcome() {
    use OutcomeKind::{Failed, Fatal, Success};
    macro_rules! returning {
        ($($ty:ty = $value:expr => $kind:expr, $text:expr;)*) => {$({
            /// Return.
            #[tool]
            async fn give() -> $ty { $value }
            let outcome = call(give_tool(), "{}").await;
            assert_eq!((outcome.kind(), outcome.text()), ($kind, $text), stringify!($ty));
        })*};
    }
    returning! {
        &'static str = "\"é\"" => Success, "\"é\"";
        String = String::new() => Success, "(no output)";
        serde_json::Value = json!({"é": [1]}) => Success, r#"{"é":[1]}"#;
        impl Serialize = Some(1) => Success, "1";
        Output = Output::image("image/png", [1]) => Success, "(image)";
        anyhow::Result<()> = Ok(()) => Success, "Done.";
        anyhow::Result<u8> = Err(anyhow::anyhow!("inner").context("outer")) => Failed, "outer: inner";
        Result<u8, Both> = Err(Both) => Failed, "both";
        Result<u8, Box<dyn std::error::Error>> = Err("boxed".into()) => Failed, "boxed";
        Result<Result<u8, u8>, String> = Ok(Err(1)) => Failed, r#"{"Err":1}"#;
        Option<Box<Result<u8, u8>>> = Some(Box::new(Err(1))) => Failed, r#"{"Err":1}"#;
        BTreeMap<&'static str, Result<u8, u8>> = [("Err", Ok(1))].into() => Success, r#"{"Err":{"Ok":1}}"#;
        Result<u8, ToolError> = Ok("x".parse::<u8>()? + 1) => Failed, "invalid digit found in string";
        Result<u8, ToolError> = Err(ToolError::fatal("secret")) => Fatal, "The tool failed, and the run was stopped.";
        BTreeMap<(u8, u8), u8> = [((1, 1), 1)].into() => Failed,
            "The tool ran, but its result could not be written as JSON: key must be a string";
    }
}

#[derive(Default)]
struct Counter<T>(AtomicU32, T);

#[tool]
impl<T: ToString> Counter<T> {
    /// Add.
    #[tool]
    async fn add(&self, amount: u32) -> u32 {
        self.0.fetch_add(amount, Ordering::SeqCst) + amount
    }

    /// Never compiled.
    #[cfg(any())]
    #[tool]
    async fn absent(&self) {}
}

#[tool(name = "readers")]
impl<T: ToString> Counter<T> {
    /// Read.
    #[tool(read_only)]
    fn read(self: Arc<Self>, #[state] unit: &&'static str) -> String {
        format!("{} {unit} {}", self.0.load(Ordering::SeqCst), self.1.to_string())
    }
}

#[tokio::test]
async fn methods_share_one_instance_and_state_is_checked() {
    let counter = Arc::new(Counter::<bool>::default());
    let registry = registry([counter.clone().tools(), counter.clone().readers()].concat());
    let missing = registry.check().unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::MissingState);
    assert!(missing.message().starts_with("tool `read` needs state of type `&str`"), "{missing}");
    assert_eq!(registry.call(Format::Chat, "read", "{}").await.kind(), OutcomeKind::Fatal);

    let (metric, imperial) =
        (registry.clone().with_state("kg"), registry.with_state("kg").with_state("lb"));
    assert_eq!(counter.add(1).await, 1);
    assert_eq!(metric.call(Format::Chat, "add", r#"{"amount":2}"#).await.text(), "3");
    assert_eq!(metric.call(Format::Chat, "read", "{}").await.text(), "3 kg false");
    assert_eq!(imperial.call(Format::Chat, "read", "{}").await.text(), "3 lb false");
}

#[cfg(feature = "full")]
mod shop {
    /// Sell.
    #[toolwright::tool]
    async fn sell() {}

    mod back {
        /// Buy.
        #[toolwright::tool]
        async fn buy() {}
    }

    #[test]
    fn collect_finds_the_tools_of_this_module_and_below() {
        let found = toolwright::collect!().unwrap();
        assert_eq!(found.iter().map(toolwright::Tool::name).collect::<Vec<_>>(), ["buy", "sell"]);
    }
}

#[cfg(feature = "full")]
mod shopping {
    /// In a module whose name only begins like the other's.
    #[toolwright::tool]
    async fn browse() {}
}
