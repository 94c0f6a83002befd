#![doc = include_str!("../README.md")]

mod response;
mod results;
mod tools;

pub use self::tools::RegistryTools;
