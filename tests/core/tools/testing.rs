//! What users' own tests are given: a `Call`, and a registry that runs nothing.

use serde_json::{Value, json};
use test_support::{Log, echo, registry};
use toolwright::{Call, Format, OutcomeKind, Patch, Registry, Tool, ToolError, tool};

/// Say who calls.
#[tool]
async fn whoami(#[state] call: &Call) -> Result<String, ToolError> {
    Ok(format!("{} {} {}", call.name(), call.key(), call.state::<u8>()?))
}

#[tokio::test]
async fn a_function_that_takes_a_call_is_called_directly() {
    let call = Call::for_test("whoami").with_state(1_u8).with_key("k").with_state(7_u8);
    assert_eq!(whoami(&call).await.unwrap(), "whoami k 7");
}

#[tokio::test]
async fn cancelling_a_test_call_wakes_its_clones() {
    let call = Call::for_test("wait");
    let clone = call.clone();
    tokio::join!(clone.cancelled(), async { call.cancel() });
    assert!(clone.is_cancelled());
}

/// Edit an issue.
#[tool(confirm)]
async fn edit(
    id: std::num::NonZeroU8,
    #[arg(default = 3)] priority: u8,
    title: Option<String>,
    milestone: Patch<String>,
    #[state] log: &Log,
) {
    log.add(format!("{id} {priority} {title:?} {milestone:?}"));
}

#[tokio::test]
async fn a_dry_run_starts_no_function_hook_rule_preview_or_approver() {
    let log = Log::default();
    let note = |call: &Call, what: &str| call.state::<Log>().unwrap().add(what);
    let dynamic = Tool::dynamic("dynamic", "", json!({}), move |_, call| {
        note(&call, "closure");
        async { Err(ToolError::new("ran")) }
    });
    let guarded = |registry: Registry| {
        let hooked = registry.with_state(log.clone()).wrap(move |call, next| {
            note(&call, "hook");
            next.run()
        });
        hooked.confirm_if(move |_, call| (note(call, "rule"), true).1).on_approval(
            move |_, call| {
                note(&call, "approver");
                async { toolwright::Decision::Approve }
            },
        )
    };
    let previewed = edit_tool().preview(move |_, call| {
        note(&call, "preview");
        async { Ok(String::new()) }
    });
    let inner = guarded(registry([previewed, dynamic.unwrap()]));
    let dry = guarded(registry([])).merge(inner).unwrap().dry_run();
    for (name, arguments) in [("edit", r#"{"id": 1}"#), ("dynamic", "{}")] {
        assert_eq!(dry.call(Format::Mcp, name, arguments).await.kind(), OutcomeKind::Success);
    }
    assert_eq!(log.all(), [""; 0]);
}

#[tokio::test]
async fn a_dry_run_gives_one_value_for_calls_that_mean_the_same() {
    let page = json!({"properties": {"size": {"type": "integer", "default": 20}}});
    let dry = registry([edit_tool(), echo("page", page).unwrap()]).dry_run();
    let cleared = json!({"id": 1, "priority": 3, "milestone": null});
    let cases = [
        (Format::Mcp, "edit", json!({"id": 1, "title": null, "milestone": null}), &cleared),
        (
            Format::Chat,
            "edit",
            json!({"id": 1, "priority": null, "title": null, "milestone": {"clear": true}}),
            &cleared,
        ),
        (
            Format::Chat,
            "edit",
            json!({"id": "1", "milestone": null}),
            &json!({"id": 1, "priority": 3}),
        ),
        (Format::Chat, "page", json!({"size": null}), &json!({"size": 20})),
    ];
    for (format, name, written, meant) in cases {
        let outcome = dry.call(format, name, &written.to_string()).await;
        assert_eq!(&serde_json::from_str::<Value>(outcome.text()).unwrap(), meant, "{written}");
    }
}

#[tokio::test]
async fn a_dry_run_refuses_in_the_words_of_the_real_registry() {
    let real = registry([edit_tool()]);
    let arguments = r#"{"id": 0, "titel": "a"}"#;
    let refusal = real.dry_run().call(Format::Chat, "edit", arguments).await;
    assert_eq!(refusal.text(), real.call(Format::Chat, "edit", arguments).await.text());
}
