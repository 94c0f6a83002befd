//! Restores the bounds that schemars loses.
//!
//! schemars drops `range`, `length`, `pattern` and `contains` from a field whose schema is a
//! reference, as a newtype's is. It keeps them when it writes every type in place. So we read them
//! from that form, and put them back beside the reference.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Map, Value};

use super::part::percent_decoded;
use crate::json::subschemas;

const BOUNDS: [&str; 7] =
    ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern"];
/// Where a field's own schema can stand. `items` is not here, since `inner(..)` reaches into it.
const SINGLE_PLACES: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];
const NAMED_PLACES: [&str; 2] = ["properties", "patternProperties"];
const LISTED_PLACES: [&str; 4] = ["prefixItems", "allOf", "anyOf", "oneOf"];
/// Types in place can take exponential room, so their size is worked out first.
const MAX_INLINED_NODES: usize = 50_000;

/// `inline` gives the same schema with every type in place. It is called only if it is needed.
pub(super) fn restore_bounds(
    schema: &mut Value,
    inline: impl FnOnce() -> Value,
) -> Result<(), String> {
    let definitions = schema["$defs"].as_object().into_iter().flatten();
    let newtypes = definitions.filter(|(_, definition)| can_have_bounds(definition));
    let Some(newtype) = newtypes.map(|(name, _)| name).min() else { return Ok(()) };
    let mut size =
        InlinedSize { root: schema, open: Vec::new(), defined: HashSet::new(), nodes: 0 };
    schema["allOf"].as_array().into_iter().flatten().for_each(|part| size.add(part));
    if size.nodes > MAX_INLINED_NODES {
        return Err(format!(
            "the types expand to more than {MAX_INLINED_NODES} nodes, too many to find the bounds \
             on fields of the type `{newtype}`; add #[schemars(inline)] to that type"
        ));
    }
    let mut search = Search { root: schema, lost: BTreeMap::new() };
    search.visit(Place { pointer: String::new(), schema }, &inline());
    for (pointer, lost) in search.lost {
        schema.pointer_mut(&pointer).into_iter().for_each(|place| add(place, &lost));
    }
    Ok(())
}

fn can_have_bounds(definition: &Value) -> bool {
    let types = &definition["type"];
    let types = types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice);
    let is_bounded =
        |it: &Value| ["integer", "number", "string", "array"].iter().any(|own| it == own);
    definition.get("enum").is_none() && types.iter().any(is_bounded)
}

/// The JSON Pointer of the definition that `schema` refers to.
fn reference(schema: &Value) -> Option<String> {
    let encoded = schema["$ref"].as_str()?.strip_prefix('#')?;
    percent_decoded(encoded)
}

/// Counts as schemars would write, up to the limit.
struct InlinedSize<'a> {
    root: &'a Value,
    /// The types that are being written. schemars refers to these, and defines each once.
    open: Vec<String>,
    defined: HashSet<String>,
    nodes: usize,
}

impl InlinedSize<'_> {
    fn add(&mut self, schema: &Value) {
        self.nodes += 1;
        if self.nodes > MAX_INLINED_NODES {
            return;
        }
        subschemas(schema).into_iter().for_each(|inner| self.add(inner));
        let Some(pointer) = reference(schema) else { return };
        let Some(definition) = self.root.pointer(&pointer) else { return };
        if !self.open.contains(&pointer) || self.defined.insert(pointer.clone()) {
            self.open.push(pointer);
            self.add(definition);
            self.open.pop();
        }
    }
}

#[derive(Clone)]
struct Place<'a> {
    pointer: String,
    schema: &'a Value,
}

impl Place<'_> {
    fn at(&self, step: &str) -> Option<Self> {
        let step = format!("/{}", step.replace('~', "~0").replace('/', "~1"));
        Some(Self { schema: self.schema.pointer(&step)?, pointer: self.pointer.clone() + &step })
    }
}

/// Walks the two forms side by side.
struct Search<'a> {
    root: &'a Value,
    /// The keywords to add, by the pointer of their place.
    lost: BTreeMap<String, Map<String, Value>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, place: Place<'a>, inlined: &Value) {
        let lost = self.lost_at(&place, inlined);
        if !lost.is_empty() {
            self.lost.insert(place.pointer, lost);
        }
    }

    /// The bounds that only `inlined` has. They belong to this use of a type, and not to the type.
    fn lost_at(&mut self, place: &Place<'a>, mut inlined: &Value) -> Map<String, Value> {
        while is_option(inlined) {
            inlined = &inlined["anyOf"][0];
        }
        let layers = self.layers(place);
        let mut lost = Map::new();
        for keyword in BOUNDS {
            let bound = inlined.get(keyword);
            if !layers.iter().any(|layer| layer.schema.get(keyword) == bound) {
                lost.extend(bound.map(|bound| (keyword.to_owned(), bound.clone())));
            }
        }
        for layer in &layers {
            if let Some((items, inlined)) = layer.at("items").zip(inlined.get("items")) {
                let inner = self.lost_at(&items, inlined);
                lost.extend((!inner.is_empty()).then(|| ("items".to_owned(), inner.into())));
            }
            self.visit_members(layer, inlined);
        }
        lost
    }

    fn visit_members(&mut self, layer: &Place<'a>, inlined: &Value) {
        for keyword in SINGLE_PLACES.iter().chain(&NAMED_PLACES).chain(&LISTED_PLACES) {
            let Some((own, inlined)) = layer.at(keyword).zip(inlined.get(keyword)) else {
                continue;
            };
            let members: Vec<_> = match (own.schema, inlined) {
                _ if SINGLE_PLACES.contains(keyword) => vec![(Some(own), inlined)],
                (_, Value::Object(all)) => {
                    all.iter().map(|(name, it)| (own.at(name), it)).collect()
                }
                (Value::Array(listed), Value::Array(all)) if listed.len() == all.len() => {
                    all.iter().enumerate().map(|(at, it)| (own.at(&at.to_string()), it)).collect()
                }
                _ => continue,
            };
            for (member, inlined) in members {
                member.into_iter().for_each(|member| self.visit(member, inlined));
            }
        }
    }

    /// The place, and what it leads to through references and `Option`s. In place, these are one.
    fn layers(&self, place: &Place<'a>) -> Vec<Place<'a>> {
        let mut layers = vec![place.clone()];
        while let Some(next) = layers.last().and_then(|last| self.inner_layer(last))
            && layers.iter().all(|layer| layer.pointer != next.pointer)
        {
            layers.push(next);
        }
        layers
    }

    fn inner_layer(&self, place: &Place<'a>) -> Option<Place<'a>> {
        if is_option(place.schema) {
            return place.at("anyOf")?.at("0");
        }
        let pointer = reference(place.schema)?;
        Some(Place { schema: self.root.pointer(&pointer)?, pointer })
    }
}

fn is_option(schema: &Value) -> bool {
    let branches = schema["anyOf"].as_array().map(Vec::as_slice);
    matches!(branches, Some([_, null]) if null["type"] == "null")
}

fn add(place: &mut Value, lost: &Map<String, Value>) {
    let Some(place) = place.as_object_mut() else { return };
    for (keyword, value) in lost {
        match (place.get_mut(keyword), value.as_object()) {
            (Some(items), Some(inner)) => add(items, inner),
            _ => _ = place.insert(keyword.clone(), value.clone()),
        }
    }
}
