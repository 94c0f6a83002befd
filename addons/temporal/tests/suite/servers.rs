//! A Temporal server and an empty schema in PostgreSQL, for one test or benchmark.

use std::{env, process::Stdio, time::Duration};

use tempfile::TempDir;
use temporalio_client::{Client, UntypedWorkflow, UntypedWorkflowHandle, WorkflowHistory};
use tokio::{
    net::TcpSocket,
    process::{Child, Command},
    sync::Mutex,
    time::{sleep, timeout},
};
use toolwright_store::deadpool_postgres::tokio_postgres::{self, NoTls};

/// Only so that a test which hangs ends. Nothing should take a tenth of it.
pub const PATIENCE: Duration = Duration::from_secs(300);
pub const TASK_QUEUE: &str = "agents";
const START_ATTEMPTS: usize = 5;

pub struct Temporal {
    pub url: String,
    pub client: Client,
    /// The server, and the command that starts it again.
    pub process: Mutex<(Child, Command)>,
    _folder: TempDir,
    _reserved_port: TcpSocket,
}

impl Temporal {
    /// Each setting is a dynamic configuration value, such as `name=1`.
    pub async fn start(settings: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let reserved_port = reserve_port();
        let port = reserved_port.local_addr().unwrap().port();
        let mut command = Command::new("temporal");
        command
            .args([
                "server",
                "start-dev",
                "--headless",
                "--ip",
                "127.0.0.1",
                "--port",
                &port.to_string(),
            ])
            .args(["--sqlite-pragma", "synchronous=off", "--log-level", "never", "--db-filename"])
            .arg(folder.path().join("temporal.db"))
            .args(settings.iter().flat_map(|setting| ["--dynamic-config-value", setting]))
            .env("TEMPORAL_VERSION_CHECK_DISABLED", "1")
            .stdout(Stdio::null())
            .kill_on_drop(true);
        let url = format!("http://127.0.0.1:{port}");
        let (process, client) = launch(&mut command, &url).await;
        let process = Mutex::new((process, command));
        Self { url, client, process, _folder: folder, _reserved_port: reserved_port }
    }

    pub async fn kill_and_restart(&self) {
        let (process, command) = &mut *self.process.lock().await;
        process.kill().await.unwrap();
        *process = launch(command, &self.url).await.0;
    }

    /// Runs a command of Temporal's own on the conversation's workflow.
    pub async fn operate(&self, command: &[&str], id: &str) {
        let (address, workflow) = (self.url.trim_start_matches("http://"), workflow_id(id));
        let mut temporal = Command::new("temporal");
        temporal.args(command).args(["--address", address, "--workflow-id", &workflow]);
        let output = temporal.output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// The conversation's latest workflow.
    pub fn workflow(&self, id: &str) -> UntypedWorkflowHandle<Client> {
        self.client.get_workflow_handle::<UntypedWorkflow>(workflow_id(id))
    }

    /// The history of the conversation's latest workflow, once that has ended.
    pub async fn history(&self, id: &str) -> WorkflowHistory {
        self.workflow(id).get_result(Default::default()).await.unwrap();
        self.workflow(id).fetch_history(Default::default())
    }
}

fn workflow_id(conversation: &str) -> String {
    format!("toolwright/{TASK_QUEUE}/{conversation}")
}

/// While this socket is open, Linux gives its port to no other test, even during a restart.
/// The server can still listen there, since this socket does not.
fn reserve_port() -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    socket
}

/// The server picks more ports for its inner services, and exits if one is taken before it listens.
/// No option sets those ports, so a start that fails is retried.
async fn launch(command: &mut Command, url: &str) -> (Child, Client) {
    for _ in 0..START_ATTEMPTS {
        let mut process = command.spawn().expect("`temporal` must be on the PATH");
        tokio::select! {
            client = timeout(PATIENCE, ready_client(url)) => {
                return (process, client.expect("Temporal must answer"));
            }
            status = process.wait() => eprintln!("Temporal did not start: {}", status.unwrap()),
        }
    }
    panic!("Temporal did not start in {START_ATTEMPTS} attempts");
}

async fn ready_client(url: &str) -> Client {
    loop {
        if let Ok(client) = toolwright_temporal::connect(url, "default").await
            && client.count_workflows("", Default::default()).await.is_ok()
        {
            return client;
        }
        sleep(Duration::from_millis(100)).await;
    }
}

/// The URL of a new schema.
pub async fn empty_database() -> String {
    let server = env::var("TOOLWRIGHT_POSTGRES").expect("TOOLWRIGHT_POSTGRES must be a URL");
    let (client, connection) = tokio_postgres::connect(&server, NoTls).await.unwrap();
    tokio::spawn(connection);
    let schema = format!("test_{:x}", fastrand::u64(..));
    client.batch_execute(&format!("CREATE SCHEMA {schema}")).await.unwrap();
    format!("{server}?options=-csearch_path%3D{schema}")
}
