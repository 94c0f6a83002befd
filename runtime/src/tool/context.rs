use std::{cell::OnceCell, sync::Arc};

use super::call::{Call, Layers, Scope};

/// Gives a tool its [`Call`]. Most tools take no state, so it is built only when asked for.
pub struct CallContext<'a> {
    pub(crate) name: &'a Arc<str>,
    pub(crate) layers: &'a Layers,
    pub(crate) scope: &'a Arc<Scope>,
    pub(crate) call: OnceCell<Call>,
}

impl<'a> CallContext<'a> {
    pub(crate) fn of(call: &'a Call) -> Self {
        let (name, layers, scope) = call.parts();
        Self { name, layers, scope, call: call.clone().into() }
    }

    /// The call, for a tool that takes state.
    pub fn call(&self) -> Call {
        let build = || Call::new(self.name.clone(), self.layers.clone(), self.scope.clone(), None);
        self.call.get_or_init(build).clone()
    }
}
