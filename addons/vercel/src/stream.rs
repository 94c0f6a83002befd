//! The response to a request.

use std::{
    convert::Infallible,
    fmt,
    pin::Pin,
    task::{Context, Poll, ready},
};

use futures_util::{Stream, StreamExt};
use serde_json::json;
use toolwright::{Agent, Conversation, RunStream};

use crate::{chunks::Chunks, intent::Intent, request::ChatRequest};

/// The headers of the response.
pub const HEADERS: [(&str, &str); 4] = [
    ("content-type", "text/event-stream"),
    ("cache-control", "no-cache"),
    ("x-vercel-ai-ui-message-stream", "v1"),
    // Without this, nginx holds the events back.
    ("x-accel-buffering", "no"),
];

/// The body of the response, as a `Stream` of text. It never fails: an error is a part of the text.
///
/// Dropping it cancels the run, which still finishes its calls and saves. A framework drops it when
/// the client stops or goes away.
#[must_use = "dropping the stream cancels the run"]
pub struct UiStream {
    /// `None` once it has ended, or if the request was refused.
    run: Option<RunStream>,
    chunks: Chunks,
    has_ended: bool,
}

impl ChatRequest {
    /// Does what the request asks of `conversation`, which is the server's own copy of this chat.
    /// The agent must save, through a store's `attach` or [`on_save`](Agent::on_save).
    ///
    /// | The client | The conversation |
    /// |---|---|
    /// | Sends a message | Gets that prompt. Calls that wait for approval are denied |
    /// | Answers an approval | Takes it, if it answers the question that now waits, and goes on |
    /// | Regenerates | Is [rewound](Conversation::rewind) to the prompt, or to the last call with an effect that answered it |
    /// | Edits a message | Is rewound to before that prompt, and gets the new one |
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn run(&self, agent: &Agent, mut conversation: Conversation) -> UiStream {
        let mut chunks = Chunks::default();
        chunks.push(json!({"type": "start"}));
        let tools =
            agent.tools().inspect_err(|error| tracing::error!(%error, "a chat has no tools"));
        let applied = tools.map_err(|_| "The run failed: config.".into()).and_then(|tools| {
            Intent {
                request: self,
                conversation: &mut conversation,
                tools: &tools,
                chunks: &mut chunks,
            }
            .apply()
        });
        let run =
            applied.inspect_err(|refusal| chunks.fail(refusal)).ok().map(|prompt| match prompt {
                Some(prompt) => agent.run_stream(conversation, prompt),
                None => agent.resume_stream(conversation),
            });
        UiStream { run, chunks, has_ended: false }
    }
}

impl Stream for UiStream {
    type Item = Result<String, Infallible>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        loop {
            let text = self.chunks.take();
            if !text.is_empty() {
                return Poll::Ready(Some(Ok(text)));
            }
            let Some(run) = &mut self.run else {
                let has_ended = std::mem::replace(&mut self.has_ended, true);
                return Poll::Ready((!has_ended).then(|| Ok("data: [DONE]\n\n".to_owned())));
            };
            match ready!(run.poll_next_unpin(context)) {
                Some(event) => self.chunks.add(&event),
                None => self.run = None,
            }
        }
    }
}

impl fmt::Debug for UiStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UiStream").finish_non_exhaustive()
    }
}
