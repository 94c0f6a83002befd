//! Finds the images and documents that a server refuses.
//!
//! An outage can use the words of a refusal, and can end just as a file is left out. So a file
//! counts as refused only if the server takes the request without it, and after that still
//! refuses the request with it.

use super::{
    exchange::{Exchange, Exchanges},
    refusals::blames_file,
};
use crate::{agent::model::request::ModelRequest, message::Message, wire::file_keys};

/// The files that are still in doubt after this many requests are tried again at the next step.
const MAX_CHECKS: usize = 16;

/// The files to suspect: those that the server has never accepted, and then all. The latest prompt
/// is never answered without its files.
pub(super) fn next_suspects(
    request: &ModelRequest,
    model: &str,
    omitted: &[String],
) -> Option<Vec<String>> {
    let history = request.history();
    let latest_prompt = history.iter().rposition(|message| message.turn().is_none());
    let keys_from = |first: usize| {
        let messages = history.iter().enumerate().skip(first);
        let earlier = messages.filter(|(place, _)| Some(*place) != latest_prompt);
        let keys = earlier.flat_map(|(_, message)| keys_in(message, model));
        keys.filter(|key| !omitted.contains(key)).collect::<Vec<_>>()
    };
    let last_turn = history.iter().rposition(|message| message.turn().is_some()).unwrap_or(0);
    [last_turn, 0].into_iter().map(keys_from).find(|keys| !keys.is_empty())
}

fn keys_in(message: &Message, model: &str) -> Vec<String> {
    match message {
        Message::User(prompt) => file_keys::of_prompt(prompt, model),
        Message::Assistant(turn) => {
            turn.calls.iter().flat_map(|call| file_keys::of_result(call, model)).collect()
        }
    }
}

/// Puts the `suspects` back into a request that was `accepted` without them: all at once, and then
/// by halves. Gives the accepted exchange that has the most files, and the files that are refused.
pub(super) async fn check_suspects(
    exchanges: &mut Exchanges<'_>,
    mut accepted: Exchange,
    suspects: &[String],
) -> (Exchange, Vec<String>) {
    let (mut groups, mut refused) = (vec![suspects], Vec::new());
    for _ in 0..MAX_CHECKS {
        let Some(group) = groups.pop() else { break };
        let mut omitted = accepted.omitted.clone();
        omitted.attachments.retain(|key| !group.contains(key));
        let Ok(check) = exchanges.send_unseen(omitted).await else { break };
        match check.refusal() {
            None => exchanges.discard(std::mem::replace(&mut accepted, check)),
            Some(error) if !blames_file(error) => break,
            Some(_) if group.len() == 1 => refused.extend_from_slice(group),
            // The newer half is tried first.
            Some(_) => groups.extend(<[_; 2]>::from(group.split_at(group.len() / 2))),
        }
    }
    (accepted, refused)
}
