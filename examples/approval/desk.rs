//! Runs the agent for each user, and passes its events to that user's pages.

use std::{collections::HashMap, sync::Arc};

use serde_json::json;
use tokio::sync::{Mutex, Notify, oneshot};
use toolwright::{
    Agent, CancelToken, Conversation, Decision, Error, ErrorKind, Event, Input, RunStream,
};
use toolwright_store::Store;

use crate::{
    feed::{Feed, card, shown},
    tools::User,
};

#[derive(Clone)]
pub struct Desk {
    agent: Agent,
    store: Store,
    feeds: Arc<Mutex<HashMap<String, Feed>>>,
}

pub enum Action {
    Prompt(String),
    /// Answers the approval card with this name.
    Decide {
        card: String,
        decision: Decision,
    },
    Resume,
}

/// Why an action changed nothing.
pub enum Refusal {
    /// The user has a run in this process.
    Busy,
    /// The card has been answered or replaced.
    OldCard,
    Failed(ErrorKind),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        eprintln!("{error}");
        Self::Failed(error.kind())
    }
}

impl Desk {
    pub fn new(agent: Agent, store: Store) -> Self {
        Self { agent, store, feeds: Arc::default() }
    }

    pub async fn feed(&self, user: &str) -> Result<Feed, Refusal> {
        let mut feeds = self.feeds.lock().await;
        if !feeds.contains_key(user) {
            let feed = Feed::default();
            self.redraw(user, &feed).await?;
            feeds.insert(user.to_owned(), feed);
        }
        Ok(feeds[user].clone())
    }

    /// Answers once the run has begun. The run has a task of its own, so it goes on without the page.
    pub async fn act(self, user: String, action: Action) -> Result<(), Refusal> {
        let (feed, stop_button) = (self.feed(&user).await?, CancelToken::new());
        if !feed.begin_run(stop_button.clone()) {
            return Err(Refusal::Busy);
        }
        let (answer, answered) = oneshot::channel();
        tokio::spawn(async move {
            match self.begin(&user, action, &feed, stop_button).await {
                Ok(run) => {
                    _ = answer.send(Ok(()));
                    self.follow(&user, run, &feed).await;
                }
                Err(refusal) => {
                    feed.end_run(None);
                    _ = answer.send(Err(refusal));
                }
            }
        });
        answered.await.unwrap_or(Err(Refusal::Failed(ErrorKind::Fatal)))
    }

    /// Gives the run once it is sure to go on, so that a prompt which is refused is not lost.
    async fn begin(
        &self,
        user: &str,
        action: Action,
        feed: &Feed,
        stop_button: CancelToken,
    ) -> Result<RunStream, Refusal> {
        let (mut conversation, is_saved) = (self.load(user).await?, Arc::new(Notify::new()));
        let agent = self.store.attach(&self.agent, user).with_state(User(user.to_owned()));
        let signal = is_saved.clone();
        // A run saves before each request.
        let agent = agent.cancel_on(stop_button).on_request(move |request| {
            signal.notify_one();
            async { Ok(request) }
        });
        let (mut run, accepted) = match action {
            Action::Prompt(text) => {
                let accepted = json!({"type": "prompt", "text": text});
                (agent.run_stream(conversation, Input::from(text).denying_pending()), accepted)
            }
            Action::Decide { card: clicked, decision } => {
                let call = conversation.pending().into_iter().find(|call| card(call) == clicked);
                let key = call.ok_or(Refusal::OldCard)?.key().to_owned();
                conversation.decide(&key, decision)?;
                (agent.resume_stream(conversation), json!({"type": "call_decided", "key": key}))
            }
            Action::Resume => (agent.resume_stream(conversation), json!({"type": "resumed"})),
        };
        let first = tokio::select! {
            biased;
            () = is_saved.notified() => None,
            first = run.next_event() => first,
        };
        if let Some(Event::RunFailed { kind, message, .. }) = first {
            return Err(Error::new(kind, message).into());
        }
        feed.push(accepted);
        first.iter().for_each(|event| feed.push(shown(event)));
        Ok(run)
    }

    async fn follow(&self, user: &str, mut run: RunStream, feed: &Feed) {
        while let Some(event) = run.next_event().await {
            if let Event::RunFailed { message, .. } = &event {
                eprintln!("{message}");
                // The store may not have all that the pages were shown.
                _ = self.redraw(user, feed).await;
            }
            feed.push(shown(&event));
        }
        feed.end_run(Some(&run.finish().await.0));
    }

    async fn redraw(&self, user: &str, feed: &Feed) -> Result<(), Error> {
        feed.redraw(&self.load(user).await?, &self.agent.tools()?);
        Ok(())
    }

    async fn load(&self, user: &str) -> Result<Conversation, Error> {
        Ok(self.store.load(user).await?.unwrap_or_default())
    }
}
