//! Finds what would go wrong, or less well, with a set of tools.

use std::fmt;

use toolwright_schema::{RefusedType, shape::Shape, text::did_you_mean};

use super::{LintKind, Severity, likeness::earlier_twins};
use crate::{
    formats::Format,
    registry::{Registry, definitions::Definition},
    tool::{Inner, Tool},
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
        let twins = earlier_twins(tools).into_iter().map(|twin| twin.map(|place| &tools[place]));
        for ((tool, definition), twin) in self.iter().zip(&self.definitions(format)).zip(twins) {
            let own = function_lints(tool)
                .into_iter()
                .chain(self.unguarded_inputs(tool))
                .chain(definition_lints(tool, definition, format, twin));
            lints.extend(own.map(|lint| Lint { tool: Some(tool.name().to_owned()), ..lint }));
        }
        lints
    }

    fn unguarded_inputs(&self, tool: &Tool) -> impl Iterator<Item = Lint> {
        let guards = self.count_guards(tool, true) + self.count_guards(tool, false);
        let is_exposed = guards == 0 && !tool.is_read_only() && !tool.always_needs_approval();
        let Inner { choices, grounded, signature_notes: notes, body, .. } = &*tool.0;
        let fix =
            "add a `guard` or `confirm`, or give it a `pattern`, `check`, `choices` or `grounded`";
        let judged = choices.iter().map(|it| &*it.0).chain(grounded.iter().map(String::as_str));
        let judged = Vec::from_iter(judged.chain(notes.checks.iter().map(|it| it.0)));
        let open = body.natural.open_inputs(&notes.paths, &judged).into_iter();
        open.filter(move |_| is_exposed).map(move |(path, what)| {
            Lint::new(LintKind::UnguardedInput, &path, &format!("a model can pass {what}"), fix)
        })
    }
}

/// What is wrong with a tool as this format defines it. `twin` is an earlier tool that reads like
/// it.
fn definition_lints(
    tool: &Tool,
    of: &Definition,
    format: Format,
    twin: Option<&Tool>,
) -> Vec<Lint> {
    let mut lints = Vec::new();
    if let Some(not_strict) = &of.not_strict {
        let fix = match not_strict.fits_alone {
            true => "offer fewer tools, or put the ones that most need to be strict first",
            false => {
                "split the tool or simplify its types; the decoder checks its calls either way"
            }
        };
        let message = format!("not strict, because {}", not_strict.reason);
        lints.push(Lint::new(LintKind::NotStrict, "", &message, fix));
    }
    if tool.description().trim().is_empty() {
        let fix = "say what it does and when to use it";
        lints.push(Lint::new(LintKind::NoDescription, "", "it has no description", fix));
    }
    if let Some(twin) = twin.map(Tool::name) {
        let fix = "merge them, or say in each description when to use it and not the other";
        lints.push(Lint::new(LintKind::Alike, "", &format!("it reads much like `{twin}`"), fix));
    }
    for (path, rule) in &tool.0.body.rendered(format).described {
        let message = format!("only the decoder enforces \"{rule}\"; the model is told in words");
        let fix = "none is needed; a call that breaks it is refused, and the model tries again";
        lints.push(Lint::new(LintKind::DecoderOnly, path, &message, fix));
    }
    lints
}

/// What a `#[tool]` function does badly, in any format.
fn function_lints(tool: &Tool) -> Vec<Lint> {
    let (notes, schema) = (&tool.0.signature_notes, &tool.0.body.natural);
    let mut lints = Vec::new();
    for name in &notes.unknown_in_docs {
        let hint = did_you_mean(name, schema.root_fields().map(|field| field.name.as_str()));
        let message = format!("its docs describe `{name}`, which is not a parameter{hint}");
        let fix = "correct the name, or remove the entry";
        lints.push(Lint::new(LintKind::UnknownParameterInDocs, "", &message, fix));
    }
    let has_struct =
        schema.root_fields().any(|it| it.required && schema.resolve(&it.shape).is_struct());
    if let Some(name) = notes.lone_parameter.filter(|_| has_struct) {
        let message = "the only parameter is a struct, so the model must nest every argument in it";
        lints.push(Lint::new(LintKind::LoneStruct, name, message, "mark it `#[arg(flatten)]`"));
    }
    for RefusedType { path, noun, is_unavoidable } in
        schema.refused_types(&|it| tool.0.body.try_input(it))
    {
        let message = format!("the schema asks for {noun}, and serde refuses that type");
        let fix = "use an adapter from `toolwright::with`, or give `deserialize_with` a matching `#[schemars(with = ..)]`";
        let lint = Lint::new(LintKind::SchemaMismatch, &path, &message, fix);
        lints.push(if is_unavoidable { Lint { severity: Severity::Error, ..lint } } else { lint });
    }
    for name in schema.undescribed_fields() {
        let fix = "say what it holds, with its unit, in a doc comment on the parameter";
        lints.push(Lint::new(LintKind::NoParameterDescription, name, "it has no description", fix));
    }
    for path in schema.bare_numbers() {
        let message = "the model sees this enum as bare numbers";
        let fix =
            "say in its description what each number means, or name them with `x-enum-varnames`";
        lints.push(Lint::new(LintKind::BareNumbers, &path, message, fix));
    }
    if tool
        .result_schema()
        .is_some_and(|result| result.root.with_descendants().any(Shape::is_bytes))
    {
        let message = "its result has bytes, which the model reads as a list of numbers";
        let fix =
            "return text with `String::from_utf8_lossy`, an image with `Output::image`, or Base64";
        lints.push(Lint::new(LintKind::BytesResult, "", message, fix));
    }
    lints
}

fn count_lint(count: usize, format: Format) -> Option<Lint> {
    let fix = "narrow the registry, route with `Agent::route`, or split it among sub-agents";
    if let Some(most) = format.spec().max_tools.filter(|most| count > *most) {
        let message = format!("{count} tools, and the provider takes {most}");
        return Some(Lint::new(LintKind::ProviderLimit, "", &message, fix));
    }
    let message = format!("{count} tools, and models choose best among {MANY_TOOLS} or fewer");
    (count > MANY_TOOLS).then(|| Lint::new(LintKind::TooManyTools, "", &message, fix))
}

impl Lint {
    fn new(kind: LintKind, path: &str, message: &str, fix: &'static str) -> Self {
        let (path, message) = (path.to_owned(), message.to_owned());
        Self { kind, tool: None, path, message, fix, severity: kind.usual_severity() }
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
