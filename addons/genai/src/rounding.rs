//! Finds a number that genai may have rounded when it parsed the arguments.

use serde_json::Value;

/// From here on, an `f64` does not hold every integer.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Why the call must not run. A huge number with few digits, such as `6.02e23`, is taken as written.
pub(crate) fn refusal(arguments: &Value) -> Option<String> {
    match arguments {
        Value::Array(items) => items.iter().find_map(refusal),
        Value::Object(members) => members.values().find_map(refusal),
        other => {
            let size = other.as_f64().filter(|_| other.is_f64())?.abs();
            let digits = format!("{size:e}").split('e').next()?.replace('.', "").len();
            (size >= INEXACT && digits > f64::DIGITS as usize).then(|| {
                format!("The number near {other} has too many digits. Write it as a string.")
            })
        }
    }
}
