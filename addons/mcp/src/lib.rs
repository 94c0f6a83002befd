//! The Model Context Protocol, both ways: `Server` serves a toolwright registry, and `Client` makes
//! one from another server's tools. Each has a feature of its name, and both are on by default.
//!
//! The guide is `guide::mcp` in toolwright's own docs.

#[cfg(feature = "client")]
mod client;
#[cfg(any(feature = "client", feature = "server"))]
mod lines;
mod live;
#[cfg(feature = "server")]
mod server;

/// (Feature `client`)
#[cfg(feature = "client")]
pub use self::client::{Client, Elicitation, ElicitationAnswer, Remote, ServerList};
pub use self::live::LiveRegistry;
/// (Feature `server`)
#[cfg(feature = "server")]
pub use self::server::{HttpService, ResponseBody, Server};

/// How many progress reports of one call wait for a slow reader. Beyond that, the oldest go.
#[cfg(any(feature = "client", feature = "server"))]
const PROGRESS_BACKLOG: usize = 256;
