//! What a registry supplies to its calls: state, hooks, and who approves.

use std::{
    any::{Any, TypeId},
    fmt,
    sync::Arc,
};

use serde_json::Value;

use super::{
    Call, Need, Registry, Tool, Work,
    approval::{Approver, Rule},
};
use crate::{Error, ErrorKind, Outcome};

pub(super) type Hook = Arc<dyn Fn(Call, Next) -> Work + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Scope {
    states: Vec<(TypeId, Arc<dyn Any + Send + Sync>)>,
    /// Innermost first.
    pub hooks: Vec<Hook>,
    pub rules: Vec<Rule>,
    pub approver: Option<Approver>,
    /// Its rules are about one tool's own arguments, and so not about a sub-agent's inner calls.
    pub of_one_tool: bool,
    /// In a sub-agent, the scope of its caller.
    parent: Option<Arc<Scope>>,
}

/// A scope, and the name by which its hooks and rules know the tool.
#[derive(Clone)]
pub(super) struct Layer {
    pub scope: Arc<Scope>,
    pub name: Arc<str>,
}

impl Scope {
    pub fn state(&self, id: TypeId) -> Option<&(dyn Any + Send + Sync)> {
        self.states.iter().find(|(own, _)| *own == id).map(|(_, state)| &**state)
    }

    /// The scopes that apply to a call of `tool`, innermost first.
    #[inline]
    pub fn around<'a>(&'a self, tool: Option<&'a Tool>) -> impl Iterator<Item = &'a Self> {
        let layers = tool.map_or(&[][..], |tool| &tool.0.layers);
        layers
            .iter()
            .map(|layer| &*layer.scope)
            .chain(std::iter::successors(Some(self), |scope| scope.parent.as_deref()))
    }
}

/// The rest of a call, as a [hook](Registry::wrap) sees it.
pub struct Next {
    pub(super) work: Work,
    pub(super) arguments: Option<Arc<Value>>,
}

impl Next {
    /// The validated arguments as natural JSON, or `None` if the name or arguments were refused.
    pub fn arguments(&self) -> Option<&Value> {
        self.arguments.as_deref()
    }

    /// Runs the inner hooks and the tool, or gives the refusal.
    pub async fn run(self) -> Outcome {
        self.work.await
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

impl Registry {
    /// Supplies the value of `#[state] x: &T`, found by its exact type.
    ///
    /// It replaces that type on this clone alone, so per-user state is
    /// `registry.clone().with_state(user)`.
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(mut self, state: T) -> Self {
        let states = &mut Arc::make_mut(&mut self.scope).states;
        states.retain(|(id, _)| *id != TypeId::of::<T>());
        states.push((TypeId::of::<T>(), Arc::new(state)));
        self
    }

    /// Checks that every tool's `#[state]` is supplied.
    ///
    /// # Errors
    /// [`ErrorKind::MissingState`], naming each tool and type.
    pub fn check(&self) -> Result<(), Error> {
        let explain = |(tool, need): (&Tool, Need)| missing_state(tool.name(), need.type_name);
        let missing: Vec<_> = self.missing().map(explain).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::new(ErrorKind::MissingState, missing.join("\n")))
    }

    pub(crate) fn missing(&self) -> impl Iterator<Item = (&Tool, Need)> {
        let needs = self.iter().flat_map(|tool| tool.0.needs.iter().map(move |need| (tool, *need)));
        needs.filter(|(tool, need)| {
            self.scope.around(Some(tool)).all(|scope| scope.state(need.id).is_none())
        })
    }

    /// Wraps every call, refused ones too: for audit, authorisation, or rewriting errors.
    ///
    /// A hook runs after approval and before the result is cut to size. The hook added first is
    /// the outermost.
    ///
    /// ```
    /// use toolwright::{OutcomeKind, Registry};
    ///
    /// let registry = Registry::new([])?.wrap(|call, next| async move {
    ///     let outcome = next.run().await;
    ///     if outcome.kind() == OutcomeKind::Failed {
    ///         eprintln!("{} failed: {}", call.name(), outcome.text());
    ///         return outcome.with_text("The service is unavailable.");
    ///     }
    ///     outcome
    /// });
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    #[must_use]
    pub fn wrap<F, R>(mut self, hook: F) -> Self
    where
        F: Fn(Call, Next) -> R + Send + Sync + 'static,
        R: Future<Output = Outcome> + Send + 'static,
    {
        let hook: Hook = Arc::new(move |call, next| Box::pin(hook(call, next)));
        Arc::make_mut(&mut self.scope).hooks.insert(0, hook);
        self
    }

    /// This registry as a sub-agent's: inside the state, hooks and approval of `caller`.
    #[cfg(feature = "agent")]
    pub(crate) fn inheriting(mut self, caller: &Call) -> Self {
        let own = Arc::make_mut(&mut self.scope);
        // The first of a type is found, so the caller's user comes before any default here.
        let inherited = caller.scopes().flat_map(|scope| scope.states.iter().cloned());
        let mut seen = std::collections::HashSet::new();
        own.states =
            inherited.chain(own.states.drain(..)).filter(|(id, _)| seen.insert(*id)).collect();
        let (layers, mut parent) = caller.layers_and_scope();
        for Layer { scope, .. } in layers.iter().rev().filter(|layer| !layer.scope.of_one_tool) {
            parent = Arc::new(Scope { parent: Some(parent), ..Scope::clone(scope) });
        }
        own.parent = Some(parent);
        self
    }
}

pub(super) fn missing_state(tool: &str, type_name: &str) -> String {
    format!("tool `{tool}` needs state of type `{type_name}`; supply it with `with_state`")
}
