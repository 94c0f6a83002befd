//! Finds the branch of a union that a value fits, or explains why none does.

use super::{Checker, Fit, Fitted, Verdict, prediction::Reading};
use crate::{
    decode::{Natural, NaturalValue, Node, ProblemKind, findings::Explanation, tree::address},
    shape::{Field, Kind, Object, Shape, Types, Union, expectation},
    text::{clip, did_you_mean, only, quote},
};

/// Whether the field is a tag, and the node has its value.
fn agrees(node: &Node, tag: &Field) -> bool {
    let given = || node.member(&tag.name).and_then(Node::as_str);
    tag.shape.constant().is_some() && given().is_some_and(|name| tag.shape.is_tag_for(name))
}

impl<'a> Checker<'a> {
    pub fn union(&mut self, node: &'a Node, shape: &'a Shape, union: &'a Union) -> Fitted<'a> {
        let was_in_untagged = self.in_untagged;
        self.in_untagged |= union.serde_picks;
        let value = self.chosen_branch(node, shape, union);
        self.in_untagged = was_in_untagged;
        if !union.serde_picks || was_in_untagged || self.trial.is_some() {
            return value;
        }
        let natural = Natural { value: value?, source: node };
        self.prediction.steps = 0;
        self.prediction.read(&natural, shape);
        let Some(left) = self.serde_steps_left.checked_sub(self.prediction.steps) else {
            let message =
                "its forms take too long to tell apart at this depth; nest it less deeply";
            return self.problem(node, union, ProblemKind::Limit, || message.to_owned());
        };
        self.serde_steps_left = left;
        Some(natural.value)
    }

    fn chosen_branch(&mut self, node: &'a Node, shape: &'a Shape, union: &'a Union) -> Fitted<'a> {
        if union.tagged
            && !union.serde_picks
            && let Some(branch) = only(union.branches.iter().filter(|b| self.has_tag_of(node, b)))
        {
            return self.value(node, branch);
        }
        let key = (address(node), address(union));
        let verdict = self.chosen.get(&key).copied().unwrap_or_else(|| self.choose(node, union));
        self.chosen.insert(key, verdict);
        match (verdict, &mut self.trial) {
            (Verdict::Branch(_, fit), Some(so_far)) => *so_far = fit.max(*so_far),
            (_, Some(so_far)) => *so_far = Fit::No,
            (Verdict::Branch(index, _), None) => return self.branch(node, union, index),
            (Verdict::Ambiguous, None) => return self.ambiguous(node, union),
            (Verdict::Nothing, None) => return self.explain(node, shape, union),
        }
        Some(NaturalValue::Null)
    }

    /// Checks the branch that fits. Refuses the value if serde would wrongly take an earlier
    /// branch, or if it also fits another branch of a `oneOf`.
    fn branch(&mut self, node: &'a Node, union: &'a Union, index: usize) -> Fitted<'a> {
        let mut natural =
            Natural { value: self.value(node, &union.branches[index])?, source: node };

        let mut others = union.branches.iter().enumerate().filter(|(at, _)| *at != index);
        let may_fit = |(_, other)| self.prediction.read(&natural, other) != Reading::Refused;
        if union.exclusive && others.any(may_fit) {
            return self.ambiguous(node, union);
        }
        if !union.serde_picks {
            return Some(natural.value);
        }
        let has_default = || {
            natural.any(&|value| {
            matches!(value, NaturalValue::Map(it) if it.absent().any(|field| field.default.is_some()))
        })
        };
        let is_misread = match self.prediction.first(&natural, &union.branches[..index]) {
            Reading::Faithful => has_default(),
            Reading::WithDefault | Reading::Wrong => true,
            Reading::Refused => false,
        };
        if is_misread {
            let error = "would be mistaken for an earlier one of the allowed forms";
            let message = || format!("{node} {error}; use another form");
            return self.problem(node, union, ProblemKind::Invalid, message);
        }
        // If a type's own check refuses the value, serde goes on to a later variant.
        let later = union.branches[index + 1..].iter();
        let readings: Vec<_> = later.map(|later| self.prediction.read(&natural, later)).collect();
        if readings.contains(&Reading::Wrong) {
            self.doubts.misread.push((natural.lasting_address(), address(node)));
        }
        if readings.contains(&Reading::WithDefault)
            || readings.contains(&Reading::Faithful) && has_default()
        {
            self.doubts.other_defaults.push(natural.lasting_address());
            natural.visit_mut(&mut |inner| {
                if let NaturalValue::Map(members) = &mut inner.value {
                    members.in_doubt = true;
                }
            });
        }
        Some(natural.value)
    }

    fn ambiguous(&mut self, node: &Node, union: &Union) -> Fitted<'a> {
        let message =
            || format!("{node} fits more than one of the allowed forms; it must fit exactly one");
        self.problem(node, union, ProblemKind::Invalid, message)
    }

