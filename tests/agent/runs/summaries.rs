//! Which answers count as a summary, and how many requests a summary takes.

use std::time::Duration;

use serde_json::json;
use test_support::{
    Log,
    agent::{agent, count_starting, logging_events, reloaded},
};
use toolwright::{
    Agent, Compaction, Conversation, Error, ErrorKind, Format, Message, Model, Run, Turn, Usage,
};

use super::compaction::{said, with_summariser};

/// The summary that is kept when its model gives this answer, and the number of warnings.
async fn after_answer(answer: Turn) -> (Option<String>, usize) {
    let summariser = Model::from_fn(move |_| answer.clone());
    let (agent, events) =
        logging_events(with_summariser(Model::from_fn(|_| Turn::saying("Done")), summariser));
    let mut conversation = said(&["One."]);
    agent.run(&mut conversation, "Two.").await.unwrap();
    (conversation.summary().map(str::to_owned), count_starting(&events, "Warning"))
}

#[tokio::test]
async fn call_markup_is_a_failed_summary() {
    let call = r#"{"name": "look", "arguments": {"id": 7}}"#;
    for markup in [
        "JSON",
        "```json\n[JSON]\n```",
        r#"{"tool_calls": [{"type": "function", "function": JSON}]}"#,
        r#"{"action": "look", "action_input": "7"}"#,
        "<tool_call>JSON</tool_call>",
        "<tool_call>\n{\"name\": \"lo",
        "<tool_call>look\n<arg_key>id</arg_key><arg_value>7</arg_value></tool_call>",
        "<tool_calls>[JSON]</tool_calls>",
        "<TOOLCALL>[JSON]</TOOLCALL>",
        "<longcat_tool_call>JSON</longcat_tool_call>",
        "<function=look><parameter=id>7</parameter></function>",
        "<function_calls>\n<invoke name=\"look\"></invoke>\n</function_calls>",
        "<minimax:tool_call>\n<invoke name=\"look\"></invoke></minimax:tool_call>",
        "[TOOL_CALLS]look[ARGS]{\"id\": 7}",
        "[TOOL_REQUEST]JSON[END_TOOL_REQUEST]",
        "<|python_tag|>look.call(id=7)",
        "[look(id=7), pay(cents=5)]",
        "<|tool_call_start|>[look(id=7)]<|tool_call_end|>",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>look<｜tool▁sep｜>{}<｜tool▁call▁end｜>",
        "<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"look\">",
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.look:0",
        "<|channel|>commentary to=functions.look <|constrain|>json<|message|>{}<|call|>",
        "<|START_ACTION|>[{\"tool_name\": \"look\"}]<|END_ACTION|>",
        "<|action_start|><|plugin|>JSON<|action_end|>",
        "<start_function_call>call:look{id:7}<end_function_call>",
        "<|tool_call>call:look{id:7}<tool_call|>",
        "```tool_code\nprint(look(id=7))\n```",
        "functools[JSON]",
        "<tool>JSON</tool>",
        "<function>look</function>{}",
        "<use_mcp_tool>\n<server_name>shop</server_name>\n</use_mcp_tool>",
        "<look>\n<id>7</id>\n</look>",
        "Call: look {\"id\": 7}\nCall: pay {\"cents\": 5}",
        "Call: find {\"id\": 7}\nResult: seen",
        "[Calling tool look with arguments {\"id\": 7}]",
        "JSON\nOne moment please.",
        "```json\nJSON\n```\nOne moment please.",
        r#"{"name":"find","arguments":{"id":"#,
        r#"{"type":"tool_use","id":"t1","name":"find","input":{}}"#,
        r#"{"name":"look"}"#,
        "{'name': 'find', 'arguments': {'id': 7}}",
        "GetWeather(city=\"Oslo\")",
        "look(id=7)",
        "```python\nprint(default_api.look(id=7))\n```",
        "Action: look\nAction Input: 7",
    ] {
        for remark in ["", "Let me check. ", "Let me check.\n\n"] {
            let text = format!("{remark}{}", markup.replace("JSON", call));
            assert_eq!(after_answer(Turn::saying(&text)).await, (None, 1), "{text}");
        }
    }
}

