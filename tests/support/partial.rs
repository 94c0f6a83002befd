//! Checks what is shown of arguments while they arrive.

use serde_json::Value;
use toolwright::{ArgumentChange, Format, Registry};

/// Feeds `text` in pieces of about the sizes that `size` gives, and gives the whole arguments. It
/// panics if a change replaces what was shown, or if the changes do not add up to the whole.
#[track_caller]
pub fn read_in_pieces(
    tools: &Registry,
    format: Format,
    name: &str,
    text: &str,
    mut size: impl FnMut() -> usize,
) -> Option<Value> {
    let (mut reader, mut rest, mut changes) =
        (tools.argument_reader(format, name), text, Vec::new());
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(size()));
        changes.extend(reader.push(piece));
        rest = after;
    }
    let (last, whole) = reader.finish().unzip();
    changes.extend(last.into_iter().flatten());
    let shown = add_up(&changes)
        .unwrap_or_else(|| panic!("{text} in {format} takes a change back: {changes:?}"));
    assert!(
        whole.as_ref().is_none_or(|whole| *whole == shown),
        "{text} in {format} is shown as {shown}"
    );
    whole
}

/// What the changes add up to, or `None` if one replaces a value or has no place.
pub fn add_up(changes: &[ArgumentChange]) -> Option<Value> {
    let mut shown = Value::Null;
    for (count, change) in changes.iter().enumerate() {
        let exists = |shown: &Value| at(shown, change.path()).is_some();
        let existed = count > 0 && exists(&shown);
        change.apply(&mut shown);
        if existed != matches!(change, ArgumentChange::Append { .. }) || !exists(&shown) {
            return None;
        }
    }
    Some(shown)
}

fn at<'a>(whole: &'a Value, path: &[Value]) -> Option<&'a Value> {
    path.iter().try_fold(whole, |value, part| match part {
        Value::String(key) => value.get(key),
        position => value.get(position.as_u64()? as usize),
    })
}
