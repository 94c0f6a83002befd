//! Changes to the properties of an object.

use crate::text::clip;
use serde_json::Value;

use super::{
    Impact::{Breaking, Note, Safe},
    comparison::Comparison,
    describe,
    example::{Step, made_up_object, samples},
};
use crate::{
    examples::made_up_value,
    json::{Digits, Json, same_value},
    shape::{Field, Kind, Length, NullRole, Object, Schema},
};

/// What a `null` for a property does.
#[derive(PartialEq)]
enum NullEffect<'a> {
    Refused,
    /// The function gets this default, or nothing.
    Gives(Option<&'a Value>),
    /// The function can tell it from absence.
    Kept,
}

impl<'a> NullEffect<'a> {
    fn of(schema: &Schema, field: &'a Field) -> Self {
        match schema.takes_null(&field.shape) {
            false if field.required => Self::Refused,
            takes_null if !takes_null || field.null_stands_for_absence => {
                Self::Gives(field.default.as_ref())
            }
            _ if !schema.derived || field.null == NullRole::Clears => Self::Kept,
            _ => Self::Gives(None),
        }
    }

    fn words(&self) -> &'static str {
        match self {
            Self::Refused => "is no longer accepted",
            Self::Gives(Some(_)) => "now gives the default",
            Self::Gives(None) => "now means the same as leaving it out",
            Self::Kept => "now clears it, or is passed on as a value",
        }
    }
}