#[tokio::test]
async fn a_bare_call_or_unfinished_reasoning_is_a_failed_summary() {
    for text in [
        "look(id=7)",
        "look\n{\"id\": 7}",
        "Call: look {\"id\": 7}",
        "<think>The user wants",
        "Okay. <think>The user wants",
        "<think>Hm.</think>",
        "The user wants a summary.</think>",
        "<think>Hm.</think>\n<think>And then",
        "[THINK]The user wants",
        "<|channel|>analysis<|message|>The user wants",
        "...",
        "I'm sorry, but I can't help with that.",
        "Assistant: One moment.\nCall: find {\"id\": 7}\nResult: seen",
        "Checking.\n{\"name\": \"find\", \"arguments\": {}}",
        "Ich sehe nach.\nlook(7)",
        "好的。{\"name\": \"look\", \"arguments\": {}}\n请稍等。",
    ] {
        assert_eq!(after_answer(Turn::saying(text)).await, (None, 1), "{text}");
    }
}

#[tokio::test]
async fn a_remark_beside_a_call_is_a_failed_summary() {
    let answer = Turn::new(Format::Chat, "Let me check.").with_call("", "look", "{}");
    assert_eq!(after_answer(answer).await, (None, 1));
}

#[tokio::test]
async fn a_summary_can_mention_tools_calls_and_tags() {
    for text in [
        r#"The assistant called look({"id": 7}) and then pay(cents=5)."#,
        r#"It sent {"name": "look", "arguments": {}} and got "seen"."#,
        "Actions taken:\n- look(id=7)\n- pay(cents=5)",
        "look(id=7) found the order (paid)",
        "[Tool calls]\nlook, twice. See [function calling](https://example.com).",
        "The user asks why Qwen writes <tool_call> and <think> tags.",
        "The parser must take `<tool_call>{…}</tool_call>`, `<function=…>` and `<think>`.",
        r#"{"name": "Ada", "wants": "a refund", "actions": ["look"]}"#,
        "The user wants the <tool> element renamed in pom.xml.",
        "The user has an XML file with a <function> element per handler.",
        "<summary>\n<goal>Refund</goal>\n<tools>look, pay</tools>\n</summary>",
        "Ada wants a refund.\n<tool_calls_made>\nlook, pay\n</tool_calls_made>",
        "The user changed the field to Vec<ToolCall>\nand the build passes.",
        "The user asked to change line 3 to xs = [len(x)]",
        "Ada wants a refund. Tools used: [look(id=7), pay(cents=5)]",
        r#"Ada wants a refund. Last action: {"tool":"pay","args":{"cents":7}}"#,
        r#"{"user":"Ada","action":"pay","params":{"order":7},"result":"done"}"#,
        "Ada's parser fails on:\n```\n<tool_call>{\"name\":\"x\"}</tool_call>\n```\nWe fixed it.",
        "Ada's script ends in:\n```python\nplot(x=xs)\n```",
        "Ada's task is:\n```json\n{\"name\":\"build\",\"args\":[\"-v\"]}\n```",
        "Ada asks why `</think>` shows. Her prompt has <reasoning>...</reasoning>",
        "Summary\n{\"goal\": \"a refund\"}",
        "用户想要退款[订单7]<未完成>。",
    ] {
        assert_eq!(after_answer(Turn::saying(text)).await, (Some(text.to_owned()), 0));
    }
}

#[tokio::test]
async fn finished_reasoning_is_left_out_of_the_summary() {
    for reasoning in ["<think>No <tool_call>{} here.</think>\n", "Let me list it.\n</think>\n\n"] {
        let answer = Turn::saying(format!("{reasoning}In short."));
        assert_eq!(after_answer(answer).await.0.as_deref(), Some("In short."));
    }
}

