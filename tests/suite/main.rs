//! One test program, since each costs a link. Tests that need `../shared` are ignored by default.

mod agent;
mod attribute;
mod bounded;
mod command_line;
mod decoding;
mod eval;
mod examples;
mod mcp;
mod progress;
mod reference;
mod running;
mod schemas;
mod search;
mod secrets;
mod session;
mod snapshots;
mod support;
mod testing;
mod wire;
