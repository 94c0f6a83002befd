//! Sends a call's progress to the client that asked for it.

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use tokio::sync::{
    broadcast::{self, error::RecvError},
    oneshot,
};
use toolwright::{Progress, Registry};

use super::context::Context;
use crate::PROGRESS_BACKLOG;

/// MCP wants a higher number in each notification, so a report without one adds this much.
const SMALLEST_STEP: f64 = 1e-6;

pub(super) struct Reports<'a> {
    queue: broadcast::Receiver<Progress>,
    context: &'a Context,
    token: ProgressToken,
    done: Option<f64>,
    total: Option<f64>,
}

/// Adds a listener to the registry, if the request has a progress token.
pub(super) fn listen(registry: Registry, context: &Context) -> (Registry, Option<Reports<'_>>) {
    let Some(token) = context.meta.get_progress_token() else { return (registry, None) };
    let (sender, queue) = broadcast::channel(PROGRESS_BACKLOG);
    let registry = registry.on_progress(move |_, progress| drop(sender.send(progress.clone())));
    (registry, Some(Reports { queue, context, token, done: None, total: None }))
}

/// Runs `call`, and sends all its reports before its result. A slow client does not hold it up.
pub(super) async fn forward<T>(reports: Option<Reports<'_>>, call: impl Future<Output = T>) -> T {
    let Some(mut reports) = reports else { return call.await };
    let (running, mut ended) = oneshot::channel::<()>();
    let calling = async {
        let _running = running;
        call.await
    };
    let sending = async {
        let mut has_ended = false;
        while !(has_ended && reports.queue.is_empty()) {
            tokio::select! {
                report = reports.queue.recv() => match report {
                    Ok(progress) => reports.send(&progress).await,
                    Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => break,
                },
                _ = &mut ended, if !has_ended => has_ended = true,
            }
        }
    };
    tokio::join!(calling, sending).0
}

impl Reports<'_> {
    async fn send(&mut self, progress: &Progress) {
        let stated = progress.done().filter(|done| done.is_finite());
        let done = match (stated, self.done) {
            (stated, None) => stated.unwrap_or(0.0),
            (Some(stated), Some(last)) if stated > last => stated,
            (_, Some(last)) => (last + SMALLEST_STEP).max(last.next_up()).min(f64::MAX),
        };
        self.done = Some(done);
        self.total = progress.total().filter(|total| total.is_finite()).or(self.total);
        let mut notification = ProgressNotificationParam::new(self.token.clone(), done);
        notification.total = self.total;
        notification.message = progress.message().map(str::to_owned);
        // If the client has gone, the call is cancelled anyway.
        let _ = self.context.peer.notify_progress(notification).await;
    }
}
