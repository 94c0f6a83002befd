//! Four ways from a name and argument text to the result's text.

use anyhow::{Context, Result, bail};
use rmcp::{
    RoleServer, ServerHandler,
    handler::server::{router::tool::ToolRouter, tool::ToolCallContext, wrapper::Parameters},
    model::{CallToolRequestParams, CallToolResponse, RequestId},
    service::{RequestContext, RunningService},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{from_str, to_string};
use toolwright::{Format, Registry};

use crate::work::{self, Address, Change, Row, Summary};

pub const NAMES: [&str; 4] = ["hand-written", "toolwright", "rig", "rmcp"];

macro_rules! tools {
    ($($name:ident $arguments:ident ($($param:ident: $ty:ty),*);)*) => {
        $(
            #[derive(Deserialize, JsonSchema)]
            struct $arguments { $($param: $ty),* }
        )*

        async fn by_hand(name: &str, arguments: &str) -> Result<String> {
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
                pub async fn $name($($param: $ty),*) -> Summary { work::$name($(&$param),*) }
            )*

            pub fn all() -> [toolwright::Tool; 4] {
                [rate_tool(), ship_tool(), import_tool(), apply_tool()]
            }
        }

        #[allow(dead_code, reason = "rig also declares a static for each tool")]
        mod in_rig {
            use super::*;
            $(
                /// Do the work.
                #[rig::rig_tool]
                pub async fn $name($($param: $ty),*) -> Result<Summary, rig::tool::ToolExecutionError> {
                    Ok(work::$name($(&$param),*))
                }
            )*
        }

        #[rmcp::tool_router]
        impl InRmcp {
            $(
                #[rmcp::tool(description = "Do the work.")]
                async fn $name(&self, Parameters(given): Parameters<$arguments>) -> String {
                    to_string(&work::$name($(&given.$param),*)).unwrap_or_default()
                }
            )*
        }
    };
}

tools! {
    rate RateArguments(base: String, quote: String);
    ship ShipArguments(to: Address, rows: Vec<Row>);
    import ImportArguments(rows: Vec<Row>);
    apply ApplyArguments(changes: Vec<Change>);
}

struct InRmcp;

impl ServerHandler for InRmcp {}

pub struct Contenders {
    registry: Registry,
    set: rig::tool::ToolSet,
    router: ToolRouter<InRmcp>,
    service: RunningService<RoleServer, InRmcp>,
    _other_end: tokio::io::DuplexStream,
}

impl Contenders {
    pub fn new() -> Result<Self> {
        let mut set = rig::tool::ToolSet::default();
        set.add_tool(in_rig::Rate);
        set.add_tool(in_rig::Ship);
        set.add_tool(in_rig::Import);
        set.add_tool(in_rig::Apply);
        let (own_end, _other_end) = tokio::io::duplex(1024);
        let service = rmcp::service::serve_directly(InRmcp, own_end, None);
        Ok(Self {
            registry: Registry::new(ours::all())?,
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
        let given = || std::hint::black_box((name, arguments));
        match who {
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
        Ok(())
    }
}
