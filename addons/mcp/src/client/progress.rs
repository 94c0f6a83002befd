//! Hands each progress notification to the request that it is about. rmcp gives each notification
//! a task of its own, so that they would arrive out of order, or after the result.

use std::collections::HashMap;

use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, GetExtensions, GetMeta, JsonRpcMessage, ProgressToken,
        ServerJsonRpcMessage, ServerNotification,
    },
    transport::Transport,
};
use tokio::sync::broadcast;
use toolwright::Progress;

/// In a request's extensions, it receives that request's progress.
pub(super) type ProgressSender = broadcast::Sender<Progress>;

pub(super) struct WithProgress<T> {
    inner: T,
    listeners: HashMap<ProgressToken, ProgressSender>,
}

impl<T> WithProgress<T> {
    pub fn new(inner: T) -> Self {
        Self { inner, listeners: HashMap::new() }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for WithProgress<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let JsonRpcMessage::Request(sent) = &message
            && let Some(listener) = sent.request.extensions().get::<ProgressSender>()
            && let Some(token) = sent.request.get_meta().get_progress_token()
        {
            self.listeners.retain(|_, listener| listener.receiver_count() > 0);
            self.listeners.insert(token, listener.clone());
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.inner.receive().await?;
        if let JsonRpcMessage::Notification(heard) = &message
            && let ServerNotification::ProgressNotification(report) = &heard.notification
            && let Some(listener) = self.listeners.get(&report.params.progress_token)
        {
            let mut progress = Progress::new(report.params.progress);
            if let Some(total) = report.params.total {
                progress = progress.with_total(total);
            }
            if let Some(message) = &report.params.message {
                progress = progress.with_message(message);
            }
            let _ = listener.send(progress);
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
