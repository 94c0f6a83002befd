//! The program `toolwright`: the commands of this crate, for the tools of any MCP server.

#[path = "terminal.rs"]
#[allow(dead_code, reason = "the library uses the rest")]
mod terminal;

use std::{env, ffi::OsString, io, path::PathBuf, process::ExitCode, time::Duration};

use clap::{ArgMatches, CommandFactory, FromArgMatches, error::ErrorKind};
use tokio::{
    runtime::{Handle, Runtime},
    signal,
    sync::oneshot,
    task::spawn_blocking,
    time::timeout,
};
use toolwright::Registry;
use toolwright_cli::{Cli, Command};
use toolwright_mcp::{Client, Remote, ServerList};

use self::terminal::printable;

const EXAMPLES: &str = "Examples:
  toolwright lint -- python server.py
  toolwright docs --url http://127.0.0.1:8000/mcp
  toolwright diff tools.json --config mcp.json --server files";

#[derive(clap::Parser)]
#[command(name = "toolwright", version, about = "Review and try the tools of any MCP server")]
#[command(
    override_usage = "toolwright <COMMAND> [--url <URL> | --config <FILE> | -- <PROGRAM>...]"
)]
#[command(after_help = EXAMPLES)]
struct Arguments {
    #[command(flatten)]
    command: Command,
    #[command(flatten)]
    server: ServerOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The server")]
struct ServerOptions {
    /// Connect to this URL over streamable HTTP
    #[arg(long, global = true)]
    url: Option<String>,
    /// Send this header to the URL. It can be repeated
    #[arg(long = "header", global = true, value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Load the servers in this mcpServers file
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Load only this server of the file. It can be repeated
    #[arg(long = "server", global = true, value_name = "NAME")]
    servers: Vec<String>,
    /// Set a variable for the program after --, or pass yours on. It inherits no key by itself
    #[arg(long = "env", global = true, value_name = "NAME[=VALUE]")]
    variables: Vec<String>,
    /// How long to wait for the server
    #[arg(long, global = true, value_name = "SECONDS", default_value_t = 60)]
    timeout: u64,
}

/// How long a command and its connections get to end.
const GRACE: Duration = Duration::from_secs(1);

fn main() -> io::Result<ExitCode> {
    let runtime = Runtime::new()?;
    let code = runtime.block_on(run_until_signal());
    // Dropping the connections kills the servers' processes, which a terminal's Ctrl-C misses.
    runtime.shutdown_timeout(GRACE);
    code
}

async fn run_until_signal() -> io::Result<ExitCode> {
    #[cfg(unix)]
    let mut terminate = signal::unix::signal(signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = signal::windows::ctrl_close()?;
    let (stop, stopped) = oneshot::channel();
    // On a thread of its own, since a command may block on stdin.
    let mut running = spawn_blocking(|| {
        Handle::current().block_on(async {
            tokio::select! {
                code = run() => code,
                _ = stopped => ExitCode::FAILURE,
            }
        })
    });
    let code = tokio::select! {
        code = &mut running => return code.map_err(io::Error::other),
        _ = signal::ctrl_c() => 130,
        _ = terminate.recv() => 143,
    };
    let _ = stop.send(());
    let _ = timeout(GRACE, running).await;
    Ok(ExitCode::from(code))
}

async fn run() -> ExitCode {
    let mut words = env::args_os();
    let own_words: Vec<_> = words.by_ref().take_while(|word| word != "--").collect();
    let program: Vec<_> = words.collect();
    let matches = Arguments::command().get_matches_from(own_words);
    let Arguments { command, server } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|usage| usage.exit());
    if let Some(mistake) = server.mistake(&program, needs_tools(&matches)) {
        Arguments::command().error(ErrorKind::ArgumentConflict, mistake).exit();
    }
    let loaded = server.load(&program).await.and_then(|remote| match remote {
        Some(remote) => Ok((report(&remote, &matches), remote.into_registry())),
        None => Ok((true, Registry::new([]).map_err(io::Error::other)?)),
    });
    match loaded {
        Ok((is_whole, registry)) => {
            let cli = Cli::new(registry).version(env!("CARGO_PKG_VERSION"));
            let code = cli.run_command(command).await;
            if is_whole { code } else { ExitCode::FAILURE }
        }
        Err(error) => {
            eprintln!("error: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

/// Only a comparison of two snapshots does without.
fn needs_tools(matches: &ArgMatches) -> bool {
    !matches.subcommand_matches("diff").is_some_and(|diff| diff.contains_id("new"))
}

/// Names what did not load, and says whether the command can still succeed.
fn report(remote: &Remote, matches: &ArgMatches) -> bool {
    for (name, reason) in remote.failed_servers() {
        eprintln!("error: {}", printable(&format!("the server {name:?} did not load: {reason}")));
    }
    for (name, reason) in remote.skipped() {
        eprintln!("warning: {}", printable(&format!("the tool {name:?} is left out: {reason}")));
    }
    let has_all_servers = remote.failed_servers().next().is_none();
    match matches.subcommand_name() {
        // A script that took a call for failed might repeat it.
        Some("call") => true,
        Some("lint" | "snapshot" | "diff") => has_all_servers && remote.skipped().next().is_none(),
        _ => has_all_servers,
    }
}

impl ServerOptions {
    fn mistake(&self, program: &[OsString], needs_tools: bool) -> Option<&'static str> {
        let ways = [self.url.is_some(), self.config.is_some(), !program.is_empty()];
        let count = ways.into_iter().filter(|is_given| *is_given).count();
        let mistakes = [
            (
                count > 1 || count == 0 && needs_tools,
                "name the server in one way: --url URL, --config FILE, or -- PROGRAM at the end",
            ),
            (!self.headers.is_empty() && self.url.is_none(), "--header goes with --url"),
            (!self.servers.is_empty() && self.config.is_none(), "--server goes with --config"),
            (!self.variables.is_empty() && program.is_empty(), "--env goes with -- PROGRAM"),
            (self.headers.iter().any(|it| !it.contains(':')), "write --header 'NAME: VALUE'"),
        ];
        mistakes.into_iter().find_map(|(is_made, message)| is_made.then_some(message))
    }

    async fn load(self, program: &[OsString]) -> io::Result<Option<Remote>> {
        // The hints belong in the docs and the snapshot, and they make `call` ask first.
        let mut client = Client::new().trust_hints().timeout(Duration::from_secs(self.timeout));
        if let Some(url) = self.url {
            for (name, value) in self.headers.iter().filter_map(|header| header.split_once(':')) {
                client = client.header(name.trim(), value);
            }
            return client.connect(url).await.map(Some);
        }
        if let Some(path) = self.config {
            let all = ServerList::read(&path)?;
            if all.names().next().is_none() {
                return Err(terminal::file_error(&path, "it has no enabled server"));
            }
            let chosen = if self.servers.is_empty() { all } else { all.only(self.servers)? };
            return client.load(&chosen).await.map(Some);
        }
        let [name, arguments @ ..] = program else { return Ok(None) };
        let mut command = std::process::Command::new(name);
        command.args(arguments);
        for variable in &self.variables {
            let unset = || io::Error::other(format!("--env {variable}: that variable is not set"));
            match variable.split_once('=') {
                Some((name, value)) => command.env(name, value),
                None => command.env(variable, env::var_os(variable).ok_or_else(unset)?),
            };
        }
        client.spawn(command).await.map(Some)
    }
}
