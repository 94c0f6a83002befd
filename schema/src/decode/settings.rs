//! The limits of decoding.

/// What a decoder accepts.
#[derive(Clone, Copy, Debug)]
pub struct DecodeSettings {
    /// The length of the longest text.
    pub max_bytes: usize,
    /// The most arrays and objects that may be inside one another.
    pub max_depth: usize,
    /// Whether a slip with exactly one reading is repaired.
    pub repairs: bool,
    /// Whether the one-pass decoder is tried first. Only tests turn it off.
    pub one_pass: bool,
}

impl DecodeSettings {
    /// Text of 4 MiB and 64 levels, with repairs.
    pub const DEFAULT: Self =
        Self { max_bytes: 4 << 20, max_depth: 64, repairs: true, one_pass: true };
    pub(crate) const EXACT: Self = Self { repairs: false, ..Self::DEFAULT };
    /// The highest `max_depth`. serde_json stops at 128, and saved data adds a few levels around a
    /// value.
    pub const DEEPEST: usize = 100;
}
