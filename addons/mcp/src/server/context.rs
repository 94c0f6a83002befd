//! What every part of the server needs to know of a client's request.

use rmcp::{ErrorData, RoleServer, model::ProtocolVersion, service::RequestContext};

pub(super) type Context = RequestContext<RoleServer>;

/// Whether the request is of 2026-07-28 or later.
pub(super) fn is_stateless(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

pub(super) fn internal(cause: impl ToString) -> ErrorData {
    ErrorData::internal_error(cause.to_string(), None)
}
