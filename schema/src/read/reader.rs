//! The state of one reading of a schema, and its limits.

use std::collections::{HashMap, HashSet};

use super::part::{Identity, Part};
use crate::{
    shape::{Definition, Pattern, Shape},
    text::Names,
};

const MAX_WORK: usize = 500_000;
/// Descriptions, names and values, counted each time that a reference repeats them.
const MAX_BYTES: usize = 8 << 20;
pub(crate) const MAX_PATTERN_BYTES: usize = 16 << 20;

/// A shape that was read, or `None` where no value can fit.
pub(super) type Read = Result<Option<Shape>, String>;

/// What kind of schema is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    /// schemars derived it.
    Derived,
    /// A person or a program wrote it, and the shapes must hold all of its rules.
    Exact,
    /// A person or a program wrote it. A rule that no shape can hold is put into words.
    Approximate,
}

#[derive(Default)]
pub(super) struct Reader<'a> {
    pub root: Part<'a>,
    pub derived: bool,
    /// The jsonschema crate validates each call, so a keyword that a shape cannot hold is no error.
    pub approximate: bool,
    pub is_inexact: bool,
    /// How many shapes so far take no value, though JSON Schema takes some.
    pub narrowed_to_nothing: usize,
    /// Sentences for the rules that the current shape cannot hold. They go into its description.
    pub words: Vec<String>,
    pub definitions: Vec<Definition>,
    pub definition_names: Names,
    pub referenced: HashMap<Vec<Identity>, Referenced>,
    pub path: Vec<&'a str>,
    pub depth: usize,
    pub max_depth: usize,
    /// The nodes in the tree so far.
    pub size: usize,
    /// The nodes that were visited so far, in the tree or not.
    pub work: usize,
    /// The bytes of text in the tree so far.
    pub size_in_bytes: usize,
    /// The bytes of text that were visited so far.
    pub work_in_bytes: usize,
    pub patterns: HashMap<&'a str, Pattern>,
    pub pattern_places: HashSet<*const u8>,
    pub pattern_bytes: usize,
}

#[derive(Clone)]
pub(super) enum Referenced {
    InProgress { path_length: usize, index: Option<usize> },
    Done { shape: Option<Shape>, size: usize, bytes: usize },
}

impl<'a> Reader<'a> {
    pub fn new(root: Part<'a>, mode: Mode, max_depth: usize) -> Self {
        let (derived, approximate) = (mode == Mode::Derived, mode == Mode::Approximate);
        Self { root, derived, approximate, max_depth, ..Self::default() }
    }

    /// Notes something that a shape cannot hold, which is an error unless the reading is
    /// approximate.
    pub fn inexact(&mut self, message: impl std::fmt::Display) -> Result<(), String> {
        self.is_inexact = true;
        if self.approximate { Ok(()) } else { self.fail(message) }
    }

    pub fn fail<T>(&self, message: impl std::fmt::Display) -> Result<T, String> {
        match self.path.join(".").replace(".[]", "[]") {
            path if path.is_empty() => Err(message.to_string()),
            path => Err(format!("`{path}`: {message}")),
        }
    }

    pub fn spend(&mut self, work: usize) -> Result<(), String> {
        self.work += work;
        if self.work > MAX_WORK {
            return Err(format!("the schema expands to more than {MAX_WORK} nodes"));
        }
        Ok(())
    }

    pub fn spend_bytes(&mut self, bytes: usize) -> Result<(), String> {
        self.size_in_bytes += bytes;
        self.work_in_bytes += bytes;
        if self.work_in_bytes > MAX_BYTES {
            return Err(format!("the schema expands to more than {} MiB", MAX_BYTES >> 20));
        }
        Ok(())
    }
}
