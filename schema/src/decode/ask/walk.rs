//! Visits each object and each enum of a schema, with a way to put a value there.

use std::collections::HashSet;

use super::probe::{INTEGER, Prober, Surround};
use crate::{
    json::Json,
    shape::{Kind, Object, Shape},
};

/// One position of the arguments.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub shape: &'a Shape,
    /// The union that the shape is a branch of, or else the shape itself.
    pub whole: &'a Shape,
    pub surround: Surround<'a>,
}

/// A definition is visited once, where it is first used. A tag is visited only as a part of its object.
pub(super) fn walk(prober: &Prober<'_>, visit: &mut dyn FnMut(Place<'_>)) {
    Walk { prober, visit, followed: HashSet::new() }.position(&prober.schema.root, &|root| root);
}

struct Walk<'a> {
    prober: &'a Prober<'a>,
    visit: &'a mut dyn FnMut(Place<'_>),
    followed: HashSet<usize>,
}

impl Walk<'_> {
    fn position(&mut self, shape: &Shape, surround: Surround<'_>) {
        self.place(Place { shape, whole: shape, surround });
    }

    fn place(&mut self, place @ Place { shape, surround, .. }: Place<'_>) {
        match &shape.kind {
            Kind::Ref(index) if self.followed.insert(*index) => {
                self.place(Place { shape: self.prober.schema.resolve(shape), ..place });
            }
            Kind::Union(union) => {
                union.branches.iter().for_each(|shape| self.place(Place { shape, ..place }));
            }
            Kind::Wrapped(object) => self.position(&object.fields[0].shape, surround),
            Kind::List(list) => self.items(list.leading.iter().chain([&list.item]), surround),
            Kind::Tuple(items) => self.items(items.iter(), surround),
            Kind::Positions(of) => self.items(of.fields.iter().map(|it| &it.shape), surround),
            Kind::Entries(_) => self.entries(shape, &Object::default(), surround),
            Kind::Choice(_) => (self.visit)(place),
            Kind::Object(object) => {
                (self.visit)(place);
                let prober = self.prober;
                for field in &object.fields {
                    let name = field.natural_name();
                    let with = |value| prober.object(object, name, vec![(name.into(), value)]);
                    if field.spread {
                        self.entries(&field.shape, object, surround);
                    } else if field.shape.constant().is_none() {
                        self.position(&field.shape, &|value| surround(with(value)));
                    }
                }
                self.entries(shape, object, surround);
            }
            _ => {}
        }
    }

    fn items<'s>(&mut self, items: impl Iterator<Item = &'s Shape> + Clone, surround: Surround) {
        let prober = self.prober;
        for (at, item) in items.clone().enumerate() {
            let before = || items.clone().take(at).map(|item| prober.least(item));
            self.position(item, &|item| surround(Json::Array(before().chain([item]).collect())));
        }
    }

    /// The keys and values of `map`, whose entries are members of `object`.
    fn entries(&mut self, map: &Shape, object: &Object, surround: Surround<'_>) {
        let (prober, Some((keys, values))) = (self.prober, map.map_parts()) else { return };
        let with = |key: Json, value| {
            let mark = if matches!(keys.kind, Kind::Integer(_)) { INTEGER } else { "" };
            surround(prober.object(object, "", vec![(format!("{mark}{}", key.key_text()), value)]))
        };
        self.position(keys, &|key| with(key, prober.least(values)));
        self.position(values, &|value| with(prober.least(keys), value));
    }
}
