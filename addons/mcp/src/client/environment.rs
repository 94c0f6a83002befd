//! What a server's process inherits.

use std::{env, ffi::OsString, process::Command};

/// What programs need to find their files and one another.
const INHERITED: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "COMSPEC",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"]
};

/// Keeps our API keys from the process. What was set or removed on the command stays so.
pub(super) fn restrict(command: &mut Command) {
    let own = command.get_envs().map(|(name, value)| (name.into(), value.map(OsString::from)));
    let own: Vec<(OsString, _)> = own.collect();
    command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    for (name, value) in own {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
