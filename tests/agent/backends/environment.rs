//! `Model::from_env`, through an example, since a test cannot change its own environment.

use std::process::Output;

use test_support::{
    example, provider,
    server::{Answer, Server},
};
use toolwright::Format;

async fn run(model: &str, variables: &[(&str, &str)]) -> Output {
    let mut command = example("currency");
    command.env_clear().env("TOOLWRIGHT_MODEL", model).envs(variables.iter().copied());
    tokio::process::Command::from(command).output().await.unwrap()
}

#[tokio::test]
async fn each_provider_reads_its_own_variables_and_no_others() {
    let cases = [
        (
            "openai:m",
            Format::Responses,
            "OPENAI_API_KEY",
            "OPENAI_BASE_URL",
            "/v1/",
            "/v1/responses",
        ),
        (
            "openai-chat:m",
            Format::Chat,
            "OPENAI_API_KEY",
            "OPENAI_BASE_URL",
            "/v1",
            "/v1/chat/completions",
        ),
        (
            "Anthropic:m",
            Format::Anthropic,
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_BASE_URL",
            "/v1",
            "/v1/messages",
        ),
        (
            "gemini:a?b",
            Format::Gemini,
            "GEMINI_API_KEY",
            "GOOGLE_GEMINI_BASE_URL",
            "",
            "/v1beta/models/a%3Fb:streamGenerateContent?alt=sse",
        ),
        (
            "openrouter:a/b:free",
            Format::Chat,
            "OPENROUTER_API_KEY",
            "OPENROUTER_BASE_URL",
            "/api/v1",
            "/api/v1/chat/completions",
        ),
        (
            "deepseek:m",
            Format::Chat,
            "DEEPSEEK_API_KEY",
            "DEEPSEEK_BASE_URL",
            "",
            "/chat/completions",
        ),
        (
            "mistral:m",
            Format::Chat,
            "MISTRAL_API_KEY",
            "MISTRAL_BASE_URL",
            "",
            "/v1/chat/completions",
        ),
        (
            "groq:m",
            Format::Chat,
            "GROQ_API_KEY",
            "GROQ_BASE_URL",
            "/",
            "/openai/v1/chat/completions",
        ),
        ("ollama:qwen3:4b", Format::Chat, "OLLAMA_API_KEY", "OLLAMA_HOST", "", "/api/chat"),
        (
            "my-gateway:m",
            Format::Chat,
            "MY_GATEWAY_API_KEY",
            "MY_GATEWAY_BASE_URL",
            "/x?v=1",
            "/x/chat/completions?v=1",
        ),
    ];
    for (model, format, key, base, path, target) in cases {
        let answer = match target {
            "/api/chat" => provider::ollama(true, "Hello", &[]),
            _ => provider::streamed(format, "Hello", &[]),
        };
        let server = Server::answering([Answer::ok(answer)]);
        let url = format!("{}{path}", server.url);
        let url = if base == "OLLAMA_HOST" { url.replace("http://", "") } else { url };
        let output =
            run(model, &[("OPENAI_API_KEY", "other-key"), (key, " own-key\n"), (base, &url)]).await;
        assert!(
            String::from_utf8_lossy(&output.stdout).ends_with("Hello\n"),
            "{model}: {output:?}"
        );
        let request = server.requests().remove(0);
        let headers = format!("{:?}", request.headers);
        assert!(
            request.target == target
                && headers.contains("own-key\"")
                && !headers.contains("other-key"),
            "{request:?}"
        );
        assert!(
            format == Format::Gemini || request.json["model"] == model.split_once(':').unwrap().1
        );
    }
}

#[tokio::test]
async fn what_is_missing_is_named() {
    let cases = [
        ("groq:m", "set GROQ_API_KEY"),
        ("antropic:m", "ANTROPIC_BASE_URL is not set; did you mean \"anthropic\"?"),
        ("gpt-5.5", "`provider:name`"),
    ];
    for (model, expected) in cases {
        let output = run(model, &[("OPENAI_API_KEY", "other-key"), ("GROQ_API_KEY", "")]).await;
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected), "{output:?}");
    }
}

#[tokio::test]
async fn ollama_is_reached_as_people_write_its_host_and_past_a_proxy() {
    let [server, proxy] =
        [(); 2].map(|()| Server::answering([Answer::ok(provider::ollama(true, "Hello", &[]))]));
    let port = server.url.rsplit(':').next().unwrap();
    let hosts =
        [format!(":{port}"), format!("\"127.0.0.1:{port}\""), format!("{}/api/chat", server.url)];
    for host in &hosts {
        run("ollama:m", &[("OLLAMA_HOST", host), ("HTTP_PROXY", &proxy.url)]).await;
    }
    let targets = Vec::from_iter(server.requests().into_iter().map(|request| request.target));
    assert_eq!(targets, ["/api/chat"; 3]);
}
