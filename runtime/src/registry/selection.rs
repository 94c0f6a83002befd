//! Narrowing and merging registries.

use std::{collections::HashSet, sync::Arc};

use toolwright_schema::text::did_you_mean;

use super::{Registry, Table};
use crate::{
    error::Error,
    tool::{Tool, call::Layer},
};

impl Registry {
    /// The tools for which `keep` holds. No other can be called through the result.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(&Tool) -> bool) -> Self {
        self.with_tools(self.iter().filter(|tool| keep(tool)).cloned().collect())
    }

    /// The tools with this [tag](Tool::tags).
    #[must_use]
    pub fn tagged(&self, tag: &str) -> Self {
        self.filter(|tool| tool.has_tag(tag))
    }

    /// The tools with these names, in this registry's order.
    ///
    /// # Errors
    /// [`ErrorKind::Config`](crate::ErrorKind::Config) if a name is not in the registry.
    pub fn only(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        let mut kept = HashSet::new();
        for name in names {
            let name = name.as_ref();
            let Some(tool) = self.get(name) else {
                let hint = did_you_mean(name, self.iter().map(Tool::name));
                return Err(Error::config(format!("no tool is named `{name}`{hint}")));
            };
            kept.insert(tool.name());
        }
        Ok(self.filter(|tool| kept.contains(tool.name())))
    }

    /// Makes each of its tools [deferred](Tool::deferred). They stay so in a [merge](Self::merge).
    #[must_use]
    pub fn deferred(self) -> Self {
        self.with_tools(self.iter().cloned().map(Tool::deferred).collect())
    }

    /// This registry's tools, then those of `other`.
    ///
    /// The merged tools keep their own state, hooks, approval rules and time limit. This
    /// registry's hooks, rules and other limits apply to them as well, and its state fills their
    /// gaps.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidTool`](crate::ErrorKind::InvalidTool) if a name is in both.
    pub fn merge(self, other: Self) -> Result<Self, Error> {
        self.merge_prefixed("", other)
    }

    /// Like [`merge`](Self::merge), with `prefix` (such as `crm_`) before each name in `other`.
    /// The hooks and rules of `other` still see the old names.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidTool`](crate::ErrorKind::InvalidTool) for an invalid or repeated name.
    pub fn merge_prefixed(self, prefix: impl AsRef<str>, other: Self) -> Result<Self, Error> {
        let adopt = |tool: &Tool| {
            let layer = Layer { scope: other.scope.clone(), name: tool.0.name.clone() };
            tool.clone().with_name(format!("{}{}", prefix.as_ref(), tool.name())).edit(|tool| {
                Arc::make_mut(&mut tool.layers).push(layer);
                tool.timeout = tool.timeout.or(other.limits.timeout);
            })
        };
        let tools = self.iter().cloned().chain(other.iter().map(adopt)).collect();
        Ok(Self { table: Table::checked(tools)?, ..self })
    }

    /// These tools, which must have different names, under this registry's state and limits.
    pub(crate) fn with_tools(&self, tools: Vec<Tool>) -> Self {
        Self { table: Table::of(tools), scope: self.scope.clone(), limits: self.limits }
    }
}
