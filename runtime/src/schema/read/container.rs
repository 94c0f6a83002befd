use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Part, Reader};
use crate::schema::{
    Choice, Field, Integer, Kind, Length, List, NullRole, Object, Shape, Text, pattern::Pattern,
};

/// Our own keyword, by which a `Patch` shows that it has three states.
pub(crate) const THREE_STATES: &str = "x-toolwright-patch";

const OTHERS: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];

fn required_names(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl<'a> Reader<'a> {
    pub(super) fn read_array(&mut self, parts: &[Part<'a>]) -> Result<Option<Kind>, String> {
        let length = self.read_length(parts, ["minItems", "maxItems"])?;
        let unique = parts.iter().any(|part| part.schema["uniqueItems"] == true);
        let list = |item, length| Some(Kind::List(Box::new(List { item, length, unique })));
        let items = parts.iter().filter_map(|part| part.get("items"));
        let items: Vec<_> = items.filter(|items| !items.schema.is_array()).collect();
        let mut positions: Vec<Vec<Part<'a>>> = Vec::new();
        for part in parts {
            for (at, item) in part.members("prefixItems").chain(part.members("items")).enumerate() {
                positions.resize_with(positions.len().max(at + 1), Vec::new);
                positions[at].push(item);
            }
        }
        if positions.is_empty() {
            return Ok(match self.child("[]", &items)? {
                Some(item) => list(item, length),
                None if length.min == 0 => list(Kind::Null.into(), Length::exactly(0)),
                None => None,
            });
        }
        let count = positions.len();
        let more = items.iter().any(|items| items.schema != false) && length.max > count;
        if more || ![0, count].contains(&length.min) || length.max < count {
            return self.fail("a tuple must have a fixed length");
        }
        let shapes = positions.iter().map(|parts| self.child("[]", parts));
        let Some(mut shapes) = shapes.collect::<Result<Option<Vec<_>>, _>>()? else {
            return Ok(None);
        };
        if shapes.iter().all(|shape| *shape == shapes[0]) {
            return Ok(list(shapes.swap_remove(0), Length::exactly(count)));
        }
        if unique {
            return self.fail("`uniqueItems` cannot be enforced on a tuple; remove it");
        }
        Ok(Some(Kind::Tuple(shapes)))
    }

    pub(super) fn read_object(&mut self, parts: &[Part<'a>]) -> Result<Option<Object>, String> {
        let length = self.read_length(parts, ["minProperties", "maxProperties"])?;
        if let Some(rest) = self.read_enum_keyed_map(parts)? {
            return Ok(Some(Object { rest: Some(rest), length, ..Object::default() }));
        }
        let others: Vec<_> = parts
            .iter()
            .flat_map(|part| OTHERS.map(|keyword| part.get(keyword)))
            .flatten()
            .collect();
        let required: HashSet<_> =
            parts.iter().flat_map(|part| required_names(part.schema)).collect();
        let mut fields = Vec::new();
        for (name, mut own) in properties_in_order(parts) {
            // A derived map's key pattern is about its own keys alone.
            for (source, value) in parts
                .iter()
                .filter(|_| !self.derived)
                .flat_map(|p| p.entries("patternProperties"))
                .collect::<Vec<_>>()
            {
                own.extend(self.pattern(source)?.is_match(name).then_some(value));
            }
            if own.is_empty() {
                own.extend(others.iter().filter(|other| other.schema != false));
            }
            // Draft 3 put `required` on the property itself.
            let required =
                required.contains(name) || own.iter().any(|p| p.schema["required"] == true);
            let shape = match self.child(name, &own)? {
                Some(shape) => shape,
                None if required && self.depth > 1 => return Ok(None),
                None if required => return self.fail(format!("no value fits `{name}`")),
                None => continue,
            };
            fields.push(self.read_field(Field { required, ..Field::required(name, shape) }, &own)?);
        }
        let rest = self.read_rest(parts, &others)?;
        Ok(Some(Object { fields, rest, length, lenient: others.is_empty() }))
    }

    /// Completes a field with its default, and with what `null` is to it.
    fn read_field(&mut self, mut field: Field, parts: &[Part<'a>]) -> Result<Field, String> {
        let parts = self.expand(parts)?;
        field.default = self.read_default(&parts, &field.shape);
        let defaults = || parts.iter().filter_map(|part| part.schema.get("default"));
        if parts.iter().any(|part| part.has(THREE_STATES)) {
            // schemars does not know that a `Patch` may be absent. A newtype around one may not.
            let is_bare = parts
                .iter()
                .take_while(|part| !part.has(THREE_STATES))
                .all(|part| !part.has("$ref"));
            field.required &= !(self.derived && is_bare);
            field.shape.nullable = true;
            field.null = NullRole::Clears;
        } else if !self.derived {
            if self.is_nullable(&field.shape, &parts) && !defaults().any(Value::is_null) {
                field.null = NullRole::Clears;
            }
        } else if field.default.is_some() {
            field.null = NullRole::OverridesDefault;
        } else if defaults().all(Value::is_null) {
            field.null = NullRole::Redundant;
        }
        if field.required {
            field.null = NullRole::Offered;
        }
        Ok(field)
    }

    /// Whether the shape names `null` among its values.
    fn is_nullable(&self, shape: &Shape, parts: &[Part<'a>]) -> bool {
        let is_nullable = |branch: &Shape| match branch.kind {
            Kind::Ref(index) => self.definitions[index].shape.nullable,
            _ => false,
        };
        // A recursive definition may not be finished yet, so its own keywords must tell.
        shape.nullable
            || shape.alternatives().iter().any(is_nullable)
            || matches!(shape.kind, Kind::Ref(_)) && parts.iter().any(Part::names_null)
    }

    /// The default, if it is the same on every run.
    fn read_default(&self, parts: &[Part<'a>], shape: &Shape) -> Option<Value> {
        let is_set = matches!(&shape.kind, Kind::List(list) if list.unique);
        let canonical = |value: &Value| {
            let mut value = value.clone();
            value.sort_all_objects();
            if let Some(items) = value.as_array_mut().filter(|_| is_set) {
                items.sort_by_cached_key(Value::to_string);
            }
            value
        };
        let part = parts.iter().find(|part| part.has("default"))?;
        let default = canonical(&part.schema["default"]);
        // The hint evaluated a derived default a second time. A date is likely to be today's.
        let changed = part.hint.get("default").is_some_and(|again| canonical(again) != default);
        let is_date = matches!(&shape.kind, Kind::String(text) if text.formats.iter().any(|f| f.name.contains("date")));
        let unstated = default.is_null() || changed || self.derived && is_date;
        (!unstated).then_some(default)
    }

    /// The keys and values of the properties that are not declared.
    fn read_rest(
        &mut self,
        parts: &[Part<'a>],
        others: &[Part<'a>],
    ) -> Result<Option<Box<(Shape, Shape)>>, String> {
        let patterns: Vec<_> = parts.iter().flat_map(|p| p.entries("patternProperties")).collect();
        let names: Vec<_> = parts.iter().filter_map(|part| part.get("propertyNames")).collect();
        let Some(mut key) = self.child("(key)", &names)? else { return Ok(None) };
        if key.kind == Kind::Any {
            key.kind = Kind::String(Text::default());
        }
        if !matches!(key.kind, Kind::String(_) | Kind::Choice(_)) {
            return self.fail("`propertyNames` must describe one kind of string");
        }
        let Some((_, first)) = patterns.first() else {
            let has_properties = parts.iter().any(|part| part.has("properties"));
            if others.is_empty() && (self.derived || has_properties) {
                return Ok(None);
            }
            return Ok(self.child("[]", others)?.map(|value| Box::new((key, value))));
        };
        let open: Vec<_> = others.iter().filter(|other| other.schema != false).collect();
        let mut values = patterns.iter().map(|(_, value)| value).chain(open.iter().copied());
        if values.any(|value| value.schema != first.schema) {
            return self.fail("`patternProperties` with different schemas cannot be enforced");
        }
        let sources: Vec<_> = patterns.iter().map(|(source, _)| *source).collect();
        match (sources.join("|").as_str(), &mut key.kind) {
            _ if !open.is_empty() => {}
            // These two are how schemars describes integer keys.
            (r"^\d+$", kind) if self.derived => {
                *kind = Kind::Integer(Integer { min: 0, ..Integer::ANY })
            }
            (r"^-?\d+$", kind) if self.derived => *kind = Kind::Integer(Integer::ANY),
            (_, Kind::String(text)) => {
                let each = sources.iter().map(|source| self.pattern(source));
                text.patterns.push(Pattern::any_of(each.collect::<Result<_, _>>()?));
            }
            _ => return self.fail("`patternProperties` beside listed names cannot be enforced"),
        }
        Ok(self.child("[]", &[*first])?.map(|value| Box::new((key, value))))
    }

    /// schemars writes a map with enum keys as an unnamed, closed object of equal optional fields.
    fn read_enum_keyed_map(
        &mut self,
        parts: &[Part<'a>],
    ) -> Result<Option<Box<(Shape, Shape)>>, String> {
        let Some(part) = crate::text::only(parts.iter().filter(|part| part.has("properties")))
        else {
            return Ok(None);
        };
        let entries = part.entries("properties");
        let Some((_, value)) = entries.first() else { return Ok(None) };
        let is_map = self.derived
            && part.name.is_none()
            && part.schema["additionalProperties"] == false
            && !part.has("required")
            && part.hint.get("required").is_none()
            && !value.has("description")
            && !value.has("default")
            && entries.iter().all(|(_, other)| other.schema == value.schema);
        if !is_map {
            return Ok(None);
        }
        let choice = |name: &str| Choice { value: name.into(), description: String::new() };
        let key = Kind::Choice(entries.iter().map(|(name, _)| choice(name)).collect());
        Ok(self.child("[]", &[*value])?.map(|value| Box::new((key.into(), value))))
    }
}

/// Each property with its schemas: in declared order as far as `required` lists show it, then by
/// name. A name that is required and never declared comes last, with no schema.
fn properties_in_order<'a>(parts: &[Part<'a>]) -> Vec<(&'a str, Vec<Part<'a>>)> {
    let mut ordered: Vec<(&str, Vec<Part<'a>>)> = Vec::new();
    let mut places = HashMap::new();
    let mut add = |name: &'a str, schema: Option<Part<'a>>| {
        let place = *places.entry(name).or_insert(ordered.len());
        if place == ordered.len() {
            ordered.push((name, Vec::new()));
        }
        ordered[place].1.extend(schema);
    };
    for part in parts {
        let listed = required_names(part.hint).chain(required_names(part.schema));
        listed
            .filter(|name| part.schema["properties"].get(name).is_some())
            .for_each(|name| add(name, None));
        part.entries("properties").into_iter().for_each(|(name, schema)| add(name, Some(schema)));
    }
    parts.iter().flat_map(|part| required_names(part.schema)).for_each(|name| add(name, None));
    ordered
}
