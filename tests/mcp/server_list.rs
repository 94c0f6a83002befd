//! The `mcpServers` file.

use serde_json::{Value, json};
use test_support::clock::HOUR;
use toolwright::Tool;
use toolwright_mcp::{Client, Remote, ServerList};

use super::{one_tool, processes::variables, run, saying, serving, shop};

async fn load(text: impl ToString) -> Remote {
    let (client, config) = (Client::new().timeout(HOUR), text.to_string().parse().unwrap());
    tokio::spawn(async move { client.load(&config).await }).await.unwrap().unwrap()
}

fn names(remote: Remote) -> Vec<String> {
    remote.into_registry().iter().map(Tool::name).map(str::to_owned).collect()
}

fn program(mut env: Value) -> Value {
    let words = shop::words();
    env["TOOLWRIGHT_CHILD"] = 1.into();
    json!({"command": words[0], "args": words[1..], "env": env})
}

#[tokio::test]
async fn a_bad_entry_is_named_with_its_cause_and_the_others_load() {
    let web = serving(one_tool(), |_| saying("Hi."));
    let cases = [
        (json!("SECRET"), "must be an object"),
        (json!({}), "needs a `command` or a `url`"),
        (json!({"command": "no-such-program"}), "no-such-program: No such file"),
        (json!({"command": "npx server --key SECRET"}), "the rest in `args`"),
        (json!({"command": "x", "args": "SECRET"}), "`args` must be an array"),
        (json!({"command": "x", "env": {"A": ["SECRET"]}}), "`env.A` must be a string"),
        (json!({"command": "x", "args": ["SECRET${NO_SUCH_NAME}"]}), "NO_SUCH_NAME, which is not"),
        (json!({"command": "x", "args": ["${A:-${HOME}/SECRET}"]}), "inside another"),
        (json!({"command": "${workspaceFolder}/x"}), "only an editor can fill in"),
        (json!({"command": "x", "env": {"A": "$NO_SUCH_NAME"}}), "NO_SUCH_NAME, which is not"),
        (json!({"command": "x", "args": ["%NO_SUCH_NAME%"]}), "NO_SUCH_NAME, which is not"),
        (json!({"command": "x", "args": ["$no_such_name"]}), "not set"),
        (json!({"command": "x", "args": ["$SECRET5"]}), "write `${$}`"),
        (json!({"command": "x", "args": ["pg://app:$SECRET@db/x"]}), "not set"),
        (json!({"command": "x", "args": ["%SECRET9%k"]}), "write `${%}`"),
        (json!({"command": "x", "args": ["Bearer $shop_key"]}), "not set"),
        (json!({"command": "x", "args": ["$_SHOP_KEY"]}), "not set"),
        (json!({"command": "x", "args": ["$Shop_Key/x"]}), "not set"),
        (json!({"command": "x", "args": ["%NoSuchData%/x"]}), "not set"),
        (json!({"command": "x", "args": ["$env:NO_SUCH_NAME"]}), "NO_SUCH_NAME, which is not"),
        (json!({"command": "x", "args": ["${workspaceFolderBasename}"]}), "only an editor"),
        (json!({"command": "sh", "args": ["-c", "x ${env:NO_SUCH_NAME}"]}), "not set"),
        (json!({"command": "sh", "args": ["-c", "x ${NO_SUCH_NAME}"]}), "if the shell sets it"),
        (json!({"url": web.url, "envFile": ".env"}), "`envFile` is not supported"),
        (json!({"url": web.url, "excludeTools": ["[st]"]}), "only `*`"),
        (json!({"url": web.url, "tools": ["a", {"name": "t"}]}), "`tools[1]` must be"),
        (json!({"url": web.url, "tools": [{"name": "t", "enabled": 0}]}), "`enabled` asks"),
        (json!({"command": "x", "args": ["${user_config.key}"]}), "`${user_config..}`"),
        (json!({"command": "sh", "args": ["-c", "${user_config.key}"]}), "only its own host"),
        (json!({"command": "x", "args": ["${{ secrets.SECRET }}"]}), "names no variable"),
        (json!({"command": "x", "args": ["${SECRET"]}), "without its `}`"),
        (json!({"command": "x", "args": ["~ann/notes"]}), "a user's name"),
        (json!({"url": web.url, "headers": {"A": "Bearer $NO_SUCH_NAME"}}), "`headers.A` uses"),
        (json!({"command": "x", "cwd": "no-such-folder"}), "`cwd` is not a folder"),
        (json!({"command": "x", "disabled": "true"}), "must be true or false"),
        (json!({"command": "x", "url": web.url}), "both `command` and `url`"),
        (json!({"url": "SECRET"}), "must be a URL"),
        (json!({"url": web.url, "type": "sse"}), "`sse` is not supported"),
        (json!({"url": web.url, "headers": {"A": "SECRET\r\nB: 1"}}), "invalid header \"A\""),
    ];
    for (entry, cause) in cases {
        let remote = load(json!({"mcpServers": {"bad": entry, "web": {"url": web.url}}})).await;
        let [("bad", reason)] = Vec::from_iter(remote.failed_servers())[..] else {
            panic!("{remote:?}")
        };
        assert!(reason.contains(cause) && !reason.contains("SECRET"), "{reason}");
        assert_eq!(run(&remote.into_registry(), "web_t").await.text(), "Hi.");
    }
}

