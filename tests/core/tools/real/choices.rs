use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use test_support::{ALL_PROVIDERS, Log, check_definitions, echo, registry};
use toolwright::{ErrorKind, Format, OutcomeKind, Patch, Registry, Tool, ToolError, tool};

use super::{approved, call, finish, reviewed};

#[derive(Clone, Default)]
struct Bank(Arc<Mutex<BTreeMap<&'static str, Accounts>>>);
type Accounts = Vec<(String, String)>;
struct User(&'static str);

async fn accounts(bank: &Bank, user: &User) -> Result<Vec<(String, String)>, ToolError> {
    let found = bank.0.lock().unwrap().get(user.0).cloned();
    found.ok_or_else(|| "no answer from postgres://app:hunter2@db".into())
}

/// Pay.
#[tool]
async fn pay(
    #[arg(choices = accounts(bank, user))] account: &str,
    #[state] bank: &Bank,
    #[state] user: &User,
) -> String {
    format!("paid from {account}")
}

fn bank() -> (Registry, Bank) {
    let own =
        |accounts: &[(&str, &str)]| accounts.iter().map(|it| (it.0.into(), it.1.into())).collect();
    let bank = Bank(Arc::new(Mutex::new(BTreeMap::from([
        ("ann", own(&[("A-2", "Taxes"), ("A-1", "Daily")])),
        ("bob", own(&[("B-1", "Savings")])),
        ("new", own(&[])),
    ]))));
    (registry([pay_tool()]).with_state(bank.clone()).with_state(User("ann")), bank)
}

fn listing(tool: Tool, path: &str, count: usize) -> Tool {
    tool.choices(path, move |_| async move { Ok((0..count).map(|it| format!("account-{it:020}"))) })
}

fn one_string() -> Tool {
    echo("t", json!({"properties": {"id": {"type": "string"}}, "required": ["id"]})).unwrap()
}

fn schema(tools: &Registry, format: Format) -> Value {
    tools.definitions(format).iter().next().unwrap().schema()
}

#[tokio::test]
async fn only_one_of_the_callers_values_runs() {
    let (tools, _) = bank();
    assert_eq!(call(&tools, "pay", json!({"account": "A-1"})).await.text(), "paid from A-1");
    for wrong in ["B-1", "a-1", "Daily", ""] {
        let refusal = call(&tools, "pay", json!({"account": wrong})).await;
        assert_eq!(refusal.kind(), OutcomeKind::InvalidArguments, "{wrong}");
    }
}

#[tokio::test]
async fn a_refusal_names_the_callers_nearest_values_and_no_others() {
    let refusal = call(&bank().0, "pay", json!({"account": "tax"})).await;
    assert_eq!(
        refusal.problems()[0].to_string(),
        r#"account: "tax" is not allowed. The allowed values are "A-2" ("Taxes"), "A-1" ("Daily"). If the user meant none of them, say so or ask"#
    );
}

#[tokio::test]
async fn a_refusal_stays_short_among_many_values() {
    let tools = registry([listing(one_string(), "id", 20_000)]);
    let refusal = call(&tools, "t", json!({"id": format!("Account-{:020}", 12_345)})).await;
    assert!(refusal.text().contains(&format!("the nearest are \"account-{:020}\"", 12_345)));
    assert!(refusal.text().len() < 700, "{}", refusal.text());
}

#[tokio::test]
async fn a_failed_lookup_runs_nothing_and_is_scrubbed() {
    let tools = bank().0.with_state(User("gone"));
    let failure = call(&tools, "pay", json!({"account": "A-1"})).await;
    assert_eq!(failure.text(), "no answer from postgres://app:[redacted]@db");
    let error = tools.load_choices().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Choices);
    assert!(!format!("{error} {error:?}").contains("hunter2"));
}

#[tokio::test(start_paused = true)]
async fn a_lookup_that_panics_or_is_late_runs_nothing() {
    let late = one_string().timeout(Duration::from_secs(1)).choices("id", |_| async {
        tokio::time::sleep(Duration::from_secs(2)).await;
        Ok(["a"])
    });
    let panicking =
        one_string().choices("id", |_| -> std::future::Ready<Result<[&str; 1], _>> { panic!() });
    for (tool, kind) in [(late, OutcomeKind::Failed), (panicking, OutcomeKind::Panicked)] {
        assert_eq!(call(&registry([tool]), "t", json!({"id": "a"})).await.kind(), kind);
    }
}

#[tokio::test]
async fn a_value_that_went_away_during_an_approval_does_not_run() {
    let (tools, bank) = bank();
    let tools = tools.confirm_if(|_, _| true);
    let turn = approved(&tools, "pay", json!({"account": "A-1"})).await;
    bank.0.lock().unwrap().get_mut("ann").unwrap().pop();
    assert_eq!(finish(&tools, turn).await.kind(), OutcomeKind::InvalidArguments);
}

#[tokio::test]
async fn an_approver_cannot_edit_in_another_users_value() {
    let tools = bank().0.confirm_if(|_, _| true);
    let (mut turn, pending) = reviewed(&tools, "pay", json!({"account": "A-1"})).await;
    turn.approve_edited(pending.unwrap().key(), json!({"account": "B-1"})).unwrap();
    assert!(tools.review(&mut turn).await[0].edit_error().unwrap().contains("not allowed"));
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Room(u8);

fn colours() -> [&'static str; 2] {
    ["red", "blue"]
}

fn sizes() -> &'static [(u32, &'static str)] {
    &[(38, "small"), (44, "large")]
}

