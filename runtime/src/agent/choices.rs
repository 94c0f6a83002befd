//! Tells the model the allowed values in words, so that the schemas stay the same for every user.
//!
//! A turn keeps what its request told. Later requests repeat that in the same place, so the
//! provider's cache holds, and they add only what has changed.

use std::{collections::BTreeMap, sync::Arc};

use super::{message::Message, model::request::ModelRequest};
use crate::{
    message::{Status, Turn},
    registry::choices::Listing,
};

/// A longer list is only checked.
const MAX_TOLD_VALUES: usize = 100;
const MAX_TOLD_BYTES: usize = 8 << 10;
const TOO_MANY: &str = "too many to list";

impl ModelRequest {
    /// Adds the choices to the history, and gives those that are new in this request.
    pub(super) async fn tell_choices(&mut self) -> BTreeMap<String, String> {
        let mut new = BTreeMap::new();
        if self.tools.iter().all(|tool| tool.0.choices.is_empty()) {
            return new;
        }
        let turns = self.history.iter().filter_map(Message::turn);
        let known: BTreeMap<_, _> = turns.flat_map(|turn| &turn.choices_told).collect();
        // A provider that has paused its turn wants nothing after it.
        let is_paused =
            self.history.last().and_then(Message::turn).is_some_and(|turn| turn.calls.is_empty());
        let offered = self.tools.filter(|tool| !tool.is_deferred() && !is_paused);
        for Listing { tool, path, choices } in offered.list_choices().await {
            let Ok(choices) =
                choices.inspect_err(|error| tracing::warn!(%error, "choices were not told"))
            else {
                continue;
            };
            let told =
                Vec::from_iter(choices.iter().take(MAX_TOLD_VALUES).map(ToString::to_string))
                    .join(", ");
            let told = match choices.len() {
                0 => "none",
                ..=MAX_TOLD_VALUES if told.len() <= MAX_TOLD_BYTES => &told,
                _ => TOO_MANY,
            };
            let parameter = format!("`{path}` of {}", tool.name());
            if known.get(&parameter).map_or(TOO_MANY, |it| it.as_str()) != told {
                new.insert(parameter, told.to_owned());
            }
        }
        let mut history = Vec::with_capacity(self.history.len() + 1);
        for message in self.history.iter() {
            message.turn().into_iter().for_each(|turn| add_note(&mut history, &turn.choices_told));
            history.push(message.clone());
        }
        add_note(&mut history, &new);
        self.history = Arc::new(history);
        new
    }
}

/// Adds the note to the last prompt or result. A model would take a message of its own for the user's.
fn add_note(history: &mut Vec<Message>, told: &BTreeMap<String, String>) {
    if told.is_empty() {
        return;
    }
    // Several tools often take the same values.
    let mut parameters_of = BTreeMap::<&str, Vec<&str>>::new();
    told.iter()
        .for_each(|(parameter, values)| parameters_of.entry(values).or_default().push(parameter));
    let lines =
        parameters_of.iter().map(|(values, names)| format!("\n- {}: {values}", names.join(", ")));
    let note = format!(
        "[From the application, the allowed values now:{}\nIf none is what the user means, say so. Do not take another.]",
        String::from_iter(lines)
    );
    match history.last_mut() {
        Some(Message::User(prompt)) => prompt.add_paragraph(&note),
        Some(Message::Assistant(Turn { calls, .. })) if !calls.is_empty() => {
            if let Some(Status::Done(result)) = calls.last_mut().map(|call| &mut call.status) {
                result.text.extend(["\n\n", &note]);
            }
        }
        _ => history.push(Message::User(note.into())),
    }
}
