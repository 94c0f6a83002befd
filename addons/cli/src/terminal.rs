//! Output, and errors about the user's files.

use std::{
    fmt::Display,
    io::{self, Write},
    path::Path,
};

pub fn print(data: &str) -> io::Result<()> {
    let end = if data.ends_with('\n') || data.is_empty() { "" } else { "\n" };
    write!(io::stdout(), "{data}{end}")
}

/// Prints what comes before a verdict. A reader that has gone must not hide that verdict.
pub fn print_report(report: &str) -> io::Result<()> {
    match print(report) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed,
    }
}

/// Text from a tool or a remote server must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

pub fn file_error(path: &Path, cause: impl Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}

pub(crate) fn program_name() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_stem().unwrap_or_default().display().to_string()
}

/// The text of a file, or of stdin for the path `-`.
pub(crate) fn read_input(path: &Path) -> io::Result<String> {
    let is_stdin = path.as_os_str() == "-";
    let text =
        if is_stdin { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
    text.map_err(|cause| file_error(path, cause))
}
