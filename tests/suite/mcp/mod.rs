mod client;
mod official;
mod server;
