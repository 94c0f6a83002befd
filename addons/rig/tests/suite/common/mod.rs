//! What must hold in any framework. toolwright-genai includes this folder too, and each crate's
//! `converse` runs its framework's real loop.

mod calls;
mod definitions;
mod local_model;
pub mod provider;
pub mod tools;

use toolwright::Format;

pub const FORMATS: [Format; 4] =
    [Format::Chat, Format::Responses, Format::Anthropic, Format::Gemini];

pub const PROMPT: &str = "What is the exchange rate of USD in RUB?";

/// A model's server, and how to ask it.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub format: Format,
    /// Without a path.
    pub url: String,
    pub streams: bool,
}
