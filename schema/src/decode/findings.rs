//! Problems and repairs: how many are kept, where each is, and how a refusal reads.

use std::{collections::BTreeMap, fmt::Write};

use super::{
    Mismatch, Node, Problem, ProblemKind, Repair, RepairKind,
    template::{Edit, Template, template},
    tree::address,
};
use crate::text::{clip, did_you_mean, only, quote};

/// After this many problems, only those of a new sort are kept, so that one slip repeated in a
/// thousand rows does not hide another.
const ALWAYS_KEPT: usize = 20;
const MAX_KEPT: usize = 40;
/// One message of a check can list the problems of a whole struct.
const MAX_MESSAGE_BYTES: usize = 1500;
const MAX_REFUSAL_BYTES: usize = 3400;

#[derive(Default)]
pub(super) struct Findings {
    problems: Vec<Found>,
    total: usize,
    repairs: Vec<(usize, RepairKind)>,
}

struct Found {
    node: usize,
    /// The address of the part of the schema that was broken.
    rule: usize,
    problem: Problem,
    edit: Option<Edit>,
}

/// What is wrong and, where that is plain, how to mend it.
pub(super) struct Explanation {
    pub message: String,
    pub edit: Option<Edit>,
}

impl Explanation {
    pub fn missing(name: &str, expected: String) -> Self {
        let message = format!("missing; expected {expected}");
        Self { message, edit: Some(Edit::Add(name.to_owned())) }
    }

    pub fn unexpected(node: &Node, expected: String, hint: &str) -> Self {
        let message = format!("expected {expected}, got {node}{hint}");
        Self { message, edit: Some(Edit::Replace(expected)) }
    }

    /// For a value that is none of an enum's `names`.
    pub fn unlisted<'a>(
        node: &Node,
        expected: String,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Self {
        let written = node.as_str().unwrap_or_default();
        // A near spelling can mean the opposite, as "inactive" does, so it is never filled in.
        let Some(meant) = abbreviated(written, names.clone()) else {
            return Self::unexpected(node, expected, &did_you_mean(written, names));
        };
        let hint = format!("; did you mean {}?", quote(meant));
        Self { edit: Some(Edit::Set(meant.to_owned())), ..Self::unexpected(node, expected, &hint) }
    }
}

/// After one of these, a phrase does not mean its first word, as in "delete nothing".
const NEGATIONS: [&str; 8] =
    ["no", "not", "none", "nothing", "never", "nobody", "except", "unless"];

/// The only name that `written` stands for: its first word, as in "business class", or a name that
/// begins with its three letters or its capital initial. A small letter can be a unit, as "m" is.
fn abbreviated<'a>(written: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let written = clip(written.trim(), 128);
    let is_initial = written.len() == 1 && written.starts_with(char::is_uppercase);
    let is_start = written.chars().all(char::is_alphabetic) && (written.len() >= 3 || is_initial);
    let written = written.to_lowercase();
    let words = Vec::from_iter(written.split_whitespace());
    let first_word = words.first().filter(|_| !words.iter().any(|word| NEGATIONS.contains(word)));
    only(names.filter(|name| {
        let name = name.to_lowercase();
        let begins_so = is_start && name.len() > 3 && name.starts_with(&written);
        name == written || first_word == Some(&&*name) || begins_so
    }))
}

impl From<String> for Explanation {
    fn from(message: String) -> Self {
        Self { message, edit: None }
    }
}

impl Findings {
    pub fn count(&self) -> usize {
        self.total
    }

    pub fn problem(
        &mut self,
        node: usize,
        rule: usize,
        kind: ProblemKind,
        explain: impl FnOnce() -> Explanation,
    ) {
        self.total += 1;
        let is_new =
            || !self.problems.iter().any(|old| (old.rule, old.problem.kind) == (rule, kind));
        if self.problems.len() < ALWAYS_KEPT || self.problems.len() < MAX_KEPT && is_new() {
            let Explanation { message, edit } = explain();
            let problem = Problem { kind, message, path: String::new() };
            self.problems.push(Found { node, rule, problem, edit });
        }
    }

    pub fn mismatch(&mut self, Mismatch { kind, message, node, others, .. }: Mismatch) {
        self.problem(node.unwrap_or_default(), 0, kind, || message.into());
        others.into_iter().for_each(|other| self.mismatch(other));
    }

    pub fn repair(&mut self, node: &Node, kind: RepairKind) {
        if self.repairs.len() < MAX_KEPT {
            self.repairs.push((address(node), kind));
        }
    }

    pub fn into_repairs(self, root: &Node) -> Vec<Repair> {
        let paths = paths(root, self.repairs.iter().map(|(node, _)| *node));
        let locate = |(node, kind)| Repair { kind, path: paths[&node].clone() };
        self.repairs.into_iter().map(locate).collect()
    }