impl<'a> Comparison<'a> {
    pub fn objects(&mut self, old: &'a Object, new: &'a Object, segment: fn(&Field) -> String) {
        let segment = |field: &Field| if field.spread { String::new() } else { segment(field) };
        let mut is_paired = vec![false; new.fields.len()];
        for field in &old.fields {
            let place = successor(field, old, new).filter(|place| !is_paired[*place]);
            if let Some(place) = place {
                is_paired[place] = true;
            }
            let values = || samples(self.old, &field.shape);
            let lost_aliases = field
                .aliases
                .iter()
                .filter(|alias| place.is_some() && new.position_of_key(alias) != place);
            for (alias, values) in lost_aliases.map(|alias| (alias, values())).collect::<Vec<_>>() {
                self.alias_removed(old, field, alias, values);
            }
            self.inside(&segment(field), Step::Property(old, &field.name), |this| match place {
                Some(place) => this.fields(field, &new.fields[place]),
                None => this.add_with(
                    Breaking,
                    "the property was removed",
                    samples(this.old, &field.shape),
                ),
            });
        }
        for (field, _) in new.fields.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired) {
            self.field_added(old, field, &segment(field));
        }
        self.other_properties(old, new);
        if old.length != new.length {
            self.property_counts(old, new);
        }
    }

    fn alias_removed(&mut self, old: &'a Object, field: &Field, alias: &str, values: Vec<Json>) {
        let members = made_up_object(self.old, old, false, 0).unwrap_or_default();
        let calls = values.into_iter().map(|value| {
            let others = members.iter().filter(|(name, _)| *name != field.name).cloned();
            Json::Object(others.chain([(alias.to_owned(), value)]).collect())
        });
        self.add_with(
            Breaking,
            format!("`{alias}` is no longer an alias of `{}`", field.name),
            calls,
        );
    }

    fn field_added(&mut self, old: &'a Object, field: &'a Field, segment: &str) {
        let name = field.natural_name();
        let others = old.rest.as_deref().map(|(key, value)| (key, value));
        let as_other = others.or_else(|| old.spread()?.shape.map_parts()).filter(|(key, _)| {
            !field.spread
                && (matches!(key.kind, Kind::Integer(_))
                    || self.old_meaning(&name.into(), key).is_some())
        });
        self.inside(segment, Step::Property(old, name), |this| match as_other {
            _ if field.required => this.add_with(Breaking, "a required property was added", [None]),
            Some((_, value)) => {
                let message = "a property was added whose name was free to use as a further key";
                this.add_with(Breaking, message, this.broken_samples(value, value, &field.shape));
            }
            None => this.add(this.addition, "an optional property was added"),
        });
    }

    fn fields(&mut self, old: &'a Field, new: &'a Field) {
        if old.name != new.name {
            self.add(
                Safe,
                format!("it was renamed to `{}`, and the old name is an alias", new.name),
            );
        }
        for alias in
            new.aliases.iter().filter(|alias| **alias != old.name && !old.aliases.contains(alias))
        {
            self.add_name(Safe, format!("the alias `{alias}` was added"));
        }
        let has_same_default = is_same_default(old, new);
        let default_change = || describe("the default", old.default.as_ref(), new.default.as_ref());
        let absence_breaks = !old.required && (new.required || !has_same_default);
        match (old.required, new.required) {
            (false, true) => self.add_with(Breaking, "it is now required", [None]),
            (true, false) => {
                let default = new.default.iter().map(|it| format!(", with the default {it}"));
                let message = format!("it is now optional{}", String::from_iter(default));
                self.add(self.addition, clip(&message, 300))
            }
            (false, false) if !has_same_default => {
                self.add_with(Breaking, default_change(), [None])
            }
            (true, true) if !has_same_default => self.add(Note, default_change()),
            _ => {}
        }
        self.nulls(old, new, absence_breaks);
        self.values(&old.shape, &new.shape);
    }

    fn nulls(&mut self, old: &Field, new: &Field, absence_breaks: bool) {
        let (before, after) = (NullEffect::of(self.old, old), NullEffect::of(self.new, new));
        let (took_null, takes_null) =
            (self.old.takes_null(&old.shape), self.new.takes_null(&new.shape));
        let follows_absence =
            absence_breaks && before != NullEffect::Kept && after != NullEffect::Kept;
        let both_default =
            matches!((&before, &after), (NullEffect::Gives(Some(_)), NullEffect::Gives(Some(_))));
        if (took_null || old.null_stands_for_absence)
            && before != after
            && !follows_absence
            && !both_default
        {
            let null = Json::from(Value::Null);
            // The decoder repairs a `null` that is not written as JSON text.
            if after != NullEffect::Refused
                || !old.required
                || self.breaks(&null, &old.shape, &new.shape)
            {
                self.add_with(Breaking, format!("null {}", after.words()), [null]);
            }
        } else if !took_null && takes_null && old.required == new.required {
            self.add(self.addition, "null is now accepted");
        }
        if let Some(key) = old.clear_key.as_deref().filter(|_| old.clear_key != new.clear_key) {
            let clear = Json::object([(key, true.into())]);
            self.add_with(Breaking, format!("{{\"{key}\": true}} no longer clears it"), [clear]);
        }
    }

    fn other_properties(&mut self, old: &'a Object, new: &'a Object) {
        match (old.rest.as_deref(), new.rest.as_deref()) {
            (Some((old_key, old_value)), Some((new_key, new_value))) => {
                self.inside(".*", Step::Key(old), |this| this.values(old_key, new_key));
                self.inside(".*", Step::Value(old), |this| this.shapes(old_value, new_value));
            }
            (Some((_, value)), None) => self.inside(".*", Step::Value(old), |this| {
                this.add_with(
                    Breaking,
                    "further properties are no longer accepted",
                    samples(this.old, value),
                );
            }),
            (None, Some(_)) => self.add(self.addition, "further properties are now accepted"),
            (None, None) => {}
        }
    }

    fn property_counts(&mut self, old: &Object, new: &Object) {
        let is_open = old.rest.is_some() || old.spread().is_some();
        let required = old.fields.iter().filter(|field| field.required).count();
        let most = if is_open { old.length.max } else { old.length.max.min(old.fields.len()) };
        let possible = Length { min: old.length.min.max(required), max: most };
        let schema = self.old;
        self.lengths("number of properties", old.length, possible, new.length, |count| {
            let mut members = made_up_object(schema, old, true, 0).unwrap_or_default();
            members.sort_by_key(|(name, _)| old.field(name).is_none_or(|field| !field.required));
            members.truncate(count);
            for (key, value) in old.rest.as_deref().into_iter().cycle().take(count - members.len())
            {
                let made = |shape| made_up_value(schema, shape, false, members.len() + 1);
                members.extend(made(key).map(|key| key.key_text()).zip(made(value)));
            }
            vec![Json::Object(members)]
        });
    }
}

/// The place of the new field that accepts the old field's name.
fn successor(field: &Field, old: &Object, new: &Object) -> Option<usize> {
    new.position_of_key(&field.name).filter(|place| {
        let now = &new.fields[*place];
        let is_renamed = now.name != field.name;
        now.spread == field.spread
            && if is_renamed {
                old.field(&now.name).is_none()
            } else {
                now.stands_for == field.stands_for
            }
    })
}

fn is_same_default(old: &Field, new: &Field) -> bool {
    let digits = |field: &Field| {
        let text = field
            .default
            .as_ref()?
            .as_str()
            .filter(|_| matches!(field.shape.kind, Kind::Decimal(_)));
        Digits::parse(text?)
    };
    match (&old.default, &new.default) {
        (Some(before), Some(after)) => {
            same_value(before, after) || digits(old).is_some() && digits(old) == digits(new)
        }
        (before, after) => before == after,
    }
}
