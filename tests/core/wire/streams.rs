//! Streams as servers really send them.

use serde_json::{Value, json};
use test_support::{PROVIDERS, provider};
use toolwright::{Assembler, ErrorKind, Event, Format, Turn};

use super::{assemble, calls};

#[test]
fn any_split_gives_the_turn_of_the_whole_response() {
    let made = [("a", json!({"city": "Tromsø 🌍"})), ("b", json!({}))];
    for format in PROVIDERS {
        let whole =
            Turn::read(format, &provider::whole(format, "Voilà.", &made).to_string()).unwrap();
        let plain = provider::streamed(format, "Voilà.", &made);
        let dressed = format!(
            "\u{feff}: still working\n\n{}",
            plain.replace("data: ", "event: x\nid: 1\ndata:")
        );
        let bodies = [
            plain.clone(),
            plain.trim_end().into(),
            dressed.replace('\n', "\r\n"),
            dressed.replace('\n', "\r"),
        ];
        for (body, size) in bodies.iter().flat_map(|body| [1, 2, 7, 9999].map(|size| (body, size)))
        {
            let (turn, events) = assemble(format, body, || size).unwrap();
            assert_eq!(
                (turn.text(), calls(&turn), turn.usage()),
                (whole.text(), calls(&whole), whole.usage())
            );
            let shown = events.iter().map(|event| match event {
                Event::Text(text) | Event::CallArguments { fragment: text, .. } => text.clone(),
                Event::CallStarted { index, name, .. } => format!(" {index}{name}"),
                Event::Reasoning(_) => String::new(),
                other => panic!("{other:?}"),
            });
            assert_eq!(
                shown.collect::<String>(),
                r#"Voilà. 0a{"city":"Tromsø 🌍"} 1b{}"#,
                "{format}"
            );
            if format != Format::Gemini {
                assert_eq!(turn.into_messages(), whole.clone().into_messages());
            }
        }
        let usage = whole.usage();
        assert_eq!(
            (usage.input_tokens(), usage.cache_read_tokens(), usage.output_tokens()),
            (100, 40, 10)
        );
    }
}

#[test]
fn a_stream_that_breaks_off_or_carries_an_error_gives_no_turn() {
    for format in PROVIDERS {
        let body = provider::streamed(format, "é", &[("a", json!({"n": 1}))]);
        for end in 0..body.trim_end().len() {
            let mut assembler = Assembler::new(format);
            assembler.feed(&body.as_bytes()[..end]).unwrap();
            assert_eq!(
                assembler.finish().unwrap_err().kind(),
                ErrorKind::Incomplete,
                "{format} at {end}"
            );
        }
        let start = &body[..body.rfind("data:").unwrap()];
        let error = Turn::read(
            format,
            &format!("{start}data: {}\n\n", json!({"error": {"message": "busy"}})),
        )
        .unwrap_err();
        assert_eq!((error.kind(), error.message()), (ErrorKind::Provider, "busy"));
    }
}

fn chat(pieces: &[Value]) -> Turn {
    let chunks =
        pieces.iter().map(|piece| json!({"choices": [{"delta": {"tool_calls": [piece]}}]}));
    let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
    Turn::read(
        Format::Chat,
        &provider::events([json!({"choices": []})].into_iter().chain(chunks).chain([end])),
    )
    .unwrap()
}

fn piece(index: Option<u8>, id: &str, name: &str, arguments: &str) -> Value {
    json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}})
}

