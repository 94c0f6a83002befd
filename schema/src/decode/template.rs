//! The refused arguments as a template for the retry, with a gap for each wrong or missing value.
//!
//! A small model that is only told what was wrong sends the same call again. It does fill in a template.
//! A gap that only says "a string" gets "unknown", and one that lists an enum gets its first value. So
//! the gap for a missing value points to the user's words, and an abbreviated value is written out.

use super::{Node, tree::address};

/// Longer arguments get no template, since one with a shortened value would be copied as it is.
const MAX_BYTES: usize = 500;

/// What one problem changes in the template.
pub(super) enum Edit {
    /// Puts a gap in the value's place. The text says what is expected there.
    Replace(String),
    /// Puts this string in the value's place.
    Set(String),
    /// Adds a member with this name to the object, and a gap as its value.
    Add(String),
    /// Gives the key this name.
    Rename(String),
    Remove,
}

pub(super) struct Template {
    pub text: String,
    pub has_gaps: bool,
}

/// `edits` has the address of each edit's node. There is no template unless it shows them all.
pub(super) fn template(root: &Node, edits: &[(usize, &Edit)]) -> Option<Template> {
    let mut writer = Writer { edits, shown: 0, text: String::new(), has_gaps: false };
    writer.value(root)?;
    let is_whole = writer.shown == edits.len() && writer.text.starts_with('{');
    is_whole.then_some(Template { text: writer.text, has_gaps: writer.has_gaps })
}

struct Writer<'a> {
    edits: &'a [(usize, &'a Edit)],
    shown: usize,
    text: String,
    has_gaps: bool,
}

impl<'a> Writer<'a> {
    fn edits_at(&self, node: &Node) -> impl Iterator<Item = &'a Edit> + use<'a> {
        let node = address(node);
        self.edits.iter().filter(move |(at, _)| *at == node).map(|(_, edit)| *edit)
    }

    fn value(&mut self, node: &Node) -> Option<()> {
        match self.edits_at(node).next() {
            Some(Edit::Replace(expected)) => {
                self.shown += 1;
                return self.gap(expected);
            }
            Some(Edit::Set(meant)) => {
                self.shown += 1;
                return self.string(meant);
            }
            _ => {}
        }
        match node {
            Node::Object(members) => self.object(node, members),
            Node::Array(items) => {
                self.push("[")?;
                for item in items {
                    self.comma()?;
                    self.value(item)?;
                }
                self.push("]")
            }
            Node::String(quoted) => self.string(&quoted.text),
            Node::Number(digits) => self.push(digits),
            _ => self.push(&node.to_string()),
        }
    }

    fn object(&mut self, node: &Node, members: &[(Node, Node)]) -> Option<()> {
        self.push("{")?;
        let (mut new_names, mut removed) = (Vec::new(), Vec::new());
        for (key, value) in members {
            let edit = self.edits_at(key).next();
            self.shown += usize::from(edit.is_some());
            match edit {
                None => self.key(key.as_str()?)?,
                Some(Edit::Remove) => {
                    removed.push((key, value));
                    continue;
                }
                Some(Edit::Rename(name)) if !new_names.contains(&name) => {
                    new_names.push(name);
                    self.key(name)?;
                }
                Some(_) => return None,
            }
            self.value(value)?;
        }
        // The missing value may be the one that came under an unknown name.
        let reminder = match removed[..] {
            [(key, value)] => format!("; you wrote {key}: {value}"),
            _ => String::new(),
        };
        for edit in self.edits_at(node) {
            let Edit::Add(name) = edit else { return None };
            self.shown += 1;
            if !new_names.contains(&name) {
                self.key(name)?;
                self.gap(&format!("the {name} that the user gave{reminder}"))?;
            }
        }
        self.push("}")
    }

    fn gap(&mut self, text: &str) -> Option<()> {
        self.has_gaps = true;
        self.push(&format!("<{text}>"))
    }

    fn key(&mut self, name: &str) -> Option<()> {
        self.comma()?;
        self.string(name)?;
        self.push(": ")
    }

    fn comma(&mut self) -> Option<()> {
        self.push(if self.text.ends_with(['{', '[']) { "" } else { ", " })
    }

    fn string(&mut self, text: &str) -> Option<()> {
        (text.len() <= MAX_BYTES).then_some(())?;
        self.push(&serde_json::Value::from(text).to_string())
    }

    fn push(&mut self, text: &str) -> Option<()> {
        (self.text.len() + text.len() <= MAX_BYTES).then(|| self.text.push_str(text))
    }
}
