use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::tools::{Edit, Files};

/// The files under one folder on disk.
pub struct Folder(PathBuf);

impl Folder {
    pub fn new(root: impl AsRef<Path>) -> Result<Self> {
        Ok(Self(root.as_ref().canonicalize()?))
    }

    /// Resolves `..` and links first, so that neither leads out. Both failures read alike, or the
    /// model could learn which files exist outside.
    fn locate(&self, path: &str) -> Result<PathBuf> {
        let found =
            self.0.join(path).canonicalize().ok().filter(|found| found.starts_with(&self.0));
        found.with_context(|| format!("the project has no {path}"))
    }

    fn search(&self, place: &Path, pattern: &Regex, found: &mut Vec<String>) -> Result<()> {
        if place.is_dir() {
            let mut entries = place.read_dir()?.collect::<Result<Vec<_>, _>>()?;
            entries.sort_by_key(fs::DirEntry::file_name);
            for entry in entries {
                if !entry.file_type()?.is_symlink() {
                    self.search(&entry.path(), pattern, found)?;
                }
            }
        } else if place.is_file()
            && let Ok(text) = fs::read_to_string(place)
        {
            let name = place.strip_prefix(&self.0)?.display();
            let lines = (1..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line));
            found.extend(lines.map(|(number, line)| format!("{name}:{number}: {line}")));
        }
        Ok(())
    }
}

impl Files for Folder {
    fn read(&self, path: &str, first_line: usize, max_lines: usize) -> Result<String> {
        let text = fs::read_to_string(self.locate(path)?)?;
        let lines = (1..).zip(text.lines()).skip(first_line.saturating_sub(1)).take(max_lines);
        Ok(lines.map(|(number, line)| format!("{number}\t{line}\n")).collect())
    }

    fn edit(&self, path: &str, edits: &[Edit]) -> Result<String> {
        let file = self.locate(path)?;
        let mut text = fs::read_to_string(&file)?;
        for (index, edit) in edits.iter().enumerate() {
            let count = text.matches(&edit.old).count();
            ensure!(count == 1, "edits[{index}].old occurs {count} times, so nothing was changed");
            text = text.replacen(&edit.old, &edit.new, 1);
        }
        fs::write(file, text)?;
        Ok(format!("Changed {path}."))
    }

    fn grep(&self, pattern: &Regex, path: &str) -> Result<String> {
        let mut found = Vec::new();
        self.search(&self.locate(path)?, pattern, &mut found)?;
        Ok(if found.is_empty() { "No line matches.".to_owned() } else { found.join("\n") })
    }
}
