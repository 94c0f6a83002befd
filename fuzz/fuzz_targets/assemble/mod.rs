//! Reads a streamed response in pieces, and checks that its turn can be saved and sent.

use toolwright::{Assembler, ErrorKind, Format, Turn};

pub fn read(format: Format, bytes: &[u8], size: usize) -> Result<Vec<String>, ErrorKind> {
    let mut assembler = Assembler::new(format);
    for piece in bytes.chunks(size) {
        assembler.feed(piece).map_err(|error| error.kind())?;
    }
    let turn = assembler.finish().map_err(|error| error.kind())?;
    let saved: Turn = serde_json::from_str(&serde_json::to_string(&turn).unwrap()).unwrap();
    let history = serde_json::to_string(&saved.into_messages()).unwrap();
    serde_json::from_str::<serde_json::Value>(&history).unwrap();
    let calls = turn.calls().iter().flat_map(|call| [call.name(), call.arguments()]);
    Ok(calls.chain([turn.text()]).map(str::to_owned).collect())
}
