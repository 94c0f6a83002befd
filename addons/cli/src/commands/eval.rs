//! The commands that run an eval and make a case for one.

use std::{io, path::Path};

use toolwright::{Conversation, Model, Registry};

use crate::{
    arguments::EvalOptions,
    eval::{Eval, Progress, case_from},
    terminal::{file_error, print, print_report, printable, read_input},
};

pub async fn eval(registry: &Registry, options: EvalOptions) -> io::Result<()> {
    let path = &options.cases;
    let cases = read_input(path)?;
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

pub async fn case(registry: &Registry, path: &Path) -> io::Result<()> {
    let failed = |cause| file_error(path, cause);
    let conversation = Conversation::from_json(read_input(path)?).map_err(failed)?;
    print(&case_from(registry, &conversation).await.map_err(failed)?)
}
