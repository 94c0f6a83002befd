//! Writes the changes to a call's arguments as growing JSON text, which is what the protocol streams.

use serde_json::Value;
use toolwright::ArgumentChange;

#[derive(Default)]
pub(crate) struct InputText {
    /// The values whose end has not been written, outermost first.
    open: Vec<Open>,
    /// The path of the innermost open value.
    path: Vec<Value>,
    has_begun: bool,
    /// A change was about a value that is closed. The whole arguments follow in any case.
    has_stopped: bool,
}

struct Open {
    closing: char,
    is_empty: bool,
}

impl InputText {
    /// The text that follows what was written so far.
    pub fn write(&mut self, changes: &[ArgumentChange]) -> String {
        let mut text = String::new();
        for change in changes {
            self.has_stopped = self.has_stopped || self.write_one(change, &mut text).is_none();
        }
        text
    }

    fn write_one(&mut self, change: &ArgumentChange, text: &mut String) -> Option<()> {
        let (path, value) = match change {
            ArgumentChange::Append { path, text: more } => {
                self.open.last().filter(|open| open.closing == '"' && **path == self.path)?;
                let quoted = Value::from(&**more).to_string();
                text.push_str(&quoted[1..quoted.len() - 1]);
                return Some(());
            }
            ArgumentChange::Set { path, value } => (path, value),
        };
        match path.split_last() {
            Some((last, parent)) => self.begin_member(parent, last, text)?,
            None if self.has_begun => return None,
            None => self.has_begun = true,
        }
        let mut written = value.to_string();
        // A string, or a container that begins empty, may still grow.
        if value.is_string() || written == "{}" || written == "[]" {
            self.open.extend(written.pop().map(|closing| Open { closing, is_empty: true }));
            self.path = path.to_vec();
        }
        text.push_str(&written);
        Some(())
    }

    /// Closes what is open inside `parent`, and writes the comma and the key.
    fn begin_member(&mut self, parent: &[Value], key: &Value, text: &mut String) -> Option<()> {
        if self.open.is_empty() || !self.path.starts_with(parent) {
            return None;
        }
        text.extend(self.open.drain(parent.len() + 1..).rev().map(|open| open.closing));
        self.path.truncate(parent.len());
        if !std::mem::replace(&mut self.open.last_mut()?.is_empty, false) {
            text.push(',');
        }
        if key.is_string() {
            text.push_str(&format!("{key}:"));
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn set(path: Value, value: Value) -> ArgumentChange {
        ArgumentChange::Set { path: path.as_array().unwrap().as_slice().into(), value }
    }

    #[test]
    fn changes_in_their_order_are_the_start_of_the_json_and_a_late_one_is_left_out() {
        let append = ArgumentChange::Append {
            path: [json!("rows"), json!(1), json!("a\"")].into(),
            text: "\n".into(),
        };
        let changes = [
            set(json!([]), json!({})),
            set(json!(["rows"]), json!([])),
            set(json!(["rows", 0]), json!({"n": 1})),
            set(json!(["rows", 1]), json!({})),
            set(json!(["rows", 1, "a\""]), json!("x")),
            append,
            set(json!(["n"]), json!(2)),
            set(json!(["rows", 0, "default"]), json!(3)),
            set(json!(["late"]), json!(4)),
        ];
        assert_eq!(
            InputText::default().write(&changes),
            r#"{"rows":[{"n":1},{"a\"":"x\n"}],"n":2"#
        );
    }
}
