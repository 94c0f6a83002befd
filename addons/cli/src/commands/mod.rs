//! What each command does.

mod call;
#[cfg(feature = "cost")]
mod cost;
mod diff;
#[cfg(feature = "eval")]
mod eval;
#[cfg(feature = "html")]
mod html;
pub(crate) mod lint;
#[cfg(feature = "mcp")]
mod mcp;

use std::{fmt::Write, io};

use toolwright::{Format, Registry, Tool};

use self::lint::AllowedLint;
use crate::{
    arguments::Action,
    terminal::{print, printable},
};

/// Runs the code if the feature is on, and else says how to turn it on.
macro_rules! with_feature {
    ($feature:literal, $code:expr) => {{
        #[cfg(feature = $feature)]
        let result = $code;
        #[cfg(not(feature = $feature))]
        let result = Err(io::Error::other(concat!(
            "this program was built without toolwright-cli's feature `",
            $feature,
            "`; turn it on in Cargo.toml"
        )));
        result
    }};
}

#[allow(unused_variables, reason = "a command whose feature is off ignores its options")]
pub(crate) async fn execute(
    registry: Registry,
    version: Option<String>,
    allowed_lints: Vec<AllowedLint>,
    action: Action,
) -> io::Result<()> {
    match action {
        Action::List => print(&list(&registry)),
        Action::Schema { tool, format } => print(&schema(&registry, tool, format)?),
        Action::Docs { html: false } => print(&printable(&registry.markdown())),
        Action::Docs { html: true } => with_feature!("html", print(&html::page(&registry)?)),
        Action::Lint { format, allow, json } => {
            lint::lint(&registry, format, &[allowed_lints, allow].concat(), json)
        }
        Action::Cost { format, price } => {
            with_feature!("cost", print(&cost::table(&registry, format, price)?))
        }
        Action::Snapshot => print(&registry.snapshot().to_json()),
        Action::Diff(options) => diff::diff(&registry, &options),
        Action::Case { conversation } => {
            with_feature!("eval", eval::case(&registry, &conversation).await)
        }
        Action::Eval(options) => with_feature!("eval", eval::eval(&registry, options).await),
        Action::Call(options) => call::call(&registry, options).await,
        Action::Mcp { http, trust_client, output_schemas } => {
            with_feature!(
                "mcp",
                mcp::serve(registry, version, http, trust_client, output_schemas).await
            )
        }
    }
}

fn list(registry: &Registry) -> String {
    let width = registry.iter().map(|tool| tool.name().len()).max().unwrap_or(0);
    let mut table = String::new();
    for tool in registry {
        let mark = if tool.always_needs_approval() { " [needs approval]" } else { "" };
        let _ = writeln!(table, "{:width$}  {}{mark}", tool.name(), printable(&summary(tool)));
    }
    table
}

/// The first paragraph of the description, on one line.
fn summary(tool: &Tool) -> String {
    let paragraph = tool.description().trim().split("\n\n").next().unwrap_or_default();
    paragraph.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn schema(registry: &Registry, tool: Option<String>, format: Format) -> io::Result<String> {
    // Whether a tool is strict can depend on the tools before it, so all are defined.
    let definitions = registry.definitions(format);
    let Some(name) = tool else { return Ok(serde_json::to_string_pretty(&definitions)?) };
    let hint = if name.parse::<Format>().is_ok() { "; a format goes after --format" } else { "" };
    registry.only([&name]).map_err(|cause| io::Error::other(format!("{cause}{hint}")))?;
    Ok(serde_json::to_string_pretty(&definitions.iter().find(|one| one.name() == name))?)
}
