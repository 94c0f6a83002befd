//! `confirm_if` and `preview` in the attribute.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use serde_json::{Value, json};
use test_support::{Log, registry};
use toolwright::{CallRequest, Format, OutcomeKind::*, Registry, Review, tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Options {
    #[serde(default)]
    dry_run: bool,
}

struct Limit(u128);

/// Pay.
#[tool(confirm_if = is_large, preview = describe, example = {"cents": 1})]
async fn pay(
    cents: u128,
    to: Option<&str>,
    #[arg(flatten)] options: Options,
    #[state] limit: &Limit,
) -> String {
    format!("{cents} {to:?} {} {}", options.dry_run, limit.0)
}

fn is_large(cents: u128, _: Option<&str>, options: &Options, limit: &Limit) -> bool {
    !options.dry_run && cents > limit.0
}

async fn describe(
    cents: &u128,
    to: &Option<String>,
    _: &Options,
    _: &Limit,
) -> Result<String, &'static str> {
    tokio::task::yield_now().await;
    Ok(format!("Pay {cents} to {}.", to.as_ref().ok_or("Name the payee.")?))
}

async fn review(tools: &Registry, name: &str, arguments: Value) -> Review {
    tools.session().review(&CallRequest::new(Format::Mcp, name, arguments.to_string())).await
}

fn paying() -> Registry {
    registry([pay_tool()]).with_state(Limit(100))
}

#[tokio::test]
async fn the_rule_decides_on_typed_arguments_and_state() {
    let cases = [
        (r#"{"cents": 100, "to": "a"}"#, Success),
        (r#"{"cents": 101, "to": "a"}"#, Denied),
        (r#"{"cents": "101", "to": "a"}"#, Denied),
        (r#"{"cents": 99999999999999999999999, "dry_run": true}"#, Success),
    ];
    for (arguments, kind) in cases {
        assert_eq!(paying().call(Format::Chat, "pay", arguments).await.kind(), kind, "{arguments}");
    }
}

#[tokio::test]
async fn the_approver_gets_the_preview() {
    let review = review(&paying(), "pay", json!({"cents": 500, "to": "Oslo"})).await;
    assert_eq!(review.pending().and_then(|pending| pending.preview()), Some("Pay 500 to Oslo."));
}

#[tokio::test]
async fn a_preview_that_fails_is_the_result() {
    let review = review(&paying(), "pay", json!({"cents": 500})).await;
    assert_eq!(review.refusal().map(|refusal| refusal.text()), Some("Name the payee."));
}

#[tokio::test]
async fn a_rule_without_its_state_waves_nothing_through() {
    let outcome = registry([pay_tool()]).call(Format::Chat, "pay", r#"{"cents": 1}"#).await;
    assert_eq!(outcome.kind(), Fatal);
}

#[derive(Default)]
struct Tickets(Log);

static NEXT: AtomicU32 = AtomicU32::new(0);

#[tool]
impl Tickets {
    /// Open.
    #[tool(confirm_if = Self::always, preview = Self::describe(self, id))]
    fn open(&self, #[arg(default = NEXT.fetch_add(1, Ordering::SeqCst))] id: u32) {
        self.0.add(format!("ran {id}"));
    }

    fn always(&self, id: u32) -> bool {
        self.0.add(format!("rule {id}"));
        true
    }

    fn describe(&self, id: u32) -> &'static str {
        self.0.add(format!("preview {id}"));
        "Open a ticket."
    }
}

#[tokio::test]
async fn the_rule_the_preview_and_the_method_get_the_same_values() {
    let tickets = Arc::new(Tickets::default());
    let tools = registry(tickets.clone().tools())
        .on_approval(|_, _| async { toolwright::Decision::Approve });
    tools.call(Format::Chat, "open", "{}").await;
    assert_eq!(tickets.0.all(), ["rule 0", "preview 0", "ran 0"]);
}

#[tokio::test]
async fn a_rule_takes_the_parameters_that_it_names() {
    /// Delete.
    #[tool(confirm_if = is_real(dry_run))]
    async fn delete(recursive: bool, dry_run: bool, #[state] _limit: &Limit) -> bool {
        recursive && dry_run
    }
    fn is_real(dry_run: bool) -> bool {
        !dry_run
    }
    let tools = registry([delete_tool()]).with_state(Limit(0));
    for (dry_run, kind) in [(true, Success), (false, Denied)] {
        let arguments = json!({"recursive": !dry_run, "dry_run": dry_run}).to_string();
        assert_eq!(tools.call(Format::Chat, "delete", &arguments).await.kind(), kind);
    }
}
