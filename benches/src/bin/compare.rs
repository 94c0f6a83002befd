//! Prints every figure of docs/performance.md, or the sections that the arguments name.

use std::{cell::RefCell, hint::black_box, path::Path, process::Command};

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use toolwright_benches::{
    builds,
    contenders::{Contenders, NAMES},
    scaling,
    timing::interleaved,
    tokens,
    work::workloads,
};

const SECTIONS: [&str; 6] = ["calls", "memory", "scaling", "tokens", "routing", "builds"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (asked, here) =
        (std::env::args().skip(1).collect::<Vec<_>>(), Path::new(env!("CARGO_MANIFEST_DIR")));
    for section in if asked.is_empty() { SECTIONS.map(String::from).into() } else { asked } {
        match section.as_str() {
            "calls" => calls().await?,
            "memory" => {
                let arguments =
                    ["run", "--quiet", "--release", "--ignore-rust-version", "--bin=memory"];
                ensure!(
                    Command::new(env!("CARGO"))
                        .args(arguments)
                        .current_dir(here)
                        .status()?
                        .success()
                );
            }
            "scaling" => scaling::report().await?,
            "tokens" => tokens::definitions()?,
            "routing" => match here.join("../../shared/bfcl") {
                data if data.exists() => tokens::routing(&data).await?,
                _ => eprintln!(
                    "Routing was not measured: it needs ../shared/bfcl beside the checkout."
                ),
            },
            "builds" => builds::report()?,
            other => bail!("no section {other:?}; use {}", SECTIONS.join(", ")),
        }
        println!();
    }
    Ok(())
}

async fn calls() -> Result<()> {
    let contenders = Contenders::new()?;
    println!(
        "| Time of a call, over hand-written | {} |\n|---|---|---|---|",
        NAMES[1..].join(" | ")
    );
    for work in workloads() {
        let answers = RefCell::new(Vec::new());
        for who in 0..NAMES.len() {
            let keep =
                |text: &str| answers.borrow_mut().push(serde_json::from_str::<Value>(text).ok());
            contenders.call(who, work.tool, &work.arguments, 1, keep).await?;
        }
        let answers = answers.into_inner();
        ensure!(
            answers.iter().all(|answer| answer.is_some() && *answer == answers[0]),
            "{answers:?} differ"
        );
        let run = async |who, times| {
            contenders
                .call(who, work.tool, &work.arguments, times, |text| _ = black_box(text))
                .await
        };
        let (seconds, ratios) = interleaved(NAMES.len(), run).await?;
        let ratios: String = ratios[1..].iter().map(|ratio| format!(" {ratio:.2} |")).collect();
        println!("| {} ({:.1} µs) |{ratios}", work.title, seconds * 1e6);
    }
    Ok(())
}
