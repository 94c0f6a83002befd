//! Checks a tree against a shape, repairs what has one reading, and undoes the wire forms.

mod object;
mod prediction;
mod scalar;
mod union;

use std::collections::{HashMap, HashSet};

use self::prediction::{Prediction, step_limit};
use super::{
    DecodeSettings, Natural, NaturalValue, Node, ProblemKind, RepairKind,
    ask::{
        aliases::strangers::{Learned, Stranger},
        dropped::Droppable,
        merged::{Doubt, Seen},
    },
    findings::{Explanation, Findings},
    tree::{Flaw, Quoted, address},
};
use crate::shape::{ANY, Kind, List, Schema, Shape, Types, expectation};

/// Where serde may read the arguments otherwise than the checker did. Only decoding can tell.
#[derive(Default)]
pub(super) struct Doubts<'a> {
    /// A later untagged variant would take this node, and drop a property or break a constraint.
    /// The second address is where to say so.
    pub misread: Vec<(usize, usize)>,
    /// A later untagged variant would take this node, with other defaults.
    pub other_defaults: Vec<usize>,
    /// The parts that were given and may be dropped, each once.
    pub droppable: Vec<Droppable<'a>>,
    /// The keys and the items of sets that may be merged or rounded.
    pub entries: Vec<Doubt<'a>>,
    /// The keys that may be aliases.
    pub strangers: Vec<Stranger<'a>>,
    /// One of them was accepted as the key of a map, and serde may fill a field with it.
    pub has_accepted_stranger: bool,
}

/// Checks a tree. The natural value is meaningless if the findings have a problem.
pub(super) fn check<'a>(
    root: &'a Node,
    shape: &'a Shape,
    schema: &'a Schema,
    settings: DecodeSettings,
    bytes: usize,
    learned: &'a Learned,
) -> (Natural<'a>, Findings, Doubts<'a>) {
    let mut checker = Checker {
        schema,
        settings,
        learned,
        findings: Findings::default(),

        doubts: Doubts::default(),
        trial: None,
        in_untagged: false,
        chosen: HashMap::new(),

        prediction: Prediction {
            schema,
            learned,
            strangers: Vec::new(),
            known: HashMap::new(),
            steps: 0,
        },
        serde_steps_left: step_limit(bytes),
    };
    let natural = checker.check(root, shape);
    checker.doubts.has_accepted_stranger |= !checker.prediction.strangers.is_empty();
    checker.doubts.strangers.append(&mut checker.prediction.strangers);
    (natural, checker.findings, checker.doubts)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Repaired,
    No,
}

/// Which branch of a union a node fits.
#[derive(Clone, Copy)]
enum Verdict {
    Branch(usize, Fit),
    Ambiguous,
    Nothing,
}

/// A value that fits its shape, or `None` after a problem has been reported.
type Fitted<'a> = Option<NaturalValue<'a>>;

struct Checker<'a> {
    schema: &'a Schema,
    settings: DecodeSettings,
    learned: &'a Learned,
    findings: Findings,
    doubts: Doubts<'a>,
    /// While a branch is only being tried, how well it fits so far. Nothing is reported then.
    trial: Option<Fit>,
    /// Inside a variant of an untagged enum, where serde hides its errors.
    in_untagged: bool,
    /// The verdict for each node under each union, which keeps nested unions linear.
    chosen: HashMap<(usize, usize), Verdict>,

    prediction: Prediction<'a>,
    /// How much more work serde may be given to find untagged variants.
    serde_steps_left: u64,
}

