//! The commands that only look at the tools.

use std::{collections::HashMap, fmt::Write, io};

use toolwright::{Format, Lint, Registry, Severity};

use crate::{print, printable};

pub fn list(registry: &Registry) -> String {
    let width = registry.iter().map(|tool| tool.name().len()).max().unwrap_or(0);
    let mut table = String::new();
    for tool in registry {
        let paragraph = tool.description().trim().split("\n\n").next().unwrap_or_default();
        let summary = printable(&paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
        let mark = if tool.always_needs_approval() { " [needs approval]" } else { "" };
        let _ = writeln!(table, "{:width$}  {summary}{mark}", tool.name());
    }
    table
}

/// Prints each finding once, with the formats that it holds for.
pub fn lint(registry: &Registry, format: Option<Format>) -> io::Result<()> {
    let mut findings: Vec<(Lint, Vec<String>)> = Vec::new();
    let mut places = HashMap::new();
    for format in format.as_ref().map_or(Format::ALL, std::slice::from_ref) {
        for lint in registry.lint(*format) {
            let place = *places.entry(lint.to_string()).or_insert(findings.len());
            if place == findings.len() {
                findings.push((lint, Vec::new()));
            }
            findings[place].1.push(format.to_string());
        }
    }
    for (lint, formats) in &findings {
        // A reader that has gone must not hide the verdict.
        let _ = print(&printable(&format!("{lint}\n  in: {}", formats.join(", "))));
    }
    match findings.iter().filter(|(lint, _)| lint.severity() >= Severity::Warning).count() {
        0 => eprintln!("No warnings."),
        count => return Err(io::Error::other(format!("warnings and errors: {count}"))),
    }
    Ok(())
}

pub fn cost(registry: &Registry, format: Format, price: Option<f64>) -> io::Result<String> {
    let tokens = |json: String| tiktoken_rs::o200k_base_singleton().encode_ordinary(&json).len();
    let definitions = registry.definitions(format);
    let mut table = "Estimated tokens  Tool\n".to_owned();
    for definition in &definitions {
        let count = tokens(serde_json::to_string(definition)?);
        let _ = writeln!(table, "{count:>16}  {}", definition.name());
    }
    let total = tokens(serde_json::to_string(&definitions)?);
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
