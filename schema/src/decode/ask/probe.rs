//! Makes up natural arguments, gives them to serde, and records its reply.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde_json::Value;

use crate::{
    decode::{
        Input, Natural, NaturalValue, Trial,
        ask::{
            complaints::{self, Complaints},
            heard::{self, Heard},
        },
        tree::address,
    },
    examples::made_up_value,
    json::Json,
    shape::{Field, Kind, Object, Schema, Shape},
};

const MAX_TRIES: usize = 10_000;
const MAX_NODES: usize = 500;

/// A name that no type has.
pub(super) const NONSENSE: &str = "\0";
/// Stands for an integer that is the index of no variant.
pub(super) const INDEX: &str = "\0index";
/// Starts the string whose readings are recorded.
pub(super) const WATCH: &str = "\0watch";
/// Starts a map's key that is an integer.
pub(super) const INTEGER: &str = "\0integer";

/// Puts a value at its place in made-up arguments.
pub(super) type Surround<'a> = &'a dyn Fn(Json) -> Json;

pub(super) struct Prober<'a> {
    /// A natural or a lowered schema.
    pub schema: &'a Schema,
    /// Values from a real call, by the address of their field. A type may refuse a made-up one.
    pub written: HashMap<usize, Value>,
    trial: Trial<'a>,
    tries: Cell<usize>,
    made_up: RefCell<HashMap<usize, Json>>,
}

impl<'a> Prober<'a> {
    pub fn new(schema: &'a Schema, trial: Trial<'a>) -> Self {
        let (written, tries, made_up) = Default::default();
        Self { schema, written, trial, tries, made_up }
    }

    /// Whether a question went unanswered, because there were too many.
    pub fn is_spent(&self) -> bool {
        self.tries.get() > MAX_TRIES
    }

    /// Decodes the arguments, for a question about the field or variant `about`.
    pub fn ask(&self, about: &str, arguments: impl FnOnce() -> Json) -> (Complaints, Heard) {
        self.tries.set(self.tries.get() + 1);
        if self.is_spent() {
            return Default::default();
        }
        let (arguments, mut watched) = (arguments(), 0);
        let natural = natural(&arguments, &mut watched);
        // A type may panic on a made-up value.
        let decode = || catch_unwind(AssertUnwindSafe(|| (self.trial)(Input::checked(&natural))));
        let heard = Heard { about: about.to_owned(), watched, ..Heard::default() };
        let (heard, complaints) = complaints::record(|| heard::listen(heard, || drop(decode())));
        (complaints, heard)
    }

    /// The object with `members` in place of the field `instead_of`.
    ///
    /// Tags go first, so that serde need not buffer. The other required fields go last, because
    /// serde stops at the first made-up value that a type refuses.
    pub fn object(&self, object: &Object, instead_of: &str, members: Vec<(String, Json)>) -> Json {
        let others =
            object.fields.iter().filter(|it| it.required && it.natural_name() != instead_of);
        let (tags, others): (Vec<_>, Vec<_>) = others.partition(|it| it.shape.constant().is_some());
        let member = |field: &Field| (field.natural_name().to_owned(), self.value_of(field));
        let (tags, others) = (tags.into_iter().map(member), others.into_iter().map(member));
        Json::Object(tags.chain(members).chain(others).collect())
    }

    pub fn value_of(&self, field: &Field) -> Json {
        let written = self.written.get(&address(field));
        written.map_or_else(|| self.least(&field.shape), |value| value.clone().into())
    }

    /// A small natural value of this shape.
    pub fn least(&self, shape: &Shape) -> Json {
        let make = || self.make(shape, &mut Vec::new(), &mut 0).unwrap_or(Value::Null.into());
        self.made_up.borrow_mut().entry(address(shape)).or_insert_with(make).clone()
    }

    /// `inside` has the definitions that are being made, none of which may contain itself.
    fn make(&self, shape: &Shape, inside: &mut Vec<usize>, nodes: &mut usize) -> Option<Json> {
        *nodes += 1;
        let is_too_large = *nodes > MAX_NODES;
        let mut make = |shape| self.make(shape, inside, nodes);
        let mut list = |shapes: &mut dyn Iterator<Item = _>| {
            shapes.map(&mut make).collect::<Option<_>>().map(Json::Array)
        };
        match &shape.kind {
            _ if shape.nullable => Some(Value::Null.into()),
            _ if is_too_large => None,
            Kind::List(items) => list(&mut items.positions().take(items.length.min)),
            Kind::Tuple(items) => list(&mut items.iter()),
            Kind::Positions(object) => list(&mut object.fields.iter().map(|field| &field.shape)),
            Kind::Entries(_) => Some(Json::Object(Vec::new())),
            Kind::JsonText(inner) => make(inner),
            Kind::Wrapped(object) => make(&object.fields[0].shape),
            Kind::Union(union) => union.branches.iter().find_map(make),
            Kind::Object(object) => {
                let required = object.fields.iter().filter(|field| field.required);
                let members = required.map(|it| Some((it.natural_name().into(), make(&it.shape)?)));
                members.collect::<Option<_>>().map(Json::Object)
            }
            Kind::Ref(index) if inside.contains(index) => None,
            Kind::Ref(index) => {
                inside.push(*index);
                let made = self.make(self.schema.resolve(shape), inside, nodes);
                inside.pop();
                made
            }
            _ => made_up_value(self.schema, shape, false, 0),
        }
    }
}

/// The value as serde gets it. `watched` gets the address of the string that [`WATCH`] marks.
fn natural<'a>(json: &'a Json, watched: &mut usize) -> Natural<'a> {
    Natural::detached(match json {
        Json::Leaf(value) => return leaf(value, watched),
        Json::Shared(json) => return natural(json, watched),
        Json::Array(items) => {
            NaturalValue::Seq(items.iter().map(|item| natural(item, watched)).collect())
        }
        Json::Object(members) => {
            let entries =
                members.iter().map(|(key, it)| (text(key, watched), natural(it, watched)));
            entries.collect::<Vec<_>>().into()
        }
    })
}

fn leaf<'a>(value: &'a Value, watched: &mut usize) -> Natural<'a> {
    Natural::detached(match value {
        Value::Null => NaturalValue::Null,
        Value::Bool(value) => NaturalValue::Bool(*value),
        Value::Number(number) => (number.as_i128().map(NaturalValue::Signed))
            .unwrap_or(NaturalValue::Float(number.as_f64().unwrap_or_default())),
        Value::String(string) => return text(string, watched),
        Value::Array(items) => {
            NaturalValue::Seq(items.iter().map(|it| leaf(it, watched)).collect())
        }
        Value::Object(members) => {
            let entries = members.iter().map(|(key, it)| (text(key, watched), leaf(it, watched)));
            entries.collect::<Vec<_>>().into()
        }
    })
}

fn text<'a>(text: &'a str, watched: &mut usize) -> Natural<'a> {
    let integer = text.strip_prefix(INTEGER).and_then(|digits| digits.parse().ok());
    let marked = text.strip_prefix(WATCH).inspect(|text| *watched = text.as_ptr().addr());
    Natural::detached(match integer {
        _ if text == INDEX => NaturalValue::Signed(u32::MAX.into()),
        Some(integer) => NaturalValue::Signed(integer),
        None => NaturalValue::Str(marked.unwrap_or(text)),
    })
}
