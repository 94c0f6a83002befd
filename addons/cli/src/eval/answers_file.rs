//! The file that keeps each answer. It is only ever added to.

use std::{
    collections::HashMap,
    fmt::Display,
    fs::File,
    io::{Read, Write},
    path::{Path, PathBuf},
};

use toolwright::{Error, ErrorKind};

use super::Answer;

/// How every line starts, and so what a line that was cut off starts with.
const LINE_START: &[u8] = br#"{"model":"#;

pub(super) struct AnswersFile {
    path: PathBuf,
    file: File,
    /// By fingerprint, oldest first.
    saved: HashMap<String, Vec<Answer>>,
}

impl AnswersFile {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let failed = |cause| failure(path, cause);
        let mut file =
            File::options().read(true).append(true).create(true).open(path).map_err(failed)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut saved: HashMap<_, Vec<_>> = HashMap::new();
        for (line, number) in text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).zip(1..) {
            match serde_json::from_slice::<Answer>(line) {
                Ok(answer) if answer.answered => {
                    saved.entry(answer.fingerprint.clone()).or_default().push(answer);
                }
                Err(_) if !line.starts_with(LINE_START) && !LINE_START.starts_with(line) => {
                    return Err(failure(
                        path,
                        format!("line {number} is not an answer; name another file"),
                    ));
                }
                _ => {}
            }
        }
        if !text.is_empty() && !text.ends_with(b"\n") {
            file.write_all(b"\n").map_err(failed)?;
        }
        Ok(Self { path: path.to_owned(), file, saved })
    }

    /// The latest saved answer. A case that is listed twice needs two.
    pub fn take(&mut self, fingerprint: &str) -> Option<Answer> {
        self.saved.get_mut(fingerprint)?.pop()
    }

    pub fn add(&mut self, answer: &Answer) -> Result<(), Error> {
        let line =
            serde_json::to_string(answer).map_err(|cause| failure(&self.path, cause))? + "\n";
        self.file.write_all(line.as_bytes()).map_err(|cause| failure(&self.path, cause))
    }
}

fn failure(path: &Path, cause: impl Display) -> Error {
    Error::new(ErrorKind::Save, format!("the answers file {}: {cause}", path.display()))
}
