//! Answers `tools/list` and `tools/call`.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ClientResult,
        ContentBlock, Implementation, InputRequiredResult, ListToolsResult, PaginatedRequestParams,
        ServerCapabilities, ServerConfig, ServerRequest,
    },
    service::RequestContext,
};
use serde_json::{Value, from_value, json};
use toolwright::{CallRequest, Format, Outcome, OutcomeKind, Pending, Registry};

use crate::Server;

type Context = RequestContext<RoleServer>;

pub(crate) struct Handler(pub Arc<Server>);

enum Consent {
    Given,
    Refused(&'static str),
    /// The client is to ask its user, and send the call again with the answer.
    Later(InputRequiredResult),
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(&self.0.name, &self.0.version))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let registry = self.registry(&context);
        let mut tools = Vec::new();
        for (tool, definition) in registry.iter().zip(registry.definitions(Format::Mcp)) {
            let mut listed = json!(definition);
            // Clients take a tool without this hint for a destructive one.
            listed["annotations"]["destructiveHint"] = tool.always_needs_approval().into();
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
        // Dropping the call is what cancels it.
        let cancelled = context.ct.clone();
        let answer = cancelled.run_until_cancelled(self.call(request, &context)).await;
        answer.unwrap_or_else(|| Err(internal("the request was cancelled")))
    }
}

impl Handler {
    fn registry(&self, context: &Context) -> Registry {
        let registry = self.0.registry.clone();
        match self.0.per_request.as_ref().zip(context.extensions.get()) {
            Some((adapt, parts)) => adapt(registry, parts),
            None => registry,
        }
    }

    async fn call(
        &self,
        mut request: CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let session = self.registry(context).session().sharing_slots(&self.0.slots);
        let arguments = Value::from(request.arguments.take().unwrap_or_default());
        let mut call = CallRequest::new(Format::Mcp, &*request.name, arguments.to_string());
        if let Some(pending) = session.review(&call).await.pending() {
            match self.consent(pending, &request, context).await? {
                Consent::Given => call.approve(pending),
                Consent::Refused(reason) => call.deny(reason),
                Consent::Later(question) => return Ok(question.into()),
            }
        }
        respond(session.execute(&call).await.outcome())
    }

    async fn consent(
        &self,
        pending: &Pending,
        request: &CallToolRequestParams,
        context: &Context,
    ) -> Result<Consent, ErrorData> {
        if self.0.trusts_client {
            return Ok(Consent::Given);
        }
        let is_stateless = context.protocol_version().is_some_and(|v| v.as_str() >= "2026-07-28");
        // Without a session, an older client's answer could not find its way back to this call.
        let can_hear = is_stateless || context.extensions.get::<http::request::Parts>().is_none();
        let modes = json!(context.client_capabilities().and_then(|can| can.elicitation));
        if !can_hear || modes != json!({}) && modes["form"].is_null() {
            return Ok(Consent::Refused("It needs approval, and this client cannot ask its user."));
        }
        let preview = pending.preview().map(|text| format!("{text}\n")).unwrap_or_default();
        let message = format!("{preview}Run {} with {:#}?", pending.name(), pending.arguments());
        let form = json!({"mode": "form", "message": message, "requestedSchema": {"type": "object", "properties": {}}});
        let question = json!({"method": "elicitation/create", "params": form});
        let answer = if is_stateless {
            // The key is made from the question, so an answer cannot pass for another call's.
            let mut hash = DefaultHasher::new();
            (pending.name(), pending.arguments()).hash(&mut hash);
            let key = format!("approve-{:016x}", hash.finish());
            let Some(answer) = request.input_responses.as_ref().and_then(|all| all.get(&key))
            else {
                let questions = from_value(json!({key: question})).map_err(internal)?;
                return Ok(Consent::Later(InputRequiredResult::new(Some(questions), None)));
            };
            answer.clone()
        } else {
            let question: ServerRequest = from_value(question).map_err(internal)?;
            let answer: Option<ClientResult> = context.peer.send_request(question).await.ok();
            answer.map_or(Value::Null, |answer| json!(answer))
        };
        Ok(if answer["action"] == "accept" {
            Consent::Given
        } else {
            Consent::Refused("No yes came from the user.")
        })
    }
}

fn respond(outcome: &Outcome) -> Result<CallToolResponse, ErrorData> {
    if outcome.kind() == OutcomeKind::UnknownTool {
        return Err(ErrorData::invalid_params(outcome.text().to_owned(), None));
    }
    let mut content = vec![ContentBlock::text(outcome.text())];
    for image in outcome.images() {
        content.push(ContentBlock::image(image.base64(), image.media_type()));
    }
    let result = if outcome.is_error() {
        CallToolResult::error(content)
    } else {
        CallToolResult::success(content)
    };
    Ok(CallToolResponse::Complete(result))
}

fn internal(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
