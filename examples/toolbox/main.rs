//! The other examples' tools behind a command line:
//! `cargo run --features toolbox --example toolbox -- --help`.

mod tools;

#[tokio::main]
async fn main() -> Result<std::process::ExitCode, toolwright::Error> {
    Ok(toolwright_cli::Cli::new(tools::registry()?).version(env!("CARGO_PKG_VERSION")).run().await)
}
