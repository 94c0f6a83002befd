//! Time and peak memory on small inputs that ask for much work, each at two sizes.

use std::{
    sync::{Arc, OnceLock},
    time::Instant,
};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use toolwright::{Agent, Conversation, Format, Message, Model, Output, Registry, Tool, Turn, tool};
use toolwright_benches::timing::median;

#[global_allocator]
static MEMORY: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const ROUNDS: usize = 5;
const MIB: f64 = (1 << 20) as f64;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    println!("| Input | Answer | Time | Peak memory | Over a tenth: time | Memory |");
    println!("|---|---|---|---|---|---|");
    row("100 `$ref`s to 100 `$ref`s to {n} bytes of text", 500_000, multiplied_text).await?;
    row("{n} properties with the pattern `(a{500}){500}`", 100, large_patterns).await?;
    row("`markdown()` with `minItems: {n}`", 1_000_000, huge_example).await?;
    row("A response with {n} calls", 100_000, flood_of_calls).await?;
    row("{n} wrong items of an enum of {n} values", 5000, wrong_enum_items).await?;
    row("{n} property names in Chinese, for Anthropic", 4000, chinese_names).await?;
    row("`lint` on {n} tools", 2000, lint).await?;
    row("A recursive untagged enum, {n} deep", 20, recursive_untagged).await?;
    row("An agent that delegates to itself, with a depth limit of {n}", 30, self_delegation)
        .await?;
    row("A call among {n} choices", 100_000, |count| among_choices(count, "account-7")).await?;
    row("A wrong call among {n} choices", 100_000, |count| among_choices(count, "acount-7"))
        .await?;
    row("A made-up id after {n} results of 1 KB", 10_000, after_long_history).await?;
    row("{n} nested agents with one `with_state`", 240, nested_agents).await
}

/// Measures `work` at `size` and at a tenth of it, in turns. The time includes making the input.
async fn row(
    title: &str,
    size: usize,
    work: impl AsyncFn(usize) -> Result<&'static str>,
) -> Result<()> {
    let mut seconds = [Vec::new(), Vec::new()];
    let mut peaks = [0.0; 2];
    let mut answer = "";
    for _ in 0..ROUNDS {
        for (which, size) in [size / 10, size].into_iter().enumerate() {
            let before = MEMORY.current_usage();
            MEMORY.reset_peak_usage();
            let start = Instant::now();
            answer = work(size).await?;
            seconds[which].push(start.elapsed().as_secs_f64());
            peaks[which] = (MEMORY.peak_usage() - before) as f64;
        }
    }
    let [small, large] = seconds.map(median);
    println!(
        "| {} | {answer} | {:.1} ms | {:.1} MiB | {:.1} | {:.1} |",
        title.replace("{n}", &size.to_string()),
        large * 1e3,
        peaks[1] / MIB,
        large / small,
        peaks[1] / peaks[0],
    );
    Ok(())
}

fn echo(name: &str, schema: Value) -> Result<Tool, toolwright::Error> {
    Tool::dynamic(name, "Echo.", schema, |arguments, _| async { Ok(Output::json(arguments)) })
}

fn properties(count: usize, each: Value) -> Value {
    let all: Map<_, _> = (0..count).map(|at| (format!("p{at}"), each.clone())).collect();
    json!({"properties": all})
}

fn verdict(is_refused: bool) -> &'static str {
    if is_refused { "Refused" } else { "Done" }
}

async fn multiplied_text(bytes: usize) -> Result<&'static str> {
    let mut schema = properties(100, json!({"$ref": "#/$defs/object"}));
    schema["$defs"] = json!({
        "object": properties(100, json!({"$ref": "#/$defs/leaf"})),
        "leaf": {"type": "string", "description": "x".repeat(bytes)},
    });
    Ok(verdict(echo("t", schema).is_err()))
}

async fn large_patterns(count: usize) -> Result<&'static str> {
    Ok(verdict(echo("t", properties(count, json!({"pattern": "(a{500}){500}"}))).is_err()))
}

async fn huge_example(items: usize) -> Result<&'static str> {
    let list = json!({"items": {"type": "string"}, "minItems": items});
    let tool = echo("t", json!({"properties": {"list": list}, "required": ["list"]}))?;
    let has_example = Registry::new([tool])?.markdown().contains("Example");
    Ok(if has_example { "An example" } else { "No example" })
}

async fn flood_of_calls(count: usize) -> Result<&'static str> {
    let call = |at| format!(r#"{{"id":"c{at}","function":{{"name":"t","arguments":"{{}}"}}}}"#);
    let calls = (0..count).map(call).collect::<Vec<_>>().join(",");
    let body = format!(
        r#"{{"choices":[{{"finish_reason":"tool_calls","message":{{"tool_calls":[{calls}]}}}}]}}"#
    );
    let turn = Registry::new([echo("t", json!({}))?])?.dispatch(Format::Chat, &body).await?;
    ensure!(turn.calls().len() == 256);
    Ok("256 kept")
}

