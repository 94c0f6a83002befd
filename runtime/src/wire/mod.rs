//! Requests, responses and stream events in each format. No I/O.

mod anthropic;
mod assembler;
mod chat;
mod draft;
mod failure;
mod gemini;
mod history;
mod mcp;
mod payload;
mod pieces;
#[cfg(feature = "agent")]
mod request;
mod responses;
mod sse;
mod surrogates;
mod think;
mod unparsed;

use serde_json::Value;

pub use self::assembler::Assembler;
#[cfg(feature = "agent")]
pub use self::request::ToolChoice;
#[cfg(feature = "agent")]
pub(crate) use self::{
    anthropic::drop_thinking,
    request::{Request, Vendor},
};
use self::{draft::Draft, history::Past};
use crate::{Error, Format, Turn};

/// Reads one response of a format into a draft.
trait Reader: Send + Sync {
    /// Where the arguments of calls are, which are kept as text.
    fn paths(&self) -> &'static [payload::Path];

    /// Reads a response that came in one piece.
    fn whole(&mut self, body: Value, draft: &mut Draft) -> Result<(), Error>;

    /// Reads one event of a stream.
    fn event(&mut self, event: Value, draft: &mut Draft) -> Result<(), Error>;

    /// Reads `[DONE]`. Gateways also send it after a stream of another format broke off.
    fn end_marker(&mut self, _: &mut Draft) {}

    /// Completes the draft when nothing more will come.
    fn end(&mut self, _: &mut Draft) -> Result<(), Error> {
        Ok(())
    }
}

fn reader(format: Format) -> Box<dyn Reader> {
    match format {
        Format::Chat => Box::<chat::Chat>::default(),
        Format::Responses => Box::<responses::Responses>::default(),
        Format::Anthropic => Box::<anthropic::Anthropic>::default(),
        Format::Gemini => Box::new(gemini::Gemini),
        Format::Mcp => Box::new(mcp::Mcp),
    }
}

/// A past turn as the model's message, then the results of its calls.
fn turn_messages(format: Format, past: &Past<'_>) -> Vec<Value> {
    match format {
        Format::Chat => chat::messages(past),
        Format::Responses => responses::messages(past),
        Format::Anthropic => anthropic::messages(past),
        Format::Gemini => gemini::messages(past),
        Format::Mcp => mcp::messages(past),
    }
}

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
        let mut assembler = Assembler::new(format).without_events();
        assembler.feed(body.as_bytes())?;
        assembler.finish()
    }

    /// Keeps the first `count` calls, and the provider's blocks up to the last of them.
    pub(crate) fn truncate_calls(&mut self, count: usize) {
        self.calls.truncate(count);
        let is_call: fn(&Value) -> bool = match self.format {
            // The first block is the message's, and each call has one after it.
            Format::Chat => return self.native.truncate(count + 1),
            Format::Mcp => return,
            Format::Responses => responses::is_call,
            Format::Anthropic => anthropic::is_call,
            Format::Gemini => gemini::is_call,
        };
        let calls = self.native.iter().enumerate().filter(|(_, block)| is_call(block));
        let end = calls.take(count).last().map_or(0, |(place, _)| place + 1);
        self.native.truncate(end);
    }

    /// What to append to the history: the model's turn, then one result for each call, in order.
    ///
    /// Signatures and reasoning are kept, so send these only to the provider that answered. A call
    /// that has not run is reported as such. A turn from [`saying`](Self::saying) or
    /// [`calling`](Self::calling) has no provider, and gives [`Format::Chat`] messages.
    pub fn into_messages(self) -> Vec<Value> {
        // Those decode as MCP does, but have no request to answer.
        let is_scripted = self.format == Format::Mcp && self.native.is_empty();
        let format = if is_scripted { Format::Chat } else { self.format };
        turn_messages(format, &Past::new(&self, true, &mut |call| call.id.clone()))
    }
}
