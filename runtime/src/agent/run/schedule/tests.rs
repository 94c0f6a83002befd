use std::collections::VecDeque;

use serde_json::json;

use super::*;
use crate::{
    message::Outcome,
    registry::request::{Review, Verdict},
};

/// One letter for each call: `o` ordinary, `x` exclusive, `p` pending, `P` pending and exclusive,
/// `r` refused.
fn reviewed(calls: &str, can_pause: bool) -> (Schedule, Turn) {
    let mut turn = Turn::calling(calls.chars().map(|letter| (letter, json!({}))));
    let mut schedule = Schedule::new(&turn.calls, can_pause);
    for (call, letter) in turn.calls.clone().into_iter().zip(calls.chars()) {
        let shown = json!({"key": call.key, "name": call.name, "arguments": {}});
        let verdict = match letter {
            'p' | 'P' => Verdict::NeedsApproval(serde_json::from_value(shown).unwrap()),
            'r' => Verdict::Refused(Outcome::denied("")),
            _ => Verdict::Ready,
        };
        let review = Review {
            vouched: Vec::new(),
            reasons: Vec::new(),
            is_answered_later: false,
            edited_arguments: None,
            key: call.key,
            tool: None,
            is_exclusive: matches!(letter, 'x' | 'P'),
            is_read_only: false,
            skip_decoding: false,
            verdict,
            is_plain_json: false,
        };
        schedule.record_review(&mut turn, review);
    }
    (schedule, turn)
}

fn result(key: &str, kind: OutcomeKind) -> CallResult {
    let outcome = Outcome::new(kind, "");
    CallResult {
        key: key.into(),
        outcome,
        usage: Default::default(),
        fatal_cause: None,
        suspended: None,
    }
}

/// Lists each batch of starts, with `!` after a refusal. The oldest running call finishes first.
fn trace((mut schedule, mut turn): (Schedule, Turn), slots: u32, kind: OutcomeKind) -> String {
    let limits = Limits { concurrency: slots, ..Limits::DEFAULT };
    let (mut trace, mut running) = (String::new(), VecDeque::new());
    loop {
        match schedule.next(&turn, &limits) {
            Action::Review(request) => panic!("{request:?} was reviewed before"),
            Action::Execute(keys) => {
                for key in keys {
                    let index = turn.calls.iter().position(|call| call.key() == key);
                    let request = schedule.start(&mut turn, &key).unwrap();
                    trace += &index.unwrap().to_string();
                    trace.extend(request.refusal.as_ref().map(|_| '!'));
                    running.push_back(request);
                }
                trace += " ";
            }
            Action::Wait => {
                let key = running.pop_front().unwrap().call.key;
                schedule.record_result(&mut turn, result(&key, kind)).unwrap();
            }
            Action::Pause => return trace + "pause",
            Action::Done => return trace + "done",
        }
    }
}

#[test]
fn calls_start_in_order_as_slots_and_exclusive_calls_allow() {
    let cases = [
        ("", 2, "done"),
        ("ooo", 16, "012 done"),
        ("ooo", 2, "01 2 done"),
        ("ooxoo", 16, "01 2 34 done"),
        ("xx", 16, "0 1 done"),
        ("oor", 1, "02! 1 done"),
        ("xr", 16, "01! done"),
        ("opo", 16, "02 pause"),
        ("poxo", 16, "1 pause"),
        ("oPor", 16, "03! pause"),
    ];
    for (calls, slots, expected) in cases {
        assert_eq!(trace(reviewed(calls, true), slots, OutcomeKind::Success), expected, "{calls}");
    }
}

#[test]
fn a_turn_that_cannot_pause_refuses_its_pending_calls() {
    assert_eq!(trace(reviewed("Pox", false), 16, OutcomeKind::Success), "0!1 2 done");
}

#[test]
fn a_fatal_result_refuses_every_call_that_has_not_started() {
    let cases = [("ooo", 2, "01 2! done"), ("xop", 16, "0 1!2! done")];
    for (calls, slots, expected) in cases {
        assert_eq!(trace(reviewed(calls, true), slots, OutcomeKind::Fatal), expected, "{calls}");
    }
}

#[test]
fn a_result_counts_only_while_its_call_runs() {
    let (mut schedule, mut turn) = reviewed("o", true);
    let key = turn.calls[0].key.clone();
    let before = schedule.record_result(&mut turn, result(&key, OutcomeKind::Failed));
    schedule.start(&mut turn, &key);
    let first = schedule.record_result(&mut turn, result(&key, OutcomeKind::Success));
    let second = schedule.record_result(&mut turn, result(&key, OutcomeKind::Failed));
    assert_eq!([before, first, second], [None, Some(0), None]);
}
