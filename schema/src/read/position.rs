//! Reads the shape of one position.
//!
//! Several schemas may describe a position at once: through `$ref`, through `allOf`, or as a
//! union's branch beside its parent's keywords, which is how `#[serde(flatten)]` looks. Each of
//! them is a *part*. The reader always works on a list of parts, so merging needs no code of its
//! own.

use super::{
    conditional,
    part::{self, Part, UNIONS},
    reader::{Mode, Read, Reader, Referenced},
    scalar, union,
};
use crate::{
    rustdoc,
    shape::{Decimal, Definition, Kind, Schema, Shape, Types},
    stack::{MAX_DEPTH, SHALLOW, with_large_stack},
    text::{add_line, quote, safe_name},
};

/// A referenced shape with more nodes than this stays a reference, which keeps growth linear.
const MAX_INLINED: usize = 256;

/// Why a schema was not read.
pub(super) struct Unread {
    pub message: String,
    /// The schema may be valid, but a shape cannot hold all of its rules.
    pub is_inexact: bool,
}

/// Reads a whole schema. A deep one is read again, on a thread whose stack has room for it.
pub(super) fn read_whole(root: Part<'_>, mode: Mode) -> Result<Schema, Unread> {
    let mut shallow = Reader::new(root, mode, SHALLOW);
    let read = shallow.run();
    let read_again = || Reader::new(root, mode, MAX_DEPTH).run();
    if shallow.depth > SHALLOW { with_large_stack(read_again) } else { read }
}

impl<'a> Reader<'a> {
    fn run(&mut self) -> Result<Schema, Unread> {
        let read = self.read(&[], &[self.root]);
        let root = read.and_then(|root| root.ok_or_else(|| "no value fits the schema".to_owned()));
        let root = root.map_err(|message| Unread { message, is_inexact: self.is_inexact })?;
        let definitions = std::mem::take(&mut self.definitions);
        Ok(Schema { root, definitions, derived: self.derived, validator: None })
    }

    /// Reads the shape of a property or an item.
    pub fn child(&mut self, name: &'a str, parts: &[Part<'a>]) -> Read {
        self.path.push(name);
        let shape = self.read(&[], parts)?;
        self.path.pop();
        Ok(shape)
    }

    /// Reads what fits both `inherited` and `own`. Only `own` describes it.
    pub fn read(&mut self, inherited: &[Part<'a>], own: &[Part<'a>]) -> Read {
        self.depth += 1;
        self.size += 1;
        if self.depth > self.max_depth {
            return Err(format!("the schema is nested more than {MAX_DEPTH} levels deep"));
        }
        let own = self.expand(own)?;
        self.spend(1 + inherited.len() + own.len())?;
        let mut description = String::new();
        for part in &own {
            self.spend_bytes(part.annotation_bytes())?;
            add_line(&mut description, &self.description_of(part));
        }
        for words in own.iter().flat_map(conditional::in_words) {
            add_line(&mut description, &words);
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

    fn description_of(&self, part: &Part<'a>) -> String {
        let [title, description] =
            ["title", "description"].map(|keyword| part.text(keyword).unwrap_or_default().trim());
        if self.derived {
            // schemars turns a doc comment's first heading into a title.
            if title.starts_with("Example") && rustdoc::for_model(&format!("# {title}")).is_empty()
            {
                return rustdoc::for_model(&format!("# {title}\n{description}"));
            }
            let mut text = title.to_owned();
            add_line(&mut text, &rustdoc::for_model(description));
            return text;
        }
        // People label numeric constants with a title. Other titles only repeat names.
        let mut text =
            if part.schema["const"].is_number() { title.to_owned() } else { String::new() };
        add_line(&mut text, description);
        text
    }

    /// `parts` with all that they take in through `$ref` and `allOf`.
    pub fn expand(&mut self, parts: &[Part<'a>]) -> Result<Vec<Part<'a>>, String> {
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
            if let Some(keyword) = part.unsupported_keywords().next() {
                self.inexact(format!("`{keyword}` cannot be enforced"))?;
            }
            if let Some(keyword) = part.malformed_keyword() {
                return self.fail(format!("the value of `{keyword}` is not valid"));
            }
            waiting.extend(part.members("allOf").rev());
            if let Some(reference) = part.text("$ref") {
                match self.root.follow(reference) {
                    Some(target) if target.is_same(&part) => {
                        return self.fail("`$ref` refers to itself");
                    }
                    Some(target) => waiting.push(target),
                    None => self.inexact(format!(
                        "`$ref` {} is not a pointer inside this schema",
                        quote(reference)
                    ))?,
                }
            }
            expanded.push(part);
        }
        Ok(expanded)
    }

    /// Reads each referenced shape once, and notices when one contains itself.
    fn read_referenced(&mut self, name: &str, parts: &[Part<'a>]) -> Read {
        let key: Vec<_> = parts.iter().map(Part::identity).collect();
        match self.referenced.get(&key).cloned() {
            Some(Referenced::Done { shape, size, bytes }) => {
                self.spend_bytes(bytes)?;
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
        let bytes_before = self.size_in_bytes;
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
            self.size_in_bytes = bytes_before;
        }
        let size = self.size - size_before;
        let bytes = self.size_in_bytes - bytes_before;
        self.referenced.insert(key, Referenced::Done { shape: shape.clone(), size, bytes });
        Ok(shape)
    }

    fn define(&mut self, name: &str, recursive: bool) -> usize {
        let name = self.definition_names.claim(&safe_name(name));
        self.definitions.push(Definition { name, shape: Kind::Any.into(), recursive });
        self.definitions.len() - 1
    }

    pub fn read_parts(&mut self, parts: &[Part<'a>]) -> Read {
        for part in parts {
            self.spend_bytes(part.rule_bytes())?;
        }
        let outer_words = std::mem::take(&mut self.words);
        let mut shape = self.read_kinds(parts)?;
        for words in std::mem::replace(&mut self.words, outer_words) {
            self.spend_bytes(words.len())?;
            shape.iter_mut().for_each(|shape| add_line(&mut shape.description, &words));
        }
        Ok(shape)
    }

    fn read_kinds(&mut self, parts: &[Part<'a>]) -> Read {
        if parts.iter().any(Part::is_never) {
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
        let is_decimal = |part: &Part<'_>| part.text("pattern") == Some(Decimal::PATTERN);
        if self.derived && types.contains(Types::NUMBER) && parts.iter().any(is_decimal) {
            return self.read_decimal(parts, types.contains(Types::NULL));
        }
        let mut branches = Vec::new();
        for (_, one) in Types::NAMED.into_iter().filter(|(_, one)| types.contains(*one)) {
            let read = match one {
                Types::ARRAY => self.read_array(parts),
                Types::OBJECT => self.read_object(parts),
                Types::INTEGER if types.contains(Types::NUMBER) => continue,
                scalar => self.read_scalar(parts, scalar),
            };
            branches.extend(read?);
        }
        let mut shape = union::combine(branches, false);
        if declared.is_none() && !self.derived {
            match &mut shape {
                Some(shape) => shape.narrowed.0 |= Types::ALL.0 & !types.0,
                None => self.narrowed_to_nothing += 1,
            }
        }
        Ok(shape)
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
