//! The shapes, and the ways to look into them.

use std::{collections::HashMap, sync::Arc};

use serde_json::Value;

use super::{
    Choice, Choices, Decimal, FEW, Integer, LazyIndex, Length, Number, Text, Types, Validator,
};

/// A shape, and the definitions that it refers to.
///
/// A *natural* schema describes values as serde reads them. See [`Lowered`](crate::Lowered) for the
/// other kind.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The shape of the whole value.
    pub root: Shape,
    /// The shapes that [`Kind::Ref`] points to.
    pub definitions: Vec<Definition>,
    /// Whether schemars derived the schema from Rust types. If not, a person or a program wrote it.
    pub derived: bool,
    /// Checks each value too, where the shapes hold only a part of a written schema's rules.
    pub(crate) validator: Option<Arc<Validator>>,
}

/// A shape that is not written in place, because it contains itself or is very large.
#[derive(Clone, Debug)]
pub struct Definition {
    /// The name under `$defs`.
    pub name: String,
    /// The shape that the name stands for.
    pub shape: Shape,
    pub(crate) recursive: bool,
}

/// The values that one position takes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    /// The type of the values, with its constraints.
    pub kind: Kind,
    /// Whether `null` is a value too.
    pub nullable: bool,
    /// What a model is told about the position.
    pub description: String,
    /// For these types, JSON Schema takes values that we refuse. A schema without `type` is an
    /// example.
    pub(crate) narrowed: Types,
}

pub(crate) static ANY: Shape =
    Shape { kind: Kind::Any, nullable: false, description: String::new(), narrowed: Types::NONE };

/// The type of a shape's values, with its constraints.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    /// Any JSON.
    #[default]
    Any,
    /// Only `null`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// A whole number.
    Integer(Integer),
    /// A number that is read as a float.
    Number(Number),
    /// A string.
    String(Text),
    /// A number that keeps its exact digits.
    Decimal(Box<Decimal>),
    /// One of some listed values.
    Choice(Choices),
    /// An array whose length can vary, or whose items are all alike.
    List(Box<List>),
    /// An array with one shape for each position.
    Tuple(Vec<Shape>),
    /// A struct or a map.
    Object(Object),
    /// One of several shapes.
    Union(Union),
    /// The definition at this index.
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

/// The items of an array.
#[derive(Clone, Debug, PartialEq)]
pub struct List {
    /// The first items of a tuple whose length is not fixed. The others are each an `item`.
    pub leading: Vec<Shape>,
    /// The shape of each item after the leading ones.
    pub item: Shape,
    /// The number of items.
    pub length: Length,
    /// Whether the list is a set.
    pub unique: bool,
}

/// A struct, a map, or a struct with a flattened map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    /// The declared properties, in order.
    pub fields: Vec<Field>,
    /// The keys and values of other properties. Without it, the object is closed.
    pub rest: Option<Box<(Shape, Shape)>>,
    pub(crate) length: Length,
    /// Nothing forbids more properties. serde would drop them, and JSON Schema would allow them.
    pub(crate) lenient: bool,
    pub(crate) index: LazyIndex<FieldIndex>,
}

/// The place of each field, for each [`Naming`].
type FieldIndex = [HashMap<String, usize>; 3];

/// The kinds of name by which a field is found.
#[derive(Clone, Copy)]
enum Naming {
    Written,
    Natural,
    Alias,
}

/// A declared property of an object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    /// The name that the model writes.
    pub name: String,
    /// The name that serde reads, where the format refuses it.
    pub(crate) stands_for: Option<String>,
    /// Earlier names, which are accepted and not advertised.
    pub aliases: Vec<String>,
    /// The shape of its value.
    pub shape: Shape,
    /// Whether it must be given.
    pub required: bool,
    /// The stated value of an absent field.
    pub default: Option<Value>,
    pub(crate) shown_default: Option<Arc<ShownDefault>>,
    /// What `null` means for it.
    pub null: NullRole,
    /// The format has no absent property, so the model writes `null` to leave this one out.
    pub(crate) null_stands_for_absence: bool,
    /// Where `null` stands for absence, `{key: true}` stands for `null`.
    pub(crate) clear_key: Option<String>,
    /// The field holds a flattened map, whose entries belong to the enclosing object.
    pub(crate) spread: bool,
    /// It may be in a flattened `Option<Struct>`, which serde drops whole at any error.
    pub(crate) may_be_dropped: bool,
}

