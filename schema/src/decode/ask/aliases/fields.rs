//! Asks which keys are aliases of a field. Given the field and then such a key, serde calls the
//! field a duplicate.

use serde_json::Value;

use crate::{
    decode::ask::{
        complaints::{Complaint, Complaints},
        probe::Prober,
        walk::Place,
    },
    json::Json,
    shape::Field,
};

/// Those of `keys` that fill `field`. `spares` stand in if its type refuses a made-up value.
pub(super) fn aliases<'k>(
    prober: &Prober<'_>,
    place: Place<'_>,
    field: &Field,
    keys: &[&'k str],
    spares: &[Value],
) -> Vec<&'k str> {
    let Some(object) = place.shape.as_object() else { return Vec::new() };
    let name = field.natural_name();
    let further = object.spread().map_or(place.shape, |field| &field.shape).map_parts();
    let filler = further.map_or(Value::Null.into(), |(_, values)| prober.least(values));
    let ask = |value: &Json, keys: &[&str]| {
        let others = keys.iter().map(|key| ((*key).to_owned(), filler.clone()));
        let members = [(name.to_owned(), value.clone())].into_iter().chain(others);
        prober.ask(name, || (place.surround)(prober.object(object, name, members.collect()))).0
    };
    let is_duplicate = |all: &Complaints| {
        all.keys().any(|it| matches!(it, Complaint::Duplicate(filled) if *filled == name))
    };
    let mut values =
        [prober.value_of(field)].into_iter().chain(spares.iter().cloned().map(Json::from));
    let Some(value) = values.find(|value| is_duplicate(&ask(value, &[name]))) else {
        return Vec::new();
    };
    // Keys that change nothing are no aliases, so a map's many keys cost one question.
    let (alone, mut found, mut waiting) = (ask(&value, &[]), Vec::new(), vec![keys]);
    while let Some(keys) = waiting.pop().filter(|_| !prober.is_spent()) {
        match (ask(&value, keys), keys) {
            (reply, _) if reply == alone => {}
            (reply, [key]) => found.extend(is_duplicate(&reply).then_some(*key)),
            _ => waiting.extend(keys.chunks(keys.len().div_ceil(2).max(1)).rev()),
        }
    }
    found
}
