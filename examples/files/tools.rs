use std::path::{Component, Path};

use anyhow::Result;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use toolwright::{tool, with::Parsed};

/// The files of one project.
#[tool]
pub trait Files: Send + Sync {
    /// Read a text file. Each line comes with its number.
    ///
    /// # Arguments
    ///
    /// * `path` - The file, relative to the project's folder.
    /// * `first_line` - Where to start. Use it to go on
    ///   with a long file.
    /// * `max_lines` - The most lines to read.
    ///
    /// # Examples
    ///
    /// ```no_run
    /// # fn example(files: &dyn Files) -> anyhow::Result<()> {
    /// println!("{}", files.read("Cargo.toml", 1, 20)?);
    /// # Ok(()) }
    /// ```
    #[tool(read_only)]
    fn read(
        &self,
        path: &str,
        #[arg(default = 1, min = 1)] first_line: usize,
        #[arg(default = 200, min = 1, max = 2000)] max_lines: usize,
    ) -> Result<String>;

    /// Replace pieces of a file. Either every edit is made, or none is.
    ///
    /// Look at the file with [`read`](Self::read) first, and copy the old text exactly.
    ///
    /// # Arguments
    ///
    /// * `path` - The file, relative to the project's folder.
    /// * `edits` - They are made in order, so a later one sees the result of an earlier one.
    #[tool(
        exclusive,
        example = {"path": "src/main.rs", "edits": [{"old": "retries = 3", "new": "retries = 5"}]},
    )]
    fn edit(
        &self,
        #[arg(check = is_in_project)] path: &str,
        #[arg(min_len = 1)] edits: &[Edit],
    ) -> Result<String>;

    /// Find the lines that match a pattern, as `file:line: text`.
    ///
    /// # Arguments
    ///
    /// * `pattern` - A regular expression, without look-around.
    /// * `path` - A file or a folder to search.
    #[tool(read_only, max_result_bytes = 16_000)]
    fn grep(
        &self,
        #[arg(with = Parsed)] pattern: &Regex,
        #[arg(default = ".")] path: &str,
    ) -> Result<String>;
}

/// The folder also refuses a link that leads outside.
fn is_in_project(path: &str) -> Result<(), &'static str> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    Path::new(path).components().all(is_plain).then_some(()).ok_or("it is outside the project")
}

#[derive(Deserialize, JsonSchema)]
pub struct Edit {
    /// The text to replace, without the line numbers that [`read`](Files::read) adds. It must occur once.
    #[schemars(length(min = 1))]
    pub old: String,
    /// The text to put in its place.
    pub new: String,
}
