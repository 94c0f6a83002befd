//! What an agent sends to a model, and how it takes the answer.

mod backends;
mod clouds;
mod documents;
mod environment;
mod failures;
mod fallback;
mod ollama;
mod open_chat;
mod recoveries;
mod refusals;
mod refused_files;
mod request_hook;
mod requests;
mod stalls;
mod throttling;
mod vendors;
