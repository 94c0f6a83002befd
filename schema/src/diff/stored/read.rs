//! From the saved form back to a schema. A file can be edited, so nothing in it is trusted.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::node::{Null, TYPE_NAMES, Type};
use crate::{
    diff::Node,
    json::Digits,
    read::MAX_PATTERN_BYTES,
    shape::{
        Bound, Choice, Decimal, Definition, Field, Integer, Kind, Length, List, NullRole, Number,
        Object, Pattern, Schema, Shape, StringFormat, Text, Types, Union,
    },
    text::quote,
};

impl Node {
    /// The natural schema with this root and these definitions.
    ///
    /// # Errors
    /// What is wrong with the saved form.
    pub fn to_schema(&self, saved: &[Self], derived: bool) -> Result<Schema, String> {
        let names = saved.iter().map(|node| node.name.as_deref().unwrap_or_default());
        let mut reader =
            Reader { places: names.zip(0..).collect(), patterns: HashMap::new(), pattern_bytes: 0 };
        let mut definitions = Vec::new();
        for node in saved {
            let name = node.name.clone().ok_or("a definition has no name")?;
            definitions.push(Definition {
                name,
                shape: reader.shape(node)?,
                recursive: node.recursive,
            });
        }
        let schema = Schema { root: reader.shape(self)?, definitions, derived, validator: None };
        let mut heights = vec![None; schema.definitions.len()];
        for definition in &schema.definitions {
            union_height(&schema, &definition.shape, 0, &mut heights)?;
        }
        Ok(schema)
    }
}

/// The most unions and references between a shape and its values. A cycle among them is an error.
fn union_height(
    schema: &Schema,
    shape: &Shape,
    above: usize,
    known: &mut [Option<usize>],
) -> Result<usize, String> {
    const MAX_HEIGHT: usize = 256;
    let height = match &shape.kind {
        _ if above > MAX_HEIGHT => 0,
        Kind::Ref(index) => match known[*index] {
            Some(height) => height,
            None => {
                let height = 1 + union_height(schema, schema.resolve(shape), above + 1, known)?;
                *known[*index].insert(height)
            }
        },
        Kind::Union(union) => union.branches.iter().try_fold(0, |highest, branch| {
            union_height(schema, branch, above + 1, known).map(|height| highest.max(height + 1))
        })?,
        _ => 0,
    };
    if above + height > MAX_HEIGHT {
        Err("a definition has itself as a branch".to_owned())
    } else {
        Ok(height)
    }
}

struct Reader<'a> {
    /// The place of each definition.
    places: HashMap<&'a str, usize>,
    patterns: HashMap<&'a str, Pattern>,
    pattern_bytes: usize,
}

impl<'a> Reader<'a> {
    fn shape(&mut self, node: &'a Node) -> Result<Shape, String> {
        let mut narrowed = Types::NONE;
        for name in &node.narrowed {
            let bit = TYPE_NAMES.iter().position(|known| known == name);
            narrowed.0 |= 1 << bit.ok_or_else(|| format!("{} is not a type", quote(name)))?;
        }
        Ok(Shape {
            kind: self.kind(node)?,
            nullable: node.nullable,
            description: node.description.clone(),
            narrowed,
        })
    }

    fn shapes(&mut self, nodes: &'a [Node]) -> Result<Vec<Shape>, String> {
        nodes.iter().map(|node| self.shape(node)).collect()
    }

