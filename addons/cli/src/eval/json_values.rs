//! Splits a file of cases into its JSON values, however they are laid out.

use serde_json::{Deserializer, value::RawValue};

/// Each value with the number of its first line, or why the text there is no JSON. The items of an
/// array count as values. After an error, reading goes on at the next line.
pub(super) fn values(text: &str) -> impl Iterator<Item = (usize, Result<&str, String>)> {
    let mut rest = text;
    let found = std::iter::from_fn(move || {
        let start = rest.trim_start();
        let parsed = Deserializer::from_str(start).into_iter::<&RawValue>().next()?;
        Some(match parsed.map(RawValue::get) {
            Ok(json) => {
                rest = &start[json.len()..];
                let items = serde_json::from_str::<Vec<&RawValue>>(json);
                let all = items
                    .map_or(vec![json], |items| items.into_iter().map(RawValue::get).collect());
                all.into_iter().map(|json| (json, Ok(json))).collect()
            }
            Err(cause) => {
                rest = start.split_once('\n').map_or("", |(_, after)| after);
                let problem = match start.starts_with(['{', '[']) {
                    true if cause.line() == 1 => {
                        format!("{} at column {}", without_place(&cause), cause.column())
                    }
                    true => format!(
                        "the JSON that begins here is not complete or not valid: {}",
                        without_place(&cause)
                    ),
                    false => "a case is a JSON object; remove any comment or code fence".to_owned(),
                };
                vec![(start, Err(problem))]
            }
        })
    });
    let (mut counted, mut line) = (0, 1);
    found.flatten().map(move |(place, value)| {
        let offset = place.as_ptr().addr() - text.as_ptr().addr();
        line += text[counted..offset].matches('\n').count();
        counted = offset;
        (line, value)
    })
}

/// serde's message, less a place that counts from the start of one value.
pub(super) fn without_place(cause: &serde_json::Error) -> String {
    let message = cause.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(words, _)| words).to_owned()
}
