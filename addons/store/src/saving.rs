//! Loads, saves, deletes and lists conversations.

use std::sync::OnceLock;

use toolwright::{Conversation, Error, ErrorKind, ToolCall};

use crate::{
    Store,
    format::{ACTIVE, CLAIM, PROMPT, WAITING, claim_name},
    rows::{MAX_ATTEMPTS, Rows, too_many_attempts, unreadable},
};

/// What a run saves with its conversation.
#[derive(Clone, Copy)]
pub(crate) struct Claims<'a> {
    pub holder: &'a str,
    /// The keys of all the calls that it runs.
    pub keys: &'a [String],
    /// That of the run's conversation. The first save of a new one sets it.
    pub incarnation: &'a OnceLock<String>,
}

impl Store {
    /// The conversation, if there is one. A result that came late is in its place there.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if it is damaged, or a newer release wrote it.
    pub async fn load(&self, id: &str) -> Result<Option<Conversation>, Error> {
        let rows = Rows::read(self, id, "").await?;
        let conversation = rows.conversation()?;
        conversation.iter().try_for_each(|conversation| rows.stamp(conversation))?;
        Ok(conversation)
    }

    /// Saves a change that you made outside a run, if the store still has the
    /// [revision](Conversation::revision) `replaces`: the one you loaded, or 0 for a new
    /// conversation. Only the messages that changed are written. Load it again before you run it.
    ///
    /// A [job](Self::job) that has stopped stays as it is, unless you have added a message or decided
    /// one of its calls.
    ///
    /// A copy that went through JSON is recognised by its messages. If you have edited those, give
    /// it the [stamp](Conversation::set_stamp) of the copy that you loaded.
    ///
    /// # Errors
    /// [`ErrorKind::Conflict`] if the store has another revision, or another conversation since the
    /// id was deleted, and [`ErrorKind::StillRunning`]
    /// while a call or a [job](Self::job) runs. Nothing is written then.
    pub async fn save(
        &self,
        id: &str,
        conversation: &Conversation,
        replaces: u64,
    ) -> Result<(), Error> {
        self.save_claiming(id, conversation, replaces, None).await
    }

    /// [Rewinds](Conversation::rewind) the stored conversation to its first `keep` messages, and gives
    /// the removed calls that may have had an effect. Then resume it or add a prompt, also as a
    /// [job](Self::job).
    ///
    /// # Errors
    /// Those of [`Conversation::rewind`] and of [`save`](Self::save).
    pub async fn rewind(&self, id: &str, keep: usize) -> Result<Vec<ToolCall>, Error> {
        let mut conversation = self.load(id).await?.unwrap_or_default();
        let (loaded, effects) = (conversation.revision(), conversation.rewind(keep)?);
        if conversation.revision() != loaded {
            self.save(id, &conversation, loaded).await?;
        }
        Ok(effects)
    }

    pub(crate) async fn save_claiming(
        &self,
        id: &str,
        conversation: &Conversation,
        replaces: u64,
        claims: Option<Claims<'_>>,
    ) -> Result<(), Error> {
        for _ in 0..MAX_ATTEMPTS {
            let mut rows = Rows::read_for_save(self, id).await?;
            if let Some(known) = claims.and_then(|claims| claims.incarnation.get())
                && rows.incarnation()?.as_ref() != Some(known)
            {
                let message = format!("conversation {id:?} was deleted during the run");
                return Err(Error::new(ErrorKind::Conflict, message));
            }
            rows.check_stamp(conversation)?;
            let holder = claims.map(|claims| claims.holder);
            if rows.find_abandoned(CLAIM, holder).await? {
                continue;
            }
            rows.check_nothing_runs(holder)?;
            let stored = rows.head()?.map_or(0, |head| head.revision);
            // A revision that went back could later be mistaken for one that someone has loaded.
            for revision in [replaces, conversation.revision().min(stored)] {
                check_revision(id, stored, revision)?;
            }
            let job = match claims {
                Some(_) => None,
                None => {
                    rows.check_unstamped(conversation).await?;
                    rows.job_that_outlasts(conversation).await?
                }
            };
            if job.is_none() {
                rows.remove(PROMPT);
            }
            rows.put_conversation(conversation, job)?;
            rows.remove_under(CLAIM);
            if let Some(Claims { holder, keys, .. }) = claims {
                for key in keys {
                    rows.hold(&claim_name(key), holder, None).await?;
                }
            }
            if rows.commit_under_head().await? {
                if let Some((claims, saved)) = claims.zip(rows.incarnation()?) {
                    claims.incarnation.get_or_init(|| saved);
                }
                return rows.stamp(conversation);
            }
        }
        Err(too_many_attempts(id))
    }

    /// Removes all that is stored under this id, if anything. A run that is under way ends at its
    /// next save, even if the id is used again.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn delete(&self, id: &str) -> Result<(), Error> {
        // Until nothing is left, since a late result can add a row meanwhile.
        for _ in 0..MAX_ATTEMPTS {
            let mut rows = Rows::read_for_save(self, id).await?;
            if rows.names_under("").is_empty() {
                return Ok(());
            }
            rows.remove_under("");
            rows.commit().await?;
        }
        Err(too_many_attempts(id))
    }

    /// The ids of the conversations with calls that wait for approval or for an answer, in order:
    /// at most `limit` of those after `after`. Begin with `""`.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn waiting(&self, after: &str, limit: u32) -> Result<Vec<String>, Error> {
        self.database.marked(WAITING, after, limit).await.map_err(unreadable)
    }

    /// Like [`waiting`](Self::waiting), for the conversations whose [job](Self::job) needs workers.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn active(&self, after: &str, limit: u32) -> Result<Vec<String>, Error> {
        self.database.marked(ACTIVE, after, limit).await.map_err(unreadable)
    }
}

pub(crate) fn check_revision(id: &str, stored: u64, expected: u64) -> Result<(), Error> {
    if stored == expected {
        return Ok(());
    }
    let message = format!(
        "the store has revision {stored} of conversation {id:?}, not {expected}; load it again"
    );
    Err(Error::new(ErrorKind::Conflict, message))
}
