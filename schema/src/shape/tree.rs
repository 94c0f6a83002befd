use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::{Choices, Decimal, FEW, Integer, LazyIndex, Length, Number, Text, Types};

/// A shape, and the shapes that it refers to by index.
#[derive(Clone, Debug)]
pub struct Schema {
    pub root: Shape,
    pub definitions: Vec<Definition>,
    /// It describes Rust types, and was not written by hand or by another program.
    pub derived: bool,
}

/// A shape that is not written in place, because it contains itself or is very large.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub shape: Shape,
    pub recursive: bool,
}

/// The values that one position takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub kind: Kind,
    pub nullable: bool,
    pub description: String,
    /// The types of which JSON Schema takes more than we do, as a missing `type` takes any.
    pub narrowed: Types,
}

pub static ANY: Shape =
    Shape { kind: Kind::Any, nullable: false, description: String::new(), narrowed: Types::NONE };

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Any,
    Null,
    Boolean,
    Integer(Integer),
    Number(Number),
    String(Text),
    Decimal(Box<Decimal>),
    Choice(Choices),
    List(Box<List>),
    Tuple(Vec<Shape>),
    Object(Object),
    Union(Union),
    Ref(usize),

    // The wire forms, which only `lower` makes.
    /// The inner shape as JSON text in a string.
    JsonText(Box<Shape>),
    /// A map as a list of objects with the two fields `key` and `value`.
    Entries(Box<List>),
    /// A tuple as an object with a field for each position.
    Positions(Object),
    /// A value as the only field of an object.
    Wrapped(Object),
}

#[derive(Clone, Debug, PartialEq)]
pub struct List {
    /// The first items of a tuple whose length is not fixed. The others are each an `item`.
    pub leading: Vec<Shape>,
    pub item: Shape,
    pub length: Length,
    pub unique: bool,
}

/// A struct, a map, or a struct with a flattened map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub fields: Vec<Field>,
    /// The keys and values of other properties. Without it, the object is closed.
    pub rest: Option<Box<(Shape, Shape)>>,
    pub length: Length,
    /// Nothing forbids more properties: serde would drop them, and JSON Schema would allow them.
    pub lenient: bool,
    pub index: LazyIndex<FieldIndex>,
}

/// The place of each field, by the name that the model writes and by the name that serde reads.
pub struct FieldIndex {
    written: HashMap<String, usize>,
    natural: HashMap<String, usize>,
    aliases: HashMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The name that the model writes.
    pub name: String,
    /// The name that serde reads, where the format refuses it.
    pub stands_for: Option<String>,
    /// Earlier names, which are accepted and not advertised.
    pub aliases: Vec<String>,
    pub shape: Shape,
    pub required: bool,
    pub default: Option<Value>,
    pub shown_default: Option<Arc<ShownDefault>>,
    pub null: NullRole,
    /// The format has no absent property, so the model writes `null` to leave this one out.
    pub null_stands_for_absence: bool,
    /// Where `null` stands for absence, `{key: true}` stands for `null`.
    pub clear_key: Option<String>,
    /// The field holds a flattened map, whose entries belong to the enclosing object.
    pub spread: bool,
    /// It may be in a flattened `Option<Struct>`, which serde drops whole at any error.
    pub may_be_dropped: bool,
}

/// A default as rules and approvers see it: with its decimals as numbers, where serde writes strings.
#[derive(Debug, PartialEq)]
pub struct ShownDefault {
    pub value: Value,
    /// It holds a decimal that no JSON number holds.
    pub is_wide: bool,
}

/// What `null` is to an optional field that takes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NullRole {
    /// The same as absence, as for a plain `Option`, so it is offered only where it is needed.
    Redundant,
    /// It is offered, and is not known to differ from absence.
    Offered,
    /// `None`, where absence gives a stated default.
    OverridesDefault,
    /// The field has three states: absence leaves a value alone, and `null` clears it.
    Clears,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Union {
    pub branches: Vec<Shape>,
    /// A value may fit only one branch, as with `oneOf`.
    pub exclusive: bool,
    /// An object's first property settles its branch.
    pub tagged: bool,
    /// An untagged enum, for which serde makes its own choice of branch.
    pub serde_picks: bool,
}

