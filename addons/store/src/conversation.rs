//! Puts a conversation into rows, and takes it out again.

use serde_json::value::RawValue;
use toolwright::{CallResult, Conversation, Error, Message, OutcomeKind, Run, ToolCall};

use crate::{
    format::{
        ACTIVE, HEAD, Head, JobState, MESSAGE, Phase, RESULT, VERSION, WAITING, message_name,
    },
    lease::random_name,
    rows::{Rows, unwritable},
};

impl Rows<'_> {
    /// The conversation, with every result that was stored for a call alone.
    pub fn conversation(&self) -> Result<Option<Conversation>, Error> {
        let Some(head) = self.head()? else { return Ok(None) };
        let mut conversation = self.as_saved(&head)?;
        for result in self.results()? {
            conversation.record_late_result(result);
        }
        Ok(Some(conversation))
    }

    /// The job's run, once it has begun. The results of its unfinished calls are left to record.
    pub fn run(&self, head: &Head) -> Result<Option<Run>, Error> {
        let Some(progress) = head.job.as_ref().and_then(|job| job.run.as_ref()) else {
            return Ok(None);
        };
        let mut conversation = self.as_saved(head)?;
        for result in self.results()? {
            if find_call(&conversation, result.key()).is_some_and(was_given_up) {
                conversation.record_late_result(result);
            }
        }
        Run::from_parts(progress.get(), conversation).map(Some)
    }

    fn as_saved(&self, head: &Head) -> Result<Conversation, Error> {
        let names = (0..head.messages).map(message_name);
        let messages = names.map(|name| self.body(&name).ok_or_else(|| self.damaged(&name)));
        Conversation::from_parts(head.conversation.get(), messages.collect::<Result<Vec<_>, _>>()?)
    }

    pub fn results(&self) -> Result<Vec<CallResult>, Error> {
        let keys = self.names_under(RESULT);
        keys.iter().filter_map(|key| self.get(&format!("{RESULT}{key}")).transpose()).collect()
    }

    pub fn put_run(&mut self, run: &Run, job: JobState) -> Result<(), Error> {
        let progress = RawValue::from_string(run.progress_json()).map_err(unwritable)?;
        self.put_conversation(run.conversation(), Some(JobState { run: Some(progress), ..job }))
    }

    pub fn put_conversation(
        &mut self,
        conversation: &Conversation,
        job: Option<JobState>,
    ) -> Result<(), Error> {
        let (header, messages) = conversation.to_parts();
        let count = messages.len();
        for position in count..self.names_under(MESSAGE).len() {
            self.remove(&message_name(position));
        }
        for (position, message) in messages.into_iter().enumerate() {
            self.put_json(&message_name(position), message)?;
        }
        // A result that came after the load stays for the next one. So does every result while the
        // revision stands, since a copy that was loaded without it can still be saved.
        let is_newer = self.head()?.is_none_or(|head| head.revision < conversation.revision());
        for result in self.results()?.into_iter().filter(|_| is_newer) {
            let is_real = result.outcome().kind() != OutcomeKind::Interrupted;
            let call = find_call(conversation, result.key());
            if !call.is_some_and(|call| call.is_started() || is_real && was_given_up(call)) {
                self.remove(&format!("{RESULT}{}", result.key()));
            }
        }
        let waits = !conversation.pending().is_empty() || !conversation.suspended().is_empty();
        self.mark(WAITING, waits)?;
        self.put_head(&Head {
            version: VERSION,
            incarnation: self.incarnation()?.unwrap_or_else(random_name),
            revision: conversation.revision(),
            messages: count,
            conversation: RawValue::from_string(header).map_err(unwritable)?,
            job,
        })
    }

    pub fn put_head(&mut self, head: &Head) -> Result<(), Error> {
        self.mark(ACTIVE, head.active_job().is_some())?;
        self.put(HEAD, head)
    }

    fn mark(&mut self, name: &str, is_set: bool) -> Result<(), Error> {
        self.remove(name);
        if is_set { self.put(name, &true) } else { Ok(()) }
    }
}

impl Head {
    pub fn active_job(&self) -> Option<&JobState> {
        self.job.as_ref().filter(|job| job.phase == Phase::Active)
    }
}

fn find_call<'a>(conversation: &'a Conversation, key: &str) -> Option<&'a ToolCall> {
    let turns = conversation.messages().iter().rev().filter_map(Message::turn);
    turns.flat_map(|turn| turn.calls()).find(|call| call.key() == key)
}

fn was_given_up(call: &ToolCall) -> bool {
    call.outcome().is_some_and(|outcome| outcome.kind() == OutcomeKind::Interrupted)
}
