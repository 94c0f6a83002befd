//! The messages of a conversation, shared with requests and saves.

use std::{fmt, mem, ops::Deref, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::message::Message;

/// One for the copy that a store holds, and one for a save that is under way.
const MAX_SPARES: usize = 2;

/// It must be copied if it changes while someone holds it. To copy only the end each time, it takes
/// back an earlier copy that its holder has dropped.
#[derive(Default)]
pub(super) struct History {
    messages: Arc<Vec<Message>>,
    /// Oldest first.
    spares: Vec<Spare>,
}

struct Spare {
    messages: Arc<Vec<Message>>,
    /// How many of its first messages are still right.
    unchanged: usize,
}

impl History {
    pub fn share(&self) -> Arc<Vec<Message>> {
        self.messages.clone()
    }

    pub fn push(&mut self, message: Message) {
        self.edit_from(self.len()).push(message);
    }

    pub fn truncate(&mut self, length: usize) {
        self.edit_from(length).truncate(length);
    }

    pub fn last_mut(&mut self) -> Option<&mut Message> {
        self.edit_from(self.len().checked_sub(1)?).last_mut()
    }

    pub fn all_mut(&mut self) -> &mut [Message] {
        self.edit_from(0)
    }

    pub fn drop_spares(&mut self) {
        self.spares = Vec::new();
    }

    /// The messages, of which the caller changes none before the place `first`.
    fn edit_from(&mut self, first: usize) -> &mut Vec<Message> {
        if Arc::strong_count(&self.messages) > 1 {
            let mut copy = self.take_spare().unwrap_or_default();
            copy.extend_from_slice(&self.messages[copy.len()..]);
            let held = mem::replace(&mut self.messages, Arc::new(copy));
            self.spares.push(Spare { unchanged: held.len(), messages: held });
            self.spares.drain(..self.spares.len().saturating_sub(MAX_SPARES));
        }
        self.spares.iter_mut().for_each(|spare| spare.unchanged = spare.unchanged.min(first));
        self.spares.retain(|spare| spare.unchanged > 0);
        Arc::make_mut(&mut self.messages)
    }

    fn take_spare(&mut self) -> Option<Vec<Message>> {
        let free = self.spares.iter().rposition(|spare| Arc::strong_count(&spare.messages) == 1)?;
        let Spare { messages, unchanged } = self.spares.remove(free);
        let mut messages = Arc::into_inner(messages)?;
        messages.truncate(unchanged);
        Some(messages)
    }
}

impl Clone for History {
    fn clone(&self) -> Self {
        Self { messages: self.share(), spares: Vec::new() }
    }
}

impl Deref for History {
    type Target = [Message];

    fn deref(&self) -> &[Message] {
        &self.messages
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.messages.fmt(f)
    }
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self[..].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for History {
    fn deserialize<D: Deserializer<'de>>(saved: D) -> Result<Self, D::Error> {
        Ok(Self { messages: Arc::new(Vec::deserialize(saved)?), spares: Vec::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(number: usize) -> Message {
        Message::User(number.to_string().into())
    }

    fn texts(messages: &[Message]) -> Vec<String> {
        messages.iter().map(|message| message.text().to_owned()).collect()
    }

    #[test]
    fn every_order_of_edits_and_holds_reads_as_a_plain_list_does() {
        for order in 0..5_usize.pow(7) {
            let (mut history, mut plain) = (History::default(), vec![said(0), said(1)]);
            plain.iter().for_each(|message| history.push(message.clone()));
            let mut held = [None, None];
            for step in 0..7 {
                let new = said(step as usize + 2);
                match order / 5_usize.pow(step) % 5 {
                    0 => {
                        history.push(new.clone());
                        plain.push(new);
                    }
                    1 => {
                        (*history.last_mut().unwrap(), *plain.last_mut().unwrap()) =
                            (new.clone(), new)
                    }
                    2 => (history.all_mut()[1], plain[1]) = (new.clone(), new),
                    holder => held[holder - 3] = Some((history.share(), texts(&plain))),
                }
            }
            assert_eq!(texts(&history), texts(&plain), "{order}");
            assert!(held.iter().flatten().all(|(copy, then)| texts(copy) == *then), "{order}");
        }
    }

    #[test]
    fn a_store_that_keeps_each_save_causes_no_further_copy_of_old_messages() {
        let mut history = History::default();
        let mut stored = history.share();
        let mut save_and_push = |history: &mut History| {
            let saving = history.share();
            history.push(said(0));
            drop(mem::replace(&mut stored, saving));
        };
        (0..5).for_each(|_| save_and_push(&mut history));
        // Three copies take turns, and only this one has the mark.
        Arc::make_mut(&mut history.messages)[0] = said(7);
        let marks = [0; 6].map(|_| {
            save_and_push(&mut history);
            history[0].text() == "7"
        });
        assert_eq!(marks, [false, false, true, false, false, true]);
    }
}
