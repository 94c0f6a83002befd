//! Keeps a committed file equal to what the program writes.

use std::{fs, io, path::Path};

pub(super) const UPDATE: &str = "TOOLWRIGHT_UPDATE";
const MAX_LINES: usize = 40;

/// Keeps a committed dump current, from one line in a test.
///
/// With `TOOLWRIGHT_UPDATE=1` in the environment, it writes the file instead. CRLF line ends, a
/// byte order mark and line breaks at the end of the file make no difference.
///
/// ```no_run
/// # let registry = toolwright::Registry::new([]).unwrap();
/// toolwright::assert_current("docs/tools.md", registry.markdown());
/// ```
///
/// # Panics
/// With a diff, if the file is not `expected`; or if it cannot be read or written.
#[track_caller]
pub fn assert_current(path: impl AsRef<Path>, expected: impl AsRef<str>) {
    let update = requested_update().is_some();
    if let Err(cause) = compare(path.as_ref(), expected.as_ref(), update) {
        panic!("{}: {cause}", path.as_ref().display());
    }
}

fn compare(path: &Path, expected: &str, update: bool) -> io::Result<()> {
    fn lines(text: &str) -> Vec<&str> {
        text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).lines().collect()
    }
    let problem = match fs::read_to_string(path) {
        Ok(found) if lines(&found) == lines(expected) => return Ok(()),
        Ok(found) => format!("out of date\n{}", diff(&lines(&found), &lines(expected))),
        Err(cause) => cause.to_string(),
    };
    let advice = format!("{problem}\nRun the test with {UPDATE}=1 to write it.");
    if update { write_dump(path, expected) } else { Err(io::Error::other(advice)) }
}

/// The value of the variable, unless it is off.
pub(super) fn requested_update() -> Option<String> {
    let value = std::env::var(UPDATE).ok()?.trim().to_owned();
    (!matches!(value.as_str(), "" | "0" | "false")).then_some(value)
}

pub(super) fn write_dump(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}

/// The lines to remove and to add. After each difference it looks for the nearest common line.
fn diff(old: &[&str], new: &[&str]) -> String {
    let (mut at_old, mut at_new, mut shown) = (0, 0, Vec::new());
    while (at_old < old.len() || at_new < new.len()) && shown.len() <= MAX_LINES {
        let (old, new) = (&old[at_old..], &new[at_new..]);
        let skips = (0..200).flat_map(|total| (0..=total).map(move |gone| (gone, total - gone)));
        let meets = |(gone, added): &(usize, usize)| {
            old.get(*gone).is_some_and(|line| {
                new.get(*added) == Some(line) && (!line.is_empty() || gone + added == 0)
            })
        };
        let (gone, added) = skips.into_iter().find(meets).unwrap_or((old.len(), new.len()));
        shown.extend((gone + added > 0).then(|| format!("@@ line {} @@", at_old + 1)));
        shown.extend(old[..gone].iter().take(MAX_LINES / 2).map(|line| format!("-{line}")));
        shown.extend(new[..added].iter().take(MAX_LINES / 2).map(|line| format!("+{line}")));
        at_old += (gone + 1).min(old.len());
        at_new += (added + 1).min(new.len());
    }
    shown.extend((at_old < old.len() || at_new < new.len()).then(|| "…".to_owned()));
    shown.join("\n")
}
