//! Runs the agent for each user, and passes its events to that user's pages.

use std::{collections::HashMap, fmt, sync::Arc};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::sync::Mutex;
use toolwright::{Agent, CancelToken, Conversation, Reply};
use toolwright_store::Store;

use crate::{feed::Feed, tools::User};

#[derive(Clone)]
pub struct Desk {
    agent: Agent,
    store: Store,
    feeds: Arc<Mutex<HashMap<String, Feed>>>,
}

pub enum Action {
    Prompt(String),
    Approve { key: String },
    ApproveEdited { key: String, arguments: Value },
    Deny { key: String, reason: String },
    Resume,
}

#[derive(Debug)]
pub struct Busy;

impl fmt::Display for Busy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the desk is still working on this conversation")
    }
}

impl Desk {
    pub fn new(agent: Agent, store: Store) -> Self {
        Self { agent, store, feeds: Arc::default() }
    }

    pub async fn feed(&self, user: &str) -> Result<Feed> {
        let mut feeds = self.feeds.lock().await;
        if !feeds.contains_key(user) {
            feeds.insert(user.to_owned(), Feed::of(&self.load(user).await?));
        }
        Ok(feeds[user].clone())
    }

    /// The run has a task of its own, so it goes on when the page is closed or reloaded.
    pub async fn act(self, user: String, action: Action) -> Result<(Conversation, Reply)> {
        let task = async move {
            let (feed, stop_button) = (self.feed(&user).await?, CancelToken::new());
            ensure!(feed.begin_run(stop_button.clone()), Busy);
            let ended = self.run(&user, action, &feed, stop_button).await;
            feed.end_run(self.load(&user).await.ok());
            ended
        };
        tokio::spawn(task).await?
    }

    async fn run(
        &self,
        user: &str,
        action: Action,
        feed: &Feed,
        stop_button: CancelToken,
    ) -> Result<(Conversation, Reply)> {
        let mut conversation = self.load(user).await?;
        match &action {
            Action::Approve { key } => conversation.approve(key)?,
            Action::ApproveEdited { key, arguments } => {
                conversation.approve_edited(key, arguments.clone())?
            }
            Action::Deny { key, reason } => conversation.deny(key, reason)?,
            Action::Prompt(_) | Action::Resume => {}
        }
        let agent = self
            .store
            .attach(&self.agent, user)
            .with_state(User(user.to_owned()))
            .cancel_on(stop_button);
        let mut run = match action {
            Action::Prompt(prompt) => {
                feed.push(json!({"type": "prompt", "text": prompt}));
                agent.run_stream(conversation, prompt)
            }
            _ => agent.resume_stream(conversation),
        };
        while let Some(event) = run.next_event().await {
            feed.push(json!(event));
        }
        let (conversation, reply) = run.finish().await;
        Ok((conversation, reply?))
    }

    async fn load(&self, user: &str) -> Result<Conversation> {
        Ok(self.store.load(user).await?.unwrap_or_default())
    }
}
