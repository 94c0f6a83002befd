//! A running call, and the scopes around it. They share a file because each refers to the other.

use std::{
    any::{Any, TypeId, type_name},
    fmt,
    iter::{repeat, successors},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use futures_util::future::BoxFuture;
use serde_json::Value;
use tokio::sync::{Notify, OwnedSemaphorePermit};

use super::{
    live::{LiveOutput, Report},
    work::{Next, Work},
};
use crate::{
    grounding::Sources,
    message::{
        Decision, Outcome, Pending, Permission, Progress, ToolError, UsageByModel, key::Key,
    },
    target::{self, Portable, portable, unblock},
};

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
    /// A call outside a turn has none until it is read.
    key: OnceLock<Key>,
    layers: Layers,
    scope: Arc<Scope>,
    /// The most bytes of its result.
    result_limit: usize,
    cancelled: AtomicBool,
    waiters: Notify,
    /// The call has its result, or nobody waits for one any more.
    is_over: AtomicBool,
    /// Weak, so that a tool which keeps its `Call` does not keep its slot.
    slot: OnceLock<Weak<OwnedSemaphorePermit>>,
    /// The tokens of models that the tool asked. Kept here, they are known even after a timeout.
    usage: Mutex<UsageByModel>,
    /// As [`Outcome::inner_arguments`], and kept here for the same reason.
    inner_arguments: Mutex<Vec<String>>,
    /// Most calls write none, and so take no lock.
    output: OnceLock<Box<Mutex<LiveOutput>>>,
}

impl Call {
    /// A random key that no other call has. It stays the same when a saved conversation resumes,
    /// so a tool can use it to make its effects idempotent.
    pub fn key(&self) -> &str {
        self.shared_key()
    }

    pub(crate) fn shared_key(&self) -> &Key {
        self.shared.key.get_or_init(Key::default)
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
        ((self as &dyn Any).downcast_ref())
            .or_else(|| self.supplied())
            .ok_or_else(|| ToolError::fatal(missing_state(self.name(), type_name::<T>())))
    }

    /// Whether the call should stop: it timed out, its future was dropped, or its run or request
    /// was cancelled. Only after a cancel can the call still finish and give its result.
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

    /// Says how far the call has come, to the [registry's listeners](crate::Registry::on_progress)
    /// and as an `Event::CallProgress`. The model does not see it. It does not wait, so a blocking
    /// tool can call it too.
    ///
    /// A report that comes after the call's result is dropped.
    pub fn report_progress(&self, progress: impl Into<Progress>) {
        if !self.is_over() {
            self.tell(Report::Progress(&progress.into()));
        }
    }

    /// Shows more text while the tool runs, such as the lines of a log: to the
    /// [registry's listeners](crate::Registry::on_output) and as an `Event::CallOutput`. The model does
    /// not see it, and it is not saved. It does not wait, so a blocking tool can call it too.
    ///
    /// The text is [scrubbed](crate::Secrets::scrub) across pieces, so an unfinished word waits for its
    /// end. Behind a hook, it flows only if the hook [allows that](Next::allow_output). Text that comes
    /// after the call's result is dropped.
    pub fn write_output(&self, text: impl AsRef<str>) {
        // The lock keeps the pieces of several threads in their order.
        let mut output = self.output();
        if !self.is_over() {
            self.tell_output(&output.push(text.as_ref()));
        }
    }

    /// Gives the listeners the output that was held back.
    pub(crate) fn end_output(&self) {
        if self.shared.output.get().is_some() {
            self.tell_output(&self.output().finish());
        }
    }

    pub(crate) fn output(&self) -> MutexGuard<'_, LiveOutput> {
        self.shared.output.get_or_init(Box::default).lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tell_output(&self, text: &str) {
        if !text.is_empty() {
            self.tell(Report::Output(text));
        }
    }

    fn tell(&self, report: Report<'_>) {
        // Registries that descend from one share its listeners, which must still hear it once.
        let mut told = Vec::new();
        for (scope, call) in self.in_each_scope() {
            for listener in &scope.listeners {
                if !told.iter().any(|earlier| Arc::ptr_eq(earlier, listener)) {
                    listener(&call, report);
                    told.push(listener.clone());
                }
            }
        }
    }

    pub(crate) fn is_over(&self) -> bool {
        self.shared.is_over.load(Ordering::SeqCst)
    }

    pub(crate) fn ask_to_stop(&self) {
        self.shared.cancelled.store(true, Ordering::SeqCst);
        self.shared.waiters.notify_waiters();
    }

    /// The call has its result, so later progress is dropped.
    pub(crate) fn finish(&self) {
        self.shared.is_over.store(true, Ordering::SeqCst);
    }

    /// Without `key`, a random one is made when it is first read.
    pub(crate) fn new(
        name: Arc<str>,
        key: Option<Key>,
        layers: Layers,
        scope: Arc<Scope>,
        result_limit: usize,
    ) -> Self {
        let shared = Shared {
            key: key.map(OnceLock::from).unwrap_or_default(),
            layers,
            scope,
            result_limit,
            cancelled: AtomicBool::new(false),
            waiters: Notify::new(),
            is_over: AtomicBool::new(false),
            slot: OnceLock::new(),
            usage: Mutex::default(),
            inner_arguments: Mutex::default(),
            output: OnceLock::new(),
        };
        Self { shared: Arc::new(shared), name }
    }

    /// A separate call of the same tool. Ending one does not end the other.
    pub(crate) fn copy_with(&self, key: &str, scope: Arc<Scope>) -> Self {
        let copy = Self::new(
            self.name.clone(),
            Some(key.into()),
            self.layers().clone(),
            scope,
            self.result_limit(),
        );
        copy.shared.cancelled.store(self.is_cancelled(), Ordering::SeqCst);
        copy
    }

