//! Finds the images and documents that a server refuses.
//!
//! An outage can use the words of a refusal, and can end just as a file is left out. So a file
//! counts as refused only if the server takes the request without it, and after that still
//! refuses the request with it. An outage of the server's image path does that too, so the refusal
//! holds only until the next prompt unless it [is lasting](is_lasting).

use super::{
    exchange::{Exchange, Exchanges},
    file_errors::{blames_file, count_limit, denies_vision, is_lasting},
};
use crate::{
    agent::requests::{
        files::{Files, Kind, optional_keys},
        request::Omitted,
    },
    error::Error,
};

/// The files that are still in doubt after this many requests are tried again at the next step.
const MAX_CHECKS: usize = 16;

impl Files {
    /// The files that `error` rules out by their number or their kind, with no need for a search.
    fn ruled_out(&self, omitted: &Omitted, error: &Error) -> Vec<String> {
        let of_kind = |is_image: bool| {
            self.sent(&omitted.attachments)
                .filter(move |file| (file.kind == Kind::Image) == is_image)
        };
        if let Some(limit) = count_limit(error) {
            let count = of_kind(limit.is_on_images).count();
            let stated = limit.most.filter(|most| *most < count).map(|most| count - most);
            let mut oldest = optional_keys(of_kind(limit.is_on_images));
            oldest.truncate(stated.unwrap_or(count.div_ceil(4)));
            oldest
        } else if denies_vision(error) {
            optional_keys(of_kind(true))
        } else {
            Vec::new()
        }
    }

    /// Whether a request without the `omitted` files has another file of the same kind as this one.
    fn has_another_like(&self, key: &str, omitted: &Omitted) -> bool {
        let kind = self.0.iter().find(|file| file.key == key).map(|file| file.kind);
        self.sent(&omitted.attachments).any(|file| Some(file.kind) == kind)
    }
}

/// The files to suspect: those that `error` rules out, or else those that the server has never
/// accepted, or else all.
pub(super) fn next_suspects(
    exchanges: &Exchanges<'_>,
    omitted: &Omitted,
    error: &Error,
) -> Option<Vec<String>> {
    let history = exchanges.request.history();
    let files = Files::of(history, exchanges.recipient.model);
    let last_turn = history.iter().rposition(|message| message.turn().is_some()).unwrap_or(0);
    let keys_from =
        |first| optional_keys(files.sent(&omitted.attachments).filter(|file| file.place >= first));
    let choices = [files.ruled_out(omitted, error), keys_from(last_turn), keys_from(0)];
    choices.into_iter().find(|keys| !keys.is_empty())
}

/// The keys of the files that the checks found.
#[derive(Default)]
pub(super) struct RefusedFiles {
    pub all: Vec<String>,
    /// Those of them that are sent again with the next prompt.
    pub until_next_prompt: Vec<String>,
}

/// Puts the `suspects` back into a request that was `accepted` without them: all at once, and then
/// by halves. Gives the accepted exchange that has the most files, and the files that are refused.
pub(super) async fn check_suspects(
    exchanges: &mut Exchanges<'_>,
    mut accepted: Exchange,
    suspects: &[String],
) -> (Exchange, RefusedFiles) {
    let files = Files::of(exchanges.request.history(), exchanges.recipient.model);
    let (mut groups, mut refused) = (vec![suspects.to_vec()], RefusedFiles::default());
    for _ in 0..MAX_CHECKS {
        let Some(mut group) = groups.pop() else { break };
        let mut omitted = accepted.omitted.clone();
        omitted.attachments.retain(|key| !group.contains(key));
        let Ok(check) = exchanges.send_unseen(omitted).await else { break };
        let Some(error) = check.refusal() else {
            exchanges.discard(std::mem::replace(&mut accepted, check));
            continue;
        };
        if !blames_file(error) {
            break;
        }
        let ruled_out = files.ruled_out(&check.omitted, error);
        let is_alone = group.len() == 1;
        let found: Vec<_> =
            group.extract_if(.., |key| is_alone || ruled_out.contains(key)).collect();
        let Some(first) = found.first() else {
            // The newer half is tried first.
            let newer = group.split_off(group.len() / 2);
            groups.extend([group, newer]);
            continue;
        };
        let takes_others = files.has_another_like(first, &accepted.omitted);
        // A file that is one too many may fit in a later request.
        if count_limit(error).is_some() || !is_lasting(error, takes_others) {
            refused.until_next_prompt.extend_from_slice(&found);
        }
        refused.all.extend(found);
        groups.extend((!group.is_empty()).then_some(group));
    }
    (accepted, refused)
}