fn rooms(log: &Log) -> impl Iterator<Item = Room> {
    log.add("listed");
    [Room(1)].into_iter()
}

/// Order.
#[tool]
fn order(
    #[arg(choices = colours(), alias = "color")] colour: Option<&str>,
    #[arg(choices = sizes(), default)] sizes: Vec<u32>,
    #[arg(choices = rooms)] room: Patch<Room>,
    #[arg(choices = colours(), default = "red", rename = "box")] wrapping: String,
    #[state] log: &Log,
) {
    let _ = (colour, sizes, room, wrapping, log);
}

#[tokio::test]
async fn choices_apply_to_the_item_of_an_option_a_list_or_a_patch() {
    let tools = registry([order_tool()]).with_state(Log::default());
    for (arguments, wrong) in [
        (json!({"colour": null, "room": null}), None),
        (json!({"colour": "red", "sizes": [38, 44.0], "room": 1, "box": "blue"}), None),
        (json!({"color": "green"}), Some("colour")),
        (json!({"sizes": [38, 40]}), Some("sizes")),
        (json!({"room": 2}), Some("room")),
        (json!({"box": "gold"}), Some("box")),
    ] {
        let outcome = call(&tools, "order", arguments.clone()).await;
        assert_eq!(outcome.problems().first().map(|it| it.path()), wrong, "{arguments}");
        assert_eq!(outcome.is_error(), wrong.is_some());
    }
}

fn trip() -> Tool {
    let flight = json!({"properties": {"number": {"type": "string"}, "paid": {"type": "boolean"}}});
    echo("t", json!({"properties": {"flights": {"type": "array", "items": flight}}})).unwrap()
}

#[tokio::test]
async fn a_path_reaches_a_field_inside_a_list() {
    let tools = registry([trip().choices("flights.number", |_| async { Ok(["HAT1"]) })]);
    let flying = |second| json!({"flights": [{"number": "HAT1"}, {"number": second}]});
    assert!(!call(&tools, "t", flying("HAT1")).await.is_error());
    assert!(call(&tools, "t", flying("HAT2")).await.is_error());
}

