//! A `Call` that no registry made, for unit tests.

use std::sync::Arc;

use super::call::{Call, Scope};
use crate::target::{Send, Sync};

impl Call {
    /// A call of the tool with this name, to pass to a tool's function in a unit test.
    ///
    /// ```
    /// use toolwright::{Call, tool};
    ///
    /// /// Charge the customer's card.
    /// #[tool]
    /// async fn charge(cents: u32, #[state] call: &Call) -> String {
    ///     format!("Charged {cents} with the key {}", call.key())
    /// }
    ///
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let call = Call::for_test("charge").with_key("k1");
    /// assert_eq!(charge(500, &call).await, "Charged 500 with the key k1");
    /// # });
    /// ```
    pub fn for_test(name: impl Into<String>) -> Self {
        Self::new(name.into().into(), None, Arc::default(), Arc::default(), usize::MAX)
    }

    /// A copy of a [test's call](Self::for_test) with this [key](Self::key).
    #[must_use]
    pub fn with_key(self, key: impl Into<String>) -> Self {
        self.copy_with(&key.into(), self.scope().clone())
    }

    /// A copy of a [test's call](Self::for_test) that supplies this [state](Self::state).
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(self, state: T) -> Self {
        let mut scope = Scope::clone(self.scope());
        scope.set_state(state);
        self.copy_with(self.key(), Arc::new(scope))
    }

    /// Makes this call and its clones [cancelled](Self::is_cancelled), to test how a tool reacts.
    /// It drops no future.
    pub fn cancel(&self) {
        self.finish();
        self.ask_to_stop();
    }
}
