//! A toolwright [`Agent`](toolwright::Agent) behind Vercel's `useChat`, on any HTTP framework.
//!
//! Read the body as a [`ChatRequest`], load its conversation, and answer with [`HEADERS`] and the
//! stream of [`ChatRequest::run`]. The guide docs/vercel.md has a whole route.
//!
//! ```
//! use futures_util::StreamExt;
//! use toolwright::{Agent, Conversation};
//! use toolwright_vercel::ChatRequest;
//!
//! async fn answer(agent: &Agent, body: &str) -> serde_json::Result<()> {
//!     let request: ChatRequest = serde_json::from_str(body)?;
//!     let mut stream = request.run(agent, Conversation::new());
//!     while let Some(Ok(text)) = stream.next().await {
//!         print!("{text}");
//!     }
//!     Ok(())
//! }
//! ```

mod chunks;
mod history;
mod input_text;
mod intent;
mod request;
mod stream;

pub use self::{
    history::ui_messages,
    request::ChatRequest,
    stream::{HEADERS, UiStream},
};
