//! Showing arguments while they arrive, beside parsing all of them again at each piece.

use std::{hint::black_box, time::Instant};

use anyhow::{Context, Result, ensure};
use jiter::{JsonValue, PartialMode};
use serde_json::{Value, json};
use toolwright::{Format, Registry, tool};

use crate::{contenders::ours, timing::median, work};

const PIECE: usize = 32;
const ROUNDS: usize = 9;

/// Write a file.
#[tool]
async fn write_file(path: String, content: String) {
    black_box((path, content));
}

fn file(bytes: usize) -> String {
    let line = "    let total = rows.iter().map(|row| row.price(\"net\")).sum();\n";
    let content = line.repeat(bytes / (Value::from(line).to_string().len() - 2));
    format!(r#"{{"path":"src/main.rs","content":{}}}"#, Value::from(content))
}

fn rows(bytes: usize) -> String {
    format!(r#"{{"rows":{}}}"#, work::rows(bytes * 1000 / work::rows(1000).len()))
}

pub fn report() -> Result<()> {
    println!(
        "| Arguments, in pieces of 32 bytes | 128 KiB | jiter, over ours | With our last decode | 1.3 MB, over 128 KiB: time | Size of the changes |"
    );
    println!("|---|---|---|---|---|---|");
    let registry = Registry::new([write_file_tool(), ours::import_tool()])?;
    for (title, tool, text) in
        [("One long string", "write_file", file as fn(_) -> _), ("A list of rows", "import", rows)]
    {
        let [small, large] = [128 << 10, 1280 << 10].map(text);
        let [mut seconds, mut ahead, mut ahead_in_all, mut growth] = [(); 4].map(|()| Vec::new());
        for _ in 0..ROUNDS {
            let (own, jiter) = (read(&registry, tool, &small, |_| {})?, parse_again(&small)?);
            seconds.push(own.showing);
            ahead.push(jiter / own.showing);
            ahead_in_all.push(jiter / own.in_all);
            growth.push(read(&registry, tool, &large, |_| {})?.in_all / own.in_all);
        }
        let mut sizes = [0; 2];
        for (size, text) in sizes.iter_mut().zip([&small, &large]) {
            read(&registry, tool, text, |changes| *size += json!(changes).to_string().len())?;
        }
        let [seconds, ahead, ahead_in_all, growth] =
            [seconds, ahead, ahead_in_all, growth].map(median);
        println!(
            "| {title} | {:.1} ms | {ahead:.0} | {ahead_in_all:.0} | {growth:.1} | {:.1} |",
            seconds * 1e3,
            sizes[1] as f64 / sizes[0] as f64
        );
    }
    Ok(())
}

struct Seconds {
    /// For all the pieces. This is the work that jiter does too.
    showing: f64,
    /// Also for checking the whole and decoding it into its types.
    in_all: f64,
}

fn read(
    registry: &Registry,
    tool: &str,
    text: &str,
    mut show: impl FnMut(&[toolwright::ArgumentChange]),
) -> Result<Seconds> {
    let start = Instant::now();
    let mut reader = registry.argument_reader(Format::Chat, tool);
    for piece in text.as_bytes().chunks(PIECE) {
        show(black_box(&reader.push(str::from_utf8(piece)?)));
    }
    let showing = start.elapsed().as_secs_f64();
    let (last, _) = reader.finish().context("the arguments were refused")?;
    ensure!(last.is_empty(), "the reader stopped early");
    Ok(Seconds { showing, in_all: start.elapsed().as_secs_f64() })
}

/// As Anthropic's Python SDK does, with unfinished strings.
fn parse_again(text: &str) -> Result<f64> {
    let start = Instant::now();
    for end in (PIECE..text.len()).step_by(PIECE).chain([text.len()]) {
        let parsed = JsonValue::parse_with_config(
            &text.as_bytes()[..end],
            false,
            PartialMode::TrailingStrings,
        );
        ensure!(black_box(parsed).is_ok(), "jiter refused the text");
    }
    Ok(start.elapsed().as_secs_f64())
}
