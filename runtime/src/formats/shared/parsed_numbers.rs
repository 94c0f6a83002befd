//! Arguments that another library has parsed.

use serde_json::Value;

use crate::error::{Error, ErrorKind};

/// From here on, an `f64` does not hold every integer.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Looks for a number that an SDK or a framework may have rounded when it parsed a call's arguments.
/// Deny such a call with the error's message, which tells the model what to do.
///
/// A huge number with few digits, such as `6.02e23`, is taken as written. The rounding of 10²⁰ + 1
/// or of a long fraction cannot be seen, so hand over the model's own text wherever you have it.
///
/// ```
/// let arguments = serde_json::from_str(r#"{"id": 123456789012345678901234567890}"#)?;
/// assert!(toolwright::check_parsed_numbers(&arguments).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::MalformedCall`] for a number over 2⁵³ that is no 64-bit integer and has more than 15 digits.
pub fn check_parsed_numbers(arguments: &Value) -> Result<(), Error> {
    match arguments {
        Value::Array(items) => items.iter().try_for_each(check_parsed_numbers),
        Value::Object(members) => members.values().try_for_each(check_parsed_numbers),
        Value::Number(number) if number.is_f64() && number.as_f64().is_some_and(may_be_rounded) => {
            let message =
                format!("The number near {number} has too many digits. Write it as a string.");
            Err(Error::new(ErrorKind::MalformedCall, message))
        }
        _ => Ok(()),
    }
}

fn may_be_rounded(number: f64) -> bool {
    let written = format!("{number:e}");
    let digits = written.chars().take_while(|c| *c != 'e').filter(char::is_ascii_digit).count();
    number.abs() >= INEXACT && digits > f64::DIGITS as usize
}
