//! The report as people read it.

use std::fmt::{self, Formatter};

use super::{Answer, ModelReport, Report};

impl fmt::Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.models.iter().try_for_each(|model| write_totals(f, model))?;
        for model in &self.models {
            let mut failures = model.answers().iter().filter(|it| !it.right_arguments()).peekable();
            if failures.peek().is_some() {
                writeln!(f, "Failures of {}", model.name())?;
                failures.try_for_each(|answer| write_failure(f, answer))?;
                writeln!(f)?;
            }
            write_confusions(f, model)?;
        }
        Ok(())
    }
}

fn write_totals(f: &mut Formatter<'_>, model: &ModelReport) -> fmt::Result {
    let cases = model.answers().len();
    writeln!(f, "{}", model.name())?;
    for (label, count, total) in [
        ("Right tool", model.right_tool(), cases),
        ("Right arguments", model.right_arguments(), cases),
        ("Valid at the first try", model.valid_first_try(), model.with_calls()),
        ("Valid after feedback", model.valid_after_feedback(), model.with_calls()),
    ] {
        match (count * 100).checked_div(total) {
            Some(percent) => writeln!(f, "  {label:24}{count} of {total} ({percent}%)")?,
            None => writeln!(f, "  {label:24}no calls")?,
        }
    }
    if model.unanswered() > 0 {
        writeln!(f, "  {:24}{} of {cases}", "Not answered", model.unanswered())?;
    }
    writeln!(f, "  {:24}{} in, {} out", "Tokens", model.input_tokens(), model.output_tokens())?;
    let seconds = model.time().as_secs_f64();
    writeln!(f, "  {:24}{seconds:.1} s, or {:.1} s a case\n", "Time", seconds / cases as f64)
}

fn write_failure(f: &mut Formatter<'_>, answer: &Answer) -> fmt::Result {
    writeln!(f, "  {}: {}", answer.case(), answer.failure().unwrap_or_default())?;
    write_row(f, "prompt", &answer.prompt)?;
    if answer.expected.is_empty() {
        write_row(f, "expected", "no call")?;
    }
    for call in &answer.expected {
        let arguments = call.arguments.as_ref().map(ToString::to_string).unwrap_or_default();
        write_row(f, "expected", &format!("{} {arguments}", call.name))?;
    }
    for call in &answer.lookups {
        write_row(f, "looked up", &format!("{} {}", call.name, call.written))?;
    }
    for (one, label) in answer.tries.iter().zip(["got", "then"]) {
        if one.calls.is_empty() {
            write_row(f, label, &format!("no call, but {:?}", one.text))?;
        }
        for call in &one.calls {
            let arguments =
                call.arguments.as_ref().map_or(call.written.clone(), ToString::to_string);
            write_row(f, label, &format!("{} {arguments}", call.name))?;
            call.refusal.iter().try_for_each(|refusal| write_row(f, "refused", refusal))?;
        }
    }
    answer.error.iter().try_for_each(|error| write_row(f, "error", error))
}

/// One line, however long the text. The JSON has all of it.
fn write_row(f: &mut Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    let line = text.trim().replace(['\n', '\r'], " ");
    let end = line.floor_char_boundary(400);
    writeln!(f, "    {label:10}{}{}", &line[..end], if end < line.len() { "…" } else { "" })
}

fn write_confusions(f: &mut Formatter<'_>, model: &ModelReport) -> fmt::Result {
    if model.confusions().is_empty() {
        return Ok(());
    }
    writeln!(f, "Tools that {} confused", model.name())?;
    for confusion in model.confusions() {
        let [called, expected] =
            [confusion.called(), confusion.expected()].map(|name| name.unwrap_or("no call"));
        writeln!(f, "  {} × {called} in place of {expected}", confusion.count())?;
    }
    writeln!(f)
}
