//! Results that are not `Serialize`: text, iterators, streams and errors.

use std::{fmt, io, rc::Rc, time::Duration};

use futures_util::{
    Stream, StreamExt,
    stream::{self, BoxStream},
};
use serde::Serialize;
use test_support::{call, registry};
use toolwright::{
    Format,
    OutcomeKind::{Failed, Fatal, Success, TimedOut},
    ToolError, tool,
};

#[derive(schemars::JsonSchema)]
struct Version(u8);

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

/// It is `Serialize`, `Display` and an iterator.
#[derive(Serialize)]
struct Everything(u8);

impl fmt::Display for Everything {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text")
    }
}

impl Iterator for Everything {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        None
    }
}

#[derive(Debug, Serialize)]
struct Refused;

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("refused")
    }
}

impl std::error::Error for Refused {}

/// Each case runs as an async function and as a plain one.
macro_rules! returning {
    ($($ty:ty = $value:expr => $kind:expr, $text:expr;)*) => {$({
        /// Return.
        #[tool]
        async fn give() -> $ty { $value }
        /// Return.
        #[tool]
        fn give_plainly() -> $ty { $value }
        for tool in [give_tool(), give_plainly_tool()] {
            let outcome = call(tool, "{}").await;
            assert_eq!((outcome.kind(), outcome.text()), ($kind, $text), stringify!($ty));
        }
    })*};
}

#[tokio::test]
async fn a_type_that_is_only_display_is_its_text() {
    returning! {
        Version = Version(1) => Success, "v1";
        impl fmt::Display = "\"quoted\"" => Success, "\"quoted\"";
        io::Result<Version> = Ok(Version(1)) => Success, "v1";
        Option<Version> = Some(Version(1)) => Success, "v1";
        Option<Version> = None => Success, "null";
        Vec<Version> = vec![Version(1), Version(2)] => Success, r#"["v1","v2"]"#;
        Everything = Everything(1) => Success, "1";
    }
}

#[test]
fn a_result_that_is_sent_as_text_has_no_output_schema() {
    /// Return.
    #[tool]
    async fn give() -> Version {
        Version(1)
    }
    assert_eq!(give_tool().output_schema(), None);
}

#[tokio::test]
async fn an_iterator_or_a_stream_is_a_list() {
    returning! {
        impl Iterator<Item = u8> = 1..3 => Success, "[1,2]";
        impl Iterator<Item = u8> = 1..1 => Success, "[]";
        Box<dyn Iterator<Item = Version>> = Box::new([Version(1)].into_iter()) => Success, r#"["v1"]"#;
        impl Iterator<Item = u8> = std::iter::once(Rc::new(1)).map(|it| *it) => Success, "[1]";
        io::Result<impl Iterator<Item = io::Result<u8>>> = Ok([Ok(1)].into_iter()) => Success, "[1]";
        impl Stream<Item = &'static str> = stream::iter(["a"]) => Success, r#"["a"]"#;
        BoxStream<'static, u8> = stream::iter([1, 2]).then(slowly).boxed() => Success, "[1,2]";
    }
}

async fn slowly(item: u8) -> u8 {
    tokio::time::sleep(Duration::from_millis(1)).await;
    item
}

#[tokio::test]
async fn an_err_item_fails_the_call() {
    returning! {
        impl Iterator<Item = Result<u8, String>> = [Ok(1), Err("torn".into())].into_iter() => Failed, "torn";
        impl Stream<Item = Result<u8, Refused>> = stream::iter([Ok(1), Err(Refused)]) => Failed, "refused";
        impl Iterator<Item = Result<u8, ToolError>> = [Err(ToolError::fatal("x"))].into_iter()
            => Fatal, "The tool failed, and the run was stopped.";
    }
}

#[tokio::test]
async fn an_error_type_is_never_a_success() {
    returning! {
        io::Error = io::Error::other("broken") => Failed, "broken";
        Refused = Refused => Failed, "refused";
        anyhow::Error = anyhow::anyhow!("inner").context("outer") => Failed, "outer: inner";
        Box<dyn std::error::Error + Send + Sync> = "boxed".into() => Failed, "boxed";
        ToolError = ToolError::new("ours") => Failed, "ours";
        Option<io::Error> = Some(io::Error::other("broken")) => Failed, "broken";
        Option<ToolError> = Some(ToolError::new("ours")) => Failed, "ours";
        io::Result<io::Error> = Ok(io::Error::other("password=hunter22")) => Failed, "password=[redacted]";
    }
}

