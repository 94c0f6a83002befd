//! The figures of docs/temporal.md: `.ci/durable cargo bench -p toolwright-temporal --bench temporal`.
//!
//! The model and the tool take no time, so all that is measured is overhead.

#[expect(dead_code, reason = "no server is restarted here")]
#[path = "../tests/suite/servers.rs"]
mod servers;

use std::{env, fs, future::pending, time::Instant};

use futures::{StreamExt, stream};
use prost::Message as _;
use serde_json::json;
use tokio::process::{Child, Command};
use toolwright::{Agent, Conversation, Model, Registry, Turn, tool};
use toolwright_store::Store;
use toolwright_temporal::{Client, Worker, connect};

use self::servers::{TASK_QUEUE, Temporal, empty_database};

const CONVERSATIONS: usize = 1000;
const AT_ONCE: usize = 50;
const STEPS: usize = 20;
const ROUNDS: usize = 5;
/// By default, each shard of the server reads its new tasks 20 times a second.
const FAST_POLLING: &str = "history.transferProcessorMaxPollRPS=1000";

/// Repeat the text.
#[tool]
async fn echo(text: String) -> String {
    text
}

/// The prompt `3 100` makes three turns, each with a call of 100 bytes, and then the answer.
fn agent() -> Agent {
    let model = Model::from_fn(|history| {
        let (calls, bytes) = history[0].text().split_once(' ').unwrap();
        if history.len() > calls.parse().unwrap() {
            return Turn::saying("Done.");
        }
        Turn::calling([("echo", json!({"text": "x".repeat(bytes.parse().unwrap())}))])
    });
    let tools = Registry::new([echo_tool()]).unwrap().max_result_bytes(usize::MAX);
    Agent::new(model, tools).max_steps(usize::MAX)
}

struct Cluster {
    temporal: Temporal,
    store: Store,
    client: Client,
    workers: Vec<Child>,
}

impl Cluster {
    async fn start(workers: usize, settings: &[&str]) -> Self {
        let (temporal, database) = (Temporal::start(settings).await, empty_database().await);
        let store = Store::postgres(&database).await.unwrap();
        let mut worker = Command::new(env::current_exe().unwrap());
        worker.args(["worker", &temporal.url, &database]).kill_on_drop(true);
        let workers = (0..workers).map(|_| worker.spawn().unwrap()).collect();
        let client = Client::new(temporal.client.clone(), store.clone(), TASK_QUEUE);
        let cluster = Self { temporal, store, client, workers };
        cluster.run("warm-up", "1 1").await;
        cluster
    }

    async fn run(&self, id: &str, prompt: &str) {
        self.client.send(id, prompt).await.unwrap();
        assert_eq!(self.client.reply(id).await.unwrap().text(), Some("Done."));
    }
}

/// Linux counts in hundredths of a second.
fn processor_seconds(process: &Child) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", process.id().unwrap())).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

async fn seconds(work: impl Future) -> f64 {
    let began = Instant::now();
    work.await;
    began.elapsed().as_secs_f64()
}

async fn many_conversations(workers: usize) {
    let cluster = &Cluster::start(workers, &[]).await;
    let runs = stream::iter(0..CONVERSATIONS).for_each_concurrent(AT_ONCE, async |number| {
        cluster.run(&number.to_string(), "1 1000").await;
    });
    println!(
        "{CONVERSATIONS} conversations on {workers} worker(s): {:.1} s; processor time of the server {:.1} s, of the workers {:.1?} s",
        seconds(runs).await,
        processor_seconds(&cluster.temporal.process.lock().await.0),
        cluster.workers.iter().map(processor_seconds).collect::<Vec<_>>(),
    );
}

async fn time_of_a_step(settings: &[&str]) {
    println!("with the server's settings {settings:?}:");
    let cluster = Cluster::start(1, settings).await;
    let folder = tempfile::tempdir().unwrap();
    let sqlite = Store::sqlite(folder.path().join("bench.db")).unwrap();
    let prompt = &*format!("{STEPS} 1000");
    let in_process =
        async |agent: Agent| agent.run(&mut Conversation::new(), prompt).await.unwrap();
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        let id = format!("steps-{round}");
        rounds.push([
            seconds(in_process(agent())).await,
            seconds(in_process(sqlite.attach(&agent(), &id))).await,
            seconds(in_process(cluster.store.attach(&agent(), format!("attached-{id}")))).await,
            seconds(cluster.run(&id, prompt)).await,
        ]);
    }
    for (place, name) in ["in memory", "SQLite", "PostgreSQL", "Temporal"].iter().enumerate() {
        rounds.sort_by(|a, b| a[place].total_cmp(&b[place]));
        println!("a step, {name}: {:.2} ms", rounds[ROUNDS / 2][place] * 1000.0 / STEPS as f64);
    }
}

/// The difference between a run of ten steps and one of five leaves out the start and the end.
async fn history_of_a_step(cluster: &Cluster, bytes: usize) {
    let mut sizes = Vec::new();
    for steps in [5, 10] {
        let id = format!("{steps:02}-{bytes:07}");
        cluster.run(&id, &format!("{steps} {bytes}")).await;
        let events = cluster.temporal.history(&id).await.into_events().await.unwrap();
        sizes.push([events.len(), events.iter().map(|event| event.encoded_len()).sum()]);
    }
    let [events, history] = [0, 1].map(|place| (sizes[1][place] - sizes[0][place]) as f64 / 5.0);
    println!("history of a step with {bytes} bytes each way: {events} events, {history} bytes");
}

#[tokio::main]
async fn main() {
    if let [_, role, temporal, database] = &env::args().collect::<Vec<_>>()[..]
        && role == "worker"
    {
        let (store, agent) = (Store::postgres(database).await.unwrap(), agent());
        let worker = Worker::new(store, move |_| std::future::ready(Ok(agent.clone())));
        let temporal = connect(temporal, "default").await.unwrap();
        return worker.run(temporal, TASK_QUEUE, pending()).await.unwrap();
    }
    many_conversations(1).await;
    many_conversations(2).await;
    time_of_a_step(&[]).await;
    time_of_a_step(&[FAST_POLLING]).await;
    let cluster = Cluster::start(1, &[]).await;
    history_of_a_step(&cluster, 1_000).await;
    history_of_a_step(&cluster, 1_000_000).await;
}