/// A default as rules and approvers see it: with its decimals as numbers, where serde writes strings.
#[derive(Debug, PartialEq)]
pub(crate) struct ShownDefault {
    pub value: Value,
    /// It holds a decimal that no JSON number holds.
    pub is_wide: bool,
}

/// What `null` is to an optional field that takes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum NullRole {
    /// The same as absence, as for a plain `Option`, so it is offered only where it is needed.
    Redundant,
    /// It is offered, and is not known to differ from absence.
    #[default]
    Offered,
    /// `None`, where absence gives a stated default.
    OverridesDefault,
    /// The field has three states: absence leaves a value alone, and `null` clears it.
    Clears,
}

/// Shapes of which a value must fit one.
#[derive(Clone, Debug, PartialEq)]
pub struct Union {
    /// The shapes, in the order in which they are tried.
    pub branches: Vec<Shape>,
    /// A value may fit only one branch, as with `oneOf`.
    pub(crate) exclusive: bool,
    /// An object's first property settles its branch.
    pub(crate) tagged: bool,
    /// An untagged enum, for which serde makes its own choice of branch.
    pub(crate) serde_picks: bool,
}

impl From<Kind> for Shape {
    fn from(kind: Kind) -> Self {
        Self { nullable: kind == Kind::Null, kind, ..Self::default() }
    }
}

impl Shape {
    /// The one string that this shape takes, if it is an enum's tag.
    #[inline]
    pub(crate) fn constant(&self) -> Option<&str> {
        match self.choices() {
            [only] if !self.nullable => only.value.as_str(),
            _ => None,
        }
    }

    /// Whether this shape is an enum's tag that takes `name`, as its value or as an alias.
    pub(crate) fn is_tag_for(&self, name: &str) -> bool {
        self.constant()
            .is_some_and(|tag| tag == name || self.choices()[0].aliases.iter().any(|it| it == name))
    }

    /// The branches of a union, or else the shape itself.
    pub(crate) fn alternatives(&self) -> &[Shape] {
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

    /// This natural shape and every shape inside it. References are not followed.
    pub fn with_descendants(&self) -> impl Iterator<Item = &Shape> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|shape| waiting.extend(shape.children())))
    }

    /// The object that this shape is, if it is one.
    #[inline]
    pub fn as_object(&self) -> Option<&Object> {
        if let Kind::Object(object) = &self.kind { Some(object) } else { None }
    }

    /// The fields of an object. Any other shape has none.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        self.as_object().map_or(&[], |object| &object.fields)
    }

    /// The listed values of an enum. Any other shape has none.
    #[inline]
    pub fn choices(&self) -> &[Choice] {
        if let Kind::Choice(choices) = &self.kind { choices } else { &[] }
    }

    /// The keys and values of a map, in any of its forms.
    pub fn map_parts(&self) -> Option<(&Shape, &Shape)> {
        match &self.kind {
            Kind::Object(object) => object.rest.as_deref().map(|(key, value)| (key, value)),
            Kind::JsonText(inner) => inner.map_parts(),
            Kind::Entries(list) => {
                list.item.fields().first_chunk().map(|[k, v]| (&k.shape, &v.shape))
            }
            _ => None,
        }
    }
}

impl List {
    pub(crate) fn of(item: Shape, length: Length) -> Self {
        Self { leading: Vec::new(), item, length, unique: false }
    }

    /// The shape of each position, without end.
    pub(crate) fn positions(&self) -> impl Iterator<Item = &Shape> {
        self.leading.iter().chain(std::iter::repeat(&self.item))
    }
}

impl Object {
    pub(crate) fn of(fields: impl IntoIterator<Item = Field>) -> Self {
        Self { fields: fields.into_iter().collect(), ..Self::default() }
    }

    /// An object without fields, whose keys and values have these shapes.
    pub(crate) fn map(key: Shape, value: Shape) -> Self {
        Self { rest: Some(Box::new((key, value))), ..Self::default() }
    }