/// Split.
#[tool]
async fn words(text: &str) -> impl Stream<Item = &str> {
    stream::iter(text.split(' '))
}

#[tokio::test]
async fn a_stream_can_borrow_from_the_arguments() {
    assert_eq!(call(words_tool(), r#"{"text": "a b"}"#).await.text(), r#"["a","b"]"#);
}

/// Count.
#[tool(max_result_bytes = 100)]
fn count() -> impl Iterator<Item = u64> {
    0..
}

/// Count.
#[tool]
async fn count_later() -> impl Stream<Item = u64> {
    stream::iter(0..)
}

#[tokio::test]
async fn an_endless_list_stops_at_the_result_limit_and_says_so() {
    let tools = registry([count_tool(), count_later_tool()]).max_result_bytes(500);
    for (name, limit) in [("count", 100), ("count_later", 500)] {
        let outcome = tools.call(Format::Chat, name, "{}").await;
        let mut items: Vec<serde_json::Value> = serde_json::from_str(outcome.text()).unwrap();
        let notice = items.pop().unwrap().to_string();
        assert!(
            items.iter().zip(0..).all(|(item, at): (_, u64)| *item == at) && items.len() > 9,
            "{items:?}"
        );
        assert!(notice.contains(&format!("limit of {limit} bytes")), "{notice}");
        assert!(outcome.text().len() <= limit, "{}", outcome.text());
    }
}

/// Wait.
#[tool(timeout = "10ms")]
fn silent() -> impl Stream<Item = u8> {
    stream::pending()
}

/// The runtime would wait at its end for a thread that still read the stream.
#[tokio::test]
async fn the_stream_of_a_plain_function_ends_at_its_timeout() {
    assert_eq!(call(silent_tool(), "{}").await.kind(), TimedOut);
}

#[tokio::test]
async fn a_result_inside_a_result_keeps_its_error() {
    /// Read on another thread.
    #[tool]
    async fn read(fails: bool) -> Result<std::io::Result<String>, tokio::task::JoinError> {
        tokio::task::spawn_blocking(move || {
            if fails { Err(std::io::Error::other("disk full")) } else { Ok("hello".into()) }
        })
        .await
    }
    for (fails, text) in [(true, "disk full"), (false, "hello")] {
        let outcome = call(read_tool(), &format!(r#"{{"fails": {fails}}}"#)).await;
        assert_eq!((outcome.is_error(), outcome.text()), (fails, text));
    }
}

#[derive(Debug)]
struct Unreadable<'a>(&'a str);

impl std::fmt::Display for Unreadable<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "cannot read {}", self.0)
    }
}

impl std::error::Error for Unreadable<'_> {}

#[tokio::test]
async fn an_error_may_borrow_from_the_arguments() {
    /// Parse.
    #[tool]
    async fn parse(text: &str) -> Result<u8, Unreadable<'_>> {
        Err(Unreadable(text))
    }
    assert_eq!(call(parse_tool(), r#"{"text": "x"}"#).await.text(), "cannot read x");
}

/// The runtime would wait at its end for a thread that still read the iterator.
#[tokio::test]
async fn a_slow_endless_list_ends_at_its_timeout() {
    fn slowly() -> impl Iterator<Item = u8> {
        std::iter::repeat(0).inspect(|_| std::thread::sleep(std::time::Duration::from_millis(50)))
    }
    /// Count.
    #[tool(timeout = "10ms")]
    fn on_a_thread() -> impl Iterator<Item = u8> {
        slowly()
    }
    /// Count.
    #[tool(timeout = "10ms")]
    async fn always_ready() -> impl Stream<Item = u8> {
        stream::iter(slowly())
    }
    for tool in [on_a_thread_tool(), always_ready_tool()] {
        assert_eq!(call(tool, "{}").await.kind(), TimedOut);
    }
}
