//! One step by which the arguments of a call grow.

use std::sync::Arc;

use serde_core::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, map::Entry};

/// One step by which the arguments of a call grow while a model writes them, in natural JSON.
///
/// A path lists the keys and list positions that lead to a value. It is empty for the whole. A change
/// serialises as `{"path": [..], "value": ..}` or `{"path": [..], "append": ".."}`.
#[derive(Clone, Debug, PartialEq)]
pub enum ArgumentChange {
    /// A new value. A string, a list or an object can still grow, and any other value is final.
    Set {
        /// Where the value goes. In a list, that is the next position.
        path: Arc<[Value]>,
        /// The value so far.
        value: Value,
    },
    /// More of a string.
    Append {
        /// Where the string is.
        path: Arc<[Value]>,
        /// What follows its text so far.
        text: String,
    },
}

impl ArgumentChange {
    /// Where the change applies.
    pub fn path(&self) -> &[Value] {
        let (Self::Set { path, .. } | Self::Append { path, .. }) = self;
        path
    }

    /// Applies the change to the arguments so far. Begin with `Value::Null`, and apply each change
    /// in its order. A change that does not fit `arguments` does nothing.
    pub fn apply(&self, arguments: &mut Value) {
        match self {
            Self::Set { path, value } => {
                if let Some(place) = find(arguments, path) {
                    place.clone_from(value);
                } else {
                    insert(arguments, path, value.clone());
                }
            }
            Self::Append { path, text } => {
                if let Some(Value::String(so_far)) = find(arguments, path) {
                    so_far.push_str(text);
                }
            }
        }
    }

    /// Adds this change to a list, as a part of the last one if both are about the same string.
    pub fn add_to(self, changes: &mut Vec<Self>) {
        match (changes.last_mut(), &self) {
            (
                Some(
                    Self::Set { path: earlier, value: Value::String(so_far) }
                    | Self::Append { path: earlier, text: so_far },
                ),
                Self::Append { path, text },
            ) if earlier == path => so_far.push_str(text),
            _ => changes.push(self),
        }
    }
}

pub(super) fn find<'a>(whole: &'a mut Value, path: &[Value]) -> Option<&'a mut Value> {
    path.iter().try_fold(whole, |value, part| match part {
        Value::String(key) => value.get_mut(key),
        position => value.get_mut(usize::try_from(position.as_u64()?).ok()?),
    })
}

/// Adds a key that is new, or the next item of a list. Gives `None` for any other place.
pub(super) fn insert(whole: &mut Value, path: &[Value], value: Value) -> Option<()> {
    let (last, parent) = path.split_last()?;
    match (find(whole, parent)?, last) {
        (Value::Object(members), Value::String(key)) => match members.entry(key) {
            Entry::Vacant(place) => _ = place.insert(value),
            Entry::Occupied(_) => return None,
        },
        (Value::Array(items), position) if *position == items.len() => items.push(value),
        _ => return None,
    }
    Some(())
}

impl Serialize for ArgumentChange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(Some(2))?;
        object.serialize_entry("path", self.path())?;
        match self {
            Self::Set { value, .. } => object.serialize_entry("value", value)?,
            Self::Append { text, .. } => object.serialize_entry("append", text)?,
        }
        object.end()
    }
}
