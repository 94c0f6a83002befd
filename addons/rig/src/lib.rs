#![doc = include_str!("../README.md")]

mod content;
mod hook;
mod import;
mod tools;

pub use self::{
    import::{import_dynamic_tool, import_tool},
    tools::{AgentBuilderExt, RegistryTools},
};
