//! Answers a client's requests.

use std::{sync::Arc, time::Duration};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, Implementation,
        InitializeRequestParams, InitializeResult, InputRequiredResult, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter,
    },
    service::{NotificationContext, SubscriptionContext},
};
use serde_json::{from_value, json};
use tokio::sync::watch;
use toolwright::{CallRequest, Format, OutcomeKind, Registry, Session, Tool};

use super::{
    Server,
    approval::{self, Consent},
    arguments, content,
    context::{Context, internal, is_stateless},
    progress,
    structured::OutputSchema,
};

/// How long a cancelled tool may go on. It is less than the default `max_wait`, so that a call which
/// comes after the cancel gets the slot.
const TIME_TO_FINISH: Duration = Duration::from_secs(20);

pub(super) struct Handler {
    server: Arc<Server>,
    /// On stdio, it closes with stdin. HTTP has no connection that outlasts a request.
    connection: Option<watch::Receiver<()>>,
    /// Subscribed from the start, so that a change during the handshake is announced too.
    changes: watch::Receiver<Registry>,
    /// Each call holds a receiver.
    pub running: watch::Sender<()>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut can = ServerCapabilities::builder().enable_tools();
        if self.server.announces_changes {
            can = can.enable_tool_list_changed();
        }
        ServerConfig::new(can.build())
            .with_server_info(Implementation::new(&self.server.name, &self.server.version))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult, ErrorData> {
        context.peer.set_peer_info(request.clone());
        let mut result = self.negotiate_initialize(&request)?;
        if self.connection.is_none() {
            // Without a session, nothing could carry an announcement to this client.
            result.capabilities = ServerCapabilities::builder().enable_tools().build();
        }
        Ok(result)
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.connection.is_some() {
            let announce = || async { context.peer.notify_tool_list_changed().await.is_ok() };
            self.announce_changes(announce).await;
        }
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let tools = SubscriptionFilter::builder().tools_list_changed().build();
        self.server.announces_changes.then_some(tools)
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let is_wanted = context.accepted().tools_list_changed == Some(true);
        let announce =
            || async { !is_wanted || context.sink().notify_tool_list_changed().await.is_ok() };
        tokio::select! {
            () = context.cancelled() => {}
            () = self.announce_changes(announce) => {}
        }
        Ok(())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let registry = self.registry(&context);
        // Each call is checked against fresh values, so a list without them is still safe.
        let loaded = registry.load_choices().await;
        let loaded = loaded
            .inspect_err(|error| tracing::warn!(%error, "tools are listed without their choices"));
        let mut tools = Vec::new();
        for definition in loaded.as_ref().unwrap_or(&registry).definitions(Format::Mcp) {
            let mut listed = json!(definition);
            let tool = registry.get(definition.name());
            if let Some(schema) = tool.and_then(|tool| self.output_schema(tool, &context)) {
                listed["outputSchema"] = schema.into_json();
            }
            tools.push(from_value(listed).map_err(internal)?);
        }
        let list = ListToolsResult::with_all_items(tools);
        Ok(list.with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let _running = self.running.subscribe();
        self.call(request, &context).await
    }
}

impl Handler {
    pub fn over_http(server: Arc<Server>) -> Self {
        let (changes, running) = (server.tools.sender.subscribe(), watch::Sender::new(()));
        Self { changes, running, server, connection: None }
    }

    pub fn over_stdio(server: Server, connection: watch::Receiver<()>) -> Self {
        Self { connection: Some(connection), ..Self::over_http(Arc::new(server)) }
    }

    /// Calls `announce` after each change of the tools, until it fails or the client has gone.
    async fn announce_changes<F: Future<Output = bool>>(&self, announce: impl Fn() -> F) {
        let mut changes = self.changes.clone();
        let announcing = async { while changes.changed().await.is_ok() && announce().await {} };
        match self.connection.clone() {
            Some(mut connection) => tokio::select! {
                _ = connection.changed() => {}
                () = announcing => {}
            },
            None => announcing.await,
        }
    }

    fn registry(&self, context: &Context) -> Registry {
        let registry = self.server.tools.current();
        match self.server.per_request.as_ref().zip(context.extensions.get()) {
            Some((adapt, parts)) => adapt(registry, parts),
            None => registry,
        }
    }

    fn output_schema(&self, tool: &Tool, context: &Context) -> Option<OutputSchema> {
        let needs_object = !is_stateless(context);
        self.server.output_schemas.then(|| OutputSchema::of(tool, needs_object))?
    }

    async fn call(
        &self,
        request: CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let (registry, reports) = progress::listen(self.registry(context), context);
        let session =
            registry.session().sharing_slots(&self.server.slots).max_wait(self.server.max_wait);
        let arguments = arguments::read(context)?;
        let mut call = CallRequest::new(Format::Mcp, &*request.name, arguments);
        let approving = self.settle_approval(&session, &mut call, &request, context);
        let approved = context.ct.run_until_cancelled(approving).await;
        if let Some(question) = approved.ok_or_else(|| internal("the request was cancelled"))?? {
            return Ok(question.into());
        }
        // A tool that was dropped at a cancel or a disconnect would be left half done.
        let executing = session.execute_or_cancel(&call, context.ct.cancelled());
        let overdue = async {
            context.ct.cancelled().await;
            tokio::time::sleep(TIME_TO_FINISH).await;
        };
        let outcome = tokio::select! {
            biased;
            result = progress::forward(reports, executing) => result.into_outcome(),
            () = overdue => {
                tracing::warn!(tool = &*request.name, "a cancelled tool did not end, and was dropped");
                return Err(internal("the request was cancelled, and its tool did not end in time"));
            }
        };
        if outcome.kind() == OutcomeKind::UnknownTool {
            return Err(ErrorData::invalid_params(outcome.text().to_owned(), None));
        }
        let schema = registry.get(&request.name).and_then(|tool| self.output_schema(tool, context));
        Ok(CallToolResponse::Complete(content::result(&outcome, schema)))
    }

    /// Approves or denies a call that needs approval, or gives the question for the client's user.
    async fn settle_approval(
        &self,
        session: &Session,
        call: &mut CallRequest,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> Result<Option<InputRequiredResult>, ErrorData> {
        let review = session.review(call).await;
        let Some(pending) = review.pending() else { return Ok(None) };
        let shared = self.server.shared_approvals.as_deref();
        let consent = match self.server.trusts_client {
            true => Consent::Given,
            false => approval::ask(pending, request, context, shared).await?,
        };
        match consent {
            Consent::Given => call.approve(pending),
            Consent::Refused(reason) => call.deny(reason),
            Consent::Later(question) => return Ok(Some(question)),
        }
        Ok(None)
    }
}
