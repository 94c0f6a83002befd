//! Lets the tests and the fuzzer tell the two decoders apart, which users never need to.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::Registry;
use crate::{formats::Format, tool::Call};

/// The same registry, with every call left to the checker.
pub fn without_one_pass(mut registry: Registry) -> Registry {
    registry.limits.decoding.one_pass = false;
    registry
}

/// Whether the one-pass decoder takes this call. Nothing runs.
pub fn takes_one_pass(registry: &Registry, format: Format, name: &str, arguments: &str) -> bool {
    registry.get(name).is_some_and(|tool| {
        let (call, view) = (Call::for_test(name), registry.json_view(tool, None));
        let settings = registry.limits.decoding;
        let decode = || tool.0.body.decode(format, arguments, settings, &call, view);
        catch_unwind(AssertUnwindSafe(decode)).is_ok_and(|it| it.is_ok_and(|it| it.is_plain_json))
    })
}
