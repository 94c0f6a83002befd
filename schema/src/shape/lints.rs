//! The questions that lints ask about a schema.

use super::{Field, Kind, Position, Schema, Shape};
use crate::shape::Pattern;

/// The last word of a name that stands for a place on a disk, or on the network.
const PATH_WORDS: &[&str] = &["path", "file", "filename", "filepath", "dir", "directory", "folder"];
const URL_WORDS: &[&str] = &["url", "uri", "link", "href", "endpoint", "webhook", "website"];

impl Schema {
    /// Each path that takes any JSON, any file path or any URL, with words for which.
    /// `typed_paths` are the parameters whose Rust type holds a file path. What lies at or under a
    /// path that is `judged` in another way is left out.
    pub fn open_inputs(
        &self,
        typed_paths: &[&str],
        judged: &[&str],
    ) -> Vec<(String, &'static str)> {
        let is_judged = |position: &Position<'_>| {
            let path = format!("{}.", position.path.replace("[]", ""));
            judged.iter().any(|outer| outer.is_empty() || path.starts_with(&format!("{outer}.")))
        };
        let mut found: Vec<_> = (self.positions().into_iter().filter(|it| !is_judged(it)))
            .filter_map(|Position { path, shape, field }| {
                let name = field.map_or("", |field| &*field.name);
                let what = match &shape.kind {
                    Kind::Any => "any JSON",
                    Kind::String(text) if text.patterns.iter().any(is_restrictive) => return None,
                    Kind::String(text)
                        if text.formats.iter().any(|it| it.name.starts_with("uri")) =>
                    {
                        "any URL"
                    }
                    Kind::String(text) if !text.formats.is_empty() => return None,
                    Kind::String(_) if typed_paths.contains(&path.trim_end_matches("[]")) => {
                        "any path"
                    }
                    Kind::String(_) if ends_in_word(name, PATH_WORDS) => "any path",
                    Kind::String(_) if ends_in_word(name, URL_WORDS) => "any URL",
                    _ => return None,
                };
                Some((path, what))
            })
            .collect();
        found.dedup();
        found
    }

    /// The names of the parameters that have no description, of their own or from their type.
    pub fn undescribed_fields(&self) -> Vec<&str> {
        let is_bare = |field: &&Field| {
            let shapes = [&field.shape, self.resolve(&field.shape)];
            let has_words = shapes.iter().any(|shape| !shape.description.trim().is_empty());
            !has_words && field.shape.constant().is_none()
        };
        let mut names = Vec::from_iter(self.root_fields().filter(is_bare).map(|it| &*it.name));
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// A pattern such as `.+` or `\S` keeps out no path and no URL.
fn is_restrictive(pattern: &Pattern) -> bool {
    !["/etc/passwd", "../a.txt", "https://example.com/a"].iter().all(|text| pattern.is_match(text))
}

/// Whether a name such as `outputDir`, `urls` or `file_name` ends in one of these words.
fn ends_in_word(name: &str, words: &[&str]) -> bool {
    let name = name.trim_end_matches('s').trim_end_matches("_name").trim_end_matches("Name");
    let lowercase = name.to_ascii_lowercase();
    words.iter().any(|word| {
        lowercase.strip_suffix(word).is_some_and(|before| {
            let is_capital = name[before.len()..].starts_with(char::is_uppercase);
            is_capital || !before.ends_with(char::is_alphabetic)
        })
    })
}

impl Shape {
    /// Whether it has fields. A `Duration` or a `SystemTime` is a struct to serde, and one value to everyone else.
    pub fn is_struct(&self) -> bool {
        let is_time = |field: &Field| matches!(&*field.name, "nanos" | "nanos_since_epoch");
        !self.fields().is_empty() && !self.fields().iter().any(is_time)
    }

    /// Whether it is a list of bytes. A short array, such as a colour, is meant as numbers.
    pub fn is_bytes(&self) -> bool {
        let Kind::List(list) = &self.kind else { return false };
        let is_byte = matches!(&list.item.kind, Kind::Integer(it) if (it.min, it.max) == (0, 255));
        is_byte && !list.unique && list.length.max > 4
    }
}
