//! Finds and changes the fields that a path such as `flights.number` leads to.
//!
//! A path names fields alone. It passes through lists, optional values and unions.

use serde_json::Value;

use super::{Choice, Field, Kind, LazyIndex, Schema, Shape, Types, Union};

/// The rest of `path` after the field `name`, which can itself have a dot. It is empty at the end.
fn after<'p>(name: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(name)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.').filter(|it| !it.is_empty()) }
}

/// The values other than `null` that `path` leads to in natural JSON. A list gives its items.
///
/// A string or a number in place of an object on the way counts too. A union may take it as the
/// short form of that object.
pub fn values_at<'a>(json: &'a Value, path: &str) -> Vec<&'a Value> {
    match json {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().flat_map(|item| values_at(item, path)).collect(),
        Value::String(_) | Value::Number(_) => vec![json],
        _ if path.is_empty() => vec![json],
        _ => (json.as_object().into_iter().flatten())
            .filter_map(|(name, value)| Some(values_at(value, after(name, path)?)))
            .flatten()
            .collect(),
    }
}

/// A field on a path.
pub struct PathStep<'a> {
    /// The field itself.
    pub field: &'a Field,
    /// What is left of the path after it. It is empty at the path's end.
    pub rest: &'a str,
    /// Some value in the place of the field's object has no such field, as another variant of an enum.
    pub is_partial: bool,
    /// The field's object can hold itself.
    pub is_recursive: bool,
    /// The listed values that can stand in place of the field's object, such as unit variants.
    pub other_names: Vec<&'a Value>,
}

impl Schema {
    /// Each field that `path` passes or ends at, outermost first.
    pub fn steps<'a>(&'a self, path: &'a str) -> Vec<PathStep<'a>> {
        let mut steps = self.steps_into(&self.root, path);
        let mut next = 0;
        while let Some(&PathStep { field, rest, .. }) = steps.get(next) {
            if !rest.is_empty() {
                steps.extend(self.steps_into(&field.shape, rest));
            }
            next += 1;
        }
        steps
    }