    fn kind(&mut self, node: &'a Node) -> Result<Kind, String> {
        match node.r#type {
            Type::Any => Ok(Kind::Any),
            Type::Null => Ok(Kind::Null),
            Type::Boolean => Ok(Kind::Boolean),
            Type::Integer => integer(node).map(Kind::Integer),
            Type::Number => number(node).map(Kind::Number),
            Type::String => self.text(node).map(Kind::String),
            Type::Decimal => self.decimal(node),
            Type::Enum => choices(node),
            Type::Array => self.list(node),
            Type::Tuple => self.shapes(&node.prefix_items).map(Kind::Tuple),
            Type::Object => self.object(node).map(Kind::Object),
            Type::Union => self.union(node),
            Type::Reference => {
                let name = node.definition.as_deref().unwrap_or_default();
                let place = self.places.get(name).map(|place| Kind::Ref(*place));
                place.ok_or_else(|| format!("no definition is named {}", quote(name)))
            }
        }
    }

    fn decimal(&mut self, node: &'a Node) -> Result<Kind, String> {
        Ok(Kind::Decimal(Box::new(Decimal { number: number(node)?, text: self.text(node)? })))
    }

    fn list(&mut self, node: &'a Node) -> Result<Kind, String> {
        Ok(Kind::List(Box::new(List {
            leading: self.shapes(&node.prefix_items)?,
            item: self.shape(node.items.as_ref().ok_or("an array has no `items`")?)?,
            length: length(node)?,
            unique: node.unique,
        })))
    }

    fn union(&mut self, node: &'a Node) -> Result<Kind, String> {
        if node.branches.is_empty() {
            return Err("a union has no `branches`".to_owned());
        }
        Ok(Kind::Union(Union {
            branches: self.shapes(&node.branches)?,
            exclusive: node.exactly_one,
            tagged: node.tagged,
            serde_picks: node.untagged_enum,
        }))
    }

    fn object(&mut self, node: &'a Node) -> Result<Object, String> {
        let fields = node.properties.iter().map(|property| self.field(property));
        let mut object = Object::of(fields.collect::<Result<Vec<_>, _>>()?);
        let mut names = HashSet::new();
        if let Some(field) = object.fields.iter().find(|field| !names.insert(&field.name)) {
            return Err(format!("two properties are named {}", quote(&field.name)));
        }
        object.rest = match (&node.other_keys, &node.other_values) {
            (Some(keys), Some(values)) => Some(Box::new((self.shape(keys)?, self.shape(values)?))),
            (None, None) => None,
            _ => return Err("`other_keys` and `other_values` go together".to_owned()),
        };
        (object.length, object.lenient) = (length(node)?, !node.denies_unknown);
        Ok(object)
    }

    fn field(&mut self, node: &'a Node) -> Result<Field, String> {
        let name = node.name.as_deref().ok_or("a property has no name")?;
        let shape = self.shape(node).map_err(|flaw| format!("{name}: {flaw}"))?;
        Ok(Field {
            aliases: node.aliases.clone(),
            required: !node.optional,
            default: node.default.clone(),
            null: match node.null {
                Null::Plain => NullRole::Offered,
                Null::SameAsAbsent => NullRole::Redundant,
                Null::OverridesDefault => NullRole::OverridesDefault,
                Null::Clears => NullRole::Clears,
            },
            ..Field::required(name, shape)
        })
    }

    fn text(&mut self, node: &'a Node) -> Result<Text, String> {
        let of_rust_types = node.rust_formats.iter().map(|name| StringFormat::new(name, true));
        let formats = node.formats.iter().map(|name| StringFormat::new(name, false));
        Ok(Text {
            length: length(node)?,
            patterns: node
                .patterns
                .iter()
                .map(|source| self.pattern(source))
                .collect::<Result<_, _>>()?,
            formats: formats.chain(of_rust_types).collect(),
            of_named_type: node.named_type,
            as_number: node.as_number.as_deref().map(number).transpose()?.map(Box::new),
            excluded: node.excluded.iter().cloned().collect(),
        })
    }

    fn pattern(&mut self, source: &'a str) -> Result<Pattern, String> {
        if let Some(known) = self.patterns.get(source) {
            return Ok(known.clone());
        }
        // Sizes are rounded up, and several patterns of a map's keys are saved as one.
        let bytes_left = (4 * MAX_PATTERN_BYTES).saturating_sub(self.pattern_bytes);
        let pattern = Pattern::new(source, bytes_left)
            .map_err(|_| format!("the pattern {} cannot be used", quote(source)))?;
        self.pattern_bytes += pattern.size();
        self.patterns.insert(source, pattern.clone());
        Ok(pattern)
    }
}

fn choices(node: &Node) -> Result<Kind, String> {
    if node.values.is_empty() {
        return Err("an enum has no `values`".to_owned());
    }
    let choices = node.values.iter().enumerate().map(|(place, value)| Choice {
        value: value.clone(),
        description: node.value_descriptions.get(place).cloned().unwrap_or_default(),
        aliases: node.value_aliases.get(place).cloned().unwrap_or_default(),
    });
    Ok(Kind::Choice(choices.collect::<Vec<_>>().into()))
}

fn length(node: &Node) -> Result<Length, String> {
    let count = |count: u64| usize::try_from(count).unwrap_or(usize::MAX);
    let length =
        Length { min: count(node.min_length), max: node.max_length.map_or(usize::MAX, count) };
    if length.min > length.max {
        Err("`min_length` is above `max_length`".to_owned())
    } else {
        Ok(length)
    }
}

fn digits(bound: &Option<Value>) -> Result<Option<Digits>, String> {
    let Some(bound) = bound else { return Ok(None) };
    let digits = Digits::parse(&bound.as_str().map_or_else(|| bound.to_string(), str::to_owned));
    let digits =
        digits.filter(|it| it.whole_digits().max(it.fraction_digits()) <= Decimal::MAX_DIGITS);
    digits.map(Some).ok_or_else(|| format!("the bound {bound} is not a number"))
}

fn step(node: &Node) -> Result<Option<f64>, String> {
    match node.multiple_of {
        Some(step) if step <= 0.0 => Err("`multiple_of` must be above zero".to_owned()),
        step => Ok(step),
    }
}

fn integer(node: &Node) -> Result<Integer, String> {
    let min = digits(&node.minimum)?.map_or(i128::MIN, |digits| digits.rounded(true));
    let max = digits(&node.maximum)?.map_or(i128::MAX, |digits| digits.rounded(false));
    if min > max {
        return Err("the minimum is above the maximum".to_owned());
    }
    Ok(Integer { min, max, step: step(node)?, nonzero: node.nonzero })
}

fn number(node: &Node) -> Result<Number, String> {
    let bound = |inclusive: &Option<Value>, exclusive: &Option<Value>, widest: Bound| {
        let inclusive = digits(inclusive)?.map(|digits| Bound::new(digits, false));
        let exclusive = digits(exclusive)?.map(|digits| Bound::new(digits, true));
        Ok::<_, String>(exclusive.or(inclusive).unwrap_or(widest))
    };
    let widest = Number::of_width(node.f32);
    Ok(Number {
        min: bound(&node.minimum, &node.exclusive_minimum, widest.min)?,
        max: bound(&node.maximum, &node.exclusive_maximum, widest.max)?,
        step: step(node)?,
        single: node.f32,
        must_be_exact: node.exact,
    })
}