impl From<Kind> for Shape {
    fn from(kind: Kind) -> Self {
        Self {
            nullable: kind == Kind::Null,
            kind,
            description: String::new(),
            narrowed: Types::NONE,
        }
    }
}

impl Shape {
    /// The one string that this shape takes, if it is an enum's tag.
    #[inline]
    pub fn constant(&self) -> Option<&str> {
        match &self.kind {
            Kind::Choice(choices) if choices.len() == 1 && !self.nullable => {
                choices[0].value.as_str()
            }
            _ => None,
        }
    }

    /// The branches of a union, or else the shape itself.
    pub fn alternatives(&self) -> &[Shape] {
        match &self.kind {
            Kind::Union(union) => &union.branches,
            _ => std::slice::from_ref(self),
        }
    }

    /// The shapes directly inside a natural shape.
    pub fn children(&self) -> Vec<&Shape> {
        match &self.kind {
            Kind::List(list) => list.leading.iter().chain([&list.item]).collect(),
            Kind::Tuple(shapes) | Kind::Union(Union { branches: shapes, .. }) => {
                shapes.iter().collect()
            }
            Kind::Object(object) => {
                let rest = object.rest.iter().flat_map(|rest| [&rest.0, &rest.1]);
                object.fields.iter().map(|field| &field.shape).chain(rest).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Visits this shape and all inside it, in wire forms too.
    #[cfg(feature = "snapshot")]
    pub fn visit_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        let inner: Vec<&mut Self> = match &mut self.kind {
            Kind::List(list) | Kind::Entries(list) => {
                list.leading.iter_mut().chain([&mut list.item]).collect()
            }
            Kind::Tuple(shapes) | Kind::Union(Union { branches: shapes, .. }) => {
                shapes.iter_mut().collect()
            }
            Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object) => {
                let rest = object.rest.iter_mut().flat_map(|rest| [&mut rest.0, &mut rest.1]);
                object.fields.iter_mut().map(|field| &mut field.shape).chain(rest).collect()
            }
            Kind::JsonText(inner) => vec![inner],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|shape| shape.visit_mut(visit));
    }

    /// The keys and values of a map, in any of its forms.
    pub fn map_parts(&self) -> Option<(&Shape, &Shape)> {
        match &self.kind {
            Kind::Object(object) => object.rest.as_deref().map(|(key, value)| (key, value)),
            Kind::JsonText(inner) => inner.map_parts(),
            Kind::Entries(list) => match &list.item.kind {
                Kind::Object(Object { fields, .. }) => Some((&fields[0].shape, &fields[1].shape)),
                _ => None,
            },
            _ => None,
        }
    }
}

impl List {
    pub fn of(item: Shape, length: Length) -> Self {
        Self { leading: Vec::new(), item, length, unique: false }
    }

    /// The shape of each position, without end.
    pub fn positions(&self) -> impl Iterator<Item = &Shape> {
        self.leading.iter().chain(std::iter::repeat(&self.item))
    }
}

impl Object {
    pub fn of(fields: impl IntoIterator<Item = Field>) -> Self {
        Self { fields: fields.into_iter().collect(), ..Self::default() }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.position(name).map(|place| &self.fields[place])
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        if self.fields.len() <= FEW {
            return self.fields.iter().position(|field| field.name == name);
        }
        self.index().written.get(name).copied()
    }

    pub fn alias_position(&self, name: &str) -> Option<usize> {
        if self.fields.len() <= FEW {
            return self
                .fields
                .iter()
                .position(|field| field.aliases.iter().any(|alias| alias == name));
        }
        self.index().aliases.get(name).copied()
    }

    /// The place of the field that serde knows by this name.
    pub fn natural_position(&self, name: &str) -> Option<usize> {
        if self.fields.len() <= FEW {
            return self
                .fields
                .iter()
                .position(|field| !field.spread && field.natural_name() == name);
        }
        self.index().natural.get(name).copied()
    }

