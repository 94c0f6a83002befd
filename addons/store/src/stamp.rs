//! Refuses a copy of a deleted conversation, even if its id has reached the same revision again.

use toolwright::{Conversation, Error, ErrorKind, Message, Turn};

use crate::{
    format::{MESSAGE, message_name},
    rows::Rows,
};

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

    /// Fails unless a run may begin from this copy.
    pub async fn check_origin(&self, copy: &Conversation) -> Result<(), Error> {
        let stamped = self.stamped_incarnation(copy);
        if stamped.is_some() && stamped != self.incarnation()? {
            return Err(self.deleted());
        }
        self.check_unstamped(copy).await
    }

    /// A copy that went through JSON has no stamp, so it must have the stored messages.
    pub async fn check_unstamped(&self, copy: &Conversation) -> Result<(), Error> {
        let count = self.head()?.map_or(0, |head| head.messages);
        if count == 0 || self.stamped_incarnation(copy).is_some() {
            return Ok(());
        }
        let rows = Rows::read(self.store, self.id, MESSAGE).await?;
        for position in (0..count).rev() {
            let stored: Option<Message> = rows.get(&message_name(position))?;
            let stored = stored.as_ref().map(text_and_keys);
            if stored != copy.messages().get(position).map(text_and_keys) {
                return Err(self.deleted());
            }
            // A call's key is random, so it vouches for the messages before it.
            if stored.is_some_and(|(_, keys)| !keys.is_empty()) {
                break;
            }
        }
        Ok(())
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
