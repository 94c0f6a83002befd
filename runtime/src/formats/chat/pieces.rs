//! Finds the call that each streamed piece of a Chat response belongs to. Servers leave out, repeat
//! and change both `index` and `id`.

use std::collections::HashMap;

use crate::{formats::shared::payload::is_json, message::ToolCall};

/// Longer arguments are not parsed for each piece, to keep assembly linear.
const MAX_PARSED_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct CallFinder {
    by_index: HashMap<u64, usize>,
    by_id: HashMap<String, usize>,
}

/// A streamed piece of a call. A text that it lacks is empty.
pub(super) struct Piece<'a> {
    pub index: Option<u64>,
    pub id: &'a str,
    pub name: &'a str,
    pub arguments: &'a str,
}

impl CallFinder {
    /// The position of the call that `piece` continues, or `None` if it begins one.
    pub fn find(&self, piece: &Piece<'_>, calls: &[ToolCall]) -> Option<usize> {
        let Piece { index, id, name, arguments } = *piece;
        let same_id = self.by_id.get(id).copied();
        let place = match index.map(|index| self.by_index.get(&index)) {
            Some(Some(place)) => *place,
            Some(None) => return same_id.filter(|place| !reuses_id(name, &calls[*place])),
            None => same_id.or(calls.len().checked_sub(1))?,
        };
        let call = &calls[place];
        let both_named = !name.is_empty() && !call.name.is_empty();
        if !id.is_empty() && !call.id.is_empty() && id != call.id {
            return same_id.or((!both_named).then_some(place));
        }
        // With no id to tell them apart, a name and a new object after a whole one are a new call.
        // Under the same id and name they are joined, which the decoder refuses.
        let opens = arguments.starts_with('{');
        let is_new = both_named
            && (opens && id.is_empty() || name != call.name)
            && call.arguments.len() <= MAX_PARSED_BYTES
            && is_whole_object(&call.arguments);
        (!is_new).then_some(place)
    }

    /// The position of the last call that had this index.
    pub fn under_index(&self, index: Option<u64>) -> Option<usize> {
        self.by_index.get(&index?).copied()
    }

    pub fn remember(&mut self, index: Option<u64>, id: Option<&str>, place: usize) {
        self.by_index.extend(index.map(|index| (index, place)));
        self.by_id.extend(id.map(|id| (id.to_owned(), place)));
    }
}

/// Whether a piece with this name, a new index and the id of `call` is another call.
fn reuses_id(name: &str, call: &ToolCall) -> bool {
    let both_named = !name.is_empty() && !call.name.is_empty();
    both_named && (name != call.name || is_whole_object(&call.arguments))
}

fn is_whole_object(arguments: &str) -> bool {
    arguments.trim_end().ends_with('}')
        && (arguments.len() > MAX_PARSED_BYTES || is_json(arguments))
}

/// Whether some streamed arguments may belong to another call than the one that they landed in.
pub(super) fn has_stray_fragment(calls: &[ToolCall]) -> bool {
    let lost_its_arguments = |pair: &[ToolCall]| {
        let (first, second) = (&pair[0], &pair[1]);
        let differs_in_index_alone =
            first.name == second.name && !first.id.is_empty() && second.id.is_empty();
        differs_in_index_alone && first.arguments.trim().is_empty()
    };
    calls.iter().any(|call| call.name.is_empty()) || calls.windows(2).any(lost_its_arguments)
}
