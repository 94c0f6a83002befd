use std::sync::{Arc, Mutex};

use serde_json::json;
use test_support::{
    Log,
    agent::{agent, kinds, look_tool, pay_tool, plain, reloaded, script, tools},
    registry, results,
};
use toolwright::{Agent, Conversation, Decision, ErrorKind, Model, OutcomeKind, Stop, Turn, tool};

fn paying() -> Model {
    script(&[&[("pay", json!({"cents": "5"})), plain("look")], &[("pay", json!({"cents": 5}))]])
}

async fn paused(agent: &Agent) -> (Conversation, String) {
    let mut conversation = Conversation::new();
    let reply = agent.run(&mut conversation, "Pay.").await.unwrap();
    assert_eq!((reply.stop(), reply.text()), (Stop::NeedsApproval, None));
    let key = conversation.pending()[0].key().to_owned();
    (reloaded(&conversation), key)
}

#[tokio::test]
async fn a_run_pauses_and_a_yes_runs_that_call_once() {
    let (agent, log) = agent(paying());
    let (mut conversation, key) = paused(&agent).await;
    assert_eq!(conversation.pending()[0].arguments(), &json!({"cents": 5}));
    let before = json!(conversation);
    assert_eq!(
        agent.run(&mut conversation, "More.").await.unwrap_err().kind(),
        ErrorKind::ApprovalPending
    );
    assert_eq!(conversation.approve("other").unwrap_err().kind(), ErrorKind::UnknownCall);
    assert_eq!(json!(conversation), before);
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::NeedsApproval);

    conversation.approve(&key).unwrap();
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::NeedsApproval);
    assert_eq!(results(conversation.messages()[1].turn().unwrap()), [&key, "seen"]);
    assert!(conversation.approve(&key).is_err());

    conversation.deny(conversation.pending()[0].key(), "Once is enough.").unwrap();
    assert_eq!(agent.resume(&mut conversation).await.unwrap().text(), Some("Done"));
    assert!(results(conversation.messages()[2].turn().unwrap())[0].ends_with("Once is enough."));
    assert_eq!(log.all(), ["look", "pay 5"]);
}

#[tokio::test]
async fn an_approved_call_is_validated_again() {
    /// Pay less.
    #[tool(name = "pay", confirm)]
    async fn stricter(#[arg(max = 1)] cents: u32) -> u32 {
        cents
    }
    let (agent, log) = agent(paying());
    let (mut conversation, key) = paused(&agent).await;
    conversation.approve(key).unwrap();

    let mut edited = json!(conversation);
    edited["messages"][1]["assistant"]["calls"][0]["arguments"] = r#"{"cents":500}"#.into();
    let mut edited: Conversation = serde_json::from_value(edited).unwrap();
    agent.resume(&mut edited).await.unwrap();
    assert_eq!((edited.pending()[0].arguments(), log.all().len()), (&json!({"cents": 500}), 1));

    Agent::new(paying(), registry([stricter_tool()])).resume(&mut conversation).await.unwrap();
    assert_eq!(kinds(&conversation)[0], Some(OutcomeKind::InvalidArguments));
}

#[tokio::test]
async fn calls_behind_a_pending_exclusive_one_keep_their_order() {
    let log = Log::default();
    let agent = Agent::new(paying(), registry([pay_tool().exclusive(), look_tool()]))
        .with_state(log.clone());
    let (mut conversation, key) = paused(&agent).await;
    conversation.approve(key).unwrap();
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(log.all(), ["pay 5", "look"]);
}

#[tokio::test]
async fn a_callback_answers_without_a_pause() {
    let log = Log::default();
    let registry = tools().with_state(log.clone()).on_approval(|_, _| async { Decision::Approve });
    let reply = Agent::new(paying(), registry).run(&mut Conversation::new(), "Pay.").await.unwrap();
    assert_eq!((reply.stop(), log.all().len()), (Stop::Done, 3));
}

#[tokio::test]
async fn two_racing_approvals_run_the_call_once() {
    let (agent, log) = agent(paying());
    let stored = Arc::new(Mutex::new(0));
    let agent = agent.on_save(move |conversation, replaces| {
        let stored = stored.clone();
        async move {
            tokio::task::yield_now().await;
            let mut revision = stored.lock().unwrap();
            (*revision == replaces)
                .then(|| *revision = conversation.revision())
                .ok_or("conflict".into())
        }
    });
    let (mut first, key) = paused(&agent).await;
    let mut second = first.clone();
    first.approve(&key).and(second.approve(&key)).unwrap();
    let (a, b) = tokio::join!(agent.resume(&mut first), agent.resume(&mut second));
    let loser = if a.is_ok() { &mut second } else { &mut first };
    assert_eq!(
        [a, b].into_iter().filter_map(|run| Some(run.err()?.kind())).collect::<Vec<_>>(),
        [ErrorKind::Save]
    );
    assert_eq!(agent.resume(loser).await.unwrap_err().kind(), ErrorKind::Save);
    assert_eq!(log.all(), ["look", "pay 5"]);
}

