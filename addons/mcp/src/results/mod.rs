//! Tool results, from MCP's form and to it. The client, the server and applications share these.

mod from_rmcp;
pub(crate) mod read;
mod to_rmcp;

pub use self::{
    from_rmcp::{RmcpResult, from_rmcp},
    to_rmcp::to_rmcp,
};
