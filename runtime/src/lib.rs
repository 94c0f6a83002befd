//! Typed tools for language models: annotate the function, and the provider accepts its schema and
//! the decoder agrees with it. A function runs on what the model really said, or not at all.
//!
//! ```
//! use toolwright::{Format, Registry, tool};
//!
//! /// Today's weather in a city.
//! #[tool]
//! async fn get_weather(city: &str) -> String {
//!     format!("4 °C in {city}")
//! }
//!
//! # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
//! let registry = Registry::new([get_weather_tool()])?;
//! let tools = registry.definitions(Format::Chat); // the request's `tools` field
//! # let body = r#"{"choices": [{"message": {"tool_calls": [{"id": "1", "function":
//! #     {"name": "get_weather", "arguments": "{\"city\": \"Oslo\"}"}}]}}]}"#;
//! let turn = registry.dispatch(Format::Chat, body).await?; // runs every call in the response
//! assert_eq!(turn.into_messages()[1]["content"], "4 °C in Oslo");
//! # Ok::<(), Box<dyn std::error::Error>>(()) })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Begin with [the first steps](guide::start). [`tool`] has every option of the attribute, and the
//! [glossary](guide::glossary) explains our terms.
//!
//! | To | Read |
//! |---|---|
//! | Write tools | [Types](guide::types), [Many users](guide::many_users), [Testing](guide::testing), [Command line](guide::command_line), [Secrets](guide::secrets) |
//! | Run them in our loop | [Agents](guide::agents), [Providers](guide::providers), [Clouds](guide::clouds), [A chat product](guide::chat), [Vercel's `useChat`](guide::vercel) |
//! | Keep runs across crashes and hosts | [The store](guide::store), [Temporal](guide::temporal) |
//! | Run them elsewhere | [Your own client](guide::own_client), [Your own model or driver](guide::own_loop), [MCP](guide::mcp), [rig](guide::rig), [genai](guide::genai) |
//!
//! No feature is on by default. An item that needs one names it.
//!
//! | Feature | Adds |
//! |---|---|
//! | `agent` | `agent-core`, and models behind the providers' HTTP APIs |
//! | `agent-core` | The loop: `Agent`, `Conversation` and `Run`, with a scripted model or your own `Backend` |
//! | `collect` | `collect!()`, a registry of every `#[tool]` function in a module |
//! | `json-schema` | Dynamic tools whose schemas use `if`, `not`, look-around and the like |
//! | `search` | `Registry::search`, and routing by it |
//! | `snapshot` | `Snapshot`, and the diff that finds what breaks a call or lets a model do more |

#[doc(hidden)]
#[path = "tool/private/mod.rs"]
pub mod __private;
#[cfg(feature = "agent-core")]
mod agent;
mod error;
mod formats;
// The tests package compiles the code in these pages.
mod grounding;
#[cfg(all(doc, not(doctest)))]
pub mod guide;
mod inspect;
mod message;
mod registry;
mod secrets;
mod target;
mod tool;
mod trace;

/// For `#[derive(JsonSchema)]`, with `#[schemars(crate = "toolwright::schemars")]`.
pub use schemars;
#[doc = include_str!("tool/attribute.md")]
pub use toolwright_macros::tool;
pub use toolwright_schema::{ArgumentChange, Problem, ProblemKind, Repair, RepairKind};

/// (Feature `agent-core`)
#[cfg(feature = "agent-core")]
pub use self::agent::*;
pub use self::{
    error::{Error, ErrorKind},
    formats::*,
    grounding::Sources,
    inspect::*,
    message::*,
    registry::*,
    secrets::Secrets,
    tool::*,
};
