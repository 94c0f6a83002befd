//! Real responses, recorded by the rig project and by Pydantic AI.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use test_support::{ALL_PROVIDERS, PROVIDERS, shared_lines};
use toolwright::{Error, ErrorKind, Format, Turn};

use super::{assemble, calls};

fn difference(recording: &Value, read: &Result<Turn, Error>) -> Option<String> {
    let expected = &recording["expected"];
    let turn = match read.as_ref().map_or_else(Error::turn, Some) {
        Some(turn) => turn,
        None => return Some(format!("{read:?}")),
    };
    let parsed = |text: &str| match text {
        "" | "null" => json!({}),
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    };
    let wanted = expected["calls"].as_array().unwrap();
    let same_call = |(call, wanted): (&toolwright::ToolCall, &Value)| {
        call.name() == wanted["name"]
            && parsed(call.arguments()) == parsed(wanted["arguments"].as_str().unwrap_or_default())
            && (call.id() == wanted["id"] || wanted["id"].as_str().is_none_or(str::is_empty))
    };
    let stop = expected["stop"].as_str().unwrap_or_default().to_lowercase();
    // A router or a filter may give the true reason in a field that `expected` does not show.
    let body = recording["body"].as_str().unwrap_or_default().replace(": ", ":");
    let hidden =
        [r#"finish_reason":"length""#, r#"finish_reason":"max_output_tokens""#, "MODEL_ARMOR"];
    let must_fail = ["length", "max_", "refusal", "filter", "queued", "guardrail"]
        .iter()
        .any(|sign| stop.contains(sign))
        || hidden.iter().any(|sign| body.contains(sign));
    let mut text = expected["text"].as_str().unwrap();
    if text.starts_with("<think>") && recording["format"] == "chat" {
        text = text.split_once("</think>").map_or("", |(_, answer)| answer.trim_start());
    }
    let is_right = turn.text() == text
        && turn.calls().len() == wanted.len()
        && turn.calls().iter().zip(wanted).all(same_call)
        && read.is_err() == must_fail;
    (!is_right).then(|| format!("{:?} {:?}, expected {expected}", turn.text(), calls(turn)))
}

#[test]
#[ignore = "needs ../shared"]
fn every_recording_gives_its_text_and_calls_under_any_split() {
    let (mut rng, mut wrong, mut count) = (fastrand::Rng::with_seed(5), Vec::new(), 0);
    let mut failed = std::collections::BTreeMap::<_, usize>::new();
    for format in ALL_PROVIDERS {
        let recordings = shared_lines(&format!("recordings/{format}.jsonl"));
        for recording in recordings.into_iter().filter(|it| it["expected"].is_object()) {
            let text = recording["body"].as_str();
            let binary =
                || BASE64_STANDARD.decode(recording["body_base64"].as_str().unwrap()).unwrap();
            let body = &text.map_or_else(binary, Vec::from);
            let mut reads = Vec::from_iter(text.map(|text| Turn::read(format, text)));
            if recording["streamed"] == true {
                reads.extend([3, 50, 2000].map(|most| {
                    assemble(format, body, || rng.usize(1..most)).map(|(turn, _)| turn)
                }));
            }
            if let Err(error) = &reads[0] {
                *failed
                    .entry(format!(
                        "{:?} {:?} {}",
                        error.kind(),
                        error.code(),
                        recording["expected"]["stop"]
                    ))
                    .or_default() += 1;
            }
            wrong.extend(
                reads
                    .iter()
                    .find_map(|read| difference(&recording, read))
                    .map(|how| format!("{}: {how}", recording["id"])),
            );
            count += 1;
        }
    }
    println!("{count} answers, of which these must not run: {failed:#?}");
    assert!(count > 1000 && wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Each string under a key that holds something opaque.
fn opaque(value: &Value) -> Vec<&str> {
    const KEYS: [&str; 7] = [
        "reasoning",
        "signature",
        "thoughtSignature",
        "thought_signature",
        "encrypted_content",
        "reasoning_content",
        "data",
    ];
    let members = value.as_object().into_iter().flatten();
    let own = members
        .clone()
        .filter(|(key, _)| KEYS.contains(&key.as_str()))
        .filter_map(|(_, value)| value.as_str());
    own.chain(
        members
            .map(|(_, value)| value)
            .chain(value.as_array().into_iter().flatten())
            .flat_map(opaque),
    )
    .collect()
}

#[test]
#[ignore = "needs ../shared"]
fn what_a_server_accepted_back_of_its_signatures_is_in_our_echo() {
    let mut checked = 0;
    for format in PROVIDERS {
        for recording in shared_lines(&format!("recordings/{format}.jsonl")) {
            let body = recording["body"].as_str().unwrap();
            let Ok(turn) = Turn::read(format, body) else { continue };
            let ours = Value::from(turn.into_messages());
            for accepted in opaque(&recording["next_history"])
                .into_iter()
                .filter(|text| text.len() > 8 && body.contains(&json!(text).to_string()))
            {
                assert!(opaque(&ours).contains(&accepted), "{} lost {accepted}", recording["id"]);
                checked += 1;
            }
        }
    }
    assert!(checked > 50, "{checked}");
}

#[test]
#[ignore = "needs ../shared"]
fn every_recorded_error_is_typed_and_keeps_its_message() {
    let mut recordings = shared_lines("recordings/errors.jsonl");
    recordings.extend(
        shared_lines("recordings/converse.jsonl").into_iter().filter(|it| it["expected"].is_null()),
    );
    assert!(recordings.len() > 50);
    for recording in recordings {
        let (body, status) =
            (recording["body"].as_str().unwrap(), recording["status"].as_u64().unwrap() as u16);
        let format: Format = recording["format"].as_str().unwrap().parse().unwrap();
        let without_status = Turn::read(format, body).unwrap_err();
        let error =
            if status == 200 { without_status.clone() } else { Error::from_response(status, body) };
        let payload =
            body.lines().rev().find(|line| line.contains("\"error\"")).filter(|_| status == 200);
        let value: Value =
            serde_json::from_str(payload.map_or(body, |line| line.trim_start_matches("data:")))
                .unwrap_or_default();
        let places = [
            "/error/message",
            "/0/error/message",
            "/response/error/message",
            "/error",
            "/message",
            "/detail",
        ];
        let said =
            places.iter().find_map(|place| value.pointer(place)?.as_str()).unwrap_or(body.trim());
        for error in [&error, &without_status] {
            assert!(error.message().contains(said), "{}: {error:?}", recording["id"]);
        }
        let kinds: &[_] = match status {
            401 => &[ErrorKind::Authentication],
            429 => &[ErrorKind::RateLimited, ErrorKind::QuotaExhausted],
            _ => continue,
        };
        assert!(kinds.contains(&error.kind()) && error.status() == Some(status), "{error:?}");
    }
}
