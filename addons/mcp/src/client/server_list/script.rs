//! Recognises the argument that a shell reads as its script.

use std::path::Path;

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ash", "ksh", "fish"];
const POWERSHELLS: [&str; 2] = ["pwsh", "powershell"];

/// What a value is, which decides what it can refer to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// A URL, a header or a tool's name.
    Text,
    /// It may be a path, so `~` is the home folder.
    Path,
    /// A shell reads it, and expands variables and `~` by its own rules.
    Script,
    /// A script in which a variable of the environment is written `${env:NAME}`.
    PowerShell,
}

/// What the argument after these words is. It is a script after `sh -c`, or after
/// `docker run image bash -euo pipefail -c`.
pub(super) fn place_after(words: &[String]) -> Place {
    let options_of = |shells: &[&str]| {
        let is_shell = |word: &String| {
            Path::new(word)
                .file_stem()
                .is_some_and(|stem| shells.iter().any(|it| stem.eq_ignore_ascii_case(it)))
        };
        words.iter().rposition(is_shell).map_or(&[][..], |index| &words[index + 1..])
    };
    // PowerShell joins all the words after this option.
    let is_command = |word: &String| ["-c", "-command"].contains(&&*word.to_ascii_lowercase());
    if options_of(&POWERSHELLS).iter().any(is_command) {
        Place::PowerShell
    } else if ask_for_script(options_of(&SHELLS)) {
        Place::Script
    } else {
        Place::Path
    }
}

/// Whether all the words are a shell's options, and `-c` is among them.
fn ask_for_script(words: &[String]) -> bool {
    let (mut words, mut has_c) = (words.iter(), false);
    while let Some(word) = words.next() {
        let Some(name) = word.strip_prefix(['-', '+']) else { return false };
        let letters = if name.starts_with('-') { "" } else { name };
        has_c |= letters.contains('c') || word == "--command";
        let takes_value =
            letters.contains(['o', 'O']) || word == "--rcfile" || word == "--init-file";
        if takes_value && words.next().is_none() {
            return false;
        }
    }
    has_c
}

/// Whether the script names a variable outside a reference, or runs code that we do not see.
pub(super) fn may_set(script: &str, name: &str) -> bool {
    let mut words = script.split(|c: char| !c.is_ascii_alphanumeric() && !"_.${/".contains(c));
    let assigns_in_powershell =
        script.contains(&format!("${name} =")) || script.contains(&format!("${name}="));
    assigns_in_powershell || words.any(|word| [name, ".", "source", "eval"].contains(&word))
}
