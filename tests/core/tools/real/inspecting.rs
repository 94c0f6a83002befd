//! The reference page and snapshots.

use serde_json::json;
use test_support::{echo, registry};
use toolwright::{Permission, Tool};

const OPTIONS: [fn(Tool) -> Tool; 4] = [
    |tool| tool.choices("account", |_| async { Ok(["A-secret"]) }),
    |tool| tool.grounded("to"),
    |tool| tool.bind("tenant", "T-secret"),
    |tool| tool.guard(|_, _| async { Ok(Permission::Allow) }),
];

fn tool_without(left_out: usize) -> Tool {
    let text = json!({"type": "string"});
    let tool =
        echo("pay", json!({"properties": {"account": text, "to": text, "tenant": text}})).unwrap();
    let kept = OPTIONS.iter().enumerate().filter(|(place, _)| *place != left_out);
    kept.fold(tool, |tool, (_, option)| option(tool))
}

#[tokio::test]
async fn the_page_shows_each_option_and_no_value() {
    let page = registry([tool_without(9).trusted()]).load_choices().await.unwrap().markdown();
    for fact in [
        "**Guarded:**",
        "application: `account`",
        "conversation: `to`",
        "application: `tenant`",
        "**Trusted**",
    ] {
        assert!(page.contains(fact), "{fact}\n{page}");
    }
    assert!(!page.contains("secret") && !page.contains("Example"), "{page}");
}

#[cfg(feature = "full")]
#[tokio::test]
async fn dropping_an_option_or_adding_trust_is_a_breaking_change_and_no_value_is_saved() {
    use toolwright::Snapshot;
    let saved = registry([tool_without(9)]).load_choices().await.unwrap().snapshot().to_json();
    assert!(!saved.contains("secret"));
    let old = Snapshot::from_json(&saved).unwrap();
    assert!(old.diff(&registry([tool_without(9)]).snapshot()).changes().is_empty());
    for now in (0..OPTIONS.len()).map(tool_without).chain([tool_without(9).trusted()]) {
        let diff = old.diff(&registry([now]).snapshot());
        assert!(diff.is_breaking(), "{diff}");
    }
}
