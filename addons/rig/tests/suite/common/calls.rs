//! Calls that go through the framework's loop.

use std::time::Duration;

use serde_json::json;
use toolwright::{Decision, Format, Output, Permission, Registry, Sources, Tool};

use super::{
    FORMATS,
    provider::{Provider, Reply},
    tools::*,
};
use crate::converse;

/// Runs the loop to its end, and gives the results that the model read.
async fn results_of(registry: &Registry, reply: Reply) -> Vec<String> {
    let provider = Provider::start(Format::Chat, [reply]).await;
    assert_eq!(converse(registry, &provider.endpoint).await.unwrap(), "Done.");
    provider.results()
}

/// A call that sets a map, clears `due` and leaves `owner` alone.
fn update(format: Format) -> Reply {
    let entries = json!([{"key": "ann", "value": 3}]);
    let arguments = match format {
        Format::Gemini => json!({"id": 7, "hours": {"ann": 3}, "due": null}),
        Format::Anthropic => json!({"id": 7, "hours": entries, "due": null}),
        _ => json!({"id": 7, "hours": entries, "due": {"clear": true}, "owner": null}),
    };
    Reply::calling("update_task", arguments)
}

const UPDATED: &str = r#"7 {"ann": 3} Clear Keep"#;

#[tokio::test]
async fn a_model_corrects_a_bad_call_and_the_tool_gets_its_map_and_patches() {
    for format in FORMATS {
        let (registry, log) = logged([update_task_tool()]);
        let bad = json!({"id": 0, "hours": [], "ownre": "Bo"});
        let refusal = registry.call(format, "update_task", &bad.to_string()).await;
        assert!(refusal.problems().len() > 1, "{}", refusal.text());

        let script = [Reply::calling("update_task", bad), update(format)];
        let provider = Provider::start(format, script).await;
        assert_eq!(converse(&registry, &provider.endpoint).await.unwrap(), "Done.");
        let results = provider.results();
        assert!(results[0].contains(refusal.text()), "{format:?}: {results:?}");
        assert!(results[1].contains("Updated."), "{format:?}: {results:?}");
        assert_eq!(log.all(), [UPDATED], "{format:?}");
    }
}

#[tokio::test]
async fn a_streamed_call_with_broken_json_gets_our_refusal() {
    let (registry, log) = logged([update_task_tool()]);
    let broken = r#"{"id": 7, "hours": [], "due": "2027-01"#;
    let refusal = registry.call(Format::Chat, "update_task", broken).await;
    let script = [Reply::calling("update_task", broken), update(Format::Chat)];
    let provider = Provider::streaming_chat(script).await;
    converse(&registry, &provider.endpoint).await.unwrap();
    assert_eq!(provider.results(), [format!("Error: {}", refusal.text()), "Updated.".to_owned()]);
    assert_eq!(log.all(), [UPDATED]);
}

#[tokio::test]
async fn an_unknown_name_gets_our_refusal() {
    let (registry, _) = logged([update_task_tool(), refund_tool()]);
    let refusal = registry.call(Format::Chat, "change_task", "{}").await;
    let script = || [Reply::calling("change_task", "{}")];
    for provider in
        [Provider::start(Format::Chat, script()).await, Provider::streaming_chat(script()).await]
    {
        converse(&registry, &provider.endpoint).await.unwrap();
        assert_eq!(provider.results(), [format!("Error: {}", refusal.text())]);
    }
}

