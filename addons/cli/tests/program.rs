//! The program `toolwright`, on servers that it knows nothing about.

use std::{env, fs, path::Path, process::Command};

use serde_json::{Value, json};
use toolwright::{Output, Registry, Tool};
use toolwright_mcp::Server;

/// The exit code, stdout and stderr.
fn toolwright(arguments: &[&str]) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_toolwright")).args(arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

/// The URL of a server whose one tool takes a `path` of this type, for those who have the key.
async fn serving(description: &str, kind: &str) -> String {
    let schema =
        json!({"type": "object", "properties": {"path": {"type": kind}}, "required": ["path"]});
    let read = Tool::dynamic("read", description, schema, |_, _| async { Ok(Output::text("Hi.")) });
    let server = Server::new(Registry::new([read.unwrap().read_only()]).unwrap()).per_request(
        |tools, request| {
            tools.filter(|_| request.headers.get("x-key").is_none_or(|key| key == "right"))
        },
    );
    let (url, serving) = server.listen(0).await.unwrap();
    tokio::spawn(serving);
    url
}

fn saved(name: &str, text: impl ToString) -> String {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, text.to_string()).unwrap();
    path.display().to_string()
}

#[tokio::test(flavor = "multi_thread")]
async fn lint_fails_on_a_servers_warning() {
    let (code, findings, _) = toolwright(&["lint", "--url", &serving("", "string").await]);
    assert!(code == 1 && findings.contains("warning: read"), "{findings}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_servers_text_stays_text_in_the_page() {
    let url = serving("Reads <script>.", "string").await;
    assert!(toolwright(&["docs", "--html", "--url", &url]).1.contains("Reads &lt;script&gt;."));
}

#[tokio::test(flavor = "multi_thread")]
async fn diff_fails_only_on_a_server_that_broke_its_snapshot() {
    let [same, changed] = [serving("Read.", "string").await, serving("Read.", "integer").await];
    let old = saved("old-tools.json", toolwright(&["snapshot", "--url", &same]).1);
    let codes = [&["--url", &same][..], &["--url", &changed], &[&old]]
        .map(|new| toolwright(&[&["diff", &old], new].concat()).0);
    assert_eq!(codes, [0, 1, 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_header_reaches_the_server() {
    let url = serving("Read.", "string").await;
    let lists = ["X-Key: right", "X-Key: wrong"]
        .map(|header| toolwright(&["--url", &url, "--header", header, "list"]).1);
    assert_eq!(lists, ["read  Read.\n", ""]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_entry_fails_the_command_unless_another_server_is_chosen() {
    let servers = json!({"bad": {}, "files": {"url": serving("Read.", "string").await}});
    let config = saved("servers.json", json!({"mcpServers": servers}));
    let (code, list, errors) = toolwright(&["list", "--config", &config]);
    assert!(code == 1 && list == "files_read  Read.\n" && errors.contains("\"bad\""), "{errors}");
    assert_eq!(
        toolwright(&["list", "--config", &config, "--server", "files"]),
        (0, list, "".into())
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_program_is_started_and_called() {
    let url = serving("Read.", "string").await;
    let relay = [env!("CARGO_BIN_EXE_toolwright"), "mcp", "--url", &url];
    let arguments = [&["call", "read", r#"{"path": "a"}"#, "--"][..], &relay].concat();
    assert_eq!(toolwright(&arguments).1, "Hi.\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_that_ran_succeeds_though_another_entry_is_bad() {
    let servers = json!({"bad": {}, "files": {"url": serving("Read.", "string").await}});
    let config = saved("call-servers.json", json!({"mcpServers": servers}));
    let call = ["call", "files_read", r#"{"path": "a"}"#, "--config", &config];
    assert_eq!(toolwright(&call).0, 0);
}

#[test]
fn a_file_without_servers_is_an_error() {
    let config = saved("no-servers.json", json!({"mcpServers": {}}));
    let (code, _, error) = toolwright(&["lint", "--config", &config]);
    assert!(code == 1 && error.contains("no enabled server"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_servers_text_cannot_steer_the_terminal() {
    let page = toolwright(&["docs", "--url", &serving("Reads\u{1b}[2J.", "string").await]).1;
    assert!(page.contains("Reads") && !page.contains('\u{1b}'), "{page:?}");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_servers_process_too() {
    use std::io::{BufRead, BufReader, Read};

    let mut program = Command::new(env!("CARGO_BIN_EXE_toolwright"));
    program.args(["list", "--", "sh", "-c", "echo started >&2; sleep 120; echo survived >&2"]);
    let mut program = program.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut printed) = (BufReader::new(program.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut printed).unwrap();
    Command::new("sh").args(["-c", &format!("kill {}", program.id())]).status().unwrap();
    // It ends once no process holds the pipe.
    stderr.read_to_string(&mut printed).unwrap();
    assert_eq!((program.wait().unwrap().code(), &*printed), (Some(143), "started\n"));
}

#[test]
fn the_server_must_be_named_in_exactly_one_way() {
    for arguments in [&["snapshot"][..], &["list", "--config", "a.json", "--", "a"]] {
        let (code, printed, error) = toolwright(arguments);
        assert!(code == 2 && printed.is_empty() && error.contains("name the server"), "{error}");
    }
}

#[test]
#[ignore = "needs Python and Node.js"]
fn servers_in_python_and_typescript_are_documented_and_compared() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests");
    let python = env::var("TOOLWRIGHT_PYTHON").expect("TOOLWRIGHT_PYTHON is set by .ci/run");
    let pydantic = ["--", &python, &format!("{tests}/python/pydantic_server.py")];
    let zod = ["--", "node", &format!("{tests}/node/dist/zod_server.js")];
    let on = |server: [&str; 3], command: &[&str]| toolwright(&[command, &server].concat());
    assert!(on(pydantic, &["docs"]).1.contains("Move to a row and a column"));
    assert!(on(zod, &["lint"]).1.contains("warning: pay"));
    let old = saved("pydantic-tools.json", on(pydantic, &["snapshot"]).1);
    let (code, changes, _) = on(zod, &["diff", &old, "--json"]);
    assert!(code == 1 && serde_json::from_str::<Value>(&changes).is_ok(), "{changes}");
    assert_eq!(on(pydantic, &["diff", &old]).0, 0);
}
