//! What is particular to genai's responses and messages.

use genai::{
    Client,
    chat::{ChatMessage, ChatOptions, ChatRequest, ChatResponse, ChatRole, StopReason},
};
use toolwright::{Error, ErrorKind, Format, Registry, Turn};
use toolwright_genai::RegistryTools;

use crate::{
    common::{
        provider::{Provider, Reply},
        tools::*,
    },
    stream_to_end, target,
};

async fn response(reply: Reply) -> ChatResponse {
    let provider = Provider::start(Format::Anthropic, [reply]).await;
    let request = ChatRequest::from_user("Go.");
    Client::new().unwrap().exec_chat(target(&provider.endpoint), request, None).await.unwrap()
}

async fn run(
    registry: &Registry,
    response: &ChatResponse,
) -> (Result<Turn, Error>, Vec<ChatMessage>) {
    let mut messages = Vec::new();
    let tools = RegistryTools::new(registry, Format::Anthropic);
    (tools.run(response, &mut messages).await, messages)
}

#[tokio::test]
async fn the_stop_reason_decides_whether_calls_run() {
    let cases = [
        (Some("end_turn"), None),
        (Some("eos"), None),
        (Some("length"), Some(ErrorKind::CutOff)),
        (Some("content_filter"), Some(ErrorKind::Filtered)),
        (Some("abort"), Some(ErrorKind::Provider)),
        (None, Some(ErrorKind::Incomplete)),
    ];
    let mut response = response(Reply::calling("delete_drafts", "{}")).await;
    for (reason, kind) in cases {
        let (registry, log) = logged([delete_drafts_tool()]);
        response.stop_reason = reason.map(|word| StopReason::from(word.to_owned()));
        let (result, messages) = run(&registry, &response).await;
        assert_eq!(result.err().map(|error| error.kind()), kind, "{reason:?}");
        assert_eq!([log.all().is_empty(), messages.is_empty()], [kind.is_some(); 2], "{reason:?}");
    }
}

#[tokio::test]
async fn the_final_answer_joins_the_messages() {
    let (_, messages) = run(&logged([]).0, &response(Reply::default()).await).await;
    let [message] = &messages[..] else { panic!("{messages:?}") };
    assert_eq!(
        (&message.role, message.content.first_text()),
        (&ChatRole::Assistant, Some("Done."))
    );
}

#[tokio::test]
async fn an_empty_answer_adds_no_message() {
    let mut response = response(Reply::default()).await;
    response.content = "".into();
    let (result, messages) = run(&logged([]).0, &response).await;
    assert!(result.unwrap().is_final() && messages.is_empty());
}

#[tokio::test]
async fn reasoning_goes_back_with_the_calls() {
    let mut response = response(Reply::calling("delete_drafts", "{}")).await;
    response.reasoning_content = Some("They are old.".to_owned());
    let (_, messages) = run(&logged([delete_drafts_tool()]).0, &response).await;
    assert_eq!(messages[0].content.reasoning_contents(), ["They are old."]);
}

#[tokio::test]
async fn a_fatal_error_keeps_the_results_of_its_turn() {
    let response = response(Reply::calling("delete_drafts", "{}").and("query", "{}")).await;
    let (result, messages) = run(&logged([delete_drafts_tool(), query_tool()]).0, &response).await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Fatal);
    let results = messages[1].content.tool_responses();
    let failed: Vec<_> = results.iter().map(|it| it.content.starts_with("Error")).collect();
    assert_eq!(failed, [false, true]);
}

#[tokio::test]
async fn every_call_past_the_limit_is_answered_and_none_runs() {
    let reply = (0..200).fold(Reply::default(), |reply, _| reply.and("delete_drafts", "{}"));
    let (registry, log) = logged([delete_drafts_tool()]);
    let (_, messages) = run(&registry.max_calls_per_turn(2), &response(reply).await).await;
    let results = messages[1].content.tool_responses();
    let refused = results.iter().filter(|it| it.content.contains("was not run")).count();
    assert_eq!((log.all().len(), refused), (2, 198));
}

#[tokio::test]
async fn a_stream_that_captured_no_calls_is_an_error_that_names_the_option() {
    let provider = Provider::streaming_chat([Reply::calling("hang", "{}")]).await;
    let (request, options) = (ChatRequest::from_user("Go."), ChatOptions::default());
    let end = stream_to_end(&provider.endpoint, request, &options).await.unwrap();
    let tools = RegistryTools::new(&logged([hang_tool()]).0, Format::Chat);
    let error = tools.run_streamed(&end, &mut Vec::new()).await.unwrap_err();
    assert!(error.message().contains("with_capture_tool_calls"), "{error}");
}

#[tokio::test]
async fn a_pdf_follows_the_results_as_a_file() {
    let response = response(Reply::calling("export", "{}")).await;
    let (_, messages) = run(&logged([export_tool()]).0, &response).await;
    let files = messages[2].content.binaries().into_iter().map(|file| file.clone().into_url());
    assert_eq!(Vec::from_iter(files), ["data:application/pdf;base64,JVBERi0xLjc="]);
}

#[test]
fn a_tool_past_the_providers_limit_is_not_strict() {
    let (registry, _) = logged((0..21).map(|n| hang_tool().with_name(format!("hang_{n}"))));
    let tools = RegistryTools::new(&registry, Format::Anthropic).definitions();
    assert_eq!((tools[19].strict, tools[20].strict), (Some(true), None));
}