async fn wrong_enum_items(count: usize) -> Result<&'static str> {
    let names = |stem: &str| Value::from_iter((0..count).map(|at| format!("{stem}{at}")));
    let tool = echo("t", properties(1, json!({"items": {"enum": names("right")}})))?;
    let arguments = json!({"p0": names("wrong")}).to_string();
    Ok(verdict(Registry::new([tool])?.call(Format::Mcp, "t", &arguments).await.is_error()))
}

async fn chinese_names(count: usize) -> Result<&'static str> {
    let names =
        ('\u{4e00}'..).take(count).map(|name| (name.to_string(), json!({"type": "integer"})));
    let tool = echo("t", json!({"properties": names.collect::<Map<_, _>>()}))?;
    serde_json::to_string(&Registry::new([tool])?.definitions(Format::Anthropic))?;
    Ok("Done")
}

async fn lint(count: usize) -> Result<&'static str> {
    let mut tools = Vec::new();
    for at in 0..count {
        let description = format!("Get item{at} from the store.");
        tools.push(echo(&format!("get_item{at}"), json!({}))?.with_description(description));
    }
    std::hint::black_box(Registry::new(tools)?.lint(Format::Chat));
    Ok("Done")
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only the decoding is measured")]
enum Tree {
    Left { next: Option<Box<Tree>>, left: u8 },
    Right { next: Option<Box<Tree>>, right: u8 },
}

/// Takes a tree.
#[tool]
async fn plant(tree: Tree) {
    drop(tree);
}

async fn recursive_untagged(depth: usize) -> Result<&'static str> {
    let tree = (0..depth).fold(Value::Null, |next, _| json!({"next": next, "right": 1}));
    let arguments = json!({"tree": tree}).to_string();
    let outcome = Registry::new([plant_tool()])?.call(Format::Mcp, "plant", &arguments).await;
    Ok(verdict(outcome.is_error()))
}

/// Calls `next` once, and then answers.
fn delegating() -> Model {
    Model::from_fn(|history| match history.len() {
        1 => Turn::calling([("next", json!({"task": "Go."}))]),
        _ => Turn::saying("Done."),
    })
}

async fn self_delegation(limit: usize) -> Result<&'static str> {
    let tools = Arc::new(OnceLock::<Registry>::new());
    let current = tools.clone();
    let agent = Agent::new(delegating(), Registry::new([])?)
        .max_sub_agent_depth(limit)
        .route(1)
        .more_tools(move || current.wait().clone());
    ensure!(tools.set(Registry::new([agent.clone().into_tool("next", "Go on.")?])?).is_ok());
    Ok(verdict(agent.run(&mut Conversation::new(), "Go.").await.is_err()))
}

async fn nested_agents(depth: usize) -> Result<&'static str> {
    let above = |tool| {
        Registry::new([tool])
            .map(|tools| Agent::new(delegating(), tools).max_sub_agent_depth(depth))
    };
    let mut agent = above(echo("next", json!({}))?)?;
    for _ in 0..depth {
        agent = above(agent.into_tool("next", "Go on.")?)?;
    }
    Ok(verdict(agent.with_state(7_u8).run(&mut Conversation::new(), "Go.").await.is_err()))
}

async fn among_choices(count: usize, account: &str) -> Result<&'static str> {
    let list = move |_| async move {
        Ok((0..count).map(|at| (format!("account-{at}"), format!("Customer {at}"))))
    };
    let tool = echo("t", properties(1, json!({"type": "string"})))?.choices("p0", list);
    let arguments = json!({"p0": account}).to_string();
    Ok(verdict(Registry::new([tool])?.call(Format::Mcp, "t", &arguments).await.is_error()))
}

async fn after_long_history(results: usize) -> Result<&'static str> {
    let schema = properties(1, json!({"type": "string"}));
    let tools = Registry::new([
        echo("look", schema.clone())?.trusted(),
        echo("t", schema)?.grounded("p0"),
    ])?;
    let mut history = Vec::new();
    for at in 0..results {
        let mut turn =
            Turn::calling([("look", json!({"p0": format!("order-{at:04} ").repeat(91)}))]);
        tools.run(&mut turn).await;
        history.push(Message::Assistant(turn));
    }
    let model = Model::from_fn(|history| match history.last() {
        Some(Message::User(_)) => Turn::calling([("t", json!({"p0": "order-none"}))]),
        _ => Turn::saying("Done."),
    });
    let mut conversation = Conversation::from_messages(history);
    Agent::new(model, tools).run(&mut conversation, "Go.").await?;
    let turn = conversation.messages()[results + 1].turn();
    Ok(verdict(turn.and_then(|turn| turn.calls()[0].outcome()).is_some_and(|it| it.is_error())))
}
