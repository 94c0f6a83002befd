use std::fmt;

use super::likeness::earlier_twins;
use crate::{
    format::Format,
    registry::{Registry, definitions::Definition},
};

/// Models choose less well among more tools than this.
const MANY_TOOLS: usize = 40;

/// One finding of [`Registry::lint`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lint {
    kind: LintKind,
    tool: Option<String>,
    path: String,
    message: String,
    fix: &'static str,
}

/// What a [`Lint`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LintKind {
    /// The provider refuses a request with this many tools.
    ProviderLimit,
    /// The provider cannot enforce this tool's schema.
    NotStrict,
    /// A model will confuse this tool with another.
    Alike,
    /// There are more tools than a model chooses among well.
    TooManyTools,
    /// A tool has no description.
    NoDescription,
    /// The provider does not take a constraint, so only the decoder enforces it.
    DecoderOnly,
}

/// How much a [`Lint`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Good to know. A well-written toolbox may have these.
    Note,
    /// It works, but the model will make more mistakes.
    Warning,
    /// The provider will refuse the request.
    Error,
}

impl Registry {
    /// What would go wrong, or less well, with these tools in this format.
    pub fn lint(&self, format: Format) -> Vec<Lint> {
        let mut lints = Vec::from_iter(count_lint(self.len(), format));
        let tools = self.iter().as_slice();
        let twins = earlier_twins(tools);
        for (place, (tool, definition)) in self.iter().zip(&self.definitions(format)).enumerate() {
            let mut add = |kind, path: &str, message: String, fix| {
                lints.push(Lint {
                    kind,
                    tool: Some(tool.name().into()),
                    path: path.into(),
                    message,
                    fix,
                });
            };
            if let Some((reason, fix)) = why_not_strict(definition) {
                add(LintKind::NotStrict, "", format!("not strict, because {reason}"), fix);
            }
            if tool.description().trim().is_empty() {
                let fix = "say what it does and when to use it";
                add(LintKind::NoDescription, "", "it has no description".to_owned(), fix);
            }
            if let Some(other) = twins[place].map(|twin| &tools[twin]) {
                let fix = "merge them, or say in each description when to use it and not the other";
                add(LintKind::Alike, "", format!("it reads much like `{}`", other.name()), fix);
            }
            for (path, constraint) in &tool.0.body.rendered(format).described {
                let message = format!(
                    "only the decoder enforces \"{constraint}\"; the model is told in words"
                );
                let fix =
                    "none is needed; a call that breaks it is refused, and the model tries again";
                add(LintKind::DecoderOnly, path, message, fix);
            }
        }
        lints
    }
}

fn count_lint(count: usize, format: Format) -> Option<Lint> {
    let most = format.spec().max_tools.unwrap_or(usize::MAX);
    let (kind, message) = match count {
        _ if count > most => {
            (LintKind::ProviderLimit, format!("{count} tools, and the provider takes {most}"))
        }
        0..=MANY_TOOLS => return None,
        _ => (
            LintKind::TooManyTools,
            format!("{count} tools, and models choose best among {MANY_TOOLS} or fewer"),
        ),
    };
    let fix = "narrow the registry, route with `Agent::route`, or split it among sub-agents";
    Some(Lint { kind, tool: None, path: String::new(), message, fix })
}

fn why_not_strict(definition: &Definition) -> Option<(&str, &'static str)> {
    let not_strict = definition.not_strict.as_ref()?;
    let fix = if not_strict.fits_alone {
        "offer fewer tools, or put the ones that most need to be strict first"
    } else {
        "split the tool or simplify its types; the decoder checks its calls either way"
    };
    Some((&not_strict.reason, fix))
}

impl Lint {
    /// What the finding is about.
    pub fn kind(&self) -> LintKind {
        self.kind
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        match self.kind {
            LintKind::ProviderLimit => Severity::Error,
            LintKind::DecoderOnly => Severity::Note,
            _ => Severity::Warning,
        }
    }

    /// The tool's name, unless the finding is about the whole set.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// The parameter, such as `guests[].email`. It is empty for the whole tool.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What was found.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn fix(&self) -> &str {
        self.fix
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = format!("{:?}", self.severity()).to_lowercase();
        let dot = if self.path.is_empty() { "" } else { "." };
        let place = self.tool.as_ref().map(|tool| format!("{tool}{dot}{}: ", self.path));
        write!(f, "{severity}: {}{}\n  fix: {}", place.unwrap_or_default(), self.message, self.fix)
    }
}
