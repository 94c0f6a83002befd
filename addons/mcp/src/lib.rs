//! The Model Context Protocol, both ways: `Server` serves a toolwright registry, and `Client` makes
//! one from another server's tools. Each has a feature of its name, and both are on by default.

#[cfg(feature = "client")]
mod client;
#[cfg(feature = "client")]
mod failure;
mod live;
#[cfg(feature = "client")]
mod remote;
#[cfg(feature = "server")]
mod server;

pub use self::live::LiveRegistry;
#[cfg(feature = "server")]
pub use self::server::{HttpService, ResponseBody, Server};
#[cfg(feature = "client")]
pub use self::{client::Client, remote::Remote};

/// How many progress reports of one call wait for a slow reader. Beyond that, the oldest go.
#[cfg(feature = "server")]
const PROGRESS_BACKLOG: usize = 256;
