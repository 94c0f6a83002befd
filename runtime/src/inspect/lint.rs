use std::fmt;

use toolwright_schema::{Kind, Shape, text::did_you_mean};

use super::{LintKind, Severity, likeness::earlier_twins, refused_types::refused_types};
use crate::{
    formats::Format,
    registry::{Registry, definitions::Definition},
    tool::Tool,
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
    severity: Severity,
}

impl Registry {
    /// What would go wrong, or less well, with these tools in this format.
    pub fn lint(&self, format: Format) -> Vec<Lint> {
        let mut lints = Vec::from_iter(count_lint(self.len(), format));
        let tools = self.iter().as_slice();
        let twins = earlier_twins(tools);
        for (place, (tool, definition)) in self.iter().zip(&self.definitions(format)).enumerate() {
            lints.extend(function_lints(tool));
            let mut add = |kind, path: &str, message, fix| {
                lints.push(Lint::of_tool(tool, kind, path, message, fix))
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

/// What a `#[tool]` function does badly, in any format.
fn function_lints(tool: &Tool) -> Vec<Lint> {
    let (notes, schema) = (&tool.0.signature_notes, &tool.0.body.natural);
    let mut lints = Vec::new();
    for name in &notes.unknown_in_docs {
        let hint = did_you_mean(name, schema.root_fields().map(|field| field.name.as_str()));
        let message = format!("its docs describe `{name}`, which is not a parameter{hint}");
        lints.push(Lint::of_tool(
            tool,
            LintKind::UnknownParameterInDocs,
            "",
            message,
            "correct the name, or remove the entry",
        ));
    }
    if let Some(name) = notes.lone_parameter
        && schema
            .root_fields()
            .any(|field| field.required && is_struct(schema.resolve(&field.shape)))
    {
        let message = "the only parameter is a struct, so the model must nest every argument in it"
            .to_owned();
        lints.push(Lint::of_tool(
            tool,
            LintKind::LoneStruct,
            name,
            message,
            "mark it `#[arg(flatten)]`",
        ));
    }
    for refused in refused_types(tool) {
        let message = format!("the schema asks for {}, and serde refuses that type", refused.noun);
        let fix = "use an adapter from `toolwright::with`, or give `deserialize_with` a matching `#[schemars(with = ..)]`";
        let lint = Lint::of_tool(tool, LintKind::SchemaMismatch, &refused.path, message, fix);
        lints.push(if refused.is_in_every_call {
            Lint { severity: Severity::Error, ..lint }
        } else {
            lint
        });
    }
    if tool.result_schema().is_some_and(|result| has_bytes(&result.root)) {
        let message = "its result has bytes, which the model reads as a list of numbers".to_owned();
        let fix =
            "return text with `String::from_utf8_lossy`, an image with `Output::image`, or Base64";
        lints.push(Lint::of_tool(tool, LintKind::BytesResult, "", message, fix));
    }
    lints
}

/// A `Duration` or a `SystemTime` is a struct to serde, and one value to everyone else.
fn is_struct(shape: &Shape) -> bool {
    let Kind::Object(object) = &shape.kind else { return false };
    let is_time = ["nanos", "nanos_since_epoch"].iter().any(|name| object.field(name).is_some());
    !object.fields.is_empty() && !is_time
}

/// A short array, such as a colour, is meant as numbers.
fn has_bytes(shape: &Shape) -> bool {
    let is_byte = |item: &Shape| matches!(&item.kind, Kind::Integer(range) if (range.min, range.max) == (0, 255));
    matches!(&shape.kind, Kind::List(list) if is_byte(&list.item) && !list.unique && list.length.max > 4)
        || shape.children().into_iter().any(has_bytes)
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
    Some(Lint {
        kind,
        tool: None,
        path: String::new(),
        message,
        fix,
        severity: kind.usual_severity(),
    })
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
    fn of_tool(
        tool: &Tool,
        kind: LintKind,
        path: &str,
        message: String,
        fix: &'static str,
    ) -> Self {
        let (tool, path) = (Some(tool.name().to_owned()), path.to_owned());
        Self { kind, tool, path, message, fix, severity: kind.usual_severity() }
    }

    /// What the finding is about.
    pub fn kind(&self) -> LintKind {
        self.kind
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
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
