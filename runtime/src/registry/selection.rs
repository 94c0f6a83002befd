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

    /// Changes the tool with this name, and keeps the state, hooks and limits. Use it for tools that
    /// come in a registry, such as those of an MCP server.
    ///
    /// ```
    /// # fn example(crm: toolwright::Registry) -> Result<(), toolwright::Error> {
    /// let crm = crm.configure("send_mail", |tool| tool.bind("tenant_id", 7).grounded("to"))?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// Those of [`only`](Self::only) and of [`new`](Self::new).
    pub fn configure(self, name: &str, change: impl FnOnce(Tool) -> Tool) -> Result<Self, Error> {
        self.only([name])?;
        let mut tools = self.table.tools.clone();
        let tool = &mut tools[self.table.places[name]];
        *tool = change(tool.clone());
        Ok(Self { table: Table::checked(tools)?, ..self })
    }

    /// Makes each of its tools [deferred](Tool::deferred). They stay so in a [merge](Self::merge).
    #[must_use]
    pub fn deferred(self) -> Self {
        self.with_tools(self.iter().cloned().map(Tool::deferred).collect())
    }

    /// This registry's tools, then those of `other`.
    ///
    /// The merged tools keep their own state, hooks, guards and time limit. This
    /// registry's hooks, guards and other limits apply to them as well, and its state fills their
    /// gaps.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidTool`](crate::ErrorKind::InvalidTool) if a name is in both.
    pub fn merge(self, other: Self) -> Result<Self, Error> {
        self.merge_prefixed("", other)
    }

    /// Like [`merge`](Self::merge), with `prefix` (such as `crm_`) before each name in `other`.
    /// The hooks and guards of `other` still see the old names.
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
        Self { table: Table::of(tools), ..self.clone() }
    }
}