#[tokio::test]
async fn a_failed_save_blocks_the_call_until_a_resume() {
    let (agent, log) = agent(script(&[&[plain("look"), plain("write")]]));
    let mut conversation = Conversation::new();
    let broken = agent.clone().on_save(|saved, _| async move {
        let starts_a_call = json!(saved).to_string().contains("started");
        if starts_a_call { Err("the database is down".into()) } else { Ok(()) }
    });
    let error = broken.run(&mut conversation, "Go.").await.unwrap_err();
    assert!(error.message().ends_with("the database is down") && log.all() == ["look"]);
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(log.all(), ["look", "write"]);
}

#[tokio::test]
async fn racing_approvals_of_a_read_only_call_run_it_once() {
    let log = Log::default();
    let store = Arc::new(Mutex::new(Conversation::new()));
    let saved = store.clone();
    let agent = Agent::new(script(&[&[plain("look")]]), registry([look_tool().confirm()]));
    let agent = agent.with_state(log.clone()).on_save(move |conversation, replaces| {
        let mut saved = saved.lock().unwrap();
        let is_current = saved.revision() == replaces;
        std::future::ready(is_current.then(|| *saved = conversation).ok_or("conflict".into()))
    });
    let (early, key) = paused(&agent).await;
    // Half of the requests load before any has saved, and half while the call runs.
    let request = async |number: usize| {
        let mut conversation =
            if number < 4 { early.clone() } else { reloaded(&store.lock().unwrap()) };
        let _ = conversation.approve(&key);
        agent.resume(&mut conversation).await
    };
    futures_util::future::join_all((0..8).map(request)).await;
    assert_eq!(log.all(), ["look"]);
}

#[tokio::test]
async fn a_yes_survives_a_store_that_rewrites_numbers() {
    /// Pay euros.
    #[tool(confirm)]
    async fn euros(amount: f64) -> f64 {
        amount
    }
    let agent =
        Agent::new(script(&[&[("euros", json!({"amount": 20.0}))]]), registry([euros_tool()]));
    let (conversation, key) = paused(&agent).await;
    let mut saved = json!(conversation);
    saved["messages"][1]["assistant"]["calls"][0]["status"]["pending"]["arguments"]["amount"] =
        json!(20);
    let mut conversation: Conversation = serde_json::from_value(saved).unwrap();
    conversation.approve(key).unwrap();
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::Done);
}

#[tokio::test]
async fn resuming_a_pending_call_changes_and_saves_nothing() {
    let (agent, _) = agent(paying());
    let (mut conversation, _) = paused(&agent).await;
    let before = json!(conversation);
    let agent = agent.on_save(|_, _| async { Err("nothing should be saved".into()) });
    assert_eq!(agent.resume(&mut conversation).await.unwrap().stop(), Stop::NeedsApproval);
    assert_eq!(json!(conversation), before);
}

#[tokio::test(start_paused = true)]
async fn read_only_calls_do_not_wait_for_a_slow_save() {
    let (log, model) = (Log::default(), script(&[&vec![plain("look"); 8]]));
    let saves = log.clone();
    let agent = Agent::new(model, tools().max_concurrency(1).with_state(log.clone()));
    let agent = agent.on_save(move |_, _| {
        let saves = saves.clone();
        async move {
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            saves.add("saved");
            Ok(())
        }
    });
    agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    // The prompt and the turn are saved first.
    assert_eq!(log.all()[2..10], ["look"; 8]);
}

#[tokio::test]
async fn a_call_that_was_approved_before_the_rename_runs_after_it() {
    /// Pay.
    #[tool(name = "pay", confirm)]
    async fn before(sum: u32, #[arg(default = 1)] n: u8) -> String {
        format!("{sum} x {n}")
    }

    /// Pay.
    #[tool(name = "pay")]
    async fn after(
        #[arg(alias = "sum", alias = "amount")] cents: u32,
        #[arg(default = 1, alias = "n")] times: u8,
    ) -> String {
        format!("{cents} x {times}")
    }

    let model =
        Model::scripted([Turn::calling([("pay", json!({"sum": 5}))]), Turn::saying("Paid.")]);
    let mut conversation = Conversation::new();
    Agent::new(model.clone(), registry([before_tool()]))
        .run(&mut conversation, "Pay.")
        .await
        .unwrap();
    conversation.approve(conversation.pending()[0].key()).unwrap();
    let mut conversation = reloaded(&conversation);
    let reply =
        Agent::new(model, registry([after_tool().confirm()])).resume(&mut conversation).await;
    let turn = conversation.messages()[1].turn().unwrap();
    assert_eq!((reply.unwrap().stop(), results(turn)), (Stop::Done, vec!["5 x 1"]));
}
