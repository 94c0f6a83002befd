//! The saved form of a run.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _},
};
use serde_json::Value;

use super::{Progress, Run};
use crate::{
    agent::{
        conversation::{Conversation, to_json},
        message::Message,
    },
    error::{Error, ErrorKind},
    message::{
        Turn,
        saved::{check_version, with_version},
    },
};

#[derive(Serialize, Deserialize)]
struct Saved<C, P> {
    conversation: C,
    progress: P,
}

impl Run {
    /// Opens the JSON that serde wrote, also after an editor gave it a byte order mark.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if it is damaged, is no run, or has a newer format version.
    pub fn from_json(json: impl AsRef<str>) -> Result<Self, Error> {
        serde_json::from_str(json.as_ref().trim_start_matches('\u{feff}')).map_err(cannot_open)
    }

    /// The saved form as JSON without the conversation, for a store that keeps that
    /// [in parts](Conversation::to_parts).
    pub fn progress_json(&self) -> String {
        to_json(&with_version(Saved { conversation: (), progress: &self.progress }))
    }

    /// A run that has only this [running call](Self::running_calls), and what its
    /// [session](crate::Agent::session) needs. Send it to a worker in place of the whole run.
    pub fn for_call(&self, key: &str) -> Option<Self> {
        let turn = self.conversation.last_turn()?;
        let (index, call) = turn.calls.iter().enumerate().find(|(_, call)| call.key() == key)?;
        let schedule = self.progress.schedule.of_running_call(index)?;
        let turn = Turn { calls: vec![call.clone()], ..Turn::empty(turn.format) };
        let mut conversation = Conversation::from_messages([Message::Assistant(turn)]);
        conversation.edit().offered.clone_from(&self.conversation.state().offered);
        let Progress { usage, wants_typed_answer, .. } = self.progress;
        let progress = Progress {
            usage,
            wants_typed_answer,
            schedule,
            is_excerpt: true,
            ..Progress::default()
        };
        Some(Self::of(conversation, progress))
    }

    /// Joins the [progress](Self::progress_json) and the conversation that were saved together.
    ///
    /// # Errors
    /// Those of [`from_json`](Self::from_json), also if the two do not fit each other.
    pub fn from_parts(progress_json: &str, conversation: Conversation) -> Result<Self, Error> {
        let saved = serde_json::from_str(progress_json).and_then(read::<()>);
        saved.and_then(|saved| join(conversation, saved.progress)).map_err(cannot_open)
    }
}

fn cannot_open(cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::Load, format!("cannot open the run: {cause}"))
}

fn read<C: DeserializeOwned>(saved: Value) -> serde_json::Result<Saved<C, Progress>> {
    if saved.get("messages").is_some() {
        return Err(serde_json::Error::custom("not a saved run, but a conversation"));
    }
    check_version("run", &saved)?;
    serde_json::from_value(saved)
}

fn join(conversation: Conversation, mut progress: Progress) -> serde_json::Result<Run> {
    if !progress.schedule.fits(conversation.last_calls()) {
        let damage = "the run is damaged: its schedule does not fit its calls";
        return Err(serde_json::Error::custom(damage));
    }
    // A question that is outdated must be asked afresh, of the callback too.
    if let Some(turn) = conversation.last_turn() {
        let questions = turn.calls.iter().filter_map(|call| call.status.pending());
        for outdated in questions.filter(|question| question.is_outdated) {
            progress.schedule.review_again(turn, outdated.key());
        }
    }
    Ok(Run::of(conversation, progress))
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        with_version(Saved { conversation: &self.conversation, progress: &self.progress })
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = read(Value::deserialize(deserializer)?);
        saved.and_then(|saved| join(saved.conversation, saved.progress)).map_err(D::Error::custom)
    }
}
