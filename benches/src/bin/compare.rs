//! Prints the tables of docs/performance.md, or the sections that the arguments name.

use std::{cell::RefCell, hint::black_box, path::Path, process::Command};

use anyhow::{Result, bail, ensure};
use serde_json::Value;
use toolwright_benches::{
    agents, builds,
    contenders::{Contenders, NAMES},
    dispatch::{Dispatchers, responses},
    partial, scaling,
    timing::interleaved,
    tokens,
    work::{Setup, workloads},
};

const SECTIONS: [&str; 11] = [
    "dispatch", "calls", "agents", "mistakes", "memory", "bounded", "scaling", "partial", "tokens",
    "routing", "builds",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (asked, here) =
        (std::env::args().skip(1).collect::<Vec<_>>(), Path::new(env!("CARGO_MANIFEST_DIR")));
    for section in if asked.is_empty() { SECTIONS.map(String::from).into() } else { asked } {
        match section.as_str() {
            "dispatch" => dispatch().await?,
            "calls" => calls().await?,
            "agents" => agents::report_time().await?,
            "mistakes" => mistakes().await?,
            // These count allocations, which would slow the other sections.
            "memory" | "bounded" => {
                let arguments = ["run", "--quiet", "--release", "--ignore-rust-version", "--bin"];
                let mut cargo = Command::new(env!("CARGO"));
                ensure!(cargo.args(arguments).arg(&section).current_dir(here).status()?.success());
            }
            "scaling" => scaling::report().await?,
            "partial" => partial::report()?,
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

async fn dispatch() -> Result<()> {
    println!("| Time of `dispatch` and `into_messages` | Ours | Over `json!` | Over no copies |");
    println!("|---|---|---|---|");
    let dispatchers = Dispatchers::new()?;
    for response in responses() {
        let answer = async |who, times| dispatchers.answer(who, &response.body, times).await;
        for who in [0, 2] {
            ensure!(answer(who, 1).await? == answer(1, 1).await?, "the messages differ");
        }
        let (seconds, ratios) =
            interleaved(3, async |who, times| answer(who, times).await.map(drop)).await?;
        let (title, ours) = (response.title, ratios[1]);
        println!(
            "| {title} | {:.1} µs | {ours:.2} | {:.2} |",
            seconds * ours * 1e6,
            ours / ratios[2]
        );
    }
    Ok(())
}

async fn calls() -> Result<()> {
    println!(
        "| Time of a call, over hand-written | {} |\n|---|---|---|---|",
        NAMES[1..].join(" | ")
    );
    for work in workloads() {
        let contenders = Contenders::new(work.setup)?;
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

/// What each library tells a model that got its arguments wrong.
async fn mistakes() -> Result<()> {
    let contenders = Contenders::new(Setup::Bare)?;
    for (title, to) in [
        ("A misspelt optional argument", r#"{"street":"Storgata 1","city":"Oslo","flor":3}"#),
        ("Two wrong values", r#"{"street":[],"city":"Oslo","floor":300}"#),
    ] {
        println!("{title}: {to}");
        let arguments = format!(r#"{{"to":{to},"rows":[]}}"#);
        for (who, name) in NAMES.iter().enumerate().skip(1) {
            let show = |text: &str| println!("- {name}: {text:?}");
            if let Err(error) = contenders.call(who, "ship", &arguments, 1, show).await {
                show(&error.to_string());
            }
        }
    }
    Ok(())
}
