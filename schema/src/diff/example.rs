//! Makes up whole values of the old schema, around a part that may show a change.

use super::sequence::Sequence;
use crate::{
    examples::{Maker, made_up_value},
    json::Json,
    shape::{Kind, Object, Schema, Shape},
};

/// How the old schema holds a value in the one around it.
#[derive(Clone, Copy)]
pub(super) enum Step<'a> {
    Property(&'a Object, &'a str),
    /// The key or the value of a property that the object does not declare.
    Key(&'a Object),
    Value(&'a Object),
    Item(&'a Shape, usize),
    JsonText,
}

/// A few values of this shape, the plainest first.
pub(super) fn samples(schema: &Schema, shape: &Shape) -> Vec<Json> {
    let made = (0..3)
        .flat_map(|variant| [false, true].map(|all| made_up_value(schema, shape, all, variant)));
    let mut samples: Vec<_> = made.flatten().collect();
    if matches!(schema.resolve(shape).kind, Kind::Any) {
        samples.extend([
            1.5.into(),
            true.into(),
            Json::Array(Vec::new()),
            Json::Object(Vec::new()),
        ]);
    }
    samples
}

/// The smallest whole value that has `suspect` at the end of `trail`. A suspect of `None` leaves a
/// property out.
pub(super) fn whole_value(
    schema: &Schema,
    trail: &[Step<'_>],
    suspect: Option<Json>,
    variant: usize,
) -> Option<Json> {
    let mut inner = suspect;
    for step in trail.iter().rev() {
        let made = |shape| made_up_value(schema, shape, false, variant);
        let with_member = |object, name: String, value: Option<Json>| {
            let mut members = made_up_object(schema, object, false, variant)?;
            match (members.iter().position(|(own, _)| *own == name), value) {
                (Some(place), Some(value)) => members[place].1 = value,
                (Some(place), None) => _ = members.remove(place),
                (None, value) => {
                    // The last member is there only to show a map, or to reach a minimum.
                    let is_filler = |(last, _): &mut (String, Json)| {
                        object.field(last).is_none_or(|it| !it.required)
                    };
                    members.pop_if(|last| value.is_some() && is_filler(last));
                    members.extend(value.map(|value| (name, value)));
                }
            }
            Some(Json::Object(members))
        };
        inner = Some(match *step {
            Step::Property(object, name) => with_member(object, name.to_owned(), inner)?,
            Step::Key(object) => {
                with_member(object, inner?.key_text(), made(&object.rest.as_ref()?.1))?
            }
            Step::Value(object) => {
                with_member(object, made(&object.rest.as_ref()?.0)?.key_text(), inner)?
            }
            Step::Item(shape, place) => {
                let list = Sequence::of(shape)?;
                let mut items = list.made_up(schema, list.length.min.max(place + 1), variant)?;
                *items.get_mut(place)? = inner?;
                Json::Array(items)
            }
            Step::JsonText => inner?.to_text().into(),
        });
    }
    inner
}

/// The members of a made-up object. `all` includes the optional fields.
pub(super) fn made_up_object(
    schema: &Schema,
    object: &Object,
    all: bool,
    variant: usize,
) -> Option<Vec<(String, Json)>> {
    Maker::new(schema, all).members(object, variant)
}
