use std::time::Duration;

use toolwright_schema::DecodeSettings;

use crate::target::IS_BARE_WASM;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub decoding: DecodeSettings,
    pub calls_per_turn: usize,
    pub concurrency: u32,
    pub result_bytes: usize,
    pub data_bytes: usize,
    pub timeout: Option<Duration>,
    pub trace_content: bool,
}

impl Limits {
    pub const DEFAULT: Self = Self {
        // One pass can hand a type a part of arguments that are then refused, and catches its panic.
        decoding: DecodeSettings { one_pass: !IS_BARE_WASM, ..DecodeSettings::DEFAULT },
        calls_per_turn: 128,
        concurrency: 16,
        result_bytes: 64 << 10,
        data_bytes: 8 << 20,
        timeout: None,
        trace_content: false,
    };
}
