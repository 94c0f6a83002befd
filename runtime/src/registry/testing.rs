//! Lets the tests and the fuzzer tell the two decoders apart, which users never need to.

use super::Registry;
use crate::formats::Format;

/// The same registry, with every call left to the checker.
pub fn without_one_pass(mut registry: Registry) -> Registry {
    registry.limits.decoding.one_pass = false;
    registry
}

/// Whether the one-pass decoder takes this call. Nothing runs but the approval rules.
pub fn takes_one_pass(registry: &Registry, format: Format, name: &str, arguments: &str) -> bool {
    let mut prepared = registry.undecoded(registry.get(name), name, None);
    registry.decode_into_in_one_pass(&mut prepared, format, arguments).is_some()
}
