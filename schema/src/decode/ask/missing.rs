//! Gives `null` to an absent field that serde will not do without.
//!
//! An `Option` field with `deserialize_with` and no default is optional in the schema, but serde
//! calls it missing. Only serde's error shows which field that is.

use crate::{
    decode::{Mismatch, Natural, NaturalValue, mismatch::Missing},
    shape::{Field, NullRole, Schema},
};

/// Converts `natural`, and tries again with `null` for each field that serde calls missing. The
/// tries are counted by the fields of the schema, however often each occurs.
pub(crate) fn convert_supplying_nulls<'t, T>(
    mut natural: Natural<'t>,
    schema: &Schema,
    mut convert: impl FnMut(&Natural<'t>) -> Result<T, Mismatch>,
) -> Result<T, Mismatch> {
    let mut converted = convert(&natural);
    let mut supplied: Vec<&Field> = Vec::new();
    let mut guessed: Vec<&Field> = Vec::new();
    while let Err(Mismatch { missing: Some(missing), .. }) = &converted {
        let mut suspects = suspects(&mut natural, *missing, schema);
        suspects.retain(|field| !contains(&supplied, field));
        if suspects.is_empty() {
            break;
        }
        if suspects.len() > 1 {
            guessed.extend(&suspects);
        }
        supplied.extend(suspects);
        converted = convert(&with_nulls(&natural, &supplied));
    }
    let mut value = converted?;
    // A `null` that serde did not need could clear a value, so each guess is taken back if it can be.
    for guess in guessed {
        let mut fewer = supplied.clone();
        fewer.retain(|field| !std::ptr::eq(*field, guess));
        if let Ok(without) = convert(&with_nulls(&natural, &fewer)) {
            value = without;
            supplied = fewer;
        }
    }
    Ok(value)
}

/// The absent fields that serde could mean. It gives a name at most, and two types may share one.
fn suspects<'t>(natural: &mut Natural<'t>, missing: Missing, schema: &Schema) -> Vec<&'t Field> {
    let mut found = Vec::new();
    natural.visit_mut(&mut |value| {
        let NaturalValue::Map(members) = &value.value else { return };
        for field in members.absent() {
            let is_named = match missing {
                Missing::Named(name) => field.natural_name() == name,
                Missing::Unknown => true,
            };
            let may_be_null =
                field.null == NullRole::Redundant && schema.decodes_null(&field.shape);
            if is_named && may_be_null && !contains(&found, field) {
                found.push(field);
            }
        }
    });
    found
}

fn with_nulls<'t>(natural: &Natural<'t>, fields: &[&Field]) -> Natural<'t> {
    let mut natural = natural.clone();
    natural.visit_mut(&mut |Natural { value, source }| {
        let NaturalValue::Map(members) = value else { return };
        for field in members.absent().filter(|field| contains(fields, field)) {
            let key = Natural { value: NaturalValue::Str(field.natural_name()), source };
            members.entries.push((key, Natural { value: NaturalValue::Null, source }));
        }
    });
    natural
}

fn contains(fields: &[&Field], field: &Field) -> bool {
    fields.iter().any(|known| std::ptr::eq(*known, field))
}
