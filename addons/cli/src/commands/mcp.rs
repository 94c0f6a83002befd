//! The command that serves the tools.

use std::io;

use toolwright::Registry;
use toolwright_mcp::Server;

use crate::terminal::program_name;

pub async fn serve(
    registry: Registry,
    version: Option<String>,
    port: Option<u16>,
    trust_client: bool,
    output_schemas: bool,
) -> io::Result<()> {
    // The protocol demands some version.
    let version = version.unwrap_or_else(|| env!("CARGO_PKG_VERSION").to_owned());
    let server = Server::new(registry).identity(program_name(), version);
    let server = if trust_client { server.trust_client() } else { server };
    let server = server.output_schemas(output_schemas);
    let Some(port) = port else {
        server.serve_stdio().await?;
        // The client has gone, and the runtime would wait for a tool that blocks past its timeout.
        std::process::exit(0)
    };
    let (url, serving) = server.listen(port).await?;
    eprintln!("Serving MCP at {url}");
    serving.await
}