#[test]
fn a_wrong_path_is_an_error_from_the_registry() {
    /// Take.
    #[tool]
    fn take(#[arg(choices = colours(), default = "red".repeat(2))] _colour: String) {}
    for (tool, says) in [
        (listing(trip(), "flights.numbr", 1), r#"no such field; did you mean "number"?"#),
        (listing(trip(), "flights.", 1), "no such field"),
        (trip().grounded("number"), "no such field"),
        (trip().grounded(""), "no such field"),
        (trip().grounded("flights"), "no string or number"),
        (trip().grounded("flights.paid"), "no string or number"),
        (trip().bind("tenant", 1), "`bind` cannot apply to `tenant`"),
        (take_tool(), "a computed default"),
    ] {
        let error = Registry::new([tool]).unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidTool && error.message().contains(says),
            "{error}"
        );
    }
}

#[tokio::test]
async fn loaded_choices_are_an_enum_in_a_stable_order_with_their_labels() {
    let loaded = bank().0.load_choices().await.unwrap();
    for format in Format::ALL {
        let account = &schema(&loaded, *format)["properties"]["account"];
        assert_eq!(account["enum"], json!(["A-1", "A-2"]), "{format}");
        assert!(account["description"].as_str().unwrap().contains("Taxes"), "{format}");
    }
}

#[tokio::test]
async fn one_users_loaded_choices_never_reach_the_next() {
    let (tools, _) = bank();
    let plain = schema(&tools, Format::Chat);
    let for_bob = tools.load_choices().await.unwrap().with_state(User("bob"));
    assert_eq!(
        [schema(&tools, Format::Chat), schema(&for_bob, Format::Chat)],
        [plain.clone(), plain]
    );
    let reloaded = for_bob.load_choices().await.unwrap();
    assert_eq!(schema(&reloaded, Format::Chat)["properties"]["account"]["enum"], json!(["B-1"]));
}

#[tokio::test]
async fn a_loaded_registry_checks_fresh_values() {
    let (tools, bank) = bank();
    let loaded = tools.load_choices().await.unwrap();
    bank.0.lock().unwrap().insert("ann", vec![("A-3".into(), String::new())]);
    assert!(call(&loaded, "pay", json!({"account": "A-1"})).await.is_error());
    assert!(!call(&loaded, "pay", json!({"account": "A-3"})).await.is_error());
}

#[tokio::test]
async fn only_a_required_parameter_without_choices_hides_its_tool() {
    let optional = registry([listing(trip(), "flights.number", 0)]);
    let tools =
        bank().0.with_state(User("new")).merge(optional).unwrap().load_choices().await.unwrap();
    assert_eq!(Vec::from_iter(tools.definitions(Format::Chat).iter().map(|it| it.name())), ["t"]);
}

#[tokio::test]
async fn past_a_providers_limit_the_values_are_only_checked() {
    // The first passes OpenAI's limit on the characters of one enum.
    for (count, is_listed_for_mcp) in [(900, true), (1001, false)] {
        let tools = registry([listing(one_string(), "id", count)]).load_choices().await.unwrap();
        let strict = tools.definitions(Format::Chat).into_iter().next().unwrap();
        assert!(strict.is_strict() && strict.schema()["properties"]["id"]["enum"].is_null());
        assert_eq!(
            schema(&tools, Format::Mcp)["properties"]["id"]["enum"].is_array(),
            is_listed_for_mcp
        );
    }
}

#[tokio::test]
#[ignore = "needs ../shared"]
async fn providers_accept_loaded_choices() {
    let more = registry([order_tool(), listing(trip(), "flights.number", 3)]);
    let tools =
        bank().0.merge(more).unwrap().with_state(Log::default()).load_choices().await.unwrap();
    for format in ALL_PROVIDERS {
        check_definitions(format, false, &tools.definitions(format));
    }
}

#[tokio::test]
async fn a_written_default_is_checked_where_the_call_leaves_its_field_out() {
    let schema = json!({"properties": {"role": {"type": "string", "default": "admin"}}});
    let tools = registry([echo("t", schema).unwrap().choices("role", |_| async { Ok(["guest"]) })]);
    assert!(call(&tools, "t", json!({})).await.is_error());
    assert!(!call(&tools, "t", json!({"role": "guest"})).await.is_error());
}

#[tokio::test]
async fn an_f32_is_its_own_choice() {
    /// Tax.
    #[tool]
    fn tax(#[arg(choices = rates)] rate: f32) -> f32 {
        rate
    }
    fn rates() -> [f32; 1] {
        [0.19]
    }
    assert_eq!(call(&registry([tax_tool()]), "tax", json!({"rate": 0.19})).await.text(), "0.19");
}
