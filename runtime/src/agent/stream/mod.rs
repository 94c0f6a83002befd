//! A run as a stream of events.

mod queue;

use std::{
    fmt,
    future::poll_fn,
    panic::resume_unwind,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::Stream;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    task::JoinHandle,
};
use tracing::Instrument;

use self::queue::Queue;
use super::{cancel::CancelToken, conversation::Conversation, reply::Reply, settings::Agent};
use crate::{agent::message::Input, error::Error, message::Event};

/// A run in a task of its own, as a `Stream` of its events. The last one is
/// [`Event::RunStopped`] or [`Event::RunFailed`].
///
/// For a reader that falls behind, pieces of text, arguments and output are joined, only a call's
/// latest progress is kept, and then the run waits before its next request. Of over 2 MiB of a call's
/// unread output, the end is kept, behind a mark. Nothing else is dropped.
///
/// Dropping the stream [cancels](Agent::cancel_on) the run, which still finishes its calls and saves.
///
/// ```
/// use toolwright::{Agent, Conversation, Event, Model, Registry, Turn};
///
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let agent = Agent::new(Model::scripted([Turn::saying("Hello.")]), Registry::new([])?);
/// let mut run = agent.run_stream(Conversation::new(), "Hi!");
/// while let Some(event) = run.next_event().await {
///     println!("data: {}\n", serde_json::to_string(&event)?);
/// }
/// let (conversation, reply) = run.finish().await;
/// assert_eq!(reply?.text(), Some("Hello."));
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "dropping the stream cancels the run"]
pub struct RunStream<T = ()> {
    queue: Arc<Queue>,
    token: CancelToken,
    conversation: Arc<Mutex<Conversation>>,
    task: JoinHandle<Result<Reply<T>, Error>>,
}

impl Agent {
    /// [`run`](Self::run) as a [`RunStream`].
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn run_stream(&self, conversation: Conversation, input: impl Into<Input>) -> RunStream {
        self.plain_stream(conversation, Some(input.into()))
    }

    /// [`resume`](Self::resume) as a [`RunStream`].
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn resume_stream(&self, conversation: Conversation) -> RunStream {
        self.plain_stream(conversation, None)
    }

    /// [`run_for`](Self::run_for) as a [`RunStream`]. The answer arrives as the
    /// [changes](Event::CallArguments) of a call named `final_answer`, whose whole value is the `T`. If
    /// the answer is refused, the model makes another such call.
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn run_stream_for<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: Conversation,
        input: impl Into<Input>,
    ) -> RunStream<T> {
        self.typed_stream(conversation, Some(input.into()))
    }

    /// [`resume_for`](Self::resume_for) as a [`RunStream`].
    ///
    /// # Panics
    /// Outside a tokio runtime.
    pub fn resume_stream_for<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: Conversation,
    ) -> RunStream<T> {
        self.typed_stream(conversation, None)
    }

    fn plain_stream(&self, conversation: Conversation, prompt: Option<Input>) -> RunStream {
        RunStream::spawn(self, conversation, |agent, mut lent| async move {
            agent.run_to_stop(&mut lent, prompt).await
        })
    }

    fn typed_stream<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        conversation: Conversation,
        prompt: Option<Input>,
    ) -> RunStream<T> {
        RunStream::spawn(self, conversation, |agent, mut lent| async move {
            agent.run_typed(&mut lent, prompt).await
        })
    }
}

impl<T: Send + 'static> RunStream<T> {
    fn spawn<R: Future<Output = Result<Reply<T>, Error>> + Send>(
        agent: &Agent,
        conversation: Conversation,
        run: impl FnOnce(Agent, OwnedMutexGuard<Conversation>) -> R + Send + 'static,
    ) -> Self {
        let (queue, token) = (Arc::new(Queue::default()), CancelToken::new());
        let conversation = Arc::new(Mutex::new(conversation));
        let agent = writing_to(&queue, agent.clone().cancel_on(token.clone()));
        let (writer, lent) = (EndOnDrop(queue.clone()), conversation.clone());
        let run = async move {
            let reply = run(agent, lent.lock_owned().await).await;
            writer.0.push(match &reply {
                Ok(reply) => Event::RunStopped(reply.stop()),
                Err(error) => Event::run_failed(error),
            });
            drop(writer);
            reply
        };
        Self { queue, token, conversation, task: tokio::spawn(run.in_current_span()) }
    }

    /// The next event, or `None` after the last.
    pub async fn next_event(&mut self) -> Option<Event> {
        poll_fn(|context| self.queue.poll_next(context)).await
    }

    /// A token that cancels this run, for a stop button. The events go on until the run has stopped.
    pub fn cancel_token(&self) -> CancelToken {
        self.token.clone()
    }

    /// Waits for the end of the run, and skips the unread events. After an error too, the
    /// conversation has the prompt and every finished result.
    pub async fn finish(mut self) -> (Conversation, Result<Reply<T>, Error>) {
        self.queue.stop_reading();
        let reply = (&mut self.task).await.unwrap_or_else(|error| match error.try_into_panic() {
            Ok(panic) => resume_unwind(panic),
            Err(_) => Err(Error::config("the tokio runtime of the run has shut down")),
        });
        (std::mem::take(&mut *self.conversation.lock().await), reply)
    }
}

/// The agent, with its events going to `queue` and its requests waiting for room there.
fn writing_to(queue: &Arc<Queue>, agent: Agent) -> Agent {
    let (for_events, for_requests) = (queue.clone(), queue.clone());
    agent.on_event(move |event| for_events.push(event.clone())).on_request(move |request| {
        let queue = for_requests.clone();
        async move {
            poll_fn(|context| queue.poll_room(context)).await;
            Ok(request)
        }
    })
}

/// Ends the stream even if the run panics.
struct EndOnDrop(Arc<Queue>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl<T> Stream for RunStream<T> {
    type Item = Event;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        self.queue.poll_next(context)
    }
}

impl<T> Drop for RunStream<T> {
    fn drop(&mut self) {
        self.token.cancel();
        self.queue.stop_reading();
    }
}

impl<T> fmt::Debug for RunStream<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunStream").finish_non_exhaustive()
    }
}
