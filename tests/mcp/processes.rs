//! Servers in child processes: their environment, their death and their end.

use std::{collections::BTreeMap, process::Command};

use futures_util::future::join_all;
use serde_json::json;
use tempfile::NamedTempFile;
use test_support::clock::{HOUR, until};
use toolwright::{Format, Outcome, Registry};
use toolwright_mcp::Client;

use super::{run, shop};

/// Calls the tool that ends the process. It notes each such call in the file.
pub async fn kill(registry: &Registry, tool: &str) -> (Outcome, NamedTempFile) {
    let diary = NamedTempFile::new().unwrap();
    (registry.call(Format::Mcp, tool, &json!({"diary": diary.path()}).to_string()).await, diary)
}

pub async fn variables(registry: &Registry, tool: &str) -> BTreeMap<String, String> {
    serde_json::from_str(run(&registry.clone().max_result_bytes(1 << 20), tool).await.text())
        .unwrap()
}

#[tokio::test]
async fn the_next_call_starts_a_dead_server_again_and_the_lost_call_is_not_repeated() {
    let registry = shop::spawn(shop::command()).await;
    let (lost, diary) = kill(&registry, "die").await;
    assert!(lost.text().contains("may or may not have taken effect"), "{lost:?}");
    assert!(!run(&registry, "stock").await.is_error());
    assert_eq!(std::fs::read_to_string(diary).unwrap(), "died\n");
}

#[tokio::test]
async fn calls_that_wait_for_a_dead_server_start_one_process() {
    let registry = shop::spawn(shop::command()).await;
    kill(&registry, "die").await;
    let ids = join_all((0..8).map(|_| run(&registry, "process"))).await;
    assert!(ids.iter().all(|id| !id.is_error() && id.text() == ids[0].text()), "{ids:?}");
}

#[tokio::test]
async fn a_child_gets_the_minimal_environment_at_the_first_start_and_the_next() {
    let registry = shop::spawn(shop::command()).await;
    let first = variables(&registry, "variables").await;
    kill(&registry, "die").await;
    let allowed = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
    let ours = std::env::vars().filter(|(name, _)| allowed.contains(&name.as_str()));
    let expected = BTreeMap::from_iter(ours.chain([("TOOLWRIGHT_CHILD".into(), "1".into())]));
    assert_eq!([&first, &variables(&registry, "variables").await], [&expected; 2]);
}

#[tokio::test]
async fn what_is_set_or_removed_on_the_command_holds() {
    let mut command = shop::command();
    command.envs(std::env::vars_os()).env("HOME", "/elsewhere").env_remove("PATH");
    let seen = variables(&shop::spawn(command).await, "variables").await;
    assert_eq!(
        ["CARGO_PKG_NAME", "HOME", "PATH"].map(|name| seen.get(name).map(String::as_str)),
        [Some("toolwright-tests"), Some("/elsewhere"), None]
    );
}

#[tokio::test]
async fn a_server_that_cannot_start_again_is_tried_at_each_call() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("work");
    std::fs::create_dir(&folder).unwrap();
    let mut command = shop::command();
    command.current_dir(&folder);
    let registry = shop::spawn(command).await;
    kill(&registry, "die").await;
    std::fs::remove_dir(&folder).unwrap();
    let unsent = run(&registry, "stock").await;
    assert!(unsent.text().starts_with("The call was not sent"), "{unsent:?}");
    std::fs::create_dir(&folder).unwrap();
    assert!(!run(&registry, "stock").await.is_error());
}

#[cfg(unix)]
#[tokio::test]
async fn an_older_server_that_exits_on_the_probe_is_started_again_without_it() {
    let script =
        r#"read -r line; case $line in *'"initialize"'*) { echo "$line"; cat; } | "$@"; esac"#;
    let mut picky = Command::new("sh");
    picky.args(["-c", script, "sh"]).args(shop::words()).env("TOOLWRIGHT_CHILD", "1");
    assert!(!run(&shop::spawn(picky).await, "stock").await.is_error());
}

#[cfg(unix)]
#[tokio::test]
async fn a_newer_server_that_starts_too_slowly_for_the_probe_still_loads() {
    // The first start reads the probe too late, and refuses `initialize` as the Python SDK does.
    let script = r#"[ -s "$STARTS" ] && exec "$@"
        read -r probe; echo started >"$STARTS"; read -r line
        id=${line#*\"id\":}
        echo '{"jsonrpc": "2.0", "id": '"${id%%,*}"', "error": {"code": -32022, "message": "No."}}'
        cat >/dev/null"#;
    let (starts, mut slow) = (NamedTempFile::new().unwrap(), Command::new("sh"));
    slow.args(["-c", script, "sh"]).args(shop::words());
    slow.env("TOOLWRIGHT_CHILD", "1").env("STARTS", starts.path());
    assert!(!run(&shop::spawn(slow).await, "stock").await.is_error());
}

#[cfg(unix)]
#[tokio::test]
async fn a_death_is_noticed_while_a_child_of_the_server_holds_its_stdout() {
    let mut launcher = Command::new("sh");
    launcher.args(["-c", r#"sleep 3600 & exec "$@""#, "sh"]);
    launcher.args(shop::words()).env("TOOLWRIGHT_CHILD", "1");
    let registry = Client::new().spawn(launcher).await.unwrap().into_registry();
    let (lost, _) = kill(&registry, "die").await;
    assert!(lost.text().contains("the connection closed"), "{lost:?}");
}

/// A zombie has no command line.
#[cfg(target_os = "linux")]
fn is_running(id: &str) -> bool {
    std::fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|line| !line.is_empty())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_server_and_what_its_launcher_started_end_with_the_last_live_handle() {
    let mut launcher = Command::new("sh");
    launcher.args(["-c", r#"sleep 3600 >/dev/null & SIBLING=$! exec "$@""#, "sh"]);
    launcher.args(shop::words()).env("TOOLWRIGHT_CHILD", "1");
    let live = Client::new().timeout(HOUR).spawn(launcher).await.unwrap().into_live();
    let server = run(&live.current(), "process").await.text().to_owned();
    let sibling = variables(&live.current(), "variables").await["SIBLING"].clone();
    assert!(is_running(&server) && is_running(&sibling));
    drop(live);
    until(|| !is_running(&server) && !is_running(&sibling)).await;
}
