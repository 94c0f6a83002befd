//! The servers, a client, and workers in processes of their own.

use std::{env, fs, io::Write, path::PathBuf, time::Duration};

use tempfile::NamedTempFile;
use tokio::{
    process::{Child, Command},
    time::{sleep, timeout},
};
use toolwright::{Error, Reply};
use toolwright_store::Store;
use toolwright_temporal::Client;

use crate::servers::{PATIENCE, TASK_QUEUE, Temporal, empty_database};

/// For tests in which no worker dies: none is taken for dead, even on a slow machine.
/// A busy server can lose an activity, and retries it after one lease, so this is within `PATIENCE`.
pub const LONG_LEASE: Duration = Duration::from_secs(90);
/// A slow machine may take a live worker for dead, so no claim may depend on that.
pub const SHORT_LEASE: Duration = Duration::from_secs(2);

pub struct Cluster {
    pub temporal: Temporal,
    pub store: Store,
    pub client: Client,
    database_url: String,
    ledger: NamedTempFile,
}

/// A line of the ledger.
#[derive(Debug)]
pub struct Note {
    pub what: String,
    pub key: String,
    pub worker: String,
}

impl Cluster {
    pub async fn start() -> Self {
        Self::start_with(LONG_LEASE, &[]).await
    }

    pub async fn start_with(lease: Duration, server_settings: &[&str]) -> Self {
        let (temporal, database_url) =
            (Temporal::start(server_settings).await, empty_database().await);
        let store = Store::postgres(&database_url).await.unwrap().with_lease(lease);
        let client = Client::new(temporal.client.clone(), store.clone(), TASK_QUEUE);
        Self { temporal, store, client, database_url, ledger: NamedTempFile::new().unwrap() }
    }

    pub fn worker(&self, name: &str, settings: &[(&str, &str)]) -> Child {
        let mut command = example("test_worker");
        command.env("NAME", name).env("QUEUE", TASK_QUEUE).env("LEDGER", self.ledger.path());
        command.env("TEMPORAL_URL", &self.temporal.url).env("DATABASE_URL", &self.database_url);
        command.env("LEASE", self.store.lease().as_secs().to_string());
        command.envs(settings.iter().copied()).spawn().unwrap()
    }

    pub fn two_workers(&self) -> [Child; 2] {
        ["first", "second"].map(|name| self.worker(name, &[]))
    }

    pub async fn reply(&self, id: &str) -> Result<Reply, Error> {
        timeout(PATIENCE, self.client.reply(id)).await.expect("the run must end")
    }

    pub async fn text(&self, id: &str) -> String {
        let reply = self.reply(id).await.unwrap();
        reply.text().unwrap_or_else(|| panic!("{reply:?}")).to_owned()
    }

    /// Sends the prompt, and gives the key of the call that then waits.
    pub async fn pause(&self, id: &str, prompt: &str) -> String {
        self.client.send(id, prompt).await.unwrap();
        self.reply(id).await.unwrap();
        let waiting = [self.client.pending(id).await, self.client.suspended(id).await];
        waiting.into_iter().flat_map(Result::unwrap).next().unwrap().key().to_owned()
    }

    pub fn ledger(&self) -> Vec<Note> {
        let text = fs::read_to_string(self.ledger.path()).unwrap();
        let notes = text.split_inclusive('\n').filter_map(|line| {
            let words: Vec<_> = line.strip_suffix('\n')?.split(' ').map(str::to_owned).collect();
            let [what, _id, key, worker] = words.try_into().unwrap();
            Some(Note { what, key, worker })
        });
        notes.collect()
    }

    pub fn notes(&self, what: &str) -> Vec<Note> {
        self.ledger().into_iter().filter(|note| note.what == what).collect()
    }

    pub async fn until_noted(&self, what: &str, times: usize) {
        let noted = async {
            while self.notes(what).len() < times {
                sleep(Duration::from_millis(20)).await;
            }
        };
        timeout(PATIENCE, noted).await.unwrap_or_else(|_| panic!("{:#?}", self.ledger()));
    }

    /// Lets the conversation's calls of `hold` end.
    pub fn release(&self, id: &str) {
        let mut ledger = fs::File::options().append(true).open(self.ledger.path()).unwrap();
        ledger.write_all(format!("release {id} - test\n").as_bytes()).unwrap();
    }
}

/// `cargo test` builds the examples, unless it is given `--test`.
pub fn example(name: &str) -> Command {
    let path: PathBuf = env::current_exe().unwrap().ancestors().nth(2).unwrap().into();
    let mut command = Command::new(path.join("examples").join(name));
    command.kill_on_drop(true);
    command
}
