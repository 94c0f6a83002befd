//! Any schema is refused, or can be rendered, documented, linted and called. Arguments follow a tab.
#![no_main]

use futures_util::FutureExt;
use toolwright::{Format, Output, Registry, Tool};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (schema, arguments) = text.split_once('\t').unwrap_or((text, "{}"));
    let Ok(schema) = serde_json::from_str(schema) else { return };
    let answer = |arguments, _| async { Ok(Output::json(arguments)) };
    let Ok(tool) = Tool::dynamic("t", "Answer.", schema, answer) else { return };
    let registry = Registry::new([tool]).unwrap();
    assert!(registry.markdown().contains("## `t`"));
    for format in Format::ALL {
        assert_eq!(registry.definitions(*format).iter().next().unwrap().schema()["type"], "object");
        registry.lint(*format);
        registry.call(*format, "t", arguments).now_or_never().unwrap();
    }
});
