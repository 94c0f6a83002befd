//! The tokens of definitions, and what search and routing do for them.

use std::{path::Path, time::Instant};

use anyhow::{Context, Result, ensure};
use rig::providers::openai::responses_api::ResponsesToolDefinition;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use toolwright::{Agent, Conversation, Format, Model, Output, Registry, Tool};

use crate::{timing::median, typical};

fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

fn descriptions(schema: &Value) -> Vec<&str> {
    let inner = schema.as_object().into_iter().flat_map(|members| members.values());
    let inner = inner.chain(schema.as_array().into_iter().flatten());
    inner.flat_map(descriptions).chain(schema["description"].as_str()).collect()
}

pub fn definitions() -> Result<()> {
    let (ours, mut totals, mut lost) =
        (typical::registry()?.definitions(Format::Responses), [0; 2], [0; 2]);
    for theirs in typical::tool_set().tool_definitions() {
        let name = theirs.name.to_string();
        let own =
            ours.iter().find(|own| own.name() == name && own.is_strict()).context("not strict")?;
        let strict = ResponsesToolDefinition::strict_function(
            &name,
            &theirs.description,
            theirs.parameters.clone(),
        );
        // Both go through `Value`, so that neither gains from the order of its keys.
        for (side, text) in
            [json!(own), json!(strict)].map(|tool| tool.to_string()).iter().enumerate()
        {
            totals[side] += tokens(text);
            lost[side] += descriptions(&theirs.parameters)
                .iter()
                .filter(|said| !text.contains(**said))
                .count();
        }
    }
    println!("| {} strict definitions | toolwright | rig |\n|---|---|---|", ours.iter().len());
    println!(
        "| Tokens | {} | {} |\n| Descriptions lost | {} | {} |",
        totals[0], totals[1], lost[0], lost[1]
    );
    Ok(())
}

fn lines(path: &Path) -> Result<Vec<Value>> {
    let text = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// `folder` has the tools and queries of the Berkeley Function Calling Leaderboard.
pub async fn routing(folder: &Path) -> Result<()> {
    let dynamic = |tool: Value| {
        let nothing = |_, _| async { Ok(Output::text("")) };
        Tool::dynamic(
            text(&tool["name"]),
            text(&tool["description"]),
            tool["parameters"].clone(),
            nothing,
        )
    };
    let tools: Result<Vec<_>, _> =
        lines(&folder.join("tools.jsonl"))?.into_iter().map(dynamic).collect();
    let (all, cases) = (Registry::new(tools?)?, lines(&folder.join("cases.jsonl"))?);
    let (mut hits, mut micros) = (0, Vec::new());
    for case in &cases {
        let start = Instant::now();
        let found = all.search(text(&case["query"]), 5);
        micros.push(start.elapsed().as_secs_f64() * 1e6);
        hits += usize::from(found.get(text(&case["tool"])).is_some());
    }
    let (share, building) = (100.0 * hits as f64 / cases.len() as f64, micros.remove(0) / 1e3);
    let slowest = micros.iter().copied().fold(0.0, f64::max);
    println!(
        "The right tool is among the first 5 of {} for {hits} of {} queries ({share:.1}%).",
        all.len(),
        cases.len()
    );
    println!(
        "A query takes {:.0} µs (slowest {slowest:.0}); the first builds the index in {building:.0} ms.\n",
        median(micros)
    );

    println!("| Tools | Tokens of all | Mean tokens under `route(5)` | Saved |\n|---|---|---|---|");
    let size =
        |registry: &Registry| tokens(&json!(registry.definitions(Format::Responses)).to_string());
    let of_all = size(&all);
    for count in [all.len(), 30] {
        // The right tool of each query, and those that follow it in the list.
        let (mut whole, mut routed) = (0, 0);
        for case in &cases {
            let around = all.iter().cycle().skip_while(|tool| tool.name() != text(&case["tool"]));
            let registry = if count == all.len() {
                all.clone()
            } else {
                Registry::new(around.take(count).cloned())?
            };
            whole += if count == all.len() { of_all } else { size(&registry) };
            routed += tokens(&offered(registry, text(&case["query"])).await?.to_string());
        }
        let saved = 100.0 - 100.0 * routed as f64 / whole as f64;
        println!("| {count} | {} | {} | {saved:.1}% |", whole / cases.len(), routed / cases.len());
    }
    Ok(())
}

/// The `tools` of the request that a routing agent really sends.
async fn offered(registry: Registry, prompt: &str) -> Result<Value> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let model = Model::responses("m").base_url(format!("http://{}", listener.local_addr()?));
    let (agent, mut conversation) = (Agent::new(model, registry).route(5), Conversation::new());
    let serve = async {
        let (mut stream, mut head) = (BufReader::new(listener.accept().await?.0), String::new());
        while stream.read_line(&mut head).await? > 2 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.context("no length")?.parse()?];
        stream.read_exact(&mut body).await?;
        stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n").await?;
        stream.write_all(br#"{"status":"completed","output":[]}"#).await?;
        anyhow::Ok(serde_json::from_slice::<Value>(&body)?["tools"].take())
    };
    let (reply, tools) = tokio::join!(agent.run(&mut conversation, prompt), serve);
    ensure!(reply?.steps() == 1);
    tools
}
