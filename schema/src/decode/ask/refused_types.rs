//! Finds where serde refuses the JSON type that a derived schema advertises.
//!
//! serde stops at its first error, which may be a type's own check of a made-up value. So each
//! position is tried alone, in arguments that hold nothing but the way to it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{
    decode::{DecodeSettings, Input, Natural, Trial, checked},
    examples::made_up_value,
    shape::{Field, Integer, Kind, Length, List, Object, Schema, Shape, noun},
};

const MAX_TRIES: usize = 5000;

/// A position where serde refuses the JSON type that the schema asks for.
pub struct RefusedType {
    /// The position, such as `guests[].email`.
    pub path: String,
    /// The JSON type, such as "an integer".
    pub noun: &'static str,
    /// Whether every valid value has this position.
    pub is_unavoidable: bool,
}

impl Schema {
    /// The positions of a derived schema whose JSON type serde refuses.
    pub fn refused_types(&self, trial: Trial<'_>) -> Vec<RefusedType> {
        let (tried, inside, found) = (self.clone(), Vec::new(), Vec::new());
        let mut search = Search { trial, schema: self, tried, inside, tries: 0, found };
        if self.derived {
            search.visit(&self.root, "", true, &|root| root);
        }
        search.found
    }
}

struct Search<'a> {
    trial: Trial<'a>,
    schema: &'a Schema,
    /// The same definitions, with the root of the last try.
    tried: Schema,
    /// The definitions that are being visited.
    inside: Vec<usize>,
    tries: usize,
    found: Vec<RefusedType>,
}

/// Gives a root that holds nothing but this shape, at the current position.
type Surround<'a> = &'a dyn Fn(Shape) -> Shape;

impl Search<'_> {
    fn visit(&mut self, shape: &Shape, path: &str, is_required: bool, surround: Surround<'_>) {
        let is_unavoidable = is_required && !shape.nullable;
        match &shape.kind {
            _ if self.tries > MAX_TRIES => {}
            Kind::Any | Kind::Null => {}
            Kind::Ref(index) if self.inside.contains(index) => {}
            Kind::Ref(index) => {
                self.inside.push(*index);
                self.visit(self.schema.resolve(shape), path, is_unavoidable, surround);
                self.inside.pop();
            }
            Kind::Union(union) => {
                let before = self.found.len();
                union.branches.iter().for_each(|branch| self.visit(branch, path, false, surround));
                let refused_here = self.found[before..].iter().filter(|found| found.path == path);
                if refused_here.count() == union.branches.len().max(1) {
                    self.found.truncate(before + 1);
                    self.found[before].is_unavoidable = is_unavoidable;
                }
            }
            // An object with one field may be an enum's variant, which serde never takes empty.
            kind if shape.fields().len() != 1 && self.is_refused(surround(smallest(shape))) => {
                // serde may want an integer where the schema takes any number.
                let takes_some = matches!(kind, Kind::Number(_))
                    && !self.is_refused(surround(Kind::Integer(Integer::ANY).into()));
                let (path, is_unavoidable) = (path.to_owned(), is_unavoidable && !takes_some);
                self.found.push(RefusedType { path, noun: noun(kind), is_unavoidable });
            }
            Kind::Object(object) => self.visit_members(object, path, is_unavoidable, surround),
            Kind::List(list) => {
                let (path, has_item) = (format!("{path}[]"), is_unavoidable && list.length.min > 0);
                self.visit(&list.item, &path, has_item, &|item| surround(list_of(item, 1)));
            }
            _ => {}
        }
    }

    fn visit_members(&mut self, object: &Object, path: &str, is_required: bool, outer: Surround) {
        let dot = if path.is_empty() { "" } else { "." };
        for field @ Field { name, .. } in object.fields.iter().filter(|field| !is_tag(field)) {
            let surround =
                |shape| outer(tagged(object, Object::of([Field::required(name, shape)])));
            let path = format!("{path}{dot}{name}");
            self.visit(&field.shape, &path, is_required && field.required, &surround);
        }
        if let Some((key, value)) = object.rest.as_deref() {
            let surround = |shape| outer(tagged(object, Object::map(key.clone(), shape)));
            self.visit(value, &format!("{path}{dot}*"), false, &surround);
        }
    }

    fn is_refused(&mut self, root: Shape) -> bool {
        self.tries += 1;
        self.tried.root = root;
        let Some(value) = made_up_value(&self.tried, &self.tried.root, true, 0) else {
            return false;
        };
        let mut is_wrong_type = false;
        let convert = |natural: &Natural<'_>| {
            (self.trial)(Input::checked(natural)).inspect_err(|it| is_wrong_type = it.is_wrong_type)
        };
        let decode = || checked(&value.to_text(), &self.tried, DecodeSettings::EXACT, convert);
        // A type may panic on a made-up value.
        let _ = catch_unwind(AssertUnwindSafe(decode));
        is_wrong_type
    }
}

/// The same JSON type, with as little inside it as can be.
fn smallest(shape: &Shape) -> Shape {
    match &shape.kind {
        Kind::Object(object) => tagged(object, Object::default()),
        Kind::List(_) => list_of(Kind::Boolean.into(), 0),
        kind => kind.clone().into(),
    }
}

fn is_tag(field: &Field) -> bool {
    field.required && field.shape.constant().is_some()
}

/// `inner`, after the tags of `object`. serde needs an enum's tag before it looks at the rest.
fn tagged(object: &Object, mut inner: Object) -> Shape {
    inner.fields.splice(..0, object.fields.iter().filter(|field| is_tag(field)).cloned());
    Kind::Object(inner).into()
}

fn list_of(item: Shape, length: usize) -> Shape {
    Kind::List(Box::new(List::of(item, Length::exactly(length)))).into()
}
