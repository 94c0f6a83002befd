//! Refuses a copy of a deleted conversation, even if its id has reached the same revision again.

use toolwright::{Conversation, Error, ErrorKind, Message, Turn};

use crate::{format::message_name, rows::Rows};

impl Rows<'_> {
    /// Notes on a copy which conversation it is of.
    pub fn stamp(&self, copy: &Conversation) -> Result<(), Error> {
        if let Some(incarnation) = self.incarnation()? {
            copy.set_stamp(format!("{incarnation} {}", self.id));
        }
        Ok(())
    }

    /// Fails if the id holds another conversation than the one that the copy came from.
    pub fn check_stamp(&self, copy: &Conversation) -> Result<(), Error> {
        match self.stamped_incarnation(copy).zip(self.incarnation()?) {
            Some((stamped, stored)) if stamped != stored => Err(self.deleted()),
            _ => Ok(()),
        }
    }

    /// Fails unless a run may begin from this copy. One that went through JSON has no stamp, so it
    /// must have the last stored message.
    pub async fn check_origin(&self, copy: &Conversation) -> Result<(), Error> {
        if let Some(stamped) = self.stamped_incarnation(copy) {
            return (Some(stamped) == self.incarnation()?)
                .then_some(())
                .ok_or_else(|| self.deleted());
        }
        let Some(last) = self.head()?.and_then(|head| head.messages.checked_sub(1)) else {
            return Ok(());
        };
        let name = message_name(last);
        let stored: Option<Message> = Rows::read(self.store, self.id, &name).await?.get(&name)?;
        let is_same =
            stored.as_ref().map(text_and_keys) == copy.messages().get(last).map(text_and_keys);
        is_same.then_some(()).ok_or_else(|| self.deleted())
    }

    fn stamped_incarnation(&self, copy: &Conversation) -> Option<String> {
        let stamp = copy.stamp()?;
        let (incarnation, id) = stamp.split_once(' ')?;
        (id == self.id).then(|| incarnation.to_owned())
    }

    fn deleted(&self) -> Error {
        let message = format!(
            "this copy is of a conversation that was deleted or replaced; load {:?} again",
            self.id
        );
        Error::new(ErrorKind::Conflict, message)
    }
}

fn text_and_keys(message: &Message) -> (&str, Vec<&str>) {
    let calls = message.turn().into_iter().flat_map(Turn::calls);
    (message.text(), calls.map(|call| call.key()).collect())
}