    pub fn natural_field(&self, name: &str) -> Option<&Field> {
        self.natural_position(name).map(|place| &self.fields[place])
    }

    /// The field that holds a flattened map. It is the last.
    #[inline]
    pub fn spread(&self) -> Option<&Field> {
        self.fields.last().filter(|field| field.spread)
    }

    fn index(&self) -> &FieldIndex {
        self.index.get(|| {
            let places = || self.fields.iter().zip(0..);
            let own = places().filter(|(field, _)| !field.spread);
            FieldIndex {
                written: places().map(|(field, place)| (field.name.clone(), place)).collect(),
                aliases: places()
                    .flat_map(|(field, place)| {
                        field.aliases.iter().map(move |alias| (alias.clone(), place))
                    })
                    .collect(),
                natural: own
                    .map(|(field, place)| (field.natural_name().to_owned(), place))
                    .collect(),
            }
        })
    }

    /// The name and value of the leading field, if that is an enum's tag.
    pub fn tag(&self) -> Option<(&str, &str)> {
        let first = self.fields.first().filter(|field| field.required)?;
        Some((&first.name, first.shape.constant()?))
    }
}

impl Field {
    #[inline]
    pub fn natural_name(&self) -> &str {
        self.stands_for.as_deref().unwrap_or(&self.name)
    }

    pub fn null_equals_absence(&self) -> bool {
        !self.required && self.default.is_none() && self.null != NullRole::Clears
    }

    pub fn required(name: &str, shape: Shape) -> Self {
        Self {
            name: name.to_owned(),
            stands_for: None,
            aliases: Vec::new(),
            shape,
            required: true,
            default: None,
            shown_default: None,
            null: NullRole::Offered,
            null_stands_for_absence: false,
            clear_key: None,
            spread: false,
            may_be_dropped: false,
        }
    }
}

impl Schema {
    #[inline]
    pub fn resolve<'a>(&'a self, shape: &'a Shape) -> &'a Shape {
        match shape.kind {
            Kind::Ref(index) => &self.definitions[index].shape,
            _ => shape,
        }
    }

    /// The fields of the arguments, in each of their forms.
    pub fn root_fields(&self) -> impl Iterator<Item = &Field> {
        self.resolve(&self.root).alternatives().iter().flat_map(|form| {
            match &self.resolve(form).kind {
                Kind::Object(object) => object.fields.as_slice(),
                _ => &[],
            }
        })
    }

    pub fn takes_null(&self, shape: &Shape) -> bool {
        let takes = |shape: &Shape| shape.nullable || matches!(shape.kind, Kind::Any);
        let branch_takes = |branch: &Shape| match branch.kind {
            Kind::Union(_) => self.takes_null(branch),
            _ => takes(self.resolve(branch)),
        };
        shape.nullable || shape.alternatives().iter().any(branch_takes)
    }

    /// Whether `null` can reach the function, if only through a wire form.
    pub fn decodes_null(&self, shape: &Shape) -> bool {
        match &self.resolve(shape).kind {
            Kind::JsonText(inner) => shape.nullable || self.takes_null(inner),
            _ => self.takes_null(shape),
        }
    }

    /// The JSON types, other than `null`, that a value of this shape can have.
    pub fn types(&self, shape: &Shape) -> Types {
        Types::union(shape.alternatives().iter().map(|branch| match &self.resolve(branch).kind {
            Kind::Null => Types::NULL,
            Kind::Boolean => Types::BOOLEAN,
            Kind::Integer(_) => Types::INTEGER,
            Kind::Number(_) => Types::NUMBER,
            Kind::String(_) | Kind::JsonText(_) => Types::STRING,
            Kind::Decimal(_) => Types::union([Types::STRING, Types::NUMBER]),
            Kind::Choice(choices) => choices.types(),
            Kind::List(_) | Kind::Tuple(_) | Kind::Entries(_) => Types::ARRAY,
            Kind::Object(_) | Kind::Positions(_) | Kind::Wrapped(_) => Types::OBJECT,
            Kind::Any | Kind::Union(_) | Kind::Ref(_) => Types::ALL,
        }))
    }
}
