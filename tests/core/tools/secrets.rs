//! Credentials leave a failure's text, and all else stays.

use serde_json::json;
use test_support::failing::{KEY, failing};
use toolwright::{Error, Format, Secrets};

async fn read_by_the_model(text: &str) -> String {
    failing(text).call(Format::Chat, "fail", r#"{"how": "plainly"}"#).await.text().to_owned()
}

/// `K` stands for the credential.
const LEAKS: &[&str] = &[
    "error sending request for url (https://api.test/v1/find?q=oslo&api_key=K)",
    "GET https://maps.test/geo?key=K&page=2 failed",
    "https://x.test/?token=K#top and https://x.test/a?sv=1&sig=K",
    "https://b.test/o?X-Amz-Signature=K&X-Amz-Security-Token=K&v=1",
    "cannot reach postgres://app:K@db:5432/shop",
    "redis://:K@cache and amqps://me@corp:K@queue/",
    "fatal: https://K@git.test/shop.git not found",
    "redirect to /in?next=https%3A%2F%2Fx.test%2F%3Fapi_key%3DK%26v%3D1",
    "<a href=\"/x?a=1&amp;access_token=K\">",
    "Authorization: Bearer K\nAccept: */*",
    "authorization: Token K was refused",
    r#"{"authorization": "Basic K", "accept": "*/*"}"#,
    "the server refused Bearer K.",
    "x-api-key: K",
    "Invalid API key: K",
    r#"[("x-goog-api-key", "K")]"#,
    "Cookie: theme=dark; session=K; lang=en",
    "host=db user=app password=K dbname=shop",
    "Server=db;Uid=app;Pwd=K;Database=shop",
    "password = 'K', port = 5",
    "PGPASSWORD=K psql, STRIPE_KEY=K, AWS_SECRET_ACCESS_KEY=K",
    "curl --token=K --password K -v",
    r#"{"client_secret":"K","refreshToken": "K","id":7}"#,
    r#"upstream said "{\"password\":\"K\",\"user\":\"ann\"}""#,
    r#"Config { user: "ann", password: Some("K"), api_key: Secret("K") }"#,
    "Config {\n    password: Some(\n        \"K\",\n    ),\n}",
    "{'db_password': 'K'}",
    "Authorization: DeepL-Auth-Key K",
    "Url { path: \"/v1\", query: Some(\"key=K&q=1\"), fragment: None }",
    "Command '['mysqldump', '--password', 'K', 'shop']' failed",
    r#"Config { stripe_key: "K", api_keys: ["K", "K"], api_key: ApiKey { value: "K" } }"#,
    "<wsse:Password>K</wsse:Password>",
    "Incorrect API key provided: K. The access token 'K' is invalid",
    "404 for url (https://hooks.slack.com/services/K)",
    "näme ✓ secret=K ✓",
];

#[tokio::test]
async fn a_credential_is_removed_from_a_tools_error_and_the_rest_stays() {
    for leak in LEAKS {
        let with = |value| regex_lite::Regex::new(r"(\b|3D)K\b").unwrap().replace_all(leak, value);
        let (text, expected) = (with(format!("${{1}}{KEY}")), with("${1}[redacted]".to_owned()));
        assert_ne!(text, expected);
        assert_eq!(read_by_the_model(&text).await, expected);
        assert_eq!(read_by_the_model(&expected).await, expected);
    }
}

#[tokio::test]
async fn a_credential_with_a_shape_of_its_own_needs_no_name() {
    let pem =
        format!("-----BEGIN RSA PRIVATE KEY-----\n{KEY}\n{KEY}\n-----END RSA PRIVATE KEY-----");
    let keys = ["sk-proj-", "sk-ant-api03-", "sk_live_", "ghp_", "xoxb-12-", "AIza", "ya29."];
    let others = [pem, format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.{KEY}"), "AKIA".repeat(5)];
    for credential in keys.map(|prefix| format!("{prefix}{KEY}")).into_iter().chain(others) {
        assert_eq!(read_by_the_model(&format!("bad {credential}.")).await, "bad [redacted].");
    }
}

#[tokio::test]
async fn a_key_in_place_of_a_urls_user_is_removed() {
    for password in ["", ":", ":x-oauth-basic"] {
        let text = format!("https://{KEY}{password}@git.test/a@b");
        assert_eq!(read_by_the_model(&text).await, "https://[redacted]@git.test/a@b");
    }
}

#[tokio::test]
async fn a_password_is_removed_whole_whatever_it_holds() {
    for password in [
        "pw",
        "hunter",
        "p@ss:w0rd",
        "a/b?c#d",
        "2024/Winter",
        "p@ss#w0rd",
        "{x7;k",
        "x;y,z&w",
        "pä%41ß+",
        "$ecret",
    ] {
        let text = format!("mysql://app:{password}@db password={password} at=1");
        assert_eq!(
            read_by_the_model(&text).await,
            "mysql://app:[redacted]@db password=[redacted] at=1"
        );
    }
    let quoted = r#"{"password": "correct \"horse\" battery", "passcode": 123456}"#;
    assert_eq!(
        read_by_the_model(quoted).await,
        r#"{"password": "[redacted]", "passcode": [redacted]}"#
    );
}

#[tokio::test]
async fn an_error_that_only_mentions_a_secret_is_unchanged() {
    for text in [
        "code=card_declined, status=402",
        "invalid API key",
        "missing api_key: set OPENAI_API_KEY",
        "set API_KEY=<your key>, API_KEY=... or API_KEY=$SHOP_KEY",
        "invalid password: too short",
        "password: 8-character minimum",
        "failed to read secret: NotFound",
        r#"{"errors": {"password": ["is too short"], "api_key": "required", "secret": null}}"#,
        "duplicate key=order_1234567, token=IDENT, unexpected token: abc123def",
        r#"{"key": "PROJ-1234", "token": "USDC", "max_tokens": 4096}"#,
        "Key (email)=(ann@shop.test) already exists",
        "idempotency_key=9f8e7d6c5b4a password_policy=strict secret_name=db1prod2",
        "https://x.test/list?page_token=CiAKGjBp&sort_key=name&monkey=1&code=card_declined",
        "http://localhost:8080/@ann and ssh://git@git.test:22/x and http://[::1]/a@b",
        "Authorization: Bearer token required; authorization: denied; use Basic authentication",
        "Bearer authentication failed",
        r#"{"password": ["This password is entirely numeric."], "api_key": "has been revoked"}"#,
        "failed to refresh access_token: ConnectionRefusedError(111)",
        "failed to read private_key: /etc/keys/id_ed25519: No such file",
        "arn:aws:secretsmanager:eu-west-1:1:secret:prod/db-AbC123x",
        r#"expected one of ("password", "oauth"); --password requires an argument"#,
        r#"OpenAI(api_key=os.environ["OPENAI_API_KEY"], secret=settings.secret)"#,
        "expected -----BEGIN PRIVATE KEY----- but found a certificate",
        "sk-learn-compatible-estimator, hf_hub_download_error, task-1234567890123456",
        "order 550e8400-e29b-41d4-a716-446655440000 at commit 3ad4e7e963ea80e3a24873ad4e7e963ea80e3a24",
        "Secret::new failed where password == confirmation, with PWD=/srv/shop",
        "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
    ] {
        assert_eq!(read_by_the_model(text).await, text);
    }
}

#[tokio::test]
async fn a_credential_is_removed_before_the_text_is_cut() {
    for padding in 0..60 {
        let text = format!("{} pg://app:{KEY}@db {}", "x".repeat(padding), "y".repeat(900));
        let tools = failing(&text).max_result_bytes(160);
        let outcome = tools.call(Format::Chat, "fail", r#"{"how": "plainly"}"#).await;
        let provider = Error::from_response(502, &format!("{}{text}", "x".repeat(450)));
        for shown in [outcome.text(), outcome.full_text(), provider.message()] {
            assert!(!shown.contains(&KEY[..2]), "{shown}");
        }
    }
}

fn given(values: &[&str]) -> Secrets {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

#[test]
fn a_given_value_is_removed_however_it_is_escaped() {
    let value = "a/b+c \"é😀\\n%41&";
    let in_json = |text: &str| json!(text).to_string().trim_matches('"').to_owned();
    let in_url = |text: &str| text.bytes().map(|byte| format!("%{byte:02X}")).collect::<String>();
    for spelling in [
        value.to_owned(),
        in_json(value).replace('/', "\\/"),
        in_json(&in_json(value)),
        in_url(&in_url(value)),
        in_url(&in_json(value)),
        value.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
        value.replace('&', "&amp;").replace('"', "&quot;").replace('/', "&#x2F;"),
    ] {
        assert_eq!(given(&[value]).remove_values(&format!("%20<{spelling}>")), "%20<[redacted]>");
    }
}

#[test]
fn values_that_overlap_leave_no_part_of_either() {
    let secrets = given(&["ABCDE", "ABCDEFGH", "FGHIJK", "ZZABCDE"]);
    assert_eq!(secrets.remove_values("ABCDEFGHIJK, ZZABCDEFGH"), "[redacted], [redacted]");
}

fn after_variable(name: &str, value: &str, result: &str) -> String {
    let mut secrets = Secrets::default();
    secrets.add_variable(name, value);
    secrets.remove_values(result).into_owned()
}

#[test]
fn the_secret_in_a_variable_is_removed_from_a_result() {
    for name in ["GITHUB_PAT", "PGPASSWORD", "--api-key", "CACHE_PASSWORD", "DB_PW", "SHOP_KEY"] {
        assert_eq!(after_variable(name, "swordfish", "swordfish"), "[redacted]", "{name}");
    }
    for (name, value) in [
        ("FB_PAGE_TOKEN", "#"),
        ("API_KEYS", "0ther0ther,#"),
        ("NEO4J_AUTH", "neo4j/#"),
        ("AUTH_HEADER", "Token #"),
        ("COOKIE", "theme=dark; li_at=#"),
        ("DATABASE_URL", "pg://me:#@db"),
        ("DSN", "app:#@tcp(db:3306)/shop"),
        ("", "https://mcp.test/s/#/mcp"),
        ("--config", r##"{"token": "#"}"##),
        ("-c", "TOKEN=# exec server"),
    ] {
        assert_eq!(after_variable(name, &value.replace('#', KEY), KEY), "[redacted]", "{value}");
    }
}

#[test]
fn an_ordinary_variable_stays_in_a_result() {
    for (name, value) in [
        ("MAX_TOKENS", "100000"),
        ("USE_AUTH", "false"),
        ("--auth", "oauth"),
        ("MONGO_AUTH_SOURCE", "admin"),
        ("SESSION_TIMEOUT_MS", "30000"),
        ("DESKTOP_SESSION", "ubuntu"),
        ("JIRA_PROJECT_KEY", "SHOPS"),
        ("--ssh-key", "/home/ann/.ssh/id_ed25519"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/etc/shop.json"),
        ("DATABASE_URL", "postgres://postgres:postgres@db/sales-reports-2027"),
    ] {
        assert_eq!(after_variable(name, value, value), value);
    }
}

#[test]
fn a_weak_password_is_not_removed_from_inside_a_word_of_a_result() {
    assert_eq!(
        after_variable("PASSWORD", "admin", "admin, administrator"),
        "[redacted], administrator"
    );
}

#[test]
fn a_long_setting_under_an_ordinary_name_leaves_only_failures() {
    let mut secrets = Secrets::default();
    secrets.add_header("X-Tenant", "acme-holdings");
    secrets.add_url("https://shop.test/mcp?project_ref=k3j2h1g0f9");
    let text = "acme-holdings has k3j2h1g0f9";
    assert_eq!(
        [secrets.remove_values(text), secrets.scrub(text)],
        [text, "[redacted] has [redacted]"]
    );
}

/// Quadratic work on any of these would take hours.
#[test]
fn a_long_text_of_beginnings_is_scrubbed_to_its_end() {
    let secrets = given(&["aaaaaaaab"]);
    let beginnings = [
        "a",
        "\\",
        "%25",
        "&#",
        "a://b:",
        "PWD=/",
        "secret:",
        "secret:\"not ",
        "cookie=a=b;",
        "sk-",
        "eyJ.",
        "-----BEGIN ",
        "Bearer ",
        "?key",
        "authorization: token token ",
    ];
    for beginning in beginnings {
        let text = beginning.repeat((256 << 10) / beginning.len()) + "\n\" aaaaaaaab";
        assert!(secrets.scrub(&text).ends_with("[redacted]"), "{beginning}");
    }
}

#[test]
fn no_mix_of_shapes_makes_the_scrubber_panic_or_keep_a_given_value() {
    let pieces: Vec<_> =
        "password|Authorization|cookie|Bearer|digest|api key|=|:| |\"|'|\\|%|%C3|&|\
        &#x|;|?|://|@|é|\\ud83d|(|Some(|--token|sk-|eyJ|.|\n|1a2b3c4d5e6f"
            .split('|')
            .collect();
    let (secrets, mut state) = (given(&["given-value"]), 7_u64);
    for _ in 0..5000 {
        let mut piece = |_| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            pieces[(state >> 33) as usize % pieces.len()]
        };
        let text: String = (0..8).map(&mut piece).collect();
        assert!(!secrets.scrub(&format!("{text}given-value{text}")).contains("given"), "{text}");
    }
}
