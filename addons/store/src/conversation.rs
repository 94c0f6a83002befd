//! Puts a conversation into rows, and takes it out again.

use serde_json::value::RawValue;
use toolwright::{
    CallRequest, CallResult, Conversation, Error, Message, OutcomeKind, Run, ToolCall,
};

use crate::{
    format::{
        ACTIVE, CANCELLED, HEAD, Head, JobState, MESSAGE, Phase, RESULT, VERSION, WAITING,
        message_name, result_name,
    },
    rows::{Rows, random_name, unwritable},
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
            let is_preview = result.outcome().kind() == OutcomeKind::Suspended
                && is_suspended(&conversation, result.key());
            if is_preview || find_call(&conversation, result.key()).is_some_and(was_given_up) {
                conversation.record_late_result(result);
            }
        }
        Run::from_parts(progress.get(), conversation).map(Some)
    }

    pub fn as_saved(&self, head: &Head) -> Result<Conversation, Error> {
        let names = (self.skipped..head.messages).map(message_name);
        let messages = names.map(|name| self.body(&name).ok_or_else(|| self.damaged(&name)));
        let (header, messages) =
            (head.conversation.get(), messages.collect::<Result<Vec<_>, _>>()?);
        match self.skipped {
            0 => Conversation::from_parts(header, messages),
            _ => Conversation::from_recent_parts(header, messages),
        }
    }

    pub fn results(&self) -> Result<Vec<CallResult>, Error> {
        let keys = self.names_under(RESULT);
        keys.iter().filter_map(|key| self.get(&result_name(key)).transpose()).collect()
    }

    pub fn put_run(&mut self, run: &Run, job: JobState) -> Result<(), Error> {
        let progress = RawValue::from_string(run.progress_json()).map_err(unwritable)?;
        let job = Some(JobState { run: Some(progress), ..job });
        self.put_parts(run.conversation(), job, &run.running_calls())
    }

    pub fn put_conversation(
        &mut self,
        conversation: &Conversation,
        job: Option<JobState>,
    ) -> Result<(), Error> {
        self.put_parts(conversation, job, &[])
    }

    fn put_parts(
        &mut self,
        conversation: &Conversation,
        job: Option<JobState>,
        running: &[CallRequest],
    ) -> Result<(), Error> {
        let (header, messages) = conversation.to_parts();
        let count = self.skipped + messages.len();
        for position in count..self.skipped + self.names_under(MESSAGE).len() {
            self.remove(&message_name(position));
        }
        for (position, message) in (self.skipped..).zip(messages) {
            self.put_json(&message_name(position), message)?;
        }
        // A result that came after the load stays for the next one. So does every result while the
        // revision stands, since a copy that was loaded without it can still be saved.
        let is_newer = self.head()?.is_none_or(|head| head.revision < conversation.revision());
        for result in self.results()?.into_iter().filter(|_| is_newer) {
            if !awaits(conversation, &result) && !running.iter().any(|it| it.key() == result.key())
            {
                self.remove(&result_name(result.key()));
            }
        }
        let waits = !conversation.pending().is_empty() || !conversation.suspended().is_empty();
        self.mark(WAITING, waits)?;
        self.put_head(&Head {
            version: VERSION,
            incarnation: self.incarnation()?.map_or_else(random_name, Ok)?,
            revision: conversation.revision(),
            messages: count,
            conversation: RawValue::from_string(header).map_err(unwritable)?,
            job,
        })
    }

    pub fn put_head(&mut self, head: &Head) -> Result<(), Error> {
        self.mark(ACTIVE, head.active_job().is_some())?;
        self.mark(CANCELLED, head.active_job().is_some_and(|job| job.is_cancelled))?;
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

/// Whether the next load would still give this result to its call.
fn awaits(conversation: &Conversation, result: &CallResult) -> bool {
    let Some(call) = find_call(conversation, result.key()) else { return false };
    let is_outcome =
        !matches!(result.outcome().kind(), OutcomeKind::Interrupted | OutcomeKind::Suspended);
    call.is_started()
        || is_outcome && (was_given_up(call) || is_suspended(conversation, call.key()))
}

fn is_suspended(conversation: &Conversation, key: &str) -> bool {
    conversation.suspended().iter().any(|call| call.key() == key)
}

pub(crate) fn find_call<'a>(conversation: &'a Conversation, key: &str) -> Option<&'a ToolCall> {
    let turns = conversation.messages().iter().rev().filter_map(Message::turn);
    turns.flat_map(|turn| turn.calls()).find(|call| call.key() == key)
}

fn was_given_up(call: &ToolCall) -> bool {
    call.outcome().is_some_and(|outcome| outcome.kind() == OutcomeKind::Interrupted)
}