impl<'a> Checker<'a> {
    fn check(&mut self, node: &'a Node, shape: &'a Shape) -> Natural<'a> {
        let value = if self.trial == Some(Fit::No) { None } else { self.value(node, shape) };
        Natural { value: value.unwrap_or(NaturalValue::Null), source: node }
    }

    fn value(&mut self, node: &'a Node, shape: &'a Shape) -> Fitted<'a> {
        if let Some(inner) = self.unquoted(node, shape) {
            return self.value(inner, shape);
        }
        match (&shape.kind, node) {
            (_, Node::Null) if shape.nullable => Some(NaturalValue::Null),
            (Kind::Ref(_), _) => self.value(node, self.schema.resolve(shape)),
            (Kind::Any, _) => self.any(node, shape),
            (Kind::Union(union), _) => self.union(node, shape, union),
            (Kind::Boolean, Node::Bool(value)) => Some(NaturalValue::Bool(*value)),
            (Kind::Integer(range), _) => self.integer(node, shape, range),
            (Kind::Number(range), _) => self.number(node, shape, range),
            (Kind::String(rules), Node::String(quoted)) if rules.admits(&quoted.text) => {
                Some(NaturalValue::Str(&quoted.text))
            }
            (Kind::Decimal(rules), _) => self.decimal(node, shape, rules),
            (Kind::Choice(choices), _) => self.choice(node, shape, choices),
            (Kind::List(list), Node::Array(_)) => {
                Some(NaturalValue::Seq(self.list(node, shape, list)))
            }
            (Kind::Tuple(shapes), Node::Array(items)) if items.len() == shapes.len() => {
                self.tuple(node, shapes.iter())
            }
            (Kind::Object(object), Node::Object(_)) => {
                Some(NaturalValue::Map(Box::new(self.object(node, shape, object))))
            }

            (Kind::JsonText(inner), Node::String(quoted)) => {
                self.json_text(node, quoted, shape, inner)
            }
            (Kind::JsonText(inner), _)
                if self.schema.types(inner).overlaps(node.types()) && self.natural_form(node) =>
            {
                self.value(node, inner)
            }
            (Kind::Entries(list), Node::Array(_)) => self.entries(node, shape, list),
            (Kind::Entries(list), Node::Object(_)) if self.natural_form(node) => {
                self.natural_map(node, shape, list.length)
            }
            (Kind::Positions(object), Node::Object(_)) => self.positions(node, shape, object),
            (Kind::Positions(object), Node::Array(items))
                if items.len() == object.fields.len() && self.natural_form(node) =>
            {
                self.tuple(node, object.fields.iter().map(|field| &field.shape))
            }
            (Kind::Wrapped(object), _) => self.wrapped(node, shape, object),
            _ => self.mismatch(node, shape),
        }
    }

    /// The JSON inside a string, if the shape takes no string but may take that JSON.
    fn unquoted(&mut self, node: &'a Node, shape: &Shape) -> Option<&'a Node> {
        let Node::String(quoted) = node else { return None };
        let types = self.schema.types(shape);
        if !self.settings.repairs || types.contains(Types::STRING) {
            return None;
        }
        let parsed = quoted.embedded(true).as_ref().ok()?;
        let fits = match &parsed.node {
            Node::Array(_) | Node::Object(_) => types.overlaps(Types::CONTAINER),
            _ if quoted.text.trim().len() != quoted.text.len() => false,
            Node::Null => shape.nullable,
            scalar => types.overlaps(scalar.types()),
        };
        (fits && self.repair(node, RepairKind::Quoted)).then_some(&parsed.node)
    }

    fn json_text(
        &mut self,
        node: &'a Node,
        quoted: &'a Quoted,
        shape: &Shape,
        inner: &'a Shape,
    ) -> Fitted<'a> {
        let flaw = match quoted.embedded(self.settings.repairs) {
            Ok(parsed) => {
                if parsed.escaped {
                    self.repair(node, RepairKind::ControlCharacter);
                }
                return self.value(&parsed.node, inner);
            }
            Err(flaw) => flaw,
        };
        // Words that do not even begin like JSON can only be meant as a string.
        if !quoted.text.trim_start().starts_with(['{', '[', '"']) {
            let is_string =
                self.schema.types(inner).contains(Types::STRING) && self.natural_form(node);
            return if is_string { self.value(node, inner) } else { self.mismatch(node, shape) };
        }
        let (kind, message) = match flaw {
            Flaw::Trailing => (ProblemKind::Syntax, "more text follows the JSON value".to_owned()),
            flaw => flaw.explain(self.settings),
        };
        self.problem(node, shape, kind, || message)
    }

    fn any(&mut self, node: &'a Node, shape: &'a Shape) -> Fitted<'a> {
        Some(match node {
            Node::Null => NaturalValue::Null,
            Node::Bool(value) => NaturalValue::Bool(*value),
            Node::Integer(_) | Node::Number(_) => return self.any_number(node, shape),
            Node::String(quoted) => NaturalValue::Str(&quoted.text),
            Node::Array(_) => self.tuple(node, std::iter::repeat(&ANY))?,
            Node::Object(members) => self.map(members, (&ANY, &ANY)),
        })
    }

    fn list(&mut self, node: &'a Node, shape: &Shape, list: &'a List) -> Vec<Natural<'a>> {
        let items = node.items();
        if !list.length.admits(items.len()) {
            self.mismatch(node, shape);
        }
        let (mut checked, mut seen) = (Vec::with_capacity(items.len()), HashSet::new());
        let mut spellings = Seen::default();
        for (item, item_shape) in items.iter().zip(list.positions()) {
            let problems = self.findings.count();
            let natural = self.check(item, item_shape);
            // A trial does not build the values under a union, so it cannot compare them.
            let comparable = self.trial.is_none() && problems == self.findings.count();
            if list.unique && comparable && !seen.insert(natural.identity(self.schema.derived)) {
                let message = || format!("{item} is already in the array; list each item once");
                self.problem(item, list, ProblemKind::Repeated, message);
            } else if list.unique && comparable && self.schema.derived {
                spellings.add(address(list), &natural, &mut self.doubts.entries);
            }
            checked.push(natural);
        }
        checked
    }

    fn tuple(&mut self, node: &'a Node, shapes: impl Iterator<Item = &'a Shape>) -> Fitted<'a> {
        let items = node.items().iter().zip(shapes).map(|(item, shape)| self.check(item, shape));
        Some(NaturalValue::Seq(items.collect()))
    }

    /// How well `node` fits `shape`, with nothing reported.
    fn fit(&mut self, node: &'a Node, shape: &'a Shape) -> Fit {
        let outer = self.trial.replace(Fit::Exact);
        self.value(node, shape);
        std::mem::replace(&mut self.trial, outer).unwrap_or(Fit::No)
    }

    /// Records a repair, unless repairs are off.
    fn repair(&mut self, node: &Node, kind: RepairKind) -> bool {
        match &mut self.trial {
            _ if !self.settings.repairs => return false,
            Some(fit) => *fit = Fit::Repaired.max(*fit),
            None => self.findings.repair(node, kind),
        }
        true
    }

    fn natural_form(&mut self, node: &Node) -> bool {
        self.repair(node, RepairKind::NaturalForm)
    }

    /// Reports that `node` breaks `rule`, which is a part of the schema.
    fn problem<R, E: Into<Explanation>>(
        &mut self,
        node: &Node,
        rule: &R,
        kind: ProblemKind,
        explain: impl FnOnce() -> E,
    ) -> Fitted<'a> {
        match &mut self.trial {
            Some(fit) => *fit = Fit::No,
            None => self.findings.problem(address(node), address(rule), kind, || explain().into()),
        }
        None
    }

    fn mismatch(&mut self, node: &Node, shape: &Shape) -> Fitted<'a> {
        let schema = self.schema;
        // JSON sent as a string may be refused for how it is written, and not for being a string.
        if let Node::String(quoted) = node
            && let Some(Err(flaw @ (Flaw::TooDeep | Flaw::CutOff))) =
                quoted.embedded.get().map(Box::as_ref)
            && quoted.text.starts_with(['{', '['])
        {
            let (kind, message) = flaw.explain(self.settings);
            return self.problem(node, shape, kind, || {
                format!("expected {}, got a string in which {message}", expectation(schema, shape))
            });
        }
        let explain = || Explanation::unexpected(node, expectation(schema, shape), "");
        self.problem(node, shape, ProblemKind::Invalid, explain)
    }
}