#[test]
fn chat_pieces_find_their_call_whatever_the_server_leaves_out() {
    let (none, zero, one) = (None, Some(0), Some(1));
    let single = [
        [piece(none, "a", "get_time", "{"), piece(none, "", "", "}")],
        [piece(one, "a", "get_time", "{"), piece(one, "a", "get_time", "}")],
        [piece(zero, "a", "get_", ""), piece(zero, "", "time", "{}")],
        [piece(zero, "a", "", "{"), piece(zero, "", "get_time", "}")],
        [piece(zero, "", "get_time", "{"), piece(zero, "a", "", "}")],
        [piece(zero, "a", "get_time", "{"), piece(zero, "fresh", "", "}")],
    ];
    for pieces in single {
        let turn = chat(&pieces);
        assert_eq!(
            (calls(&turn), turn.calls()[0].id()),
            (vec![("get_time", "{}")], "a"),
            "{pieces:?}"
        );
    }
    let double = [
        vec![piece(zero, "a", "f", "{}"), piece(zero, "b", "f", "{}")],
        vec![piece(none, "", "f", "{}"), piece(none, "", "f", "{}")],
        vec![piece(zero, "a", "f", "{}"), piece(one, "a", "f", "{}")],
        vec![
            piece(none, "a", "f", "{"),
            piece(none, "b", "f", "{"),
            piece(none, "a", "", "}"),
            piece(none, "b", "", "}"),
        ],
        vec![
            piece(zero, "", "f", "{"),
            piece(one, "", "f", "{"),
            piece(zero, "", "", "}"),
            piece(one, "", "", "}"),
        ],
    ];
    for pieces in double {
        let turn = chat(&pieces);
        assert_eq!(calls(&turn), [("f", "{}"); 2], "{pieces:?}");
        assert!(
            turn.calls()[0].id() != turn.calls()[1].id()
                && matches!(turn.calls()[1].id().len(), 1 | 9)
        );
    }
}

#[test]
fn a_call_that_the_stream_repeats_or_never_fills_is_not_a_new_one() {
    let again = piece(Some(0), "a", "pay", "{}");
    assert_eq!(calls(&chat(&[again.clone(), again])), [("pay", "{}{}")]);
    let bare = json!({"choices": [{"delta": {"tool_calls": [piece(None, "a", "pay", "")]}}]});
    assert!(Turn::read(Format::Chat, &format!("data: {bare}\n\ndata: [DONE]\n\n")).is_err());

    let body = provider::streamed(Format::Responses, "", &[("pay", json!({}))]);
    let done =
        body.split_inclusive("\n\n").filter(|event| event.contains("item.done")).last().unwrap();
    assert_eq!(
        calls(&Turn::read(Format::Responses, &body.replace(done, &done.repeat(2))).unwrap()).len(),
        1
    );
    let body = provider::streamed(Format::Anthropic, "", &[("pay", json!({}))]);
    assert!(Turn::read(Format::Anthropic, &body.repeat(2)).is_err());
}

#[test]
fn size_limits_hold_and_the_error_stays() {
    let mut assembler = Assembler::new(Format::Chat).max_event_bytes(100);
    assert_eq!(
        assembler.feed("data: x\n".repeat(50).as_bytes()).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
    assert!(assembler.feed(b"\n").is_err() && assembler.finish().is_err());
    let mut assembler = Assembler::new(Format::Chat).max_response_bytes(100);
    assert_eq!(
        assembler.feed(": ping\n\n".repeat(13).as_bytes()).unwrap_err().kind(),
        ErrorKind::TooLarge
    );
}

#[test]
fn no_damage_to_a_response_causes_a_panic() {
    use test_support::generate::{garble, mutate};
    let mut rng = fastrand::Rng::with_seed(4);
    let (made, mut readable) = ([("a", json!({"n": 1}))], 0);
    for format in PROVIDERS.into_iter().cycle().take(4000) {
        let whole = provider::whole(format, "é", &made).to_string();
        let body = if rng.bool() {
            provider::streamed(format, "é", &made)
        } else {
            format!("data: {whole}")
        };
        let mut payloads: Vec<Value> =
            body.split("data: ").filter_map(|data| serde_json::from_str(data).ok()).collect();
        let chosen = rng.usize(..payloads.len());
        mutate(&mut rng, &mut payloads[chosen]);
        let body =
            if payloads.len() == 1 { payloads[0].to_string() } else { provider::events(payloads) };
        let body = if rng.u8(..4) == 0 { garble(&mut rng, &body) } else { body };
        if let Ok(turn) = Turn::read(format, &body) {
            readable += usize::from(!turn.into_messages().is_empty());
        }
    }
    assert!(readable > 1000, "{readable}");
}
