//! The adapters that most tools need.

use std::{fmt::Display, str::FromStr, time::Duration};

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Adapter, Reversible};

/// A [`Duration`] as a number of seconds, such as `30` or `0.5`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "In seconds.")]
pub struct Seconds(#[schemars(range(min = 0))] f64);

impl Adapter<Duration> for Seconds {
    fn decode(self) -> Result<Duration, String> {
        Duration::try_from_secs_f64(self.0)
            .map_err(|_| "this number of seconds is out of range".into())
    }
}

impl Reversible<Duration> for Seconds {
    fn encode(duration: &Duration) -> Self {
        Self(duration.as_secs_f64())
    }
}

/// A [`Duration`] as text with units, such as `"30s"`, `"1.5h"` or `"2 days"`. It takes no
/// `min` or `max`: for those, use [`Seconds`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "A duration with its unit, such as 30s, 5m or 1h 30m.")]
pub struct DurationText(String);

impl Adapter<Duration> for DurationText {
    fn decode(self) -> Result<Duration, String> {
        let advice = "expected a duration with a unit (ms, s, m, h or d), such as \"30s\"";
        // `5M` would be five months, and is as likely to mean minutes.
        let has_capital = self.0.contains(|c: char| c.is_ascii_uppercase());
        // humantime panics on a sum at the very end of the range.
        let is_huge = self.0.len() > 64
            || self.0.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 10);
        if has_capital || is_huge {
            return Err(advice.into());
        }
        humantime::parse_duration(self.0.trim()).map_err(|_| advice.into())
    }
}

impl Reversible<Duration> for DurationText {
    fn encode(duration: &Duration) -> Self {
        Self(humantime::format_duration(*duration).to_string())
    }
}

/// Bytes in standard Base64, with or without padding: a `Vec<u8>`, an array, or the like.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "Bytes in Base64.")]
pub struct Base64(String);

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[diagnostic::do_not_recommend]
impl<T: TryFrom<Vec<u8>>> Adapter<T> for Base64 {
    fn decode(mut self) -> Result<T, String> {
        self.0.retain(|c| !c.is_ascii_whitespace());
        let bytes = BASE64.decode(&self.0).map_err(|_| "expected standard Base64")?;
        let length = bytes.len();
        T::try_from(bytes).map_err(|_| format!("these {length} bytes are not a valid value"))
    }
}

impl<T: TryFrom<Vec<u8>> + AsRef<[u8]>> Reversible<T> for Base64 {
    fn encode(bytes: &T) -> Self {
        Self(BASE64.encode(bytes))
    }
}

/// Any [`FromStr`] type as a string. The model reads the parser's error.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct Parsed(String);

#[diagnostic::do_not_recommend]
impl<T: FromStr<Err: Display>> Adapter<T> for Parsed {
    fn decode(self) -> Result<T, String> {
        self.0.parse().map_err(|error: T::Err| error.to_string())
    }
}

impl<T: FromStr<Err: Display> + Display> Reversible<T> for Parsed {
    fn encode(value: &T) -> Self {
        Self(value.to_string())
    }
}
