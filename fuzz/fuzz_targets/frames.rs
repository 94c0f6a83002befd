//! Converse's frames with valid checksums, which random bytes would never have. Any split gives the
//! same verdict, and a stream that reads well fails once a bit of its first frame is flipped.
#![no_main]

mod assemble;

use assemble::read;
use toolwright::Format;

const EVENTS: [(&str, &str); 6] = [
    ("messageStart", r#"{"role":"assistant"}"#),
    (
        "contentBlockStart",
        r#"{"contentBlockIndex":0,"start":{"toolUse":{"toolUseId":"a","name":"f"}}}"#,
    ),
    ("contentBlockDelta", r#"{"contentBlockIndex":0,"delta":{"toolUse":{"input":"{}"}}}"#),
    ("contentBlockStop", r#"{"contentBlockIndex":0}"#),
    ("messageStop", r#"{"stopReason":"tool_use"}"#),
    ("metadata", r#"{"usage":{"inputTokens":1,"outputTokens":1}}"#),
];

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_be_bytes());
    bytes
}

fn header(name: &str, value: &str) -> Vec<u8> {
    [&[name.len() as u8], name.as_bytes(), &[7, 0, value.len() as u8], value.as_bytes()].concat()
}

/// The first byte picks an event, and the part of its frame that the other bytes replace or extend.
fn frame(recipe: &[u8]) -> Vec<u8> {
    let (choice, noise) = (recipe[0], &recipe[1..]);
    let (name, payload) = EVENTS[usize::from(choice % 6)];
    let mut headers = [header(":event-type", name), header(":message-type", "event")].concat();
    let mut payload = payload.as_bytes().to_vec();
    let mut lengths = None;
    match choice / 6 % 6 {
        0 => {}
        1 => payload = noise.to_vec(),
        2 => payload.iter_mut().zip(noise).for_each(|(byte, mask)| *byte ^= mask),
        3 => headers.extend(noise),
        4 => headers = noise.to_vec(),
        _ => lengths = noise.get(..8).map(<[u8]>::to_vec),
    }
    let real = [16 + headers.len() + payload.len(), headers.len()];
    let lengths = lengths.unwrap_or(real.map(|length| (length as u32).to_be_bytes()).concat());
    with_checksum([with_checksum(lengths), headers, payload].concat())
}

libfuzzer_sys::fuzz_target!(|recipes: &[u8]| {
    let recipe_of_each = recipes.split(|byte| *byte == 0xfe).filter(|recipe| !recipe.is_empty());
    let frames: Vec<_> = recipe_of_each.map(frame).collect();
    let mut stream = frames.concat();
    let verdict = read(Format::Converse, &stream, usize::MAX);
    assert_eq!(verdict, read(Format::Converse, &stream, recipes.len() % 7 + 1));
    if verdict.is_ok() {
        let place = crc32fast::hash(recipes) as usize % frames[0].len();
        stream[place] ^= 1 << (recipes.len() % 8);
        assert!(read(Format::Converse, &stream, usize::MAX).is_err());
    }
});
