//! Saves the runs of an agent in this process.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
    time::Duration,
};

use tokio::sync::watch;
use toolwright::{Agent, CallResult, Conversation, Error, Event, Message};

use crate::{
    Store,
    format::{CLAIM, STATE},
    lease::{Ending, Lease},
    rows::Rows,
    saving::{Claims, check_revision},
};

/// How long the attempts to store a result go on. The caller waits, and has the result too.
const PATIENCE_FOR_RESULT: Duration = Duration::from_secs(120);

impl Store {
    /// A copy of the agent that saves its runs under this id, in place of any
    /// [`on_save`](Agent::on_save). Give it the conversation that you [loaded](Self::load). Attach
    /// only the outer agent: a [sub-agent](Agent::into_tool) has no conversation to keep.
    ///
    /// While one of its calls runs, any other run of the conversation ends at once with
    /// [`ErrorKind::StillRunning`](toolwright::ErrorKind::StillRunning). One that begins from an
    /// outdated copy gets [`ErrorKind::Conflict`](toolwright::ErrorKind::Conflict). A run that loses
    /// a race later ends with [`ErrorKind::Save`](toolwright::ErrorKind::Save), and has one of these
    /// errors as its source.
    pub fn attach(&self, agent: &Agent, id: impl Into<String>) -> Agent {
        let (store, id) = (self.clone(), id.into());
        agent.clone().before_run(move |agent, conversation| {
            let (store, id) = (store.clone(), id.clone());
            async move {
                let saver = Arc::new(Saver::start(store, id, &conversation).await?);
                let listener = saver.clone();
                let agent = agent.on_event(move |event| listener.note(event));
                Ok(agent.on_save(move |conversation, replaces| {
                    let saver = saver.clone();
                    async move { Ok(saver.save(&conversation, replaces).await?) }
                }))
            }
        })
    }
}

/// Lives as long as one run, and so does its lease.
struct Saver {
    store: Store,
    id: String,
    incarnation: OnceLock<String>,
    lease: Lease,
    /// The keys of the calls that an earlier run started and lost.
    inherited: Vec<String>,
    calls: watch::Sender<Calls>,
}

#[derive(Default)]
struct Calls {
    /// The keys that the last save claimed.
    claimed: Vec<String>,
    /// The results that may not be saved yet.
    unsaved: HashMap<String, CallResult>,
}

impl Saver {
    async fn start(store: Store, id: String, conversation: &Conversation) -> Result<Self, Error> {
        let mut rows = Rows::read(&store, &id, STATE).await?;
        if rows.find_abandoned(CLAIM, None).await? {
            rows = Rows::read(&store, &id, STATE).await?;
        }
        rows.check_nothing_runs(None)?;
        // A copy that is ahead has changes to save, such as an approval.
        let stored = rows.head()?.map_or(0, |head| head.revision);
        check_revision(&id, stored, conversation.revision().min(stored))?;
        rows.check_origin(conversation).await?;
        let (lease, inherited) = (Lease::start(&store, &id, CLAIM)?, started_calls(conversation));
        let incarnation = rows.incarnation()?.map(OnceLock::from).unwrap_or_default();
        Ok(Self { store, id, incarnation, lease, inherited, calls: watch::Sender::default() })
    }

    fn note(&self, event: &Event) {
        if let Some(result) = event.call_result() {
            self.calls.send_modify(|calls| _ = calls.unsaved.insert(result.key().into(), result));
        }
    }

    async fn save(&self, conversation: &Conversation, replaces: u64) -> Result<(), Error> {
        let mut keys = started_calls(conversation);
        keys.retain(|key| !self.inherited.contains(key));
        let claims = Some(Claims {
            holder: self.lease.holder(),
            keys: &keys,
            incarnation: &self.incarnation,
        });
        let saved = self.store.save_claiming(&self.id, conversation, replaces, claims).await;
        match saved {
            Ok(()) => self.calls.send_modify(|calls| {
                calls.unsaved.retain(|key, _| keys.contains(key));
                calls.claimed = keys;
            }),
            Err(_) => self.keep_results(&keys).await,
        }
        saved
    }

    /// A run saves no more after a failure, so this waits for its calls, and stores their results.
    async fn keep_results(&self, started: &[String]) {
        let mut changes = self.calls.subscribe();
        // A claimed call that has neither a result nor the status "started" was taken back.
        let mut awaited = changes.borrow().claimed.clone();
        awaited.retain(|key| started.contains(key) || changes.borrow().unsaved.contains_key(key));
        while !awaited.is_empty() {
            let next =
                |calls: &Calls| awaited.iter().find_map(|key| calls.unsaved.get(key)).cloned();
            let result = changes.wait_for(|calls| next(calls).is_some()).await.map(|it| next(&it));
            let Ok(Some(result)) = result else { return };
            awaited.retain(|key| key != result.key());
            let incarnation = self.incarnation.get().map_or("", String::as_str);
            let ending = Ending { result: &result, incarnation, occupied_slots: 0 };
            if let Err(error) = self.lease.finish(&ending, PATIENCE_FOR_RESULT).await {
                tracing::error!(?error, key = result.key(), "a call's result was not stored");
            }
        }
    }
}

fn started_calls(conversation: &Conversation) -> Vec<String> {
    let turn = conversation.messages().last().and_then(Message::turn);
    let started = turn.into_iter().flat_map(|turn| turn.calls()).filter(|call| call.is_started());
    started.map(|call| call.key().to_owned()).collect()
}