    fn steps_into<'a>(&'a self, shape: &'a Shape, path: &'a str) -> Vec<PathStep<'a>> {
        let (mut items, is_recursive) = self.items(shape);
        items.retain(|item| item.kind != Kind::Null);
        let is_on_path = |field: &Field| after(&field.name, path).is_some();
        let is_partial = !items.iter().all(|item| item.fields().iter().any(is_on_path));
        let step = |field: &'a Field| {
            let rest = after(&field.name, path)?;
            let other_names =
                items.iter().flat_map(|item| item.choices()).map(|it| &it.value).collect();
            Some(PathStep { field, rest, is_partial, is_recursive, other_names })
        };
        items.iter().flat_map(|item| item.fields()).filter_map(step).collect()
    }

    /// The shapes of the single values in `shape`, behind its references, lists and unions. It also
    /// says whether such a reference is recursive.
    fn items<'a>(&'a self, shape: &'a Shape) -> (Vec<&'a Shape>, bool) {
        let (mut waiting, mut followed, mut items) = (vec![shape], Vec::new(), Vec::new());
        while let Some(shape) = waiting.pop() {
            match shape.kind {
                Kind::Ref(index) if followed.contains(&index) => {}
                Kind::Ref(index) => {
                    followed.push(index);
                    waiting.push(self.resolve(shape));
                }
                Kind::List(_) | Kind::Tuple(_) | Kind::Union(_) => waiting.extend(shape.children()),
                _ => items.push(shape),
            }
        }
        (items, followed.iter().any(|index| self.definitions[*index].recursive))
    }

    /// Whether each value in `shape` can be a string or a number. A list counts as its items.
    pub fn holds_scalars(&self, shape: &Shape) -> bool {
        self.items(shape).0.iter().all(|item| !matches!(item.kind, Kind::Object(_) | Kind::Boolean))
    }

    /// Whether `shape` can be an array.
    pub fn holds_list(&self, shape: &Shape) -> bool {
        self.types(shape).contains(Types::ARRAY)
    }

    /// A copy without the field at `path`. It has no validator, since that would miss the field.
    pub fn without_field(&self, path: &str) -> Self {
        let mut root = self.root.clone();
        self.edit(&mut root, path, &mut Vec::new(), &Edit::Remove);
        Self { root, validator: None, ..self.clone() }
    }

    /// A copy whose strings and numbers at `path` are an enum of these values, each with its label.
    /// Calls have the same wire form under both schemas.
    pub fn with_choices(&self, path: &str, choices: &[(&Value, &str)]) -> Self {
        let mut root = self.root.clone();
        self.edit(&mut root, path, &mut Vec::new(), &Edit::Narrow(choices));
        Self { root, ..self.clone() }
    }

    /// `followed` has the references that were followed since the last field.
    fn edit(&self, shape: &mut Shape, path: &str, followed: &mut Vec<usize>, edit: &Edit<'_>) {
        match &mut shape.kind {
            // Other places share a definition, so the edit goes to a copy in this place.
            &mut Kind::Ref(index) => {
                let definition = &self.definitions[index];
                let changes_wire_form = definition.recursive && matches!(edit, Edit::Narrow(_));
                if !followed.contains(&index) && !changes_wire_form {
                    shape.kind = definition.shape.kind.clone();
                    shape.nullable |= definition.shape.nullable;
                    followed.push(index);
                    self.edit(shape, path, followed, edit);
                    followed.pop();
                }
            }
            Kind::List(list) => (list.leading.iter_mut().chain([&mut list.item]))
                .for_each(|item| self.edit(item, path, followed, edit)),
            Kind::Tuple(shapes) | Kind::Union(Union { branches: shapes, .. }) => {
                shapes.iter_mut().for_each(|inner| self.edit(inner, path, followed, edit));
            }
            Kind::Object(object) => {
                if matches!(edit, Edit::Remove) {
                    let count = object.fields.len();
                    object.fields.retain(|field| field.name != path);
                    if object.fields.len() < count {
                        object.length.min = object.length.min.saturating_sub(1);
                    }
                    object.index = LazyIndex::default();
                }
                for field in &mut object.fields {
                    if let Some(rest) = after(&field.name, path) {
                        self.edit(&mut field.shape, rest, &mut Vec::new(), edit);
                        if matches!(edit, Edit::Remove) {
                            self.require_unless_empty_will_do(field);
                        }
                    }
                }
            }
            Kind::String(_) | Kind::Integer(_) | Kind::Number(_) | Kind::Choice(_) => {
                if let (Edit::Narrow(choices), "") = (edit, path) {
                    self.narrow(shape, choices);
                }
            }
            _ => {}
        }
    }

    /// The removed field is put back into this one. An empty object can take its place where it is
    /// absent, unless that would drop a default or miss a required field.
    fn require_unless_empty_will_do(&self, field: &mut Field) {
        let has_required = |item: &&Shape| item.fields().iter().any(|inner| inner.required);
        let has_default = field.default.as_ref().is_some_and(|default| !default.is_null());
        let is_plain_list = matches!(field.shape.kind, Kind::List(_));
        let is_union = matches!(field.shape.kind, Kind::Union(_));
        let may_have_default = self.derived && !field.required && !field.shape.nullable;
        if !is_plain_list
            && (has_default
                || may_have_default
                || is_union
                || self.items(&field.shape).0.iter().any(has_required))
        {
            let required =
                Field::required(&field.name, Shape { nullable: false, ..field.shape.clone() });
            *field = Field { aliases: std::mem::take(&mut field.aliases), ..required };
        }
    }

    fn narrow(&self, shape: &mut Shape, choices: &[(&Value, &str)]) {
        let fits = |value: &Value| match &shape.kind {
            Kind::Choice(listed) => listed.find(value).is_some(),
            _ => self.types(shape).contains(Types::of(value)),
        };
        let choice = |&(value, label): &(&Value, &str)| Choice {
            description: label.to_owned(),
            ..Choice::new(value.clone())
        };
        let list = Vec::from_iter(choices.iter().filter(|(value, _)| fits(value)).map(choice));
        // No format takes an empty enum.
        if !list.is_empty() {
            shape.kind = Kind::Choice(list.into());
        }
    }
}

enum Edit<'a> {
    Remove,
    Narrow(&'a [(&'a Value, &'a str)]),
}