const WINDOW_BYTES: usize = 4000;

fn overflow() -> Error {
    Error::new(ErrorKind::ContextOverflow, "Too long.")
}

/// An agent whose model takes `window` bytes, and the log of its requests for a summary. `failure`
/// gets the number of each such request. The log has the prompt, or nothing if the request failed.
fn with_window(
    window: usize,
    failure: impl Fn(usize) -> Option<Error> + Send + Sync + 'static,
) -> (Agent, Log) {
    let log = Log::default();
    let requests = log.clone();
    let model = Model::try_from_fn(move |request| {
        let sent: String = request.history().iter().map(Message::text).collect();
        let mut error = (sent.len() > window).then(overflow);
        if request.is_for_summary() {
            error = failure(log.all().len()).or(error);
            log.add(if error.is_none() { sent } else { String::new() });
        }
        error.map_or_else(|| Ok(Turn::saying("In short.")), Err)
    });
    (agent(model).0.compaction(Compaction::new()).max_steps(2), requests)
}

/// One prompt with this many of a letter that nothing else in a request has.
fn long_history(letters: usize) -> Conversation {
    said(&[&"Z".repeat(letters)])
}

fn letters_read(requests: &Log) -> usize {
    requests.all().concat().matches('Z').count()
}

fn rate_limit() -> Error {
    let error = Error::new(ErrorKind::RateLimited, "Slow down.").with_status(429);
    error.with_retry_after(Duration::from_secs(90))
}

#[tokio::test]
async fn a_summary_in_parts_goes_on_where_a_rate_limit_stopped_it() {
    let (agent, requests) = with_window(WINDOW_BYTES, |number| (number % 4 == 3).then(rate_limit));
    let mut conversation = long_history(40_000);
    let mut reply = agent.run(&mut conversation, "And?").await;
    for _ in 0..20 {
        conversation = reloaded(&conversation);
        reply = agent.resume(&mut conversation).await;
    }
    assert_eq!((reply.unwrap().text(), letters_read(&requests)), (Some("In short."), 40_000));
}

#[tokio::test]
async fn the_error_of_a_needed_summary_keeps_its_kind_and_its_details() {
    let agent = with_window(WINDOW_BYTES, |number| (number == 6).then(rate_limit)).0;
    let error = agent.run(&mut long_history(40_000), "And?").await.unwrap_err();
    assert_eq!(
        (error.kind(), error.status(), error.retry_after()),
        (ErrorKind::RateLimited, Some(429), Some(Duration::from_secs(90)))
    );
}

#[tokio::test]
async fn a_saved_run_keeps_the_kind_of_its_summarys_error() {
    let agent = with_window(WINDOW_BYTES, |_| Some(rate_limit())).0;
    let mut run = agent.start_run(&long_history(40_000), "And?").unwrap();
    // The request that does not fit, and then the summary.
    for _ in 0..2 {
        let report = agent.perform(&run, agent.next_step(&run).unwrap()).await;
        run.record(test_support::through_json(&report)).unwrap();
    }
    let run = Run::from_json(json!(run).to_string()).unwrap();
    assert_eq!(agent.next_step(&run).unwrap_err().kind(), ErrorKind::RateLimited);
}

#[tokio::test]
async fn parts_grow_again_once_they_fit() {
    let (agent, requests) = with_window(30_000, |number| (number < 7).then(overflow));
    agent.run(&mut long_history(60_000), "And?").await.unwrap();
    assert_eq!(letters_read(&requests), 60_000);
    assert!(requests.all().len() < 30, "{}", requests.all().len());
}

