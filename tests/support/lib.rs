//! What the test programs share.

#[cfg(feature = "agent")]
pub mod agent;
pub mod clock;
pub mod failing;
pub mod frames;
pub mod generate;
pub mod partial;
pub mod provider;
#[cfg(feature = "agent")]
pub mod server;

use std::{
    io::Write,
    path::PathBuf,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use serde::Serialize;
use serde_json::Value;
use toolwright::{Format, Outcome, Output, Registry, Tool, Turn};

/// The formats whose streams are text.
pub const PROVIDERS: [Format; 4] =
    [Format::Chat, Format::Responses, Format::Anthropic, Format::Gemini];

pub const ALL_PROVIDERS: [Format; 5] =
    [Format::Chat, Format::Responses, Format::Anthropic, Format::Gemini, Format::Converse];

pub fn registry(tools: impl IntoIterator<Item = Tool>) -> Registry {
    Registry::new(tools).unwrap()
}

pub async fn call(tool: Tool, arguments: &str) -> Outcome {
    let name = tool.name().to_owned();
    registry([tool]).call(Format::Chat, &name, arguments).await
}

/// A call in natural JSON, with no wire form.
pub async fn call_naturally(tool: Tool, arguments: &str) -> Outcome {
    let name = tool.name().to_owned();
    registry([tool]).repairs(false).call(Format::Mcp, &name, arguments).await
}

pub fn schema(tool: Tool, format: Format) -> Value {
    registry([tool]).definitions(format).iter().next().unwrap().schema()
}

/// A dynamic tool that answers with its arguments.
pub fn echo(name: &str, schema: Value) -> Result<Tool, toolwright::Error> {
    Tool::dynamic(name, "Echo.", schema, |arguments, _| async { Ok(Output::json(arguments)) })
}

/// A tool with one parameter, which answers with its `Debug` form.
#[macro_export]
macro_rules! taking {
    ($(#[$option:meta])* $name:ident: $ty:ty) => {{
        /// Take a value.
        #[toolwright::tool]
        async fn take($(#[$option])* $name: $ty) -> String { format!("{:?}", $name) }
        take_tool()
    }};
}

/// As another process would get it.
pub fn through_json<T: Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

pub fn results(turn: &Turn) -> Vec<&str> {
    turn.calls().iter().map(|call| call.outcome().map_or("(none)", Outcome::text)).collect()
}

/// What tools have done, in order.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn add(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

impl Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.add(String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub fn shared(path: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn shared_lines(path: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(shared(path)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs a command on `input`, and gives what it printed if it succeeded.
#[track_caller]
pub fn pipe(command: &mut Command, input: &str) -> String {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?} failed:\n{out}\n{err}");
    out
}

#[track_caller]
pub fn check_definitions(format: Format, all_strict: bool, definitions: &impl Serialize) {
    let mut judge = Command::new(shared("check-definitions"));
    let mut definitions = serde_json::to_string(definitions).unwrap();
    if format == Format::OpenChat {
        // The judge holds a strict tool to OpenAI's rule that every property is required.
        definitions = definitions.replace(r#","strict":true"#, "");
        judge.arg("chat");
    } else {
        judge.args(all_strict.then_some("--all-strict")).arg(format.to_string());
    }
    pipe(&mut judge, &definitions);
}

/// The Python that has the packages in `.ci/requirements.txt`.
pub fn python(script: &str) -> Command {
    let python = std::env::var("TOOLWRIGHT_PYTHON").expect("TOOLWRIGHT_PYTHON is set by .ci/run");
    let mut command = Command::new(python);
    command.arg(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../python").join(script));
    command
}

/// An example's program, which `cargo test` builds beside the tests.
pub fn example(name: &str) -> Command {
    let tests = std::env::current_exe().unwrap();
    let path = tests.parent().unwrap().with_file_name("examples").join(name);
    let path = path.with_extension(std::env::consts::EXE_EXTENSION);
    assert!(path.exists(), "run `cargo build --workspace --all-features --examples` first");
    let mut command = Command::new(path);
    command.env_remove("TOOLWRIGHT_MODEL");
    command
}

/// Runs one test of this program in a process of its own.
pub fn child_test(name: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", name, "--nocapture"]).env("TOOLWRIGHT_CHILD", "1");
    command
}

pub fn is_child() -> bool {
    std::env::var_os("TOOLWRIGHT_CHILD").is_some()
}

/// A process that is killed with its test.
pub struct Running(pub std::process::Child);

impl Running {
    /// Starts a server, and reads its URL from the first line that has one.
    pub fn server(command: &mut Command, on_stderr: bool) -> (Self, String) {
        use std::io::{BufRead, BufReader, Read};
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stream: Box<dyn Read + Send> = match on_stderr {
            true => Box::new(child.stderr.take().unwrap()),
            false => Box::new(child.stdout.take().unwrap()),
        };
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let url = lines.find_map(|line| Some(line[line.find("http://")?..].to_owned())).unwrap();
        std::thread::spawn(move || lines.count());
        (Self(child), url)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// How many rounds a property test takes. `TOOLWRIGHT_ROUNDS` asks for a longer search.
pub fn rounds(usual: usize) -> usize {
    std::env::var("TOOLWRIGHT_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}

/// The tools of the Berkeley Function Calling Leaderboard, each answering with its arguments.
pub fn leaderboard() -> Registry {
    registry(shared_lines("bfcl/tools.jsonl").into_iter().map(|tool| {
        let [name, description] = ["name", "description"].map(|key| tool[key].as_str().unwrap());
        let answer = |arguments, _| async { Ok(Output::json(arguments)) };
        Tool::dynamic(name, description, tool["parameters"].clone(), answer).unwrap()
    }))
}
