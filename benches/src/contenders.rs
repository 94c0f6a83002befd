//! Four ways from a name and argument text to the result's text.

use std::{collections::HashMap, hint::black_box, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use rmcp::{
    RoleServer, ServerHandler,
    handler::server::{router::tool::ToolRouter, tool::ToolCallContext, wrapper::Parameters},
    model::{CallToolRequestParams, CallToolResponse, RequestId},
    service::{RequestContext, RunningService},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, from_str, to_string};
use toolwright::{Format, Output, Registry, Tool};
use tracing::subscriber::set_default;

use crate::work::{self, Address, Change, Entry, Row, Setup, Summary};

pub const NAMES: [&str; 4] = ["hand-written", "toolwright", "rig", "rmcp"];

/// Gives each contender the same tools.
macro_rules! tools {
    ($($name:ident $arguments:ident ($($param:ident: $ty:ty),*) => $body:expr;)*) => {
        $(
            #[derive(Deserialize, JsonSchema)]
            struct $arguments { $($param: $ty),* }
        )*

        pub(crate) async fn by_hand(name: &str, arguments: &str) -> Result<String> {
            match name {
                $(stringify!($name) => {
                    let $arguments { $($param),* } = from_str(arguments)?;
                    Ok(to_string(&ours::$name($($param),*).await)?)
                })*
                _ => bail!("unknown tool"),
            }
        }

        pub mod ours {
            use super::*;
            $(
                /// Do the work.
                #[toolwright::tool]
                pub async fn $name($($param: $ty),*) -> Summary { $body }
            )*
        }

        #[allow(dead_code, reason = "rig also declares a static for each tool")]
        pub(crate) mod in_rig {
            use super::*;
            $(
                /// Do the work.
                #[rig::rig_tool]
                pub async fn $name($($param: $ty),*) -> Result<Summary, rig::tool::ToolExecutionError> {
                    Ok($body)
                }
            )*
        }

        #[rmcp::tool_router]
        impl InRmcp {
            $(
                #[rmcp::tool(description = "Do the work.")]
                async fn $name(&self, Parameters(given): Parameters<$arguments>) -> String {
                    let $arguments { $($param),* } = given;
                    to_string(&$body).unwrap_or_default()
                }
            )*
        }
    };
}

tools! {
    rate RateArguments(base: String, quote: String) => work::rate(&base, &quote);
    ship ShipArguments(to: Address, rows: Vec<Row>) => work::ship(&to, &rows);
    import ImportArguments(rows: Vec<Row>) => work::import(&rows);
    apply ApplyArguments(changes: Vec<Change>) => work::apply(&changes);
    count CountArguments(rows: Value) => work::count(&rows);
    stock StockArguments(counts: Vec<Entry>) =>
        work::stock(&counts.into_iter().map(|entry| (entry.key, entry.value)).collect());
}

/// Do the work.
#[toolwright::tool(name = "stock")]
async fn stock_from_map(counts: HashMap<String, u32>) -> Summary {
    work::stock(&counts)
}

/// Our `stock` takes the map itself, and our `count` is a dynamic tool that checks each row.
pub(crate) fn registry(setup: Setup) -> Result<Registry> {
    let schema = schemars::schema_for!(ImportArguments).to_value();
    let count = Tool::dynamic("count", "Do the work.", schema, |arguments, _| async move {
        Ok(Output::json(work::count(&arguments["rows"])))
    })?;
    let typed = [ours::rate_tool(), ours::ship_tool(), ours::import_tool(), ours::apply_tool()];
    let bare = Registry::new(typed.into_iter().chain([count, stock_from_map_tool()]))?;
    Ok(match setup {
        Setup::Bare => bare,
        Setup::Hook => bare.wrap(|_, next| next.run()),
        Setup::Rule => bare.confirm_if(|arguments, _| work::needs_approval(arguments)),
        Setup::Traced | Setup::Logged => {
            bare.wrap(|_, next| next.run()).timeout(Duration::from_secs(30))
        }
    })
}

async fn by_hand_with_rule(name: &str, arguments: &str) -> Result<String> {
    ensure!(!work::needs_approval(&from_str(arguments)?));
    by_hand(name, arguments).await
}

struct InRmcp;

impl ServerHandler for InRmcp {}

/// The four contenders, set up for one kind of registry.
pub struct Contenders {
    setup: Setup,
    registry: Registry,
    set: rig::tool::ToolSet,
    router: ToolRouter<InRmcp>,
    service: RunningService<RoleServer, InRmcp>,
    _other_end: tokio::io::DuplexStream,
}

impl Contenders {
    pub fn new(setup: Setup) -> Result<Self> {
        let mut set = rig::tool::ToolSet::default();
        set.add_tool(in_rig::Rate);
        set.add_tool(in_rig::Ship);
        set.add_tool(in_rig::Import);
        set.add_tool(in_rig::Apply);
        set.add_tool(in_rig::Count);
        set.add_tool(in_rig::Stock);
        let (own_end, _other_end) = tokio::io::duplex(1024);
        let service = rmcp::service::serve_directly(InRmcp, own_end, None);
        Ok(Self {
            setup,
            registry: registry(setup)?,
            set,
            router: InRmcp::tool_router(),
            service,
            _other_end,
        })
    }

    /// Has the contender at this place in [`NAMES`] make the call `times` times.
    pub async fn call(
        &self,
        who: usize,
        name: &str,
        arguments: &str,
        times: usize,
        read: impl Fn(&str),
    ) -> Result<()> {
        // A loop for each, so that none pays for the size of another's future.
        macro_rules! repeat {
            ($text:expr) => {
                for _ in 0..times {
                    read($text);
                }
            };
        }
        let given = || black_box((name, arguments));
        let subscriber = match (who, self.setup) {
            (1, Setup::Traced) => Some(set_default(tracing_subscriber::registry())),
            (1, Setup::Logged) => {
                let logger = tracing_subscriber::fmt().with_ansi(false).with_writer(std::io::sink);
                Some(set_default(logger.finish()))
            }
            _ => None,
        };
        match who {
            0 if self.setup == Setup::Rule => {
                repeat!(&by_hand_with_rule(given().0, arguments).await?)
            }
            0 => repeat!(&by_hand(given().0, arguments).await?),
            1 => repeat!(self.registry.call(Format::Chat, given().0, arguments).await.text()),
            2 => repeat!(
                &self
                    .set
                    .execute(given().0, arguments, &mut rig::tool::ToolContext::new())
                    .await
                    .output()
                    .render()
            ),
            _ => {
                for _ in 0..times {
                    let request = CallToolRequestParams::new(given().0.to_owned())
                        .with_arguments(from_str(arguments)?);
                    let context =
                        RequestContext::new(RequestId::Number(1), self.service.peer().clone());
                    let response =
                        self.router.call(ToolCallContext::new(&InRmcp, request, context)).await?;
                    let CallToolResponse::Complete(result) = response else { bail!("no result") };
                    read(&result.content[0].as_text().context("no text")?.text);
                }
            }
        }
        if let Some(subscriber) = subscriber {
            // Otherwise the spans of the next contender would still look for it.
            drop(subscriber);
            tracing::callsite::rebuild_interest_cache();
        }
        Ok(())
    }
}