    fn as_object(&self, branch: &'a Shape) -> Option<&'a Object> {
        match &self.schema.resolve(branch).kind {
            Kind::Object(object) | Kind::Positions(object) | Kind::Wrapped(object) => Some(object),
            _ => None,
        }
    }

    fn has_tag_of(&self, node: &Node, branch: &'a Shape) -> bool {
        let first = self.as_object(branch).and_then(|object| object.fields.first());
        first.is_some_and(|field| field.required && agrees(node, field))
    }

    /// How many of the node's members are the branch's tags, its fields, and its fields with a
    /// value of the right type. Two flattened enums give a branch two tags.
    fn likeness(&self, node: &Node, branch: &'a Shape) -> [usize; 3] {
        let Some(object) = self.as_object(branch) else { return [0; 3] };
        let field = |key| {
            let place = object.position_of_key(key).or_else(|| self.learned.position(object, key));
            place.map(|place| &object.fields[place])
        };
        let known = || node.members().filter_map(|(key, value)| Some((field(key)?, value)));
        let typed =
            known().filter(|(it, value)| self.schema.types(&it.shape).overlaps(value.types()));
        [object.fields.iter().filter(|it| agrees(node, it)).count(), known().count(), typed.count()]
    }

    /// The first branch that fits exactly, as serde chooses. Failing that, the only one that fits
    /// after repairs.
    fn choose(&mut self, node: &'a Node, union: &'a Union) -> Verdict {
        let (mut exact, mut repaired) = (Vec::new(), Vec::new());
        for (index, branch) in union.branches.iter().enumerate() {
            // Where some branch takes strings, a string is never read as quoted JSON.
            if node.as_str().is_some() && !self.schema.types(branch).contains(Types::STRING) {
                continue;
            }
            match self.fit(node, branch) {
                Fit::Exact if !union.exclusive => return Verdict::Branch(index, Fit::Exact),
                Fit::Exact => exact.push(index),
                Fit::Repaired => repaired.push(index),
                Fit::No => {}
            }
        }
        match (&exact[..], &repaired[..]) {
            ([index], _) => Verdict::Branch(*index, Fit::Exact),
            ([], [index]) => Verdict::Branch(*index, Fit::Repaired),
            ([], []) => Verdict::Nothing,
            _ => Verdict::Ambiguous,
        }
    }

    /// Reports the problems under the branch that was plainly meant, or else lists the branches.
    fn explain(&mut self, node: &'a Node, shape: &'a Shape, union: &'a Union) -> Fitted<'a> {
        let same_type = |branch: &&Shape| self.schema.types(branch).overlaps(node.types());
        let candidates: Vec<_> = union.branches.iter().filter(same_type).collect();
        let tags = candidates.iter().map(|branch| self.as_object(branch)?.tag());
        let tags: Option<Vec<_>> = tags.collect();
        let tags = tags.filter(|tags| tags.windows(2).all(|pair| pair[0].0 == pair[1].0));
        let score =
            |branch: &&'a Shape| (self.has_tag_of(node, branch), self.likeness(node, branch));
        let best = candidates.iter().map(score).max();
        if let Some(tags @ [(name, _), _, ..]) = tags.as_deref()
            && best.is_some_and(|(has_tag, _)| !has_tag)
        {
            let values = || tags.iter().map(|(_, value)| *value);
            let listed =
                || clip(&values().map(quote).collect::<Vec<_>>().join(", "), 400).into_owned();
            return match node.member(name) {
                Some(tag) => self.problem(tag, union, ProblemKind::Invalid, || {
                    Explanation::unlisted(tag, format!("one of {}", listed()), values())
                }),
                None => self.problem(node, union, ProblemKind::Missing, || {
                    Explanation::missing(name, format!("one of {}", listed()))
                }),
            };
        }
        let problems = self.findings.count();
        if let Some(meant) =
            only(candidates.iter().copied().filter(|branch| Some(score(branch)) == best))
        {
            self.value(node, meant);
        }
        if self.findings.count() > problems {
            return None;
        }
        let first_names = || {
            candidates.iter().filter_map(|b| Some(self.as_object(b)?.fields.first()?.name.as_str()))
        };
        let unknown =
            only(node.members()).filter(|(key, _)| first_names().all(|name| name != *key));
        let hint = unknown.map(|(key, _)| did_you_mean(key, first_names())).unwrap_or_default();
        let schema = self.schema;
        self.problem(node, shape, ProblemKind::Invalid, || {
            Explanation::unexpected(node, expectation(schema, shape), &hint)
        })
    }
}
