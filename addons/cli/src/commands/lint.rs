//! The command that lints, and the findings that it is told to allow.

use std::{collections::HashMap, io, str::FromStr};

use serde_json::{Value, json};
use toolwright::{Format, Lint, LintKind, Registry, Severity};

use crate::terminal::{print_report, printable};

#[derive(Clone, Debug)]
pub struct AllowedLint {
    pub kind: LintKind,
    pub tool: Option<String>,
}

impl AllowedLint {
    fn covers(&self, lint: &Lint) -> bool {
        self.kind == lint.kind()
            && self.tool.as_deref().is_none_or(|tool| lint.tool() == Some(tool))
    }
}

impl FromStr for AllowedLint {
    type Err = toolwright::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, tool) = match text.split_once(':') {
            Some((kind, tool)) => (kind, Some(tool.trim().to_owned())),
            None => (text, None),
        };
        Ok(Self { kind: kind.parse()?, tool })
    }
}

/// Prints each finding once, with its kind and the formats that it holds for.
pub fn lint(
    registry: &Registry,
    format: Option<Format>,
    allowed: &[AllowedLint],
    json: bool,
) -> io::Result<()> {
    registry.only(allowed.iter().filter_map(|it| it.tool.as_ref())).map_err(io::Error::other)?;
    let mut findings: Vec<(Lint, Vec<String>)> = Vec::new();
    let mut places = HashMap::new();
    for format in format.as_ref().map_or(Format::ALL, std::slice::from_ref) {
        let lints = registry.lint(*format).into_iter();
        for lint in lints.filter(|lint| !allowed.iter().any(|it| it.covers(lint))) {
            let place = *places.entry(lint.to_string()).or_insert(findings.len());
            if place == findings.len() {
                findings.push((lint, Vec::new()));
            }
            findings[place].1.push(format.to_string());
        }
    }
    if json {
        print_report(&serde_json::to_string_pretty(&Value::from_iter(
            findings.iter().map(to_json),
        ))?)?;
    }
    for (lint, formats) in findings.iter().filter(|_| !json) {
        let finding = format!("{lint}\n  in: {}\n  kind: {}", formats.join(", "), lint.kind());
        print_report(&printable(&finding))?;
    }
    match findings.iter().filter(|(lint, _)| lint.severity() >= Severity::Warning).count() {
        0 => eprintln!("No warnings."),
        count => {
            let hint = "`--allow KIND` or `--allow KIND:TOOL` accepts one";
            return Err(io::Error::other(format!("warnings and errors: {count}; {hint}")));
        }
    }
    Ok(())
}

fn to_json((lint, formats): &(Lint, Vec<String>)) -> Value {
    json!({
        "kind": lint.kind().to_string(),
        "severity": format!("{:?}", lint.severity()).to_lowercase(),
        "tool": lint.tool(),
        "path": lint.path(),
        "message": lint.message(),
        "fix": lint.fix(),
        "formats": formats,
    })
}