#[tokio::test]
async fn a_run_sends_a_hundred_requests_for_a_summary_and_the_next_run_goes_on() {
    let (agent, requests) = with_window(1200, |_| None);
    let mut conversation = long_history(60_000);
    let error = agent.run(&mut conversation, "And?").await.unwrap_err();
    assert!(error.message().contains("unfinished after 100 requests"), "{error}");
    assert_eq!(requests.all().len(), 100);
    agent.resume(&mut conversation).await.unwrap();
    assert_eq!(letters_read(&requests), 60_000);
}

#[tokio::test]
async fn finished_parts_do_not_outlive_a_summary_by_hand() {
    let (agent, requests) = with_window(WINDOW_BYTES, |number| (number == 6).then(rate_limit));
    let mut conversation = long_history(40_000);
    agent.run(&mut conversation, "And?").await.unwrap_err();
    conversation.compact("By hand.", 3).unwrap();
    agent.resume(&mut conversation).await.unwrap();
    assert!(requests.all().concat().contains("By hand."));
}

/// The number of summaries in a run of 30 steps, whose model writes this many bytes at each, and
/// reports `usage` for the bytes of a request. The threshold is 1,000 tokens.
async fn summaries_in_a_long_run(bytes: usize, usage: fn(u64) -> u64) -> usize {
    let model = Model::from_fn(move |history| {
        let sent = history.iter().map(|message| message.text().len() as u64).sum();
        let turn = Turn::new(Format::Chat, "x".repeat(bytes)).with_call("", "look", "{}");
        turn.with_usage(Usage::new(usage(sent), 0))
    });
    let policy = Compaction::new().at_tokens(1000).model(Model::scripted([]));
    let (agent, events) = logging_events(agent(model).0.compaction(policy).max_steps(30));
    agent.run(&mut Conversation::new(), "Go.").await.unwrap();
    count_starting(&events, "Compacted")
}

#[tokio::test]
async fn usage_that_a_summary_cannot_lower_gets_one_summary() {
    assert_eq!(summaries_in_a_long_run(10, |_| 5000).await, 1);
    assert_eq!(summaries_in_a_long_run(10, |sent| 5000 + sent / 4).await, 1);
    assert_eq!(summaries_in_a_long_run(10, |sent| 990 + sent / 4).await, 1);
}

#[tokio::test]
async fn a_history_that_grows_over_long_instructions_is_still_compacted() {
    let summaries = summaries_in_a_long_run(1000, |sent| 5000 + sent / 4).await;
    assert!((3..=6).contains(&summaries), "{summaries}");
}

#[tokio::test]
async fn a_summary_that_keeps_failing_is_tried_ever_more_seldom() {
    for answer in [Ok(Turn::saying("<tool_call>{}</tool_call>")), Err(rate_limit())] {
        let model = Model::from_fn(|_| {
            Turn::calling([("look", json!({}))]).with_usage(Usage::new(5000, 0))
        });
        let summariser = Model::try_from_fn(move |_| answer.clone());
        let (agent, events) = logging_events(with_summariser(model, summariser).max_steps(30));
        agent.run(&mut Conversation::new(), "Go.").await.unwrap();
        assert_eq!(count_starting(&events, "Warning"), 4);
    }
}

#[tokio::test]
async fn a_request_that_does_not_fit_ends_the_wait_after_a_failed_summary() {
    let model = Model::try_from_fn(|request| match request.history() {
        [first, ..] if first.text().contains("In short.") => Ok(Turn::saying("Done")),
        [_, _, _, ..] => Err(overflow()),
        _ => Ok(Turn::calling([("look", json!({}))]).with_usage(Usage::new(5000, 0))),
    });
    let tries = Log::default();
    let summariser = Model::from_fn(move |_| {
        tries.add("try");
        Turn::saying(if tries.all().len() == 1 { "" } else { "In short." })
    });
    let reply = with_summariser(model, summariser).run(&mut Conversation::new(), "Go.").await;
    assert_eq!(reply.unwrap().text(), Some("Done"));
}
