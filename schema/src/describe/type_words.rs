//! A type in a few words.

use super::plain::{code, prose, value};
use crate::shape::{Kind, Schema, Shape};

/// The type of a shape in words, such as "list of string".
pub fn type_words(schema: &Schema, shape: &Shape) -> String {
    let list =
        |shapes: &[Shape]| shapes.iter().map(|shape| type_words(schema, shape)).collect::<Vec<_>>();
    let grouped = |shape: &Shape| match type_words(schema, shape) {
        words if words.contains(" or ") => format!("({words})"),
        words => words,
    };
    let mut words = match &shape.kind {
        Kind::Null => return "null".to_owned(),
        Kind::Boolean => "boolean".to_owned(),
        Kind::Integer(_) => "integer".to_owned(),
        Kind::Number(_) => "number".to_owned(),
        Kind::String(_) => "string".to_owned(),
        Kind::Decimal(_) => "decimal".to_owned(),
        Kind::Choice(choices) => {
            choices.iter().map(|c| value(&c.value)).collect::<Vec<_>>().join(" or ")
        }
        Kind::List(items) if !items.leading.is_empty() => {
            let leading = list(&items.leading).join(", ");
            format!("array \\[{leading}, then each {}\\]", grouped(&items.item))
        }
        Kind::List(items) => format!("array of {}", grouped(&items.item)),
        Kind::Tuple(items) => format!("array \\[{}\\]", list(items).join(", ")),
        Kind::Object(object) => match object.rest.as_deref().filter(|_| object.fields.is_empty()) {
            Some((key, value)) => format!("map from {} to {}", grouped(key), grouped(value)),
            None => "object".to_owned(),
        },
        Kind::Union(union) => {
            let mut forms = list(&union.branches);
            forms.dedup();
            forms.join(" or ")
        }
        Kind::Ref(index) => code(&schema.definitions[*index].name, true),
        _ => "any JSON".to_owned(),
    };
    let limits = shape.limits().map(|limit| match (limit.keyword, limit.value.as_str()) {
        ("pattern", Some(pattern)) => format!("matching {}", code(pattern, true)),
        (_, Some(format)) => prose(format, true),
        _ => limit.words,
    });
    let limits: Vec<_> = limits.collect();
    if !limits.is_empty() {
        words = format!("{words} ({})", limits.join(", "));
    }
    if shape.nullable { format!("{words} or null") } else { words }
}
