//! Our agent and rig's, against one server in a process of its own.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use futures_util::future::try_join_all;
use rig::providers::openai::OpenAIConfig;
use toolwright::{Agent, Conversation, Model, Registry};

use crate::{
    contenders::{in_rig, ours},
    timing::median,
};

const PROMPT: &str = "What is a dollar worth?";

#[derive(Clone, Copy)]
pub struct Load {
    pub title: &'static str,
    conversations: usize,
    steps: usize,
    rounds: usize,
}

pub const LOADS: [Load; 3] = [
    Load { title: "10 steps", conversations: 1, steps: 10, rounds: 201 },
    Load { title: "1,000 steps", conversations: 1, steps: 1000, rounds: 3 },
    Load { title: "1,000 conversations at once", conversations: 1000, steps: 10, rounds: 3 },
];

impl Load {
    pub fn all_steps(self) -> f64 {
        (self.conversations * self.steps) as f64
    }
}

pub struct Server {
    url: String,
    /// Dropping it closes its stdin, which ends it.
    _process: Child,
}

impl Server {
    pub fn start() -> Result<Self> {
        let mut process = Command::new(env!("CARGO"))
            .args(["run", "--quiet", "--release", "--ignore-rust-version", "--bin", "server"])
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let stdout = BufReader::new(process.stdout.take().context("no stdout")?);
        let port = stdout.lines().next().context("the server did not start")??;
        Ok(Self { url: format!("http://127.0.0.1:{port}"), _process: process })
    }
}

pub struct Agents {
    ours: Agent,
    rigs: rig::Agent,
    load: Load,
}

impl Agents {
    /// Each has run one conversation, so its HTTP client is built.
    pub async fn new(server: &Server, load: Load) -> Result<Self> {
        let name = load.steps.to_string();
        let model = Model::chat(&name).base_url(&server.url).api_key("key");
        let ours = Agent::new(model, Registry::new([ours::rate_tool()])?).max_steps(load.steps);
        let client = rig::http_client::ReqwestClient::default();
        let model = OpenAIConfig::new("key").with_base_url(&server.url).connect(client).chat(name);
        let rigs =
            rig::AgentBuilder::new(model).tool(in_rig::Rate).default_max_turns(load.steps).build();
        let agents = Self { ours, rigs, load };
        agents.converse(0).await?;
        agents.converse(1).await?;
        Ok(agents)
    }

    /// Has our agent (0) or rig's (1) hold all the conversations of the load at once.
    pub async fn run(&self, who: usize) -> Result<()> {
        try_join_all((0..self.load.conversations).map(|_| self.converse(who))).await.map(drop)
    }

    /// Each future is boxed, so that neither pays for the size of the other's.
    async fn converse(&self, who: usize) -> Result<()> {
        let answer = if who == 0 {
            let reply = Box::pin(self.ours.run(&mut Conversation::new(), PROMPT)).await?;
            reply.text().unwrap_or_default().to_owned()
        } else {
            Box::pin(async { self.rigs.prompt(PROMPT).await }).await?.output()
        };
        ensure!(answer == "Done.", "the answer is {answer:?}");
        Ok(())
    }
}

pub async fn report_time() -> Result<()> {
    println!("| CPU time for each step | toolwright | rig | Ratio |\n|---|---|---|---|");
    let server = Server::start()?;
    for load in LOADS {
        let agents = Agents::new(&server, load).await?;
        let mut microseconds = [Vec::new(), Vec::new()];
        for _ in 0..load.rounds {
            for (who, times) in microseconds.iter_mut().enumerate() {
                let start = ProcessTime::now();
                agents.run(who).await?;
                times.push(start.elapsed().as_secs_f64() * 1e6 / load.all_steps());
            }
        }
        let [ours, rigs] = microseconds.map(median);
        println!("| {} | {ours:.0} µs | {rigs:.0} µs | {:.2} |", load.title, ours / rigs);
    }
    Ok(())
}
