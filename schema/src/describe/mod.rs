//! Describes a schema in Markdown, for a person.

mod blocks;
mod inline;
mod markup;
mod plain;
mod table;
mod type_words;

pub use self::{markup::Markup, plain::code, table::Table, type_words::type_words};
