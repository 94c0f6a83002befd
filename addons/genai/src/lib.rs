#![doc = include_str!("../README.md")]

mod response;
mod results;
mod rounding;
mod tools;

pub use self::tools::RegistryTools;
