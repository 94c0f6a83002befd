//! Lets the tests and the fuzzer tell the two decoders apart, which users never need to.

use super::Registry;
use crate::format::Format;

/// The same registry, with every call left to the checker.
pub fn without_one_pass(mut registry: Registry) -> Registry {
    registry.limits.decoding.one_pass = false;
    registry
}

/// Whether the one-pass decoder takes this call. Nothing runs.
pub fn takes_one_pass(registry: &Registry, format: Format, name: &str, arguments: &str) -> bool {
    let tool = registry.get(name).filter(|tool| !registry.is_watched(&tool.0.layers));
    tool.is_some_and(|tool| registry.decode_unguarded(tool, format, arguments).is_some())
}
