//! The command that runs an eval.

use std::{fs, io};

use toolwright::{Model, Registry};

use crate::{
    arguments::EvalOptions,
    eval::{Eval, Progress},
    terminal::{file_error, print_report, printable},
};

pub async fn eval(registry: &Registry, options: EvalOptions) -> io::Result<()> {
    let path = &options.cases;
    let cases = fs::read_to_string(path).map_err(|cause| file_error(path, cause))?;
    let eval = Eval::new(registry, &cases).await.map_err(|cause| file_error(path, cause))?;
    let mut eval = eval
        .instructions(options.instructions)
        .answers_file(&options.answers)
        .resume(options.resume)
        .on_progress(|progress: &Progress<'_>| eprintln!("{}", printable(&progress.to_string())));
    for name in &options.models {
        eval = eval.model(name.trim(), Model::from_env(name).map_err(io::Error::other)?);
    }
    let report = eval.run().await.map_err(io::Error::other)?;
    eprintln!("The answers are in {}.", options.answers.display());
    let text = if options.json {
        serde_json::to_string_pretty(&report)?
    } else {
        printable(&report.to_string())
    };
    print_report(&text)?;

    let threshold = options.threshold.unwrap_or(0.0);
    let mut failures = Vec::new();
    for model in report.models() {
        let (name, cases) = (model.name(), model.answers().len());
        if model.unanswered() > 0 {
            let count = model.unanswered();
            failures.push(format!(
                "{name} did not answer {count} of {cases} cases; --resume asks again"
            ));
        } else if model.pass_rate() < threshold {
            let passed = model.right_arguments();
            failures.push(format!(
                "{name} passed {passed} of {cases} cases, under the threshold of {threshold}"
            ));
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(io::Error::other(failures.join("\n"))) }
}
