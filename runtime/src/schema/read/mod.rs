//! Reads JSON Schema into a [`Schema`].
//!
//! One position may be described by several schemas at once: through `$ref`, `allOf`, or a union
//! branch beside its parent's keywords, which is how `#[serde(flatten)]` looks. The reader always
//! works on such a list of parts, so merging needs no code of its own.

mod container;
mod part;
mod scalar;
mod union;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use self::part::{Part, UNIONS, UNSUPPORTED};
pub(crate) use self::{container::THREE_STATES, scalar::ARG_OPTIONS};
use super::{Decimal, Kind, Schema, Shape, Types, pattern::Pattern, shape::Definition};
use crate::text::{add_line, free_name, safe_name};

const MAX_DEPTH: usize = 128;
const MAX_WORK: usize = 500_000;
const MAX_PATTERN_BYTES: usize = 16 << 20;
/// A referenced shape with more nodes than this stays a reference, which keeps growth linear.
const MAX_INLINED: usize = 256;

/// `None` where no value can fit.
type Read = Result<Option<Shape>, String>;

/// Reads what schemars derived. `hint` is the same types under the serialising contract, whose
/// `required` lists give the declared order of optional fields too.
pub(crate) fn read_derived(schema: &Value, hint: &Value) -> Result<Schema, String> {
    Reader::run(Part::new(schema, hint), true)
}

/// Reads a schema that a person or another program wrote.
pub(crate) fn read_written(schema: &Value) -> Result<Schema, String> {
    Reader::run(Part::new(schema, &Value::Null), false)
}

struct Reader<'a> {
    root: Part<'a>,
    derived: bool,
    definitions: Vec<Definition>,
    referenced: HashMap<Vec<(*const Value, u8)>, Referenced>,
    path: Vec<&'a str>,
    depth: usize,
    /// Nodes in the tree so far, and all the work so far.
    size: usize,
    work: usize,
    patterns: HashMap<&'a str, Pattern>,
    pattern_places: HashSet<*const u8>,
    pattern_bytes: usize,
}

#[derive(Clone)]
enum Referenced {
    InProgress { path_length: usize, index: Option<usize> },
    Done { shape: Option<Shape>, size: usize },
}

impl<'a> Reader<'a> {
    fn run(root: Part<'a>, derived: bool) -> Result<Schema, String> {
        let mut reader = Self {
            root,
            derived,
            definitions: Vec::new(),
            referenced: HashMap::new(),
            path: Vec::new(),
            depth: 0,
            size: 0,
            work: 0,
            patterns: HashMap::new(),
            pattern_places: HashSet::new(),
            pattern_bytes: 0,
        };
        let root = reader.read(&[], &[root])?.ok_or("no value fits the schema")?;
        Ok(Schema { root, definitions: reader.definitions, derived })
    }

    fn fail<T>(&self, message: impl std::fmt::Display) -> Result<T, String> {
        match self.path.join(".").replace(".[]", "[]") {
            path if path.is_empty() => Err(message.to_string()),
            path => Err(format!("`{path}`: {message}")),
        }
    }

    fn spend(&mut self, work: usize) -> Result<(), String> {
        self.work += work;
        if self.work > MAX_WORK {
            return Err(format!("the schema expands to more than {MAX_WORK} nodes"));
        }
        Ok(())
    }

