//! A command line for any toolwright registry, from one call in `main`.
//!
//! ```no_run
//! #[tokio::main]
//! async fn main() -> Result<std::process::ExitCode, toolwright::Error> {
//!     let registry = toolwright::Registry::new([/* your tools */])?;
//!     Ok(toolwright_cli::Cli::new(registry).version(env!("CARGO_PKG_VERSION")).run().await)
//! }
//! ```
//!
//! The program's `--help` lists its commands. [`Command`] puts them inside a program of your own.
//! The guide is `guide::command_line` in toolwright's own docs.
//!
//! | Feature | Adds | On by default |
//! |---|---|---|
//! | `cost` | The command `cost`, with a tokenizer | yes |
//! | `html` | `docs --html` | yes |
//! | `mcp` | The command `mcp` | yes |
//! | `eval` | The commands `eval` and `case` and the module `eval`, with an HTTP client | no |
//! | `program` | The program `toolwright`, which has these commands for any MCP server | no |

mod arguments;
mod commands;
/// (Feature `eval`)
#[cfg(feature = "eval")]
pub mod eval;
mod terminal;

use std::{io, process::ExitCode};

use clap::{CommandFactory, FromArgMatches};
use toolwright::{LintKind, Registry};

use self::{
    arguments::Program,
    commands::lint::AllowedLint,
    terminal::{printable, program_name},
};

pub use self::arguments::Command;

/// Does what the program's arguments ask: short for `Cli::new(registry).run()`.
pub async fn run(registry: Registry) -> ExitCode {
    Cli::new(registry).run().await
}

/// A registry's command line. Data goes to stdout, and messages to stderr.
///
/// The exit code is 0 on success, and 2 for arguments that cannot be understood. It is 1 for a failed
/// call, a lint warning, a breaking or widening change, an eval under its threshold, or another error.
#[derive(Clone, Debug)]
pub struct Cli {
    registry: Registry,
    version: Option<String>,
    allowed_lints: Vec<AllowedLint>,
}

impl Cli {
    /// The command line of these tools.
    pub fn new(registry: Registry) -> Self {
        Self { registry, version: None, allowed_lints: Vec::new() }
    }

    /// The program's version, for `--version` and for MCP clients. Pass `env!("CARGO_PKG_VERSION")`:
    /// a library cannot find it out.
    #[must_use]
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: Some(version.into()), ..self }
    }

    /// `lint` leaves out findings of this kind, as with `--allow KIND`.
    #[must_use]
    pub fn allow_lint(mut self, kind: LintKind) -> Self {
        self.allowed_lints.push(AllowedLint { kind, tool: None });
        self
    }

    /// `lint` leaves out findings of this kind about one tool, as with `--allow KIND:TOOL`.
    #[must_use]
    pub fn allow_lint_for(mut self, kind: LintKind, tool: impl Into<String>) -> Self {
        self.allowed_lints.push(AllowedLint { kind, tool: Some(tool.into()) });
        self
    }

    /// Does what the program's arguments ask.
    pub async fn run(self) -> ExitCode {
        let version = self.version.clone().unwrap_or_else(|| {
            format!("(no version given), with toolwright-cli {}", env!("CARGO_PKG_VERSION"))
        });
        let matches = Program::command().name(program_name()).version(version).try_get_matches();
        match matches.and_then(|matches| Program::from_arg_matches(&matches)) {
            Ok(program) => self.run_command(program.command).await,
            Err(usage) => {
                let _ = usage.print();
                ExitCode::from(if usage.use_stderr() { 2 } else { 0 })
            }
        }
    }

    /// Runs a [`Command`] that your own program has parsed.
    pub async fn run_command(self, command: Command) -> ExitCode {
        match commands::execute(self.registry, self.version, self.allowed_lints, command.action)
            .await
        {
            Ok(()) => ExitCode::SUCCESS,
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("error: {}", printable(&error.to_string()));
                ExitCode::FAILURE
            }
        }
    }
}
