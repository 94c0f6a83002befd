//! A result's data for the application, and JSON that is too long.

use fastrand::Rng;
use serde::Deserialize;
use serde_json::{Value, json};
use test_support::{ALL_PROVIDERS, call, generate::any, provider, registry, rounds, through_json};
use toolwright::{Format, Outcome, Output, Registry, Tool, tool};

fn giving(output: Output) -> Registry {
    registry([Tool::dynamic("t", "Give.", json!({}), move |_, _| {
        std::future::ready(Ok(output.clone()))
    })
    .unwrap()])
}

async fn run(tools: Registry) -> Outcome {
    tools.call(Format::Mcp, "t", "{}").await
}

fn rows() -> Output {
    Output::text("Two rows.").with_data([("private", 1), ("private", 2)])
}

#[tokio::test]
async fn data_is_saved_and_typed_and_no_format_sends_it_to_the_model() {
    for format in ALL_PROVIDERS {
        let turn = through_json(
            &giving(rows())
                .dispatch(format, &provider::calling(format, &[("t", json!({}))]))
                .await
                .unwrap(),
        );
        let data = turn.calls()[0].outcome().unwrap().data().unwrap();
        assert_eq!(Vec::<(String, u8)>::deserialize(data).unwrap()[1], ("private".to_owned(), 2));
        let sent = json!(turn.into_messages()).to_string();
        assert!(sent.contains("Two rows.") && !sent.contains("private"), "{sent}");
    }
}

#[tokio::test]
async fn a_hook_that_replaces_the_text_drops_the_data_unless_it_keeps_it() {
    let replacing = giving(rows()).wrap(|_, next| async { next.run().await.with_text("Hidden.") });
    assert_eq!(run(replacing).await.data(), None);
    let keeping = giving(rows()).wrap(|_, next| async {
        let outcome = next.run().await;
        outcome.clone().with_text("Hidden.").with_data(outcome.data())
    });
    assert!(run(keeping).await.data().is_some());
}

#[tokio::test]
async fn data_past_its_limits_is_left_out_with_a_mark_and_the_result_stays() {
    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    for tools in [giving(rows()).max_data_bytes(20), giving(rows().with_data(deep))] {
        let outcome = through_json(&run(tools).await);
        assert_eq!(
            (outcome.text(), outcome.data(), outcome.is_data_left_out()),
            ("Two rows.", None, true)
        );
    }
}

#[tokio::test]
async fn a_result_says_whether_it_is_json() {
    /// Count.
    #[tool]
    fn number() -> u8 {
        7
    }
    /// Say.
    #[tool]
    fn text() -> String {
        "[7]".to_owned()
    }
    assert_eq!(
        [call(number_tool(), "{}").await.is_json(), call(text_tool(), "{}").await.is_json()],
        [true, false]
    );
}

async fn cut(json: impl ToString, limit: usize) -> Value {
    let outcome = run(giving(Output::text(json.to_string())).max_result_bytes(limit)).await;
    assert!(outcome.text().len() <= limit, "{}", outcome.text());
    serde_json::from_str(outcome.text()).unwrap_or_else(|_| panic!("{}", outcome.text()))
}

#[tokio::test]
async fn a_long_list_keeps_whole_items_and_says_how_many_are_left_out() {
    let rows = Vec::from_iter((0..50_000).map(|id| json!({"id": id, "name": "a, \"b\"]"})));
    let shown = cut(json!({"next": "p2", "rows": rows, "total": 50_000}), 1000).await;
    let (notice, kept) = shown["rows"].as_array().unwrap().split_last().unwrap();
    assert!(kept.len() > 20 && rows.starts_with(kept));
    assert_eq!(
        notice,
        &json!(format!("[Cut: {} of 50000 items are left out.]", 50_000 - kept.len()))
    );
    assert_eq!((&shown["next"], &shown["total"]), (&json!("p2"), &json!(50_000)));
}

#[tokio::test]
async fn a_large_map_keeps_whole_members_and_a_long_string_keeps_its_ends() {
    let map = Value::from_iter((1000..3000).map(|id| (id.to_string(), id)));
    let shown = cut(map, 200).await;
    assert_eq!(
        (&shown["1000"], &shown["[Cut]"]),
        (&json!(1000), &json!("1988 of 2000 members are left out."))
    );
    let log =
        cut(json!({"log": format!("start{}end", "\n".repeat(9000))}), 200).await["log"].to_string();
    assert!(
        log.starts_with("\"start")
            && log.contains("of 9008 bytes are left out")
            && log.ends_with("end\""),
        "{log}"
    );
}

#[tokio::test]
async fn a_map_of_records_keeps_each_whole_or_not_at_all() {
    let record = |id: u32| json!({"id": id, "city": "Oslo", "note": "n".repeat(200)});
    let shown =
        cut(Value::from_iter((0..400).map(|id| (id.to_string(), record(id)))), 64 << 10).await;
    let kept =
        Vec::from_iter((0..400).filter(|id| shown.get(id.to_string()) == Some(&record(*id))));
    assert!(kept.len() > 250);
    assert_eq!(shown["[Cut]"], format!("{} of 400 members are left out.", 400 - kept.len()));
}

#[tokio::test]
async fn one_huge_member_does_not_push_out_many_small_ones() {
    let mut map = Value::from_iter((1000..4000).map(|id| (format!("key{id}"), id)));
    map["a"] = Value::from_iter(0..50_000);
    let shown = cut(map, 40_000).await;
    assert!(shown.as_object().unwrap().len() > 2000, "{shown}");
}

#[tokio::test]
async fn what_is_kept_has_its_own_digits_and_order() {
    let text = format!(
        r#"[{{"z": 1.10, "a": 340282366920938463463374607431768211455}}, "{}"]"#,
        "x".repeat(999)
    );
    assert!(
        run(giving(Output::text(&text)).max_result_bytes(200))
            .await
            .text()
            .starts_with(&text[..58])
    );
}

#[tokio::test]
async fn any_json_stays_valid_and_within_the_limit() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..rounds(300) {
        let mut value = Value::from_iter((0..rng.usize(1..60)).map(|_| any(&mut rng, 0)));
        for _ in 0..rng.usize(..20) {
            value = if rng.bool() {
                json!([value])
            } else {
                json!({"a": value, "b": any(&mut rng, 0)})
            };
        }
        let text = if rng.bool() { format!("{value:#}") } else { value.to_string() };
        cut(text, rng.usize(100..600)).await;
    }
}
