//! From a registry to its saved form.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde_json::Value;
use toolwright_schema::{
    diff::{Node, validator_source},
    shape::Shape,
};

use super::stored::{StoredCallbacks, StoredLimits, StoredRegistry, StoredTool, VERSION};
use crate::{
    message::Trust,
    registry::Registry,
    tool::{Tool, call::Scope},
};

pub(super) fn registry(registry: &Registry) -> StoredRegistry {
    let limits = registry.limits;
    StoredRegistry {
        version: VERSION,
        limits: StoredLimits {
            max_argument_bytes: limits.decoding.max_bytes as u64,
            max_argument_depth: limits.decoding.max_depth as u64,
            max_calls_per_turn: limits.calls_per_turn as u64,
            max_concurrency: limits.concurrency.into(),
            max_result_bytes: limits.result_bytes as u64,
            repairs: limits.decoding.repairs,
            timeout: limits.timeout.map(duration),
        },
        tools: registry.iter().map(|one| tool(registry, one)).collect(),
        callbacks: callbacks([&*registry.scope]),
    }
}

/// As [`registry`], with each name in `earlier` that is now an alias which serde does not list.
pub(super) fn registry_after(now: &Registry, earlier: &StoredRegistry) -> StoredRegistry {
    let mut stored = registry(now);
    for (tool, stored) in now.iter().zip(&mut stored.tools).filter(|(_, it)| !it.dynamic) {
        let old = earlier.tools.iter().find(|old| old.name == stored.name && *old != stored);
        let Some(Ok(old)) = old.map(StoredTool::schema) else { continue };
        let names = BTreeSet::from_iter(old.shapes().flat_map(Shape::fields).map(|it| &*it.name));
        let mut schema = tool.0.body.natural.clone();
        schema.add_aliases_among(&Vec::from_iter(names), &|input| tool.0.body.try_input(input));
        (stored.arguments, stored.definitions) = Node::of(&schema);
    }
    stored
}

fn tool(registry: &Registry, tool: &Tool) -> StoredTool {
    let body = &tool.0.body;
    let (arguments, definitions) = Node::of(&body.natural);
    let (returns, return_definitions) = tool.result_schema().as_ref().map(Node::of).unzip();
    StoredTool {
        name: tool.name().to_owned(),
        description: tool.description().to_owned(),
        tags: tool.0.tags.clone(),
        confirm: tool.always_needs_approval(),
        approval_rules: registry.count_guards(tool, false),
        guards: registry.count_guards(tool, true),
        guard_names: tool.0.typed_guards.iter().map(|guard| guard.name.to_owned()).collect(),
        callbacks: callbacks(tool.0.layers.iter().map(|layer| &*layer.scope)),
        choices: tool.0.choices.iter().map(|(path, _)| path.clone()).collect(),
        grounded: tool.0.grounded.iter().cloned().collect(),
        bound: tool.bound_paths().map(str::to_owned).collect(),
        value_sources: value_sources(tool),
        checks: checks(tool),
        trusted: tool.0.trust == Trust::Trusted,
        preview: tool.0.preview.is_some() || tool.0.has_typed_preview,
        read_only: tool.is_read_only(),
        non_destructive: tool.is_non_destructive(),
        exclusive: tool.is_exclusive(),
        answered_later: tool.is_answered_later(),
        timeout: tool.0.timeout.map(duration),
        max_result_bytes: tool.0.max_result_bytes.map(|bytes| bytes as u64),
        dynamic: !body.natural.derived,
        arguments,
        definitions,
        computed_defaults: by_name(&tool.0.signature_notes.computed_defaults),
        adapters: by_name(&tool.0.signature_notes.adapters),
        validator: validator_source(&body.natural).map(sorted),
        examples: tool.0.examples.valid.iter().map(sorted).collect(),
        returns,
        return_definitions: return_definitions.unwrap_or_default(),
    }
}

fn callbacks<'a>(scopes: impl IntoIterator<Item = &'a Scope>) -> StoredCallbacks {
    scopes.into_iter().fold(StoredCallbacks::default(), |so_far, scope| StoredCallbacks {
        hooks: so_far.hooks + scope.hooks.len(),
        approval: so_far.approval || scope.approver.is_some(),
    })
}

fn value_sources(tool: &Tool) -> BTreeMap<String, String> {
    let mut sources = by_name(&tool.0.signature_notes.choices);
    let bindings = tool.0.bindings.iter().flat_map(|bindings| &bindings.list);
    sources.extend(bindings.map(|binding| (binding.path.clone(), binding.source.to_owned())));
    sources
}

fn checks(tool: &Tool) -> BTreeMap<String, BTreeSet<String>> {
    let mut checks: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for &(name, code) in &tool.0.signature_notes.checks {
        checks.entry(name.to_owned()).or_default().insert(code.to_owned());
    }
    checks
}

fn by_name(code: &[(&str, &str)]) -> BTreeMap<String, String> {
    code.iter().map(|&(name, code)| (name.to_owned(), code.to_owned())).collect()
}

fn duration(limit: Duration) -> String {
    humantime::format_duration(limit).to_string()
}

/// So that the text is the same with and without serde_json's `preserve_order`.
fn sorted(value: &Value) -> Value {
    let mut value = value.clone();
    value.sort_all_objects();
    value
}