#[tokio::test]
async fn a_program_gets_its_own_variables_as_text_and_none_of_ours() {
    let env = json!({"A": "${CARGO_PKG_NAME}/${env:CARGO_PKG_NAME}", "B": "${NO_SUCH_NAME:-b}", "C": "$(id)"});
    let remote = load(json!({"mcpServers": {"my shop": program(env)}})).await;
    let seen = variables(&remote.into_registry(), "my_shop_variables").await;
    assert_eq!(
        ["A", "B", "C", "CARGO_PKG_NAME"].map(|name| seen.get(name).map(String::as_str)),
        [Some("toolwright-tests/toolwright-tests"), Some("b"), Some("$(id)"), None]
    );
}

#[tokio::test]
async fn a_reference_is_filled_in_and_other_text_stays() {
    let home = std::env::home_dir().unwrap().display().to_string();
    let filled = [
        ("$CARGO_PKG_NAME", "toolwright-tests"),
        ("a $CARGO_PKG_NAME/%CARGO_PKG_NAME%", "a toolwright-tests/toolwright-tests"),
        ("$env:CARGO_PKG_NAME", "toolwright-tests"),
        ("a${/}b${pathSeparator}", &format!("a{0}b{0}", std::path::MAIN_SEPARATOR)),
        ("/usr/bin:~/bin", &format!("/usr/bin:{home}/bin")),
        ("~", &home),
        ("~/notes", &format!("{home}/notes")),
        ("--folder=~/notes", &format!("--folder={home}/notes")),
        ("${NO_SUCH_NAME:-~/notes}", &format!("{home}/notes")),
        ("${$}HOME ${%}HOME% ${~}", "$HOME %HOME% ~"),
    ];
    let plain = [
        "pa$word",
        "pa$$WORD",
        "$2b$10$Ab",
        "?$top=5",
        "%C3%A4%C3%9F",
        "5%",
        "host:~/a",
        "~1.2",
        "k9$PATH!x",
        "k9%PATH%x",
        "Xy7$Q9",
        "Ab%XYZ9%k",
        "MSSQL$SQLEXPRESS",
        "$2y$10$ABC.def",
        "$argon2id$v=19",
        "LIKE '%PATH%'",
        "~Xk3/9fQ",
        "?$TOP=1",
        r#"{"$gt": 1}"#,
    ];
    let cases = Vec::from_iter(filled.into_iter().chain(plain.map(|text| (text, text))));
    let env = cases.iter().enumerate().map(|(index, (text, _))| (format!("V{index}"), *text));
    let remote = load(json!({"mcpServers": {"shop": program(env.collect())}})).await;
    let seen = variables(&remote.into_registry(), "shop_variables").await;
    for (index, (text, expected)) in cases.into_iter().enumerate() {
        assert_eq!(seen[&format!("V{index}")], expected, "{text}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_script_is_left_to_its_shell_with_the_variables_that_it_names() {
    let script = r#"LOCAL=a.b; SEEN="$LOCAL ${LOCAL%.*} $OWN $CARGO_PKG_NAME" exec "$@""#;
    let words = [["-c", script, "sh"].map(String::from).into(), shop::words()].concat();
    let env = json!({"TOOLWRIGHT_CHILD": 1, "OWN": "own"});
    let remote = load(json!({"shop": {"command": "sh", "args": words, "env": env}})).await;
    let seen = variables(&remote.into_registry(), "shop_variables").await;
    assert_eq!(seen["SEEN"], "a.b a own toolwright-tests");
}

#[cfg(unix)]
#[tokio::test]
async fn a_shell_never_reads_a_value_as_part_of_its_script() {
    let script =
        r#"D=/tmp; SEEN="${D} ${ODD} ${env:ODD} ${NO_SUCH_NAME:-${CARGO_PKG_NAME}}" exec "$@""#;
    for options in ["-c", "-euo pipefail -c", "-c --", "-ce", "--norc -c -o errexit"] {
        let words = options.split(' ').chain([script, "bash"]).map(String::from);
        let words = Vec::from_iter(words.chain(shop::words()));
        let env = json!({"TOOLWRIGHT_CHILD": 1, "ODD": "a`echo b`\""});
        let remote = load(json!({"shop": {"command": "bash", "args": words, "env": env}})).await;
        let seen = variables(&remote.into_registry(), "shop_variables").await;
        assert_eq!(seen["SEEN"], "/tmp a`echo b`\" a`echo b`\" toolwright-tests", "{options}");
    }
}

#[tokio::test]
async fn an_entrys_own_env_fills_a_reference_first() {
    let web = serving(one_tool(), |_| saying("Hi."));
    let env = json!({"OWN": "own", "CARGO_PKG_NAME": "my-${CARGO_PKG_NAME}"});
    let headers = json!({"X-Seen": "${OWN} $CARGO_PKG_NAME"});
    load(json!({"web": {"url": web.url, "headers": headers, "env": env}})).await;
    assert_eq!(web.requests()[0].headers["x-seen"], "own my-toolwright-tests");
}

#[tokio::test]
async fn each_list_of_tools_in_an_entry_or_its_file_holds() {
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    let web = serving(json!([tool("get_a"), tool("set_a")]), |_| saying("Hi."));
    let cases: [(_, _, &[&str]); 9] = [
        (json!({}), json!({"excludeTools": ["*"]}), &[]),
        (json!({}), json!({"disabledTools": ["s*t*a"]}), &["web_get_a"]),
        (json!({}), json!({"includeTools": ["get_*"]}), &["web_get_a"]),
        (json!({}), json!({"tools": [{"name": "set_a", "enabled": false}]}), &["web_get_a"]),
        (json!({}), json!({"tools": [], "includeTools": ["get_a"]}), &[]),
        (json!({"excludeTools": ["set_a"]}), json!({}), &["web_get_a"]),
        (json!({"excludeTools": ["web__set_a", "other__get_a"]}), json!({}), &["web_get_a"]),
        (json!({"tools": {"exclude": ["mcp_web_set_*"]}}), json!({}), &["web_get_a"]),
        (json!({"tools": {"exclude": []}}), json!({}), &["web_get_a", "web_set_a"]),
    ];
    for (mut file, mut entry, expected) in cases {
        entry["url"] = web.url.clone().into();
        file["mcpServers"] = json!({"web": entry});
        let remote = load(&file).await;
        assert_eq!(remote.failed_servers().count(), 0, "{remote:?}");
        assert_eq!(names(remote), expected, "{file}");
    }
}

#[test]
fn a_server_that_the_files_settings_leave_out_is_not_listed() {
    let settings = [
        json!({"mcp": {"excluded": ["b"]}}),
        json!({"mcp": {"allowed": ["a"]}}),
        json!({"excludeMCPServers": ["b"]}),
        json!({"allowMCPServers": ["a"]}),
    ];
    for mut file in settings {
        file["mcpServers"] = json!({"a": {}, "b": {}});
        assert_eq!(Vec::from_iter(read(file.to_string()).unwrap().names()), ["a"], "{file}");
    }
}

#[test]
fn the_servers_of_every_list_in_a_file_are_read() {
    let text = r#"{"mcp": {"servers": {"b": {}, "a": {}}}, "servers": {"c": {}}, "mcpServers": {"d": {}}}"#;
    assert_eq!(Vec::from_iter(read(text).unwrap().names()), ["b", "a", "c", "d"]);
}

#[tokio::test]
async fn an_entry_fails_if_it_asks_for_a_restriction_that_is_not_applied() {
    let cases = [
        ("sandboxEnabled", json!(true), true),
        ("sandbox", json!({"network": {"allowedDomains": []}}), true),
        ("permissions", json!({"read": ["/srv"]}), true),
        ("allow_network", json!(false), true),
        ("allowedTools", json!([]), true),
        ("disabled_tools", json!(["t"]), true),
        ("tools", json!({"exclude": ["t"]}), true),
        ("readOnly", json!("true"), true),
        ("sandboxEnabled", json!(1), true),
        ("readOnly", json!(1), true),
        ("needsApproval", json!(true), true),
        ("readOnly", json!(0), false),
        ("disableTelemetry", json!(true), false),
        ("allowInsecure", json!(false), false),
        ("containerName", json!("pg"), false),
        ("disabledReason", json!("It was slow."), false),
        ("_disabled_note", json!("It was slow."), false),
        ("sandboxEnabled", json!(false), false),
        ("blockedTools", json!([]), false),
        ("alwaysAllow", json!(["t"]), false),
        ("networkTimeout", json!(30), false),
        ("description", json!("A sandbox."), false),
    ];
    for (name, value, fails) in cases {
        let web = serving(one_tool(), |_| saying("Hi."));
        let remote = load(json!({"servers": {"web": {"url": web.url, name: value}}})).await;
        let is_named = remote.failed_servers().any(|(_, reason)| reason.contains(name));
        assert_eq!([is_named, web.requests().is_empty()], [fails; 2], "{name}: {value}");
    }
}

#[tokio::test]
async fn servers_at_the_top_level_load() {
    let web = serving(one_tool(), |_| saying("Hi."));
    let off = json!({"command": "x", "disabled": true});
    let remote = load(json!({"$schema": "a.json", "web": {"url": web.url}, "off": off})).await;
    assert_eq!((remote.failed_servers().count(), names(remote)), (0, vec!["web_t".to_owned()]));
}

#[tokio::test]
async fn a_url_gets_its_own_headers_and_none_of_the_clients() {
    let web = serving(one_tool(), |_| saying("Hi."));
    let config = json!({"servers": {"web": {"serverUrl": web.url, "headers": {"X-Own": "1"}}}});
    let client = Client::new().header("X-Other", "1").bearer_token(|| async { Ok("t".to_owned()) });
    client.load(&config.to_string().parse().unwrap()).await.unwrap();
    let sent = &web.requests()[0].headers;
    let has = ["x-own", "x-other", "authorization"].map(|name| sent.contains_key(name));
    assert_eq!(has, [true, false, false]);
}

#[tokio::test]
async fn what_the_file_turns_off_is_not_loaded() {
    let url = shop::url().await;
    let on = json!({"url": url, "includeTools": ["stock", "die"], "disabledTools": ["die"]});
    let remote = load(json!({"mcpServers": {"off": {"url": url, "disabled": true}, "on": on}}));
    assert_eq!(names(remote.await), ["on_stock"]);
}

#[tokio::test]
async fn names_that_collide_are_numbered_and_a_replaced_entry_is_named() {
    let web = serving(one_tool(), |_| saying("Hi."));
    let entry = json!({"url": web.url});
    let text = format!(r#"{{"mcpServers": {{"a.b": {entry}, "a_b": {{}}, "a_b": {entry}}}}}"#);
    let remote = load(text).await;
    let failed = Vec::from_iter(remote.failed_servers());
    assert_eq!(failed, [("a_b", "a later entry has the same name, and replaces this one")]);
    assert_eq!(names(remote), ["a_b_t_2", "a_b_t"]);
}

#[tokio::test]
async fn other_hosts_switches_and_lists_of_tools_hold() {
    let url = shop::url().await;
    let (off, some) =
        (json!({"url": url, "isActive": false}), json!({"url": url, "tools": ["stock"]}));
    let all = json!({"url": url, "tools": ["*"], "includeTools": null});
    let loaded = names(load(json!({"mcpServers": {"all": all, "off": off, "some": some}})).await);
    let (of_all, others): (Vec<_>, Vec<_>) =
        loaded.into_iter().partition(|name| name.starts_with("all_"));
    assert!(of_all.len() > 1 && others == ["some_stock"], "{of_all:?} {others:?}");
}

#[tokio::test]
async fn fields_that_were_left_empty_are_ignored() {
    let mut entry = program(json!({"UNSET": null, "MINE": "${userHome}"}));
    (entry["url"], entry["cwd"]) = ("".into(), "".into());
    let remote = load(json!({"mcpServers": {"shop": entry}})).await;
    let seen = variables(&remote.into_registry(), "shop_variables").await;
    let home = std::env::home_dir().unwrap().display().to_string();
    assert_eq!((seen.get("UNSET"), &seen["MINE"]), (None, &home));
}

#[test]
fn a_later_entry_that_is_off_turns_off_an_earlier_one_of_its_name() {
    let text =
        r#"{"mcpServers": {"a": {"command": "x"}, "a": {"command": "x", "disabled": true}}}"#;
    assert_eq!(read(text).unwrap().names().count(), 0);
}

#[tokio::test]
async fn a_long_server_name_leaves_room_for_the_tools() {
    let name = "example.com/organisation/servers/tree/main/source/the-office-file-server";
    let entry = json!({"url": shop::url().await, "includeTools": ["stock"]});
    let loaded = names(load(json!({"mcpServers": {name: entry}})).await);
    assert_eq!(loaded, ["e_the-office-file-server_stock"]);
}

fn read(bytes: impl AsRef<[u8]>) -> std::io::Result<ServerList> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("mcp.json"), bytes).unwrap();
    ServerList::read(folder.path().join("mcp.json"))
}

#[test]
fn a_file_saved_on_windows_is_read_in_its_order_and_shows_no_secret() {
    let text = "\u{feff}{\"theme\": 1,\r\n\"mcpServers\": {\"b\": {\"url\": \"SECRET\"},\r\n\"a\": {}}}\r\n";
    assert_eq!(format!("{:?}", read(text).unwrap()), r#"ServerList { names: ["b", "a"] }"#);
}

#[tokio::test]
async fn comments_and_trailing_commas_change_nothing() {
    let web = serving(one_tool(), |_| saying("Hi."));
    let entry = format!("{{\"url\": \"{}\", /* ours */}}", web.url);
    let text = format!("// Servers\n{{\"servers\": {{\n// \"old\": {{}},\n\"web\": {entry},}},}}");
    assert_eq!(names(load(text).await), ["web_t"]);
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    let cases: [(&[u8], _); 6] = [
        (br#"{"servers": {}, "mcp": {"excluded": "SECRET"}}"#, "`mcp.excluded` must be"),
        (br#"{"theme": {"name": "SECRET"}}"#, "needs one object `mcpServers`"),
        (b"{\n\"mcpServers\": {\"SECRET\",}}", "line 2"),
        (br#"{"mcpServers": "SECRET"}"#, "needs one object `mcpServers`"),
        (b"{}", "needs one object `mcpServers`"),
        (b"\xff\xfe{\0}\0", "UTF-8"),
    ];
    for (bytes, cause) in cases {
        let error = read(bytes).unwrap_err().to_string();
        assert!(error.contains("mcp.json: ") && error.contains(cause), "{error}");
        assert!(!error.contains("SECRET"), "{error}");
    }
}
