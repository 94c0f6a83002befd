//! The value that has been shown so far. It only grows.

use std::sync::Arc;

use serde_json::Value;

use super::change::{ArgumentChange, find, insert};

/// Each change repeats its path. So a value under a longer path comes whole, in one change.
const MAX_PATH_BYTES: usize = 512;

#[derive(Default)]
pub(super) struct Shown {
    /// `None` until the first change.
    value: Option<Value>,
    /// The changes since they were last taken.
    changes: Vec<ArgumentChange>,
    /// The places among them of the containers that have begun and ended since. They have no value yet.
    whole: Vec<usize>,
    /// How often changes have been taken.
    batch: usize,
}

/// Where in the changes a container began.
pub(super) struct Opening {
    batch: usize,
    place: usize,
}

pub(super) fn is_too_long(path: &[Value]) -> bool {
    path.iter().map(|part| part.as_str().map_or(4, |key| key.len() + 3)).sum::<usize>()
        > MAX_PATH_BYTES
}

impl Shown {
    /// Gives `None` if the value would replace another, or leave a gap in a list.
    pub fn set(&mut self, path: &[Value], value: Value) -> Option<Opening> {
        match &mut self.value {
            Some(whole) => insert(whole, path, value.clone())?,
            None => self.value = Some(value.clone()),
        }
        self.changes.push(ArgumentChange::Set { path: path.into(), value });
        Some(Opening { batch: self.batch, place: self.changes.len() - 1 })
    }

    pub fn append(&mut self, path: Arc<[Value]>, text: String) {
        let change = ArgumentChange::Append { path, text };
        self.value.iter_mut().for_each(|whole| change.apply(whole));
        change.add_to(&mut self.changes);
    }

    /// A container that begins and ends in one piece of text is one change.
    pub fn close(&mut self, Opening { batch, place }: Opening) {
        if batch == self.batch {
            self.changes.truncate(place + 1);
            self.whole.truncate(self.whole.partition_point(|inner| *inner < place));
            self.whole.push(place);
        }
    }

    pub fn take_changes(&mut self) -> Vec<ArgumentChange> {
        for place in self.whole.drain(..) {
            if let (ArgumentChange::Set { path, value }, Some(shown)) =
                (&mut self.changes[place], &mut self.value)
            {
                *value = find(shown, path).cloned().unwrap_or_default();
            }
        }
        self.batch += 1;
        std::mem::take(&mut self.changes)
    }

    pub fn missing_from(&self, decoded: &Value) -> Vec<ArgumentChange> {
        let mut changes = Vec::new();
        if self.value.as_ref() != Some(decoded) {
            add_missing(self.value.as_ref(), decoded, &mut Vec::new(), &mut changes);
        }
        changes
    }
}

fn add_missing(
    shown: Option<&Value>,
    decoded: &Value,
    path: &mut Vec<Value>,
    changes: &mut Vec<ArgumentChange>,
) {
    let can_descend = !is_too_long(path);
    let mut descend = |part: Value, shown: Option<&Value>, decoded: &Value| {
        path.push(part);
        add_missing(shown, decoded, path, changes);
        path.pop();
    };
    match (shown, decoded) {
        (Some(Value::Object(shown)), Value::Object(members))
            if can_descend && shown.keys().all(|key| members.contains_key(key)) =>
        {
            members
                .iter()
                .for_each(|(key, value)| descend(key.as_str().into(), shown.get(key), value));
        }
        (Some(Value::Array(shown)), Value::Array(items))
            if can_descend && shown.len() <= items.len() =>
        {
            items.iter().enumerate().for_each(|(at, item)| descend(at.into(), shown.get(at), item));
        }
        _ if shown == Some(decoded) => {}
        (Some(Value::String(shown)), Value::String(text)) if text.starts_with(shown) => {
            changes.push(ArgumentChange::Append {
                path: path.as_slice().into(),
                text: text[shown.len()..].to_owned(),
            });
        }
        _ => changes
            .push(ArgumentChange::Set { path: path.as_slice().into(), value: decoded.clone() }),
    }
}