#[tokio::test]
async fn a_large_number_arrives_as_written_or_the_call_is_refused() {
    let cases = [
        ("[9007199254740993.0]", "0.5", None),
        ("[1, 18446744073709551617]", "0.5", None),
        (r#"["18446744073709551617"]"#, "6.02e23", Some("[18446744073709551617] 6.02e23")),
        (
            "[18446744073709551615]",
            "3.141592653589793",
            Some("[18446744073709551615] 3.141592653589793"),
        ),
    ];
    for (counts, scale, received) in cases {
        let (registry, log) = logged([measure_tool()]);
        let call =
            Reply::calling("measure", format!(r#"{{"counts": {counts}, "scale": {scale}}}"#));
        let results = results_of(&registry, call).await;
        assert_eq!(log.all(), Vec::from_iter(received), "{results:?}");
        assert_eq!(results[0].ends_with("Write it as a string."), received.is_none());
    }
}

#[tokio::test]
async fn no_call_of_a_cut_off_response_runs() {
    let (registry, log) = logged([delete_drafts_tool()]);
    let cut_off = |arguments| [Reply::calling("delete_drafts", arguments).cut_off()];
    let mut providers = vec![Provider::streaming_chat(cut_off("")).await];
    for format in FORMATS {
        providers.push(Provider::start(format, cut_off("{}")).await);
    }
    for Provider { endpoint, .. } in &providers {
        let error = converse(&registry, endpoint).await.unwrap_err();
        assert!(error.contains("cut off") && log.all().is_empty(), "{endpoint:?}: {error}");
    }
}

#[tokio::test]
async fn calls_run_only_if_their_response_ended_normally() {
    let cases = [
        (Format::Chat, "content_filter", 0),
        (Format::Chat, "error", 0),
        (Format::Anthropic, "refusal", 0),
        (Format::Gemini, "SAFETY", 0),
        (Format::Chat, "stop", 1),
    ];
    for (format, reason, runs) in cases {
        let (registry, log) = logged([delete_drafts_tool()]);
        let script = [Reply::calling("delete_drafts", "{}").ending_with(reason)];
        let ended = converse(&registry, &Provider::start(format, script).await.endpoint).await;
        assert_eq!((log.all().len(), ended.is_ok()), (runs, runs == 1), "{reason}: {ended:?}");
    }
}

#[tokio::test]
async fn a_call_with_blank_arguments_and_no_stop_reason_does_not_run() {
    let (registry, log) = logged([delete_drafts_tool()]);
    let script = || [Reply::calling("delete_drafts", "").ending_with("")];
    for provider in
        [Provider::start(Format::Chat, script()).await, Provider::streaming_chat(script()).await]
    {
        let ended = converse(&registry, &provider.endpoint).await;
        assert!(ended.is_err() && log.all().is_empty(), "{:?}: {ended:?}", provider.endpoint);
    }
}

#[tokio::test]
async fn a_confirm_tool_never_runs_without_a_callback() {
    let (registry, log) = logged([refund_tool()]);
    let results = results_of(&registry, Reply::calling("refund", json!({"order": 1}))).await;
    assert!(results[0].contains("needs approval") && log.all().is_empty(), "{results:?}");
}

#[tokio::test]
async fn the_approval_callback_decides_each_call() {
    let (registry, log) = logged([refund_tool()]);
    let registry = registry.on_approval(|pending, _| async move {
        if pending.arguments()["order"] == 1 {
            Decision::Approve
        } else {
            Decision::Deny("Too old.".into())
        }
    });
    let reply = Reply::calling("refund", json!({"order": 1})).and("refund", json!({"order": 2}));
    let results = results_of(&registry, reply).await;
    assert!(results[1].ends_with("Too old.") && log.all() == ["refund 1"], "{results:?}");
}

#[tokio::test]
async fn a_hook_sees_calls_that_run_and_calls_that_are_refused() {
    let (registry, _) = logged([delete_drafts_tool()]);
    let seen = Log::default();
    let registry = registry.with_state(seen.clone()).wrap(|call, next| async move {
        let outcome = next.run().await;
        call.state::<Log>().unwrap().add(format!("{:?}", outcome.kind()));
        outcome
    });
    let script = [("delete_drafts", "{}"), ("delete_drafts", r#"{"all": 1}"#), ("other", "{}")];
    let script = script.map(|(name, arguments)| Reply::calling(name, arguments));
    converse(&registry, &Provider::start(Format::Chat, script).await.endpoint).await.unwrap();
    assert_eq!(seen.all(), ["delete None", "Success", "InvalidArguments", "UnknownTool"]);
}

#[tokio::test]
async fn a_timeout_reaches_the_model() {
    let (registry, _) = logged([hang_tool().timeout(Duration::from_millis(1))]);
    let results = results_of(&registry, Reply::calling("hang", "{}")).await;
    assert!(results[0].starts_with("Error: The tool timed out"), "{results:?}");
}

#[tokio::test]
async fn calls_overlap_but_an_exclusive_one_runs_alone() {
    let (registry, log) = logged([work_tool(), work_tool().with_name("migrate").exclusive()]);
    let jobs = [("work", "a"), ("work", "b"), ("migrate", "alone"), ("work", "c")];
    let add = |reply: Reply, (name, job)| reply.and(name, json!({"job": job}));
    results_of(&registry, jobs.into_iter().fold(Reply::default(), add)).await;
    let log = log.all();
    assert_eq!(log[..2], ["start a", "start b"]);
    assert_eq!(log[4..], ["start alone", "end alone", "start c", "end c"]);
}

#[tokio::test]
async fn a_fatal_error_ends_the_run_with_its_cause() {
    let provider = Provider::start(Format::Chat, [Reply::calling("query", "{}")]).await;
    let error = converse(&logged([query_tool()]).0, &provider.endpoint).await.unwrap_err();
    assert!(error.contains("`query` ended the run: the password was refused"), "{error}");
    assert_eq!(provider.requests().len(), 1);
}

#[tokio::test]
async fn the_model_reads_a_text_document_and_hears_of_every_other() {
    for format in FORMATS {
        let provider = Provider::start(format, [Reply::calling("export", "{}")]).await;
        converse(&logged([export_tool()]).0, &provider.endpoint).await.unwrap();
        let request = provider.last_request().to_string();
        for expected in ["sales.csv", "Oslo,12", "report.pdf", "logs.zip"] {
            assert!(request.contains(expected), "{format:?} lacks {expected}: {request}");
        }
    }
}

#[tokio::test]
async fn an_image_reaches_the_provider() {
    for format in FORMATS {
        let (registry, _) = logged([photograph_tool()]);
        let call = Reply::calling("photograph", json!({"media_type": "image/png"}));
        let provider = Provider::start(format, [call]).await;
        converse(&registry, &provider.endpoint).await.unwrap();
        let request = provider.last_request().to_string();
        assert!(request.contains(PICTURE_IN_BASE64), "{format:?}: {request}");
    }
}

#[tokio::test]
async fn choices_grounding_guards_and_binding_hold() {
    let text = json!({"type": "string"});
    let schema = json!({"properties": {"from": text, "to": text, "tenant": text}});
    let echo = |arguments, _| async { Ok(Output::json(arguments)) };
    let tool = Tool::dynamic("convert", "Convert.", schema, echo).unwrap();
    let tool =
        tool.bind("tenant", "acme").grounded("to").choices("from", |_| async { Ok(["EUR"]) });
    let sources = Sources::new();
    sources.add_prompt(super::PROMPT);
    let registry =
        Registry::new([tool]).unwrap().with_sources(sources).guard(|arguments, _| async move {
            Ok(if arguments["to"] == "RUB" {
                Permission::Deny("Blocked.".into())
            } else {
                Permission::Allow
            })
        });
    let mut reply = Reply::calling("convert", json!({"from": "EUR", "to": "USD"}));
    for (from, to) in [("GBP", "USD"), ("EUR", "CHF"), ("EUR", "RUB")] {
        reply = reply.and("convert", json!({"from": from, "to": to}));
    }
    let results = results_of(&registry.load_choices().await.unwrap(), reply).await;
    assert_eq!(results.len(), 4);
    for (result, says) in results.iter().zip(["acme", "is not allowed", "Do not guess", "Blocked."])
    {
        assert!(result.contains(says), "{result}");
    }
}
