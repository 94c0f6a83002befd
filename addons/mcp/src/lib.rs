//! The Model Context Protocol, both ways: `Server` serves a toolwright registry, and `Client` makes
//! one from another server's tools. Each has a feature of its name, and both are on by default.
//!
//! [`from_rmcp`] and [`to_rmcp`] convert results, for code that is written for rmcp.
//!
//! The guide is `guide::mcp` in toolwright's own docs.

#[cfg(feature = "client")]
mod client;
#[cfg(any(feature = "client", feature = "server"))]
mod lines;
mod live;
mod long_numbers;
mod results;
#[cfg(feature = "server")]
mod server;

/// (Feature `client`)
#[cfg(feature = "client")]
pub use self::client::{Client, Elicitation, ElicitationAnswer, Remote, ServerList};
/// (Feature `server`)
#[cfg(feature = "server")]
pub use self::server::{HttpService, ResponseBody, Server};
pub use self::{
    live::LiveRegistry,
    results::{RmcpResult, from_rmcp, to_rmcp},
};

/// How many progress reports of one call wait for a slow reader. Beyond that, the oldest go.
#[cfg(any(feature = "client", feature = "server"))]
const PROGRESS_BACKLOG: usize = 256;
