//! The Model Context Protocol, both ways: `Server` serves a toolwright registry, and `Client` makes
//! one from another server's tools. Each has a feature of its name, and both are on by default.

#[cfg(feature = "client")]
mod client;
#[cfg(feature = "client")]
mod failure;
#[cfg(feature = "server")]
mod handler;
#[cfg(feature = "server")]
mod http_service;
#[cfg(feature = "client")]
mod remote;
#[cfg(feature = "server")]
mod server;

#[cfg(feature = "client")]
pub use self::{client::Client, remote::Remote};
#[cfg(feature = "server")]
pub use self::{
    http_service::{HttpService, ResponseBody},
    server::Server,
};
