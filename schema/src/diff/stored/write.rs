//! From a schema to its saved form.
//!
//! Structs are taken apart whole, so that the compiler names any new field that would be lost.

use serde_json::Value;

use super::node::{Null, TYPE_NAMES, Type};
use crate::{
    diff::{Node, impact::readable},
    json::Digits,
    shape::{
        Bound, Decimal, Field, Integer, Kind, Length, List, NullRole, Number, Object, Schema,
        Shape, Text, Union,
    },
};

impl Node {
    /// The saved form of a natural schema's root, and of its definitions.
    pub fn of(schema: &Schema) -> (Self, Vec<Self>) {
        let definitions = schema.definitions.iter().map(|definition| Self {
            name: Some(definition.name.clone()),
            recursive: definition.recursive,
            ..node(&definition.shape, schema)
        });
        (node(&schema.root, schema), definitions.collect())
    }
}

fn node(shape: &Shape, schema: &Schema) -> Node {
    let Shape { kind, nullable, description, narrowed } = shape;
    let narrowed = TYPE_NAMES.iter().zip(0..).filter(|(_, bit)| narrowed.0 >> bit & 1 == 1);
    let mut node = Node {
        nullable: *nullable,
        description: description.clone(),
        narrowed: narrowed.map(|(name, _)| (*name).to_owned()).collect(),
        ..Node::default()
    };
    node.r#type = node.set_kind(kind, schema);
    node
}

fn nodes(shapes: &[Shape], schema: &Schema) -> Vec<Node> {
    shapes.iter().map(|shape| node(shape, schema)).collect()
}

fn property(field: &Field, schema: &Schema) -> Node {
    // `shown_default` follows from the default, and the others belong to wire forms.
    let Field {
        name,
        aliases,
        shape,
        required,
        default,
        null,
        shown_default: _,
        stands_for: _,
        null_stands_for_absence: _,
        clear_key: _,
        spread: _,
        may_be_dropped: _,
    } = field;
    let mut node = node(shape, schema);
    node.name = Some(name.clone());
    node.aliases.clone_from(aliases);
    node.optional = !required;
    node.default.clone_from(default);
    node.null = match null {
        NullRole::Offered => Null::Plain,
        NullRole::Redundant => Null::SameAsAbsent,
        NullRole::OverridesDefault => Null::OverridesDefault,
        NullRole::Clears => Null::Clears,
    };
    node
}

/// A string where an editor or a formatter might round the number.
fn exact_number(digits: &Digits) -> Value {
    let is_short = digits.whole_digits() + digits.fraction_digits() <= 15;
    let number = digits.to_number().filter(|_| is_short);
    number.map_or_else(|| readable(digits).into(), Value::Number)
}

impl Node {
    fn set_kind(&mut self, kind: &Kind, schema: &Schema) -> Type {
        match kind {
            Kind::Null => Type::Null,
            Kind::Boolean => Type::Boolean,
            Kind::Integer(Integer { min, max, step, nonzero }) => {
                self.minimum = (*min > i128::MIN).then(|| exact_number(&Digits::of(min)));
                self.maximum = (*max < i128::MAX).then(|| exact_number(&Digits::of(max)));
                (self.multiple_of, self.nonzero) = (*step, *nonzero);
                Type::Integer
            }
            Kind::Number(number) => {
                self.set_number(number);
                Type::Number
            }
            Kind::String(text) => {
                self.set_text(text);
                Type::String
            }
            Kind::Decimal(decimal) => {
                let Decimal { number, text } = &**decimal;
                self.set_number(number);
                self.set_text(text);
                Type::Decimal
            }
            Kind::Choice(choices) => {
                self.values = choices.iter().map(|choice| choice.value.clone()).collect();
                if choices.iter().any(|choice| !choice.description.is_empty()) {
                    self.value_descriptions =
                        choices.iter().map(|it| it.description.clone()).collect();
                }
                if choices.iter().any(|choice| !choice.aliases.is_empty()) {
                    self.value_aliases = choices.iter().map(|it| it.aliases.clone()).collect();
                }
                Type::Enum
            }
            Kind::List(list) => {
                let List { leading, item, length, unique } = &**list;
                self.prefix_items = nodes(leading, schema);
                self.items = Some(Box::new(node(item, schema)));
                self.unique = *unique;
                self.set_length(*length);
                Type::Array
            }
            Kind::Tuple(items) => {
                self.prefix_items = nodes(items, schema);
                Type::Tuple
            }
            Kind::Object(Object { fields, rest, length, lenient, index: _ }) => {
                self.properties = fields.iter().map(|field| property(field, schema)).collect();
                self.other_keys = rest.as_ref().map(|rest| Box::new(node(&rest.0, schema)));
                self.other_values = rest.as_ref().map(|rest| Box::new(node(&rest.1, schema)));
                self.denies_unknown = !lenient;
                self.set_length(*length);
                Type::Object
            }
            Kind::Union(Union { branches, exclusive, tagged, serde_picks }) => {
                self.branches = nodes(branches, schema);
                (self.exactly_one, self.tagged, self.untagged_enum) =
                    (*exclusive, *tagged, *serde_picks);
                Type::Union
            }
            Kind::Ref(index) => {
                self.definition = Some(schema.definitions[*index].name.clone());
                Type::Reference
            }
            // A natural schema has no wire forms.
            Kind::Any
            | Kind::JsonText(_)
            | Kind::Entries(_)
            | Kind::Positions(_)
            | Kind::Wrapped(_) => Type::Any,
        }
    }

    fn set_number(&mut self, Number { min, max, step, single, must_be_exact }: &Number) {
        let widest = Number::of_width(*single);
        let sides = |bound: &Bound, widest: &Bound| {
            let number = (bound != widest).then(|| exact_number(&bound.digits));
            if bound.exclusive { (None, number) } else { (number, None) }
        };
        (self.minimum, self.exclusive_minimum) = sides(min, &widest.min);
        (self.maximum, self.exclusive_maximum) = sides(max, &widest.max);
        (self.multiple_of, self.f32, self.exact) = (*step, *single, *must_be_exact);
    }

    fn set_text(&mut self, text: &Text) {
        let Text { length, patterns, formats, of_named_type, as_number, excluded } = text;
        self.set_length(*length);
        self.patterns = patterns.iter().map(|pattern| pattern.source().to_owned()).collect();
        for format in formats {
            let list = if format.of_rust_type { &mut self.rust_formats } else { &mut self.formats };
            list.push(format.name.clone());
        }
        self.named_type = *of_named_type;
        self.as_number = as_number.as_ref().map(|range| {
            let mut node = Box::new(Self { r#type: Type::Number, ..Self::default() });
            node.set_number(range);
            node
        });
        self.excluded = excluded.iter().cloned().collect();
    }

    fn set_length(&mut self, Length { min, max }: Length) {
        self.min_length = min as u64;
        self.max_length = (max < usize::MAX).then_some(max as u64);
    }
}
