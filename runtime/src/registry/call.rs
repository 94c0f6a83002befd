use std::{
    any::{Any, TypeId, type_name},
    fmt,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use tokio::sync::{Notify, OwnedSemaphorePermit};

use super::{
    Registry, Tool, Work,
    scope::{Scope, missing_state},
};
use crate::{Outcome, ToolCall, ToolError, hash::random_key};

/// The call that is running. A tool gets it as `#[state] call: &Call`.
///
/// ```
/// use toolwright::{Call, tool};
///
/// /// Charge the customer's card.
/// #[tool]
/// async fn charge(cents: u32, #[state] call: &Call) -> String {
///     format!("Charged {cents} with the idempotency key {}", call.key())
/// }
/// ```
#[derive(Clone)]
pub struct Call {
    shared: Arc<Shared>,
    name: Arc<str>,
}

type Blocking = Box<dyn FnOnce(&Call) -> Outcome + Send>;

struct Shared {
    key: OnceLock<String>,
    tool: Option<Tool>,
    scope: Arc<Scope>,
    cancelled: AtomicBool,
    waiters: Notify,
    /// Weak, so that a tool which keeps its `Call` does not keep its slot.
    slot: OnceLock<Weak<OwnedSemaphorePermit>>,
}

impl Call {
    /// A random key that no other call has. It stays the same when a saved conversation resumes,
    /// so a tool can use it to make its effects idempotent.
    pub fn key(&self) -> &str {
        self.shared.key.get_or_init(random_key)
    }

    /// The tool's name or, for an unknown tool, the name that the model wrote.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The state of this exact type.
    ///
    /// # Errors
    /// A [fatal](ToolError::fatal) error that names the type, if it was not supplied.
    pub fn state<T: Any>(&self) -> Result<&T, ToolError> {
        let supplied = || self.scopes().find_map(|scope| scope.state(TypeId::of::<T>()));
        ((self as &dyn Any).downcast_ref())
            .or_else(|| supplied()?.downcast_ref())
            .ok_or_else(|| ToolError::fatal(missing_state(self.name(), type_name::<T>())))
    }

    /// Whether nobody waits for the result any more: the call timed out, or its future was dropped.
    pub fn is_cancelled(&self) -> bool {
        self.shared.cancelled.load(Ordering::SeqCst)
    }

    /// Waits until the call [is cancelled](Self::is_cancelled), for tasks that the tool spawned.
    pub async fn cancelled(&self) {
        let notified = self.shared.waiters.notified();
        if !self.is_cancelled() {
            notified.await;
        }
    }

    pub(super) fn cancel(&self) {
        self.shared.cancelled.store(true, Ordering::SeqCst);
        self.shared.waiters.notify_waiters();
    }

    pub(super) fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.shared.scope.around(self.shared.tool.as_ref())
    }

    /// What the tool brought along from other registries, and the scope of this registry.
    #[cfg(feature = "agent")]
    pub(super) fn layers_and_scope(&self) -> (&[super::scope::Layer], Arc<Scope>) {
        let layers = self.shared.tool.as_ref().map_or(&[][..], |tool| &tool.0.layers);
        (layers, self.shared.scope.clone())
    }

    /// Each scope, innermost first, with this call under the name that the scope knows.
    pub(super) fn views(&self) -> impl Iterator<Item = (&Scope, Self)> {
        let layers = self.shared.tool.iter().flat_map(|tool| &tool.0.layers);
        let names = layers.map(|layer| &layer.name).chain(std::iter::repeat(&self.name));
        let view = |name: &Arc<str>| Self { shared: self.shared.clone(), name: name.clone() };
        self.scopes().zip(names.map(view))
    }

    /// Runs blocking code on tokio's pool. It holds the call's slot until it really ends.
    pub(crate) fn block(self, run: Blocking) -> Work {
        Box::pin(self.wait_for_pool(run))
    }

    async fn wait_for_pool(self, run: Blocking) -> Outcome {
        let slot = self.shared.slot.get().and_then(Weak::upgrade);
        let span = tracing::Span::current();
        let task = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            if self.is_cancelled() {
                return Outcome::interrupted();
            }
            span.in_scope(|| run(&self))
        });
        task.await.unwrap_or_else(|error| {
            error.try_into_panic().map_or_else(|_| Outcome::interrupted(), Outcome::panicked)
        })
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("name", &self.name()).field("key", &self.key()).finish()
    }
}

/// Where a call is made. It builds the [`Call`] only if someone asks, and cancels it when dropped.
pub struct Site<'r> {
    pub(super) registry: &'r Registry,
    pub(super) tool: Option<&'r Tool>,
    pub(super) origin: Option<Box<Origin>>,
    call: OnceLock<Call>,
}

/// What is known of a call beyond its tool.
#[derive(Default)]
pub(super) struct Origin {
    pub key: Option<String>,
    pub id: Option<String>,
    pub unknown_name: String,
}

impl<'r> Site<'r> {
    #[inline]
    pub(super) fn new(registry: &'r Registry, made: Option<&ToolCall>) -> Self {
        let origin = made.map(|made| {
            let (key, id) = (Some(made.key.clone()), Some(made.id.clone()));
            Box::new(Origin { key, id, unknown_name: String::new() })
        });
        Self { registry, tool: None, origin, call: OnceLock::new() }
    }

    /// The call, for a tool that takes state.
    pub fn call(&self) -> Call {
        let build = || {
            let key = self.origin.as_ref().and_then(|origin| origin.key.clone());
            let shared = Shared {
                key: key.map(OnceLock::from).unwrap_or_default(),
                tool: self.tool.cloned(),
                scope: self.registry.scope.clone(),
                cancelled: AtomicBool::new(false),
                waiters: Notify::new(),
                slot: OnceLock::new(),
            };
            let name = self.tool.map_or_else(|| self.name().into(), |tool| tool.0.name.clone());
            Call { shared: Arc::new(shared), name }
        };
        self.call.get_or_init(build).clone()
    }

    pub(super) fn name(&self) -> &str {
        let unknown = self.origin.as_ref().map_or("", |origin| &origin.unknown_name);
        self.tool.map_or(unknown, Tool::name)
    }

    #[inline]
    pub(super) fn scopes(&self) -> impl Iterator<Item = &'r Scope> + use<'r> {
        self.registry.scope.around(self.tool)
    }

    pub(super) fn occupy(&self, slot: &Arc<OwnedSemaphorePermit>) {
        if let Some(call) = self.call.get() {
            call.shared.slot.get_or_init(|| Arc::downgrade(slot));
        }
    }

    /// The call ended by itself, so it is not cancelled.
    #[inline]
    pub(super) fn finish(&mut self) {
        self.call.take();
    }
}

impl Drop for Site<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(call) = self.call.get() {
            call.cancel();
        }
    }
}