    pub fn into_refusal(self, root: &Node) -> Refusal {
        let paths = paths(root, self.problems.iter().map(|found| found.node));
        let edits: Option<Vec<_>> =
            self.problems.iter().map(|found| Some((found.node, found.edit.as_ref()?))).collect();
        let edits = edits.filter(|edits| edits.len() == self.total);
        let template = edits.and_then(|edits| template(root, &edits));
        let locate = |Found { node, mut problem, edit, .. }| {
            problem.path.clone_from(&paths[&node]);
            if let Some(Edit::Add(name)) = &edit {
                Step::Key(name).write(&mut problem.path);
            }
            problem
        };
        let problems = self.problems.into_iter().map(locate).collect();
        Refusal { problems, total: self.total, template }
    }
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl Step<'_> {
    fn write(self, path: &mut String) {
        let is_plain = |key: &str| {
            (1..=60).contains(&key.len())
                && key.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c))
        };
        let _ = match self {
            Self::Index(index) => write!(path, "[{index}]"),
            Self::Key(key) if !is_plain(key) => write!(path, "[{}]", quote(key)),
            Self::Key(key) if path.is_empty() => write!(path, "{key}"),
            Self::Key(key) => write!(path, ".{key}"),
        };
    }
}

/// Finds the paths of a few nodes in one walk, so that checking need not carry a path along.
fn paths(root: &Node, nodes: impl Iterator<Item = usize>) -> BTreeMap<usize, String> {
    fn walk<'a>(node: &'a Node, steps: &mut Vec<Step<'a>>, paths: &mut BTreeMap<usize, String>) {
        if let Some(path) = paths.get_mut(&address(node)) {
            steps.iter().for_each(|step| step.write(path));
            *path = clip(path, 300).into_owned();
        }
        let mut enter = |step, child| {
            steps.push(step);
            walk(child, steps, paths);
            steps.pop();
        };
        match node {
            Node::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| enter(Step::Index(index), item));
            }
            Node::Object(members) => {
                for (key, value) in members {
                    let step = Step::Key(key.as_str().unwrap_or_default());
                    enter(step, key);
                    enter(step, value);
                }
            }
            Node::String(quoted) => {
                if let Some(Ok(parsed)) = quoted.embedded.get().map(Box::as_ref) {
                    walk(&parsed.node, steps, paths);
                }
            }
            _ => {}
        }
    }
    let mut paths: BTreeMap<_, _> = nodes.map(|node| (node, String::new())).collect();
    if !paths.is_empty() {
        walk(root, &mut Vec::new(), &mut paths);
    }
    paths
}

/// Why some text was refused.
pub struct Refusal {
    problems: Vec<Problem>,
    total: usize,
    template: Option<Template>,
}

impl Refusal {
    /// Refuses the arguments if there are problems. Each is a parameter's name, or an empty name for
    /// the whole, and what is wrong with its value.
    pub fn unless_empty(problems: Vec<(&str, String)>) -> Result<(), Self> {
        let problem = |(name, message): (&str, String)| {
            let message = clip(&message.trim().replace('\n', "; "), MAX_MESSAGE_BYTES).into_owned();
            Problem { kind: ProblemKind::Invalid, path: name.to_owned(), message }
        };
        let problems: Vec<_> = problems.into_iter().map(problem).collect();
        let total = problems.len();
        if total == 0 { Ok(()) } else { Err(Self { problems, total, template: None }) }
    }

    pub(super) fn of_whole((kind, message): (ProblemKind, String)) -> Self {
        let problems = vec![Problem { kind, path: String::new(), message }];
        Self { problems, total: 1, template: None }
    }

    /// What the model is told, and the problems in it.
    pub fn into_text_and_problems(self) -> (String, Vec<Problem>) {
        let mut text =
            "Invalid arguments, so the tool did not run. Fix these and call it again:".to_owned();
        let mut left = self.total;
        for line in self.problems.iter().map(|problem| format!("\n- {problem}")) {
            if text.len() + line.len() <= MAX_REFUSAL_BYTES {
                text.push_str(&line);
                left -= 1;
            }
        }
        if left > 0 {
            let _ = write!(text, "\n- and {left} more");
        } else if let Some(Template { text: form, has_gaps }) = &self.template {
            let gaps = if *has_gaps { ", with each <..> filled in" } else { "" };
            let _ = write!(text, "\nCall it again in this form{gaps}: {form}");
        }
        let lacks_value = match &self.template {
            Some(template) => template.has_gaps,
            None => self.problems.iter().any(|problem| problem.kind == ProblemKind::Missing),
        };
        if lacks_value {
            text.push_str(
                "\nDo not guess. If the user did not give a value, ask for it or look it up.",
            );
        }
        (text, self.problems)
    }
}
