//! The command that runs a tool.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
};

use toolwright::{Decision, OutcomeKind, Pending, Registry};

use crate::{
    arguments::CallOptions,
    terminal::{file_error, print, printable},
};

/// Well over any limit on arguments, which the registry states in its own refusal.
const MAX_INPUT_BYTES: u64 = 64 << 20;

pub async fn call(registry: &Registry, options: CallOptions) -> io::Result<()> {
    let arguments = arguments(registry, &options)?;
    let yes = options.yes;
    let registry = registry.clone().on_approval(move |pending, _| async move {
        if yes { Decision::Approve } else { ask(&pending) }
    });
    let outcome = registry
        .call(options.format, &options.name, arguments.trim_start_matches('\u{feff}'))
        .await;
    let text = outcome.full_text();
    if outcome.kind() != OutcomeKind::Success {
        return Err(io::Error::other(outcome.cause()));
    }
    let images = outcome.images().iter().map(|image| format!("{image:?}"));
    let documents = outcome.documents().iter().map(|document| format!("{document:?}"));
    images.chain(documents).for_each(|file| eprintln!("Not shown: {}", printable(&file)));
    if io::stdout().is_terminal() { print(&printable(text)) } else { print(text) }
}

fn arguments(registry: &Registry, options: &CallOptions) -> io::Result<String> {
    let read = |source: &mut dyn Read| io::read_to_string(source.take(MAX_INPUT_BYTES));
    let takes_nothing = || {
        let definitions = registry
            .filter(|tool| tool.name().eq_ignore_ascii_case(&options.name))
            .definitions(options.format);
        definitions.iter().all(|one| {
            let schema = one.schema();
            schema["properties"] == serde_json::json!({}) && schema["additionalProperties"] == false
        })
    };
    match (&options.file, options.json.as_deref()) {
        (Some(path), _) if path.as_os_str() == "-" => read(&mut io::stdin()),
        (Some(path), _) => File::open(path)
            .and_then(|mut file| read(&mut file))
            .map_err(|cause| file_error(path, cause)),
        (_, None) if io::stdin().is_terminal() || takes_nothing() => Ok("{}".to_owned()),
        (_, None | Some("-")) => read(&mut io::stdin()),
        (_, Some(json)) => Ok(json.to_owned()),
    }
}

fn ask(pending: &Pending) -> Decision {
    let preview = pending.preview().map(|text| format!("{text}\n")).unwrap_or_default();
    let question =
        format!("{preview}Run {} with {:#}? [y/N] ", pending.name(), pending.arguments());
    eprint!("{}", printable(&question));
    let answer = io::stdin().lines().next().and_then(Result::ok);
    match answer.map(|line| line.trim().to_lowercase()).as_deref() {
        Some("y" | "yes") => Decision::Approve,
        Some(_) => Decision::Deny("You said no.".to_owned()),
        None => Decision::Deny("No answer came; pass --yes to approve it.".to_owned()),
    }
}
