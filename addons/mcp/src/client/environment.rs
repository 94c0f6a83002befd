//! What a server's process inherits.

use std::{env, ffi::OsStr, process::Command};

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

/// A command that inherits none of your API keys: only `HOME`, `LOGNAME`, `PATH`, `SHELL`, `TERM`
/// and `USER`, or their like on Windows. Add what the server needs with [`Command::env`].
///
/// ```no_run
/// # async fn example() -> std::io::Result<()> {
/// let mut server = toolwright_mcp::minimal_command("files-server");
/// server.arg("/srv/notes").env("LOG_LEVEL", "warn");
/// let remote = toolwright_mcp::Client::new().spawn(server).await?;
/// # Ok(()) }
/// ```
pub fn minimal_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
    command
}
