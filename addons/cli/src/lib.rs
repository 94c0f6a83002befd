//! A command line for any toolwright registry, from one call in `main`.
//!
//! ```no_run
//! #[tokio::main]
//! async fn main() -> Result<std::process::ExitCode, toolwright::Error> {
//!     let registry = toolwright::Registry::new([/* your tools */])?;
//!     Ok(toolwright_cli::run(registry).await)
//! }
//! ```
//!
//! The program gets `list`, `schema`, `docs`, `lint`, `cost`, `call` and `mcp`; see its `--help`.

mod call;
mod report;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Parser;
use toolwright::{Format, Registry};
use toolwright_mcp::Server;

/// Review, try and serve this program's tools.
#[derive(Parser)]
enum Command {
    /// List the tools
    List,
    /// Print the tool definitions as JSON
    Schema {
        /// chat, responses, anthropic, gemini or mcp
        #[arg(long, short, default_value = "chat")]
        format: Format,
    },
    /// Print a reference page in Markdown
    Docs,
    /// Find what a provider or a model would trip over. Fails on a warning or an error
    Lint {
        /// chat, responses, anthropic, gemini or mcp [default: all]
        #[arg(long, short)]
        format: Option<Format>,
    },
    /// Estimate the tokens that the definitions add to each request
    Cost {
        /// chat, responses, anthropic, gemini or mcp
        #[arg(long, short, default_value = "chat")]
        format: Format,
        /// The price of a million input tokens, to estimate the cost of 1,000 requests
        #[arg(long, value_parser = price)]
        price: Option<f64>,
    },
    /// Run one tool, and print its result
    Call(CallOptions),
    /// Serve the tools over MCP, on stdin and stdout
    Mcp {
        /// Serve streamable HTTP on this port of loopback instead
        #[arg(long, value_name = "PORT")]
        http: Option<u16>,
        /// Run tools that need approval without asking the client's user
        #[arg(long)]
        trust_client: bool,
    },
}

#[derive(clap::Args)]
struct CallOptions {
    /// The tool's name
    name: String,
    /// The arguments. Without them, or with -, they are read from stdin
    json: Option<String>,
    /// Read the arguments from this file
    #[arg(long, conflicts_with = "json")]
    file: Option<PathBuf>,
    /// Whose wire form the arguments are in. The default is natural JSON
    #[arg(long, short, default_value = "mcp")]
    format: Format,
    /// Approve the call without asking
    #[arg(long, short)]
    yes: bool,
}

fn price(text: &str) -> Result<f64, &'static str> {
    let price = text.trim().trim_start_matches('$').parse().ok();
    price
        .filter(|price: &f64| price.is_finite() && *price >= 0.0)
        .ok_or("write a number, such as 2.50")
}

/// Does what the program's arguments ask. Data goes to stdout, and messages to stderr.
///
/// The exit code is 0 on success, 1 on a failed call, a lint warning or another error, and 2 for
/// arguments that cannot be understood.
pub async fn run(registry: Registry) -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    match execute(command, registry).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

async fn execute(command: Command, registry: Registry) -> io::Result<()> {
    match command {
        Command::List => print(&report::list(&registry)),
        Command::Schema { format } => {
            print(&serde_json::to_string_pretty(&registry.definitions(format))?)
        }
        Command::Docs => print(&registry.markdown()),
        Command::Lint { format } => report::lint(&registry, format),
        Command::Cost { format, price } => print(&report::cost(&registry, format, price)?),
        Command::Call(options) => call::call(&registry, options).await,
        Command::Mcp { http, trust_client } => {
            let program = std::env::current_exe()?;
            let name = program.file_stem().unwrap_or_default().display().to_string();
            let server = Server::new(registry).identity(name, env!("CARGO_PKG_VERSION"));
            let server = if trust_client { server.trust_client() } else { server };
            let Some(port) = http else {
                server.serve_stdio().await?;
                // The client has gone, and the runtime would wait for any tool that still blocks.
                std::process::exit(0)
            };
            let (url, serving) = server.listen(port).await?;
            eprintln!("Serving MCP at {url}");
            serving.await
        }
    }
}

fn print(data: &str) -> io::Result<()> {
    let end = if data.ends_with('\n') || data.is_empty() { "" } else { "\n" };
    write!(io::stdout(), "{data}{end}")
}

/// Text from a tool or a remote server must not be able to steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}