    #[inline]
    pub(crate) fn result_limit(&self) -> usize {
        self.shared.result_limit
    }

    /// The scopes that the tool brought from other registries.
    pub(crate) fn layers(&self) -> &Layers {
        &self.shared.layers
    }

    /// The scope of the registry that runs the call.
    pub(crate) fn scope(&self) -> &Arc<Scope> {
        &self.shared.scope
    }

    /// The innermost state of this type.
    pub(crate) fn supplied<T: Any>(&self) -> Option<&T> {
        let state = self.scopes().find_map(|scope| scope.state(TypeId::of::<T>()))?;
        state.downcast_ref::<Portable<T>>().map(|state| -> &T { state })
    }

    pub(crate) fn occupy(&self, slot: &Arc<OwnedSemaphorePermit>) {
        self.shared.slot.get_or_init(|| Arc::downgrade(slot));
    }

    pub(crate) fn usage(&self) -> MutexGuard<'_, UsageByModel> {
        self.shared.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn inner_arguments(&self) -> MutexGuard<'_, Vec<String>> {
        self.shared.inner_arguments.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The sources of the registry that runs the call, or else those that its tool brought along.
    #[inline]
    pub(crate) fn sources(&self) -> Option<&Sources> {
        let has_other_scopes = !self.shared.layers.is_empty() || self.scope().parent.is_some();
        match &self.scope().sources {
            None if has_other_scopes => self.scopes().find_map(|scope| scope.sources.as_ref()),
            own => own.as_ref(),
        }
    }

    pub(crate) fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.shared.scope.around(&self.shared.layers)
    }

    /// Each scope, innermost first, with this call under the name that the scope knows.
    pub(crate) fn in_each_scope(&self) -> impl Iterator<Item = (&Scope, Self)> {
        let names = self.shared.layers.iter().map(|layer| &layer.name).chain(repeat(&self.name));
        let renamed = |name: &Arc<str>| Self { shared: self.shared.clone(), name: name.clone() };
        self.scopes().zip(names.map(renamed))
    }

    /// Runs blocking code, which holds the call's slot until it really ends.
    pub(crate) fn block(self, run: Blocking) -> Work {
        Box::pin(async move {
            let slot = self.shared.slot.get().and_then(Weak::upgrade);
            let span = tracing::Span::current();
            let holding_slot = move || {
                let _slot = slot;
                if self.is_over() { Outcome::interrupted() } else { span.in_scope(|| run(&self)) }
            };
            unblock(holding_slot).await
        })
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("name", &self.name()).field("key", &self.key()).finish()
    }
}

pub(crate) type Hook = Arc<dyn Fn(Call, Next) -> Work + Send + Sync>;
/// The application's answer about a call, or the outcome of its failure.
pub(crate) type Answer<'a, T> = BoxFuture<'a, Result<T, Outcome>>;
pub(crate) type Listener = Arc<dyn Fn(&Call, Report<'_>) + Send + Sync>;
pub(crate) type Approver = Arc<dyn Fn(Pending, Call) -> BoxFuture<'static, Decision> + Send + Sync>;
type Ask = Arc<dyn Fn(&Value, Call) -> Answer<'static, Permission> + Send + Sync>;

/// A guard or a `confirm_if` rule that reads the arguments as JSON.
#[derive(Clone)]
pub(crate) struct Guard {
    /// It came from `guard`, and not from `confirm_if`.
    pub can_deny: bool,
    pub ask: Ask,
}

/// What one registry supplies to its calls.
#[derive(Clone, Default)]
pub(crate) struct Scope {
    pub states: Vec<(TypeId, Arc<dyn Any + Send + Sync>)>,
    /// Innermost first.
    pub hooks: Vec<Hook>,
    pub guards: Vec<Guard>,
    /// A guard of one tool alone. Such a scope is a layer of that tool, and has nothing else.
    pub tool_guard: Option<Guard>,
    pub sources: Option<Sources>,
    pub approver: Option<Approver>,
    pub listeners: Vec<Listener>,
    /// For a registry that runs inside another call, the scope of that call.
    pub parent: Option<Arc<Scope>>,
}

/// A scope that a tool brought from another registry, and the name that the tool had there.
#[derive(Clone)]
pub(crate) struct Layer {
    pub scope: Arc<Scope>,
    pub name: Arc<str>,
}

/// Innermost first.
pub(crate) type Layers = Arc<Vec<Layer>>;

impl Scope {
    pub fn guards(&self) -> impl Iterator<Item = &Guard> {
        self.guards.iter().chain(&self.tool_guard)
    }

    pub fn state(&self, id: TypeId) -> Option<&(dyn Any + Send + Sync)> {
        self.states.iter().find(|(own, _)| *own == id).map(|(_, state)| &**state)
    }

    pub fn set_state<T: target::Send + target::Sync + 'static>(&mut self, state: T) {
        self.states.retain(|(id, _)| *id != TypeId::of::<T>());
        self.states.push((TypeId::of::<T>(), Arc::new(portable(state))));
    }

    /// The scopes that apply to a call of a tool with these layers, innermost first.
    #[inline]
    pub fn around<'a>(&'a self, layers: &'a [Layer]) -> impl Iterator<Item = &'a Self> {
        let outer = successors(Some(self), |scope| scope.parent.as_deref());
        layers.iter().map(|layer| &*layer.scope).chain(outer)
    }
}

pub(crate) fn missing_state(tool: &str, type_name: &str) -> String {
    format!("tool `{tool}` needs state of type `{type_name}`; supply it with `with_state`")
}
