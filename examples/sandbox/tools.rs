//! These check no path: the sandbox around their process does.

use std::{fs, io, path::Path};

use toolwright::tool;

/// Read a text file.
#[tool(read_only)]
pub fn read_file(path: &Path) -> io::Result<String> {
    fs::read_to_string(path)
}

/// Create or replace a text file.
#[tool(exclusive)]
pub fn write_file(path: &Path, text: &str) -> io::Result<()> {
    fs::write(path, text)
}
