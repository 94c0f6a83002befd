//! Tools on traits, in generic functions, beside other attributes, and with borrowing types.

use std::{borrow::Cow, fmt::Display, sync::Arc};

use async_trait::async_trait;
use test_support::registry;
use toolwright::{Format, Registry, Tool, tool};

/// Each tool takes `key`, and answers with it and a colon before anything else.
async fn assert_all_answer(tools: Registry, count: usize) {
    let mut answers = Vec::new();
    for tool in &tools {
        let outcome = tools.call(Format::Chat, tool.name(), r#"{"key": "k"}"#).await;
        answers.push(outcome.text().to_owned());
    }
    assert_eq!(answers, vec!["k:"; count], "{tools:?}");
}

struct Disk;

#[tool]
trait Blocking: Send + Sync {
    /// Get.
    #[tool]
    fn get(&self, #[arg(min_len = 1)] key: &str) -> String;

    /// Get.
    #[tool]
    fn provided(&self, key: String) -> String {
        self.not_a_tool(&key)
    }

    fn not_a_tool(&self, key: &str) -> String {
        self.get(key)
    }
}

impl Blocking for Disk {
    fn get(&self, key: &str) -> String {
        format!("{key}:")
    }
}

#[tool(name = "outer_tools")]
#[async_trait]
trait ToolFirst {
    /// Get.
    #[tool]
    async fn outer(&self, key: &str) -> String;
}

#[async_trait]
#[tool(name = "inner_tools")]
trait ToolLast: Send + Sync {
    /// Get.
    #[tool]
    async fn inner(
        &self,
        /// The key.
        #[arg(min_len = 1)]
        key: Option<&str>,
    ) -> Result<String, std::io::Error> {
        Ok(format!("{}:", key.unwrap()))
    }
}

#[async_trait]
impl ToolFirst for Disk {
    async fn outer(&self, key: &str) -> String {
        format!("{key}:")
    }
}

impl ToolLast for Disk {}

#[tool(name = "future_tools")]
trait Futures<K: serde::de::DeserializeOwned + schemars::JsonSchema + Send> {
    type Error: Display;

    /// Get.
    #[tool]
    fn future(&self, key: K) -> impl Future<Output = Result<String, Self::Error>> + Send;

    /// Get.
    #[tool]
    fn borrowed<'a>(&'a self, key: &'a str) -> impl Future<Output = String> + Send + 'a {
        async move { format!("{key}:") }
    }
}

impl Futures<char> for Disk {
    type Error = String;

    async fn future(&self, key: char) -> Result<String, String> {
        Ok(format!("{key}:"))
    }
}

#[tokio::test]
async fn the_marked_methods_of_a_trait_are_the_tools_of_an_implementation() {
    let disk = || Arc::new(Disk);
    let tools = [disk().tools(), disk().outer_tools(), disk().inner_tools(), disk().future_tools()];
    assert_all_answer(registry(tools.concat()), 6).await;
}

#[tokio::test]
async fn and_of_a_trait_object() {
    let blocking: Arc<dyn Blocking> = Arc::new(Disk);
    let first: Arc<dyn ToolFirst + Send + Sync> = Arc::new(Disk);
    let last: Arc<dyn ToolLast> = Arc::new(Disk);
    assert_all_answer(
        registry([blocking.tools(), first.outer_tools(), last.inner_tools()].concat()),
        4,
    )
    .await;
}

#[tokio::test]
async fn a_function_can_be_generic_in_its_state() {
    /// Get.
    #[tool]
    async fn named<'a, S: Blocking + 'a>(key: &'a str, #[state] store: &'a S) -> String {
        store.get(key)
    }
    /// Get.
    #[tool]
    fn shared<S>(key: &str, #[state] store: &Arc<S>) -> String
    where
        S: Blocking + ?Sized,
    {
        store.get(key)
    }
    /// Get.
    #[tool]
    async fn anonymous(key: &str, #[state] store: &impl Blocking) -> String {
        store.get(key)
    }
    let tools = [named_tool::<Disk>(), shared_tool::<dyn Blocking>(), anonymous_tool::<Disk>()];
    let object: Arc<dyn Blocking> = Arc::new(Disk);
    assert_all_answer(registry(tools).with_state(Disk).with_state(object), 3).await;
}

#[derive(Debug)]
struct Service;

#[async_trait]
trait Foreign {
    async fn foreign(&self, key: &str) -> String;
}

#[async_trait]
#[tool(name = "foreign_tools")]
impl Foreign for Service {
    /// Get.
    #[tool]
    #[tracing::instrument]
    async fn foreign(&self, key: &str) -> String {
        format!("{key}:")
    }
}

#[cfg_attr(test, tool)]
impl Service {
    /// Get.
    #[cfg_attr(test, inline, tool(read_only))]
    #[tracing::instrument(skip(self))]
    async fn gated(&self, #[cfg_attr(test, arg(min_len = 1))] key: &str) -> String {
        format!("{key}:")
    }

    /// Get.
    #[cfg_attr(not(test), tool)]
    #[cfg_attr(any(), other::tool(of_another_crate))]
    #[allow(dead_code)]
    async fn off(&self, #[cfg_attr(not(test), arg(min = 1))] _key: u8) {}

    /// Get.
    #[tracing::instrument]
    #[tool]
    fn shared(self: &Arc<Self>, key: &str) -> String {
        format!("{key}:")
    }
}

#[tokio::test]
async fn other_attributes_work_in_either_order() {
    /// Get.
    #[tracing::instrument(skip(_disk), err)]
    #[tool]
    async fn traced_first(
        #[arg(min_len = 1)] key: &str,
        #[state] _disk: &Disk,
    ) -> Result<String, String> {
        Ok(format!("{key}:"))
    }
    /// Get.
    #[tool]
    #[tracing::instrument(ret)]
    async fn traced_last(key: &str) -> String {
        format!("{key}:")
    }
    let free = vec![traced_first_tool(), traced_last_tool()];
    let tools = [free, Arc::new(Service).tools(), Arc::new(Service).foreign_tools()];
    assert_all_answer(registry(tools.concat()).with_state(Disk), 5).await;
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Query<'a> {
    key: &'a str,
    #[serde(default)]
    host: Option<std::net::SocketAddr>,
}

/// Get.
#[tool]
async fn search(
    #[arg(flatten)] query: Query<'_>,
    more: Option<Query<'_>>,
    note: Option<Cow<'_, str>>,
) -> String {
    format!("{} {:?} {:?} {note:?}", query.key, query.host, more.map(|more| more.key))
}

#[tokio::test]
async fn a_parameter_type_can_borrow_from_the_arguments() {
    let outcome =
        test_support::call(search_tool(), r#"{"key": "a\"b", "more": {"key": "c"}}"#).await;
    assert_eq!(outcome.text(), r#"a"b None Some("c") None"#);
}

#[tokio::test]
async fn a_borrowing_types_own_check_refuses_the_call() {
    let tool: Tool = search_tool();
    let outcome =
        test_support::call(tool, r#"{"key": "a", "more": {"key": "c", "host": "x"}}"#).await;
    assert_eq!(outcome.problems().first().map(|problem| problem.path()), Some("more.host"));
}

#[tokio::test]
async fn a_borrowing_type_gets_every_digit() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Payment<'a> {
        to: Cow<'a, str>,
        units: u128,
    }
    /// Pay.
    #[tool]
    async fn pay(#[arg(flatten)] payment: Payment<'_>) -> String {
        format!("{} {}", payment.to, payment.units)
    }
    let outcome =
        test_support::call(pay_tool(), r#"{"to": "a", "units": 18446744073709551617}"#).await;
    assert_eq!(outcome.text(), "a 18446744073709551617");
}