    /// The field with the name that the model writes.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.position(name).map(|place| &self.fields[place])
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.find(Naming::Written, name, |field| field.name == name)
    }

    /// The place of the field that takes this key, as its name or else as an alias.
    pub(crate) fn position_of_key(&self, key: &str) -> Option<usize> {
        self.position(key).or_else(|| self.alias_position(key))
    }

    pub(crate) fn alias_position(&self, key: &str) -> Option<usize> {
        self.find(Naming::Alias, key, |field| field.aliases.iter().any(|alias| alias == key))
    }

    /// The place of the field that serde knows by this name.
    pub(crate) fn natural_position(&self, name: &str) -> Option<usize> {
        self.find(Naming::Natural, name, |field| !field.spread && field.natural_name() == name)
    }

    pub(crate) fn natural_field(&self, name: &str) -> Option<&Field> {
        self.natural_position(name).map(|place| &self.fields[place])
    }

    /// The field that holds a flattened map. It is the last.
    #[inline]
    pub(crate) fn spread(&self) -> Option<&Field> {
        self.fields.last().filter(|field| field.spread)
    }

    fn find(&self, by: Naming, name: &str, has_name: impl Fn(&Field) -> bool) -> Option<usize> {
        if self.fields.len() <= FEW {
            return self.fields.iter().position(has_name);
        }
        self.index.get(|| self.build_index())[by as usize].get(name).copied()
    }

    fn build_index(&self) -> FieldIndex {
        let [mut written, mut natural, mut aliases] = FieldIndex::default();
        for (place, field) in self.fields.iter().enumerate() {
            written.insert(field.name.clone(), place);
            natural.extend((!field.spread).then(|| (field.natural_name().to_owned(), place)));
            aliases.extend(field.aliases.iter().map(|alias| (alias.clone(), place)));
        }
        [written, natural, aliases]
    }

    /// The name and value of the leading field, if that is an enum's tag.
    pub fn tag(&self) -> Option<(&str, &str)> {
        let first = self.fields.first().filter(|field| field.required)?;
        Some((&first.name, first.shape.constant()?))
    }
}

impl Field {
    #[inline]
    pub(crate) fn natural_name(&self) -> &str {
        self.stands_for.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn null_equals_absence(&self) -> bool {
        !self.required && self.default.is_none() && self.null != NullRole::Clears
    }

    pub(crate) fn required(name: &str, shape: Shape) -> Self {
        Self { required: true, ..Self::optional(name, shape) }
    }

    /// A field that may be left out.
    pub fn optional(name: &str, shape: Shape) -> Self {
        Self { name: name.to_owned(), shape, ..Self::default() }
    }
}

impl Schema {
    /// The definition that a reference points to, or else the shape itself.
    #[inline]
    pub fn resolve<'a>(&'a self, shape: &'a Shape) -> &'a Shape {
        match shape.kind {
            Kind::Ref(index) => &self.definitions[index].shape,
            _ => shape,
        }
    }

    /// The forms that the root can take: the branches of a union, or else the root itself.
    pub fn root_forms(&self) -> impl Iterator<Item = &Shape> {
        self.resolve(&self.root).alternatives().iter().map(|form| self.resolve(form))
    }

    /// The fields of the root, in each of its forms.
    pub fn root_fields(&self) -> impl Iterator<Item = &Field> {
        self.root_forms().flat_map(Shape::fields)
    }

    /// Every shape of a natural schema, at any depth.
    pub fn shapes(&self) -> impl Iterator<Item = &Shape> {
        let definitions = self.definitions.iter().map(|definition| &definition.shape);
        definitions.chain([&self.root]).flat_map(Shape::with_descendants)
    }

    pub(crate) fn takes_null(&self, shape: &Shape) -> bool {
        let takes = |shape: &Shape| shape.nullable || matches!(shape.kind, Kind::Any);
        let branch_takes = |branch: &Shape| match branch.kind {
            Kind::Union(_) => self.takes_null(branch),
            _ => takes(self.resolve(branch)),
        };
        shape.nullable || shape.alternatives().iter().any(branch_takes)
    }

    /// Whether `null` can reach the function, if only through a wire form.
    pub(crate) fn decodes_null(&self, shape: &Shape) -> bool {
        match &self.resolve(shape).kind {
            Kind::JsonText(inner) => shape.nullable || self.takes_null(inner),
            _ => self.takes_null(shape),
        }
    }

    /// The JSON types, other than `null`, that a value of this shape can have.
    pub(crate) fn types(&self, shape: &Shape) -> Types {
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
