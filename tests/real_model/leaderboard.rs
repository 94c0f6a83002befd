//! An eval on every tenth case of the Berkeley Function Calling Leaderboard.

use std::path::Path;

use serde_json::{Value, json};
use toolwright::{Format, Model, Output, Registry, Tool};
use toolwright_cli::eval::Eval;

const OTHER_TOOLS: usize = 2;

fn read(name: &str) -> anyhow::Result<Vec<Value>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/bfcl").join(name);
    Ok(std::fs::read_to_string(path)?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?)
}

pub async fn measure(model: Model, offset: usize) -> anyhow::Result<()> {
    let tools = read("tools.jsonl")?.into_iter().map(|tool| {
        let [name, description] = ["name", "description"].map(|key| tool[key].as_str().unwrap());
        let unused = |_, _| async { Ok(Output::text("")) };
        Tool::dynamic(name, description, tool["parameters"].clone(), unused)
    });
    let registry = Registry::new(tools.collect::<Result<Vec<_>, _>>()?)?;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut cases = String::new();
    for case in read("cases.jsonl")?.iter().skip(offset).step_by(10) {
        // One case expects properties that its tool does not declare.
        let (name, arguments) = (case["tool"].as_str().unwrap(), case["arguments"].to_string());
        if registry.dry_run().call(Format::Mcp, name, &arguments).await.is_error() {
            eprintln!("left out: {}", case["id"]);
            continue;
        }
        let mut offered = rng.choose_multiple(registry.iter().map(Tool::name), OTHER_TOOLS);
        offered.extend(case["tool"].as_str());
        let calls = [json!({"name": case["tool"], "arguments": case["arguments"]})];
        let line =
            json!({"id": case["id"], "prompt": case["query"], "calls": calls, "tools": offered});
        cases.push_str(&format!("{line}\n"));
    }
    let eval = Eval::new(&registry, &cases)
        .await?
        .model("local", model)
        .answers_file(Path::new(env!("CARGO_TARGET_TMPDIR")).join("leaderboard.jsonl"))
        .on_progress(|progress| eprintln!("{progress}"));
    println!("{}", eval.run().await?);
    Ok(())
}
