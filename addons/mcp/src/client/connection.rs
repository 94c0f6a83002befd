//! One connection to a server, from its handshake to its end.

use std::{
    collections::HashSet,
    io,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use rmcp::{
    ClientHandler, ErrorData, Peer, RoleClient, ServiceError,
    model::{
        ClientConfig, ClientRequest, ElicitRequestParams, ElicitResult, ElicitationCapability,
        FormElicitationCapability, GetExtensions, Implementation, ProtocolVersion,
    },
    service::{
        ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions,
        RequestContext, RequestHandle, RunningService,
    },
    transport::Transport,
};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::{
    elicitation::User,
    failure::{ends_connection, may_be_upset_by_probe, may_have_missed_probe},
    progress::{ProgressSender, WithProgress},
    secrets::ServerSecrets,
};

const MAX_PAGES: usize = 1000;

/// It closes, and a child process ends, when it is dropped.
pub(super) struct Connection {
    service: RunningService<RoleClient, Handler>,
    secrets: ServerSecrets,
    has_failed: AtomicBool,
}

/// Takes what the server sends unasked.
struct Handler {
    user: User,
    list_changes: watch::Sender<()>,
}

impl Connection {
    pub async fn open<T: Transport<RoleClient> + 'static>(
        mut transport: impl FnMut() -> io::Result<T>,
        user: User,
        secrets: ServerSecrets,
    ) -> io::Result<Self> {
        let serve = |transport, lifecycle| {
            let handler = Handler { user: user.clone(), list_changes: watch::Sender::new(()) };
            handler.serve_with_lifecycle(WithProgress::new(transport), lifecycle)
        };
        let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
        let probing = ClientLifecycleMode::Auto {
            preferred_versions: preferred_versions.clone(),
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let service = match serve(transport()?, probing).await {
            Err(error) if may_have_missed_probe(&error) => {
                serve(transport()?, ClientLifecycleMode::Discover { preferred_versions }).await
            }
            Err(error) if may_be_upset_by_probe(&error) => {
                serve(transport()?, ClientLifecycleMode::Initialize).await
            }
            service => service,
        };
        let service = service.map_err(|error| secrets.connecting(&error))?;
        Ok(Self { service, secrets, has_failed: AtomicBool::new(false) })
    }

    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    pub fn has_ended(&self) -> bool {
        self.has_failed.load(Ordering::SeqCst) || self.service.is_transport_closed()
    }

    /// Changes with each `list_changed` that comes outside a subscription.
    pub fn list_changes(&self) -> watch::Receiver<()> {
        self.service.service().list_changes.subscribe()
    }

    /// Results stay JSON, so that one malformed tool does not spoil a whole list.
    pub async fn request(
        &self,
        method: &str,
        params: &Value,
        progress: Option<ProgressSender>,
    ) -> io::Result<Value> {
        let mut request: ClientRequest =
            serde_json::from_value(json!({"method": method, "params": params}))?;
        if let Some(listener) = progress {
            request.extensions_mut().insert(listener);
        }
        let failed = |error| {
            self.has_failed.fetch_or(ends_connection(&error), Ordering::SeqCst);
            self.secrets.requesting(&error)
        };
        let sent = self.service.send_cancellable_request(request, PeerRequestOptions::no_options());
        let mut waiting = Waiting(None);
        let handle = waiting.0.insert(sent.await.map_err(failed)?);
        let result = (&mut handle.rx).await.unwrap_or(Err(ServiceError::TransportClosed));
        waiting.0 = None;
        Ok(json!(result.map_err(failed)?))
    }

    fn offers_tools(&self) -> bool {
        self.peer().peer_info().is_some_and(|server| server.capabilities.tools.is_some())
    }

    pub async fn list_tools(&self) -> io::Result<Vec<Value>> {
        let (mut tools, mut cursors, mut params) = (Vec::new(), HashSet::new(), json!({}));
        for _ in 0..MAX_PAGES {
            // An empty cursor is a cursor, but some servers write it for "no more". Asked for that
            // page, they refuse or begin again.
            let may_be_past_end = params["cursor"] == "";
            let page = match self.request("tools/list", &params, None).await {
                Err(error) if may_be_past_end && error.kind() == io::ErrorKind::InvalidInput => {
                    return Ok(tools);
                }
                Err(error)
                    if error.kind() == io::ErrorKind::Unsupported && !self.offers_tools() =>
                {
                    return Ok(tools);
                }
                page => page?,
            };
            let listed = page["tools"]
                .as_array()
                .ok_or_else(|| io::Error::other("the server sent no list of tools"))?;
            if may_be_past_end && !listed.is_empty() && tools.starts_with(listed) {
                return Ok(tools);
            }
            tools.extend_from_slice(listed);
            match page["nextCursor"].as_str() {
                Some(cursor) if cursors.insert(cursor.to_owned()) => {
                    params = json!({"cursor": cursor});
                }
                _ => return Ok(tools),
            }
        }
        Err(io::Error::other(format!("the list of tools has more than {MAX_PAGES} pages")))
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        // For `initialize`. The probe names its own version.
        info.protocol_version = ProtocolVersion::V_2025_11_25;
        info.client_info = Implementation::new("toolwright", env!("CARGO_PKG_VERSION"));
        let forms = ElicitationCapability::new().with_form(FormElicitationCapability::new());
        info.capabilities.elicitation = self.user.can_be_asked().then_some(forms);
        info
    }

    async fn create_elicitation(
        &self,
        params: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let request = json!({"method": "elicitation/create", "params": params});
        let answer = context.ct.run_until_cancelled(self.user.answer(&request)).await;
        serde_json::from_value(answer.unwrap_or_else(|| json!({"action": "cancel"})))
            .map_err(|cause| ErrorData::internal_error(cause.to_string(), None))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.list_changes.send_replace(());
    }
}

/// Tells the server when nobody waits for a request any more.
struct Waiting(Option<RequestHandle<RoleClient>>);

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some((handle, runtime)) =
            self.0.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            runtime.spawn(handle.cancel(None));
        }
    }
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    tokio::time::timeout(limit, work).await.map_err(|_| late(limit))?
}

pub(super) fn late(limit: Duration) -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, format!("the server did not answer in {limit:?}"))
}
