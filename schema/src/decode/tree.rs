//! The arguments exactly as they were written. `Value` would lose repeated keys and digits.

use std::{
    cell::{Cell, OnceCell},
    fmt,
};

use serde_core::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::{
    shape::Types,
    text::{clip, quote},
};

pub(crate) enum Node {
    Null,
    Bool(bool),
    Integer(i64),
    /// The digits of any other number.
    Number(Box<str>),
    String(Quoted),
    Array(Box<[Node]>),
    /// Each key is a `String` node.
    Object(Box<[(Node, Node)]>),
}

pub(crate) struct Quoted {
    pub text: Box<str>,
    /// How many more levels JSON inside this string may have.
    pub depth_left: usize,
    /// The text read as JSON, once something has asked for that.
    pub embedded: OnceCell<Box<Result<Parsed, Flaw>>>,
}

pub(crate) struct Parsed {
    pub node: Node,
    /// Control characters had to be escaped.
    pub escaped: bool,
}

/// Why some text is not one JSON value.
pub(crate) enum Flaw {
    CutOff,
    TooDeep,
    Trailing,
    Syntax(String),
}

impl Node {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(quoted) => Some(&quoted.text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &Node)> {
        let members = if let Self::Object(members) = self { &members[..] } else { &[] };
        members.iter().map(|(key, value)| (key.as_str().unwrap_or_default(), value))
    }

    pub fn member(&self, name: &str) -> Option<&Node> {
        self.members().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub fn types(&self) -> Types {
        match self {
            Self::Null => Types::NULL,
            Self::Bool(_) => Types::BOOLEAN,
            Self::Integer(_) | Self::Number(_) => Types::NUMBER,
            Self::String(_) => Types::STRING,
            Self::Array(_) => Types::ARRAY,
            Self::Object(_) => Types::OBJECT,
        }
    }
}

/// Identifies a node, or a part of a schema, for as long as it stays in place.
pub(super) fn address<T>(place: &T) -> usize {
    std::ptr::from_ref(place).addr()
}

/// What arrived, in a few words.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Number(digits) => f.write_str(&clip(digits, 60)),
            Self::String(Quoted { text, .. }) if text.len() > 60 => {
                write!(f, "{} ({} characters)", quote(text), text.chars().count())
            }
            Self::String(Quoted { text, .. }) => f.write_str(&quote(text)),
            Self::Array(items) if items.len() == 1 => f.write_str("an array of 1 item"),
            Self::Array(items) => write!(f, "an array of {} items", items.len()),
            Self::Object(members) => {
                let mut keys: Vec<_> = self.members().take(4).map(|(key, _)| quote(key)).collect();
                keys.extend((members.len() > 4).then(|| "…".to_owned()));
                write!(f, "an object {{{}}}", keys.join(", "))
            }
        }
    }
}

pub(super) fn parse(text: &str, max_depth: usize) -> Result<Node, Flaw> {
    let (unread, too_deep) = (Cell::new(text), Cell::new(false));
    let mut json = serde_json::Deserializer::from_str(text);
    let seed = Seed { unread: &unread, too_deep: &too_deep, depth_left: max_depth };
    let node = seed.deserialize(&mut json).map_err(|error| match error {
        _ if too_deep.get() => Flaw::TooDeep,
        _ if error.is_eof() => Flaw::CutOff,
        _ => Flaw::Syntax(error.to_string()),
    })?;
    json.end().map_err(|_| Flaw::Trailing)?;
    Ok(node)
}

/// serde cannot peek, so this follows the parser through the text to see what kind of value comes
/// next. A scalar is then taken as raw text, with all its digits.
#[derive(Clone, Copy)]
struct Seed<'a, 'de> {
    unread: &'a Cell<&'de str>,
    too_deep: &'a Cell<bool>,
    depth_left: usize,
}

impl<'de> DeserializeSeed<'de> for Seed<'_, 'de> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Node, D::Error> {
        let unread =
            self.unread.get().trim_start_matches([' ', '\t', '\r', '\n', ',', ':', ']', '}']);
        if let Some(inside) = unread.strip_prefix(['[', '{']) {
            self.unread.set(inside);
            let Some(depth_left) = self.depth_left.checked_sub(1) else {
                self.too_deep.set(true);
                return Err(de::Error::custom("too deep"));
            };
            return json.deserialize_any(Self { depth_left, ..self });
        }
        let raw = <&RawValue as de::Deserialize>::deserialize(json)?.get();
        self.unread.set(unread.get(raw.len()..).unwrap_or_default());
        Ok(match raw {
            "null" => Node::Null,
            "true" | "false" => Node::Bool(raw == "true"),
            _ if raw.starts_with('"') => Node::String(Quoted {
                text: serde_json::from_str(raw).map_err(de::Error::custom)?,
                depth_left: self.depth_left,
                embedded: OnceCell::new(),
            }),
            _ => match raw.parse() {
                Ok(integer) if raw != "-0" => Node::Integer(integer),
                _ => Node::Number(raw.into()),
            },
        })
    }
}

impl<'de> Visitor<'de> for Seed<'_, 'de> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| seq.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Node::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let members = std::iter::from_fn(|| map.next_entry_seed(self, self).transpose());
        members.collect::<Result<_, _>>().map(Node::Object)
    }
}
