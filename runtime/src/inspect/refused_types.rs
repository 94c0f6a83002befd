//! Finds where serde refuses the JSON type that a derived schema advertises.
//!
//! serde stops at its first error, which may be a type's own check of a made-up value. So each
//! position is tried alone, in arguments that hold nothing but the way to it.

use toolwright_schema::{
    Field, Integer, Kind, Length, List, Object, Schema, Shape, made_up_value, noun,
};

use crate::tool::Tool;

const MAX_TRIES: usize = 5000;

pub(super) struct RefusedType {
    pub path: String,
    pub noun: &'static str,
    /// No valid call can avoid this position.
    pub is_in_every_call: bool,
}

pub(super) fn refused_types(tool: &Tool) -> Vec<RefusedType> {
    let schema = &tool.0.body.natural;
    let mut search = Search { tool, schema, inside: Vec::new(), tries: 0, found: Vec::new() };
    if schema.derived {
        search.visit(
            &schema.root,
            Place { path: "", is_in_every_call: true, surround: &|root| root },
        );
    }
    search.found
}

struct Search<'a> {
    tool: &'a Tool,
    schema: &'a Schema,
    /// The definitions that are being visited.
    inside: Vec<usize>,
    tries: usize,
    found: Vec<RefusedType>,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a str,
    is_in_every_call: bool,
    /// The shape of arguments that hold only this shape, at this place.
    surround: &'a dyn Fn(Shape) -> Shape,
}

impl Search<'_> {
    fn visit(&mut self, shape: &Shape, place: Place<'_>) {
        let place = Place { is_in_every_call: place.is_in_every_call && !shape.nullable, ..place };
        match &shape.kind {
            _ if self.tries > MAX_TRIES => {}
            Kind::Any | Kind::Null => {}
            Kind::Ref(index) if self.inside.contains(index) => {}
            Kind::Ref(index) => {
                self.inside.push(*index);
                self.visit(self.schema.resolve(shape), place);
                self.inside.pop();
            }
            Kind::Union(union) => {
                let before = self.found.len();
                for branch in &union.branches {
                    self.visit(branch, Place { is_in_every_call: false, ..place });
                }
                let refused_here =
                    self.found[before..].iter().filter(|found| found.path == place.path);
                if refused_here.count() == union.branches.len() {
                    self.found.truncate(before + 1);
                    self.found
                        .iter_mut()
                        .skip(before)
                        .for_each(|found| found.is_in_every_call = place.is_in_every_call);
                }
            }
            // It may be an enum's variant, and serde takes no empty object for that.
            Kind::Object(object) if object.fields.len() == 1 => self.visit_members(object, place),
            kind if self.is_refused(smallest(shape), place) => {
                // serde may want an integer where the schema takes any number.
                let takes_some = matches!(kind, Kind::Number(_))
                    && !self.is_refused(Kind::Integer(Integer::ANY).into(), place);
                let is_in_every_call = place.is_in_every_call && !takes_some;
                self.found.push(RefusedType {
                    path: place.path.to_owned(),
                    noun: noun(kind),
                    is_in_every_call,
                });
            }
            Kind::Object(object) => self.visit_members(object, place),
            Kind::List(list) => {
                let surround = |item| (place.surround)(list_of(item, 1));
                let is_in_every_call = place.is_in_every_call && list.length.min > 0;
                self.visit(
                    &list.item,
                    Place {
                        path: &format!("{}[]", place.path),
                        is_in_every_call,
                        surround: &surround,
                    },
                );
            }
            _ => {}
        }
    }

    fn visit_members(&mut self, object: &Object, place: Place<'_>) {
        let path_of = |name: &str| {
            if place.path.is_empty() { name.to_owned() } else { format!("{}.{name}", place.path) }
        };
        for field in object.fields.iter().filter(|field| !is_tag(field)) {
            let surround = |shape| {
                let fields = tags(object).chain([Field::required(&field.name, shape)]);
                (place.surround)(Kind::Object(Object::of(fields)).into())
            };
            let is_in_every_call = place.is_in_every_call && field.required;
            self.visit(
                &field.shape,
                Place { path: &path_of(&field.name), is_in_every_call, surround: &surround },
            );
        }
        if let Some((key, value)) = object.rest.as_deref() {
            let surround = |shape| {
                let map = Object {
                    rest: Some(Box::new((key.clone(), shape))),
                    ..Object::of(tags(object))
                };
                (place.surround)(Kind::Object(map).into())
            };
            self.visit(
                value,
                Place { path: &path_of("*"), is_in_every_call: false, surround: &surround },
            );
        }
    }

    fn is_refused(&mut self, shape: Shape, place: Place<'_>) -> bool {
        self.tries += 1;
        let schema = Schema {
            root: (place.surround)(shape),
            definitions: self.schema.definitions.clone(),
            derived: true,
        };
        let text = made_up_value(&schema, &schema.root, true, 0)
            .and_then(|json| serde_json::to_string(&json).ok());
        let mut is_wrong_type = false;
        if let Some(text) = text {
            let _ = self.tool.try_arguments(&schema, &text, &mut |mismatch| {
                is_wrong_type = mismatch.is_wrong_type
            });
        }
        is_wrong_type
    }
}

/// The same JSON type, with as little inside it as can be.
fn smallest(shape: &Shape) -> Shape {
    match &shape.kind {
        Kind::Object(object) => Kind::Object(Object::of(tags(object))).into(),
        Kind::List(_) => list_of(Kind::Boolean.into(), 0),
        kind => kind.clone().into(),
    }
}

fn is_tag(field: &Field) -> bool {
    field.required && field.shape.constant().is_some()
}

/// serde needs an enum's tag before it looks at the rest.
fn tags(object: &Object) -> impl Iterator<Item = Field> {
    object.fields.iter().filter(|field| is_tag(field)).cloned()
}

fn list_of(item: Shape, length: usize) -> Shape {
    Kind::List(Box::new(List::of(item, Length { min: length, max: length }))).into()
}
