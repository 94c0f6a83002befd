//! The saved form of a run.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use super::{Progress, Run};
use crate::{
    agent::conversation::Conversation,
    error::{Error, ErrorKind},
};

/// The run's conversation has a version of its own.
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Saved<C, P> {
    version: u64,
    conversation: C,
    progress: P,
}

impl Run {
    /// Opens the JSON that serde wrote, also after an editor gave it a byte order mark.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if it is damaged, is no run, or has a newer format version.
    pub fn from_json(json: impl AsRef<str>) -> Result<Self, Error> {
        serde_json::from_str(json.as_ref().trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::new(ErrorKind::Load, format!("cannot open the run: {cause}")))
    }
}

impl Serialize for Run {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Saved { version: VERSION, conversation: &self.conversation, progress: &self.progress }
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version is read first, since it says what the rest means.
        let saved = Value::deserialize(deserializer)?;
        match saved["version"].as_u64().filter(|_| saved.get("messages").is_none()) {
            Some(1..=VERSION) => {}
            Some(newer) if newer > VERSION => {
                return Err(D::Error::custom(format!(
                    "the run has format version {newer}, and this toolwright reads up to version {VERSION}; upgrade toolwright"
                )));
            }
            _ => return Err(D::Error::custom("not a saved run")),
        }
        let Saved::<Conversation, Progress> { conversation, progress, .. } =
            serde_json::from_value(saved).map_err(D::Error::custom)?;
        if !progress.schedule.fits(conversation.last_calls()) {
            return Err(D::Error::custom(
                "the run is damaged: its schedule does not fit its calls",
            ));
        }
        Ok(Self { conversation, progress })
    }
}
