use std::{cell::OnceCell, sync::Arc};

use super::call::{Call, Layers, Scope};

/// Gives a tool its [`Call`]. Most tools take no state, so it is built only when asked for.
pub struct CallContext<'a> {
    pub(super) name: &'a Arc<str>,
    pub(super) layers: &'a Layers,
    pub(super) scope: &'a Arc<Scope>,
    pub(super) call: OnceCell<Call>,
}

impl CallContext<'_> {
    /// The call, for a tool that takes state.
    pub fn call(&self) -> Call {
        let build = || Call::new(self.name.clone(), self.layers.clone(), self.scope.clone(), None);
        self.call.get_or_init(build).clone()
    }
}
