//! A [`Turn`] from a response, and back into messages.

use serde_json::Value;

use super::{assembler::Assembler, format::Format, shared::history::Past};
use crate::{error::Error, message::Turn};

impl Turn {
    /// Reads the body of a response: one JSON document, or the whole text of an event stream.
    /// For [`Format::Mcp`], the body is a `tools/call` request.
    ///
    /// It takes text because a `Value` has already lost repeated keys and digits.
    ///
    /// ```
    /// use toolwright::{Format, Turn};
    ///
    /// let body = r#"{"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}"#;
    /// assert_eq!(Turn::read(Format::Chat, body)?.text(), "Hi.");
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the body is a provider's error, is not in this format, or is over 64 MiB, and if the
    /// model was cut off, refused or was filtered. [`Error::turn`] has what did arrive.
    pub fn read(format: Format, body: &str) -> Result<Self, Error> {
        Assembler::read(format, body)
    }

    /// Keeps the first `count` calls, and the provider's blocks up to the last of them.
    pub(crate) fn truncate_calls(&mut self, count: usize) {
        self.calls.truncate(count);
        let blocks = (self.format.spec().blocks_for_calls)(&self.native, count);
        self.native.truncate(blocks);
    }

    /// What to append to the history: the model's turn, then one result for each call, in order.
    ///
    /// Signatures and reasoning are kept, so send these only to the provider that answered. A call
    /// that has not run is reported as such. A turn from [`saying`](Self::saying) or
    /// [`calling`](Self::calling) has no provider, and gives [`Format::Chat`] messages.
    pub fn into_messages(self) -> Vec<Value> {
        let format = if self.is_scripted() { Format::Chat } else { self.format };
        (format.spec().turn_messages)(Past::owning(self))
    }
}
