//! Estimates of the tokens that definitions add to each request.

use std::{fmt::Write, io};

use toolwright::{Format, Registry};

pub fn tokens(json: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(json).len()
}

pub fn table(registry: &Registry, format: Format, price: Option<f64>) -> io::Result<String> {
    let definitions = registry.definitions(format);
    let mut table = "Estimated tokens  Tool\n".to_owned();
    for definition in &definitions {
        let count = tokens(&serde_json::to_string(definition)?);
        let _ = writeln!(table, "{count:>16}  {}", definition.name());
    }
    let total = tokens(&serde_json::to_string(&definitions)?);
    let _ = writeln!(table, "{total:>16}  (the whole set)");
    if let Some(price) = price {
        let cost = total as f64 * price / 1000.0;
        let _ = writeln!(table, "Estimated cost of 1,000 requests, without caching: {cost:.4}");
    }
    eprintln!(
        "These are estimates: o200k_base tokens of the JSON. Each provider counts in its own way."
    );
    Ok(table)
}
