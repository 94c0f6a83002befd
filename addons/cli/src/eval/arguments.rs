//! Reads decoded arguments beside their schema, so that equal calls compare as equal.

use serde_json::Value;
use toolwright::{Format, Registry};

/// A tool's schema in natural JSON.
pub(super) struct Schema(Value);

impl Schema {
    pub fn of(tools: &Registry, name: &str) -> Option<Self> {
        Some(Self(tools.only([name]).ok()?.definitions(Format::Mcp).iter().next()?.schema()))
    }

    /// The result of a dry run, with the items of each set in one order.
    pub fn arguments(&self, dry_run: &str) -> Option<Value> {
        let mut arguments = serde_json::from_str(dry_run).ok()?;
        self.sort_sets(&mut arguments, vec![&self.0]);
        Some(arguments)
    }

    /// Whether a path such as `items.note` can lead to an argument.
    pub fn has(&self, path: &str) -> bool {
        let mut schemas = vec![&self.0];
        for name in path.split('.') {
            let mut forms = self.forms(schemas);
            forms.extend(self.forms(forms.iter().filter_map(|form| form.get("items")).collect()));
            schemas = forms.into_iter().filter_map(|form| property(form, name)).collect();
        }
        // Arguments of several forms are inside this property, and a dry run gives them without it.
        !schemas.is_empty() || self.0["properties"].get("arguments").is_some()
    }

    fn sort_sets<'a>(&'a self, value: &mut Value, schemas: Vec<&'a Value>) {
        let forms = self.forms(schemas);
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    self.sort_sets(
                        member,
                        forms.iter().filter_map(|form| property(form, name)).collect(),
                    );
                }
            }
            Value::Array(items) => {
                for item in items.iter_mut() {
                    self.sort_sets(
                        item,
                        forms.iter().filter_map(|form| form.get("items")).collect(),
                    );
                }
                if forms.iter().any(|form| form["uniqueItems"] == true) {
                    items.sort_by_cached_key(Value::to_string);
                }
            }
            _ => {}
        }
    }

    /// The schemas, with all that their unions and references lead to.
    fn forms<'a>(&'a self, mut waiting: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut forms: Vec<&Value> = Vec::new();
        while let Some(schema) = waiting.pop() {
            if !forms.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                forms.push(schema);
                waiting.extend(
                    ["anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array()).flatten(),
                );
                waiting.extend(
                    schema["$ref"].as_str().and_then(|to| self.0.pointer(to.strip_prefix('#')?)),
                );
            }
        }
        forms
    }
}

fn property<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    let other = || schema.get("additionalProperties").filter(|other| **other != false);
    schema["properties"].get(name).or_else(other)
}

/// Removes what lies at a path such as `items.note`, in every item of a list on the way.
pub(super) fn remove(value: &mut Value, path: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove(item, path)),
        Value::Object(members) => {
            members.remove(path);
            if let Some((name, rest)) = path.split_once('.')
                && let Some(member) = members.get_mut(name)
            {
                remove(member, rest);
            }
        }
        _ => {}
    }
}