    /// Reads the shape of a property or an item.
    fn child(&mut self, name: &'a str, parts: &[Part<'a>]) -> Read {
        self.path.push(name);
        let shape = self.read(&[], parts)?;
        self.path.pop();
        Ok(shape)
    }

    /// Reads what fits both `inherited` and `own`. Only `own` describes it.
    fn read(&mut self, inherited: &[Part<'a>], own: &[Part<'a>]) -> Read {
        self.depth += 1;
        self.size += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("the schema is nested more than {MAX_DEPTH} levels deep"));
        }
        let own = self.expand(own)?;
        self.spend(1 + inherited.len() + own.len())?;
        let mut description = String::new();
        for part in &own {
            // schemars turns a doc comment's heading into a title, and people label numeric
            // constants with one. Other titles only repeat names.
            let has_title = self.derived || part.schema["const"].is_number();
            for keyword in ["title", "description"].into_iter().skip(usize::from(!has_title)) {
                add_line(&mut description, part.text(keyword).unwrap_or_default().trim());
            }
        }
        let is_new = |part: &&Part| !inherited.iter().any(|old| old.is_same(part));
        let parts = inherited.iter().chain(own.iter().filter(is_new));
        let parts: Vec<_> = parts.filter(|part| part.constrains()).copied().collect();
        let mut shape = match own.iter().find_map(|part| part.name) {
            Some(name) => self.read_referenced(name, &parts)?,
            None => self.read_parts(&parts)?,
        };
        if own.iter().any(|part| part.schema["nullable"] == true) {
            shape.get_or_insert(Kind::Null.into()).nullable = true;
        }
        if let Some(shape) = shape.as_mut().filter(|_| !self.derived) {
            union::keep_digits_beside_a_string(shape);
        }
        self.depth -= 1;
        Ok(shape.map(|shape| {
            add_line(&mut description, &shape.description);
            Shape { description, ..shape }
        }))
    }

    /// `parts` with all that they take in through `$ref` and `allOf`.
    fn expand(&mut self, parts: &[Part<'a>]) -> Result<Vec<Part<'a>>, String> {
        let mut expanded: Vec<Part<'a>> = Vec::new();
        let mut waiting: Vec<_> = parts.iter().rev().copied().collect();
        while let Some(part) = waiting.pop() {
            self.spend(1 + expanded.len() / 64)?;
            if expanded.iter().any(|seen| seen.is_same(&part)) {
                continue;
            }
            if !part.schema.is_object() && !part.schema.is_boolean() {
                return self.fail("a schema must be an object or a boolean");
            }
            if let Some(keyword) = UNSUPPORTED
                .iter()
                .find(|keyword| part.has(keyword) && !(**keyword == "not" && part.is_nonzero()))
            {
                return self.fail(format!("`{keyword}` cannot be enforced; remove it"));
            }
            if let Some(keyword) = part.malformed_keyword() {
                return self.fail(format!("the value of `{keyword}` is not valid"));
            }
            waiting.extend(part.members("allOf").rev());
            if let Some(reference) = part.text("$ref") {
                let Some(target) = self.root.follow(reference) else {
                    return self
                        .fail(format!("`$ref` {reference:?} is not a pointer inside this schema"));
                };
                if target.is_same(&part) {
                    return self.fail("`$ref` refers to itself");
                }
                waiting.push(target);
            }
            expanded.push(part);
        }
        Ok(expanded)
    }

    /// Reads each referenced shape once, and notices when one contains itself.
    fn read_referenced(&mut self, name: &str, parts: &[Part<'a>]) -> Read {
        let key: Vec<_> = parts.iter().map(Part::identity).collect();
        match self.referenced.get(&key).cloned() {
            Some(Referenced::Done { shape, size }) => {
                self.size += size;
                self.spend(size)?;
                return Ok(shape);
            }
            Some(Referenced::InProgress { path_length, index }) => {
                if path_length == self.path.len() {
                    return self.fail("a union has itself as a branch");
                }
                let index = index.unwrap_or_else(|| self.define(name, true));
                self.referenced
                    .insert(key, Referenced::InProgress { path_length, index: Some(index) });
                return Ok(Some(Kind::Ref(index).into()));
            }
            None => {}
        }
        let (path_length, size_before) = (self.path.len(), self.size);
        self.referenced.insert(key.clone(), Referenced::InProgress { path_length, index: None });
        let mut shape = self.read_parts(parts)?;
        let index = match self.referenced.get(&key) {
            Some(Referenced::InProgress { index: Some(index), .. }) => Some(*index),
            _ if shape.is_some() && self.size - size_before > MAX_INLINED => {
                Some(self.define(name, false))
            }
            _ => None,
        };
        if let Some(index) = index {
            let Some(defined) = shape.replace(Kind::Ref(index).into()) else {
                return self.fail("no value fits this recursive schema");
            };
            self.definitions[index].shape = defined;
            self.size = size_before;
        }
        let size = self.size - size_before;
        self.referenced.insert(key, Referenced::Done { shape: shape.clone(), size });
        Ok(shape)
    }

    fn define(&mut self, name: &str, recursive: bool) -> usize {
        let is_taken = |name: &str| self.definitions.iter().any(|known| known.name == name);
        let name = free_name(&safe_name(name), is_taken);
        self.definitions.push(Definition { name, shape: Kind::Any.into(), recursive });
        self.definitions.len() - 1
    }

    fn read_parts(&mut self, parts: &[Part<'a>]) -> Read {
        if parts.iter().any(|part| part.schema == false) {
            return Ok(None);
        }
        for (at, part) in parts.iter().enumerate() {
            if let Some(which) = (0..UNIONS.len()).find(|which| part.has_open_union(*which)) {
                return self.read_union(parts, at, which);
            }
        }
        let declared = self.declared_types(parts)?;
        if self.derived && declared == Some(Types(0)) {
            return self.read_flattened_unit_variants(parts);
        }
        if let Some(values) = scalar::listed_values(parts) {
            return self.read_choice(parts, declared.unwrap_or(Types::ALL), values);
        }
        let Some(types) = declared.or_else(|| part::implied_types(parts)) else {
            return Ok(Some(Kind::Any.into()));
        };
        if self.derived
            && parts.iter().any(|part| part.text("pattern") == Some(Decimal::PATTERN))
            && types.contains(Types::NUMBER)
        {
            let decimal =
                Decimal { number: self.read_number(parts)?, text: self.read_text(parts)? };
            let nullable = types.contains(Types::NULL);
            return Ok(Some(Shape { nullable, ..Kind::Decimal(Box::new(decimal)).into() }));
        }
        let mut branches = Vec::new();
        for (_, one) in Types::NAMED.into_iter().filter(|(_, one)| types.contains(*one)) {
            branches.extend(match one {
                Types::NULL => Some(Kind::Null),
                Types::BOOLEAN => Some(Kind::Boolean),
                Types::INTEGER if types.contains(Types::NUMBER) => None,
                Types::INTEGER => Some(Kind::Integer(self.read_integer(parts)?)),
                Types::NUMBER => Some(Kind::Number(self.read_number(parts)?)),
                Types::STRING => Some(Kind::String(self.read_string(parts)?)),
                Types::ARRAY => self.read_array(parts)?,
                _ => self.read_object(parts)?.map(Kind::Object),
            });
        }
        Ok(union::combine(branches.into_iter().map(Shape::from).collect(), false))
    }

    /// The types that every part allows, if any part names its types.
    fn declared_types(&self, parts: &[Part<'a>]) -> Result<Option<Types>, String> {
        let mut allowed: Option<Types> = None;
        for declared in parts.iter().filter_map(|part| part.schema.get("type")) {
            let mut types = Types(0);
            for name in declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice) {
                match Types::NAMED.iter().find(|(known, _)| name == known) {
                    Some((_, one)) => types.0 |= one.0,
                    None => return self.fail(format!("{name} is not a JSON Schema type")),
                }
            }
            allowed = Some(Types(allowed.unwrap_or(Types::ALL).0 & types.0));
        }
        Ok(allowed)
    }
}
