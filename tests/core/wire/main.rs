//! Each format's responses, whole and streamed.

mod converse;
mod details;
mod endings;
mod misread;
mod partial;
mod recordings;
mod streams;

use toolwright::{Assembler, Error, Event, Format, Turn};

/// Feeds `body` in pieces of the sizes that `size` gives.
fn assemble(
    format: Format,
    body: &(impl AsRef<[u8]> + ?Sized),
    mut size: impl FnMut() -> usize,
) -> Result<(Turn, Vec<Event>), Error> {
    let (mut assembler, mut rest, mut events) = (Assembler::new(format), body.as_ref(), Vec::new());
    while !rest.is_empty() {
        events.extend(assembler.feed(rest.split_off(..size().min(rest.len())).unwrap())?);
    }
    Ok((assembler.finish()?, events))
}

fn calls(turn: &Turn) -> Vec<(&str, &str)> {
    turn.calls().iter().map(|call| (call.name(), call.arguments())).collect()
}
