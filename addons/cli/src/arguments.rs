//! The commands and their options. A command whose feature is off is still parsed, so that it can say so.

use std::path::PathBuf;

use toolwright::Format;

use crate::commands::lint::AllowedLint;

/// Review, try and serve this program's tools.
#[derive(clap::Parser)]
#[command(long_about = None)]
pub(crate) struct Program {
    #[command(flatten)]
    pub command: Command,
}

/// The commands of [`Cli`](crate::Cli), as a subcommand of a program that uses clap 4.
///
/// ```no_run
/// use clap::Parser;
///
/// #[derive(Parser)]
/// enum App {
///     /// Serve the shop
///     Serve,
///     /// Review and try the assistant's tools
///     Tools(toolwright_cli::Command),
/// }
///
/// # async fn example(registry: toolwright::Registry) -> std::process::ExitCode {
/// match App::parse() {
///     App::Serve => std::process::ExitCode::SUCCESS,
///     App::Tools(command) => toolwright_cli::Cli::new(registry).run_command(command).await,
/// }
/// # }
/// ```
#[derive(Clone, Debug, clap::Args)]
#[command(about = "Review, try and serve this program's tools", long_about = None)]
#[command(arg_required_else_help = true)]
pub struct Command {
    #[command(subcommand)]
    pub(crate) action: Action,
}

#[derive(Clone, Debug, clap::Subcommand)]
pub(crate) enum Action {
    /// List the tools
    List,
    /// Print the tool definitions as JSON
    Schema {
        /// Print this tool's definition alone
        tool: Option<String>,
        /// chat, open-chat, responses, anthropic, gemini, converse or mcp
        #[arg(long, short, default_value = "chat")]
        format: Format,
    },
    /// Print a reference page in Markdown
    Docs {
        /// Print one self-contained HTML page instead
        #[arg(long)]
        html: bool,
    },
    /// Find what a provider or a model would trip over. Fails on a warning or an error
    Lint {
        /// chat, open-chat, responses, anthropic, gemini, converse or mcp [default: all]
        #[arg(long, short)]
        format: Option<Format>,
        /// Leave out a kind of finding, for every tool or for one. It can be repeated
        #[arg(long, short, value_name = "KIND[:TOOL]", value_delimiter = ',')]
        allow: Vec<AllowedLint>,
        /// Print the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Estimate the tokens that the definitions add to each request
    Cost {
        /// chat, open-chat, responses, anthropic, gemini, converse or mcp
        #[arg(long, short, default_value = "chat")]
        format: Format,
        /// The price of a million input tokens, to estimate the cost of 1,000 requests
        #[arg(long, value_parser = price)]
        price: Option<f64>,
    },
    /// Print a snapshot of the tools, to commit
    Snapshot,
    /// Report what changed since a snapshot. Fails if a call breaks, or if a model can do more
    Diff(DiffOptions),
    /// Print a saved conversation as a case for `eval`
    Case {
        /// The conversation as JSON, or - for stdin
        conversation: PathBuf,
    },
    /// Measure how well models call the tools. No tool runs
    Eval(EvalOptions),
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
        /// Whether results are also sent as data
        #[arg(long, value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set)]
        output_schemas: bool,
    },
}

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct DiffOptions {
    /// The earlier snapshot, or - for stdin
    pub old: PathBuf,
    /// The later snapshot [default: this program's tools]
    pub new: Option<PathBuf>,
    /// Accept the one change with this name, as the report prints it. It can be repeated
    #[arg(long, short, value_name = "NAME", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Print the changes as JSON
    #[arg(long)]
    pub json: bool,
    /// Print the changes as Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
}

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct CallOptions {
    /// The tool's name
    pub name: String,
    /// The arguments. Without them, or with -, they are read from stdin
    pub json: Option<String>,
    /// Read the arguments from this file
    #[arg(long, conflicts_with = "json")]
    pub file: Option<PathBuf>,
    /// Whose wire form the arguments are in. The default is natural JSON
    #[arg(long, short, default_value = "mcp")]
    pub format: Format,
    /// Approve the call without asking
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct EvalOptions {
    /// JSON Lines, each like {"prompt": "..", "calls": [{"name": "..", "arguments": {..}}]}
    pub cases: PathBuf,
    /// Such as openai:gpt-5.5 or ollama:qwen3:4b. It can be repeated
    #[arg(
        long = "model",
        short,
        value_name = "PROVIDER:NAME",
        required = true,
        value_delimiter = ','
    )]
    pub models: Vec<String>,
    /// The system prompt
    #[arg(long, default_value = "", hide_default_value = true)]
    pub instructions: String,
    /// Each answer is added to this file as it arrives
    #[arg(long, value_name = "FILE", default_value = "eval-answers.jsonl")]
    pub answers: PathBuf,
    /// Reuse the answers in that file whose model, case, instructions and tools are unchanged
    #[arg(long)]
    pub resume: bool,
    /// Fail if a model passes less than this share of the cases, such as 0.9 or 90%
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub threshold: Option<f64>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

fn price(text: &str) -> Result<f64, &'static str> {
    let price = text.trim().trim_start_matches('$').parse().ok();
    price
        .filter(|price: &f64| price.is_finite() && *price >= 0.0)
        .ok_or("write a number, such as 2.50")
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = match text.trim().strip_suffix('%') {
        Some(percent) => format!("{}e-2", percent.trim()).parse(),
        None => text.trim().parse(),
    };
    let share = share.ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("write a share from 0 to 1, such as 0.9, or a percentage, such as 90%")
}
