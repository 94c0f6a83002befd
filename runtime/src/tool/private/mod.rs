//! What the code that `#[tool]` generates calls. None of it is public API.

mod adapted;
mod answers;
mod borrowing;
mod check;
mod choices;
#[cfg(feature = "collect")]
pub mod collect;
mod function;
mod list;
mod nested_result;
mod param_list;
mod params;
mod probe;
mod returns;
mod reviewed;
mod rmcp_types;
mod success;
mod tool_list;
mod tool_trait;
mod unindent;

pub use std::{
    borrow::ToOwned, boxed::Box, clone::Clone, convert::From, iter::Iterator, option::Option,
    result::Result, sync::Arc, time::Duration, vec::Vec,
};

pub use self::{
    adapted::Adapted,
    borrowing::{borrow, borrowing},
    check::Given,
    choices::with_choices,
    function::{
        Signature, blocking, drop_values_that_are_not_send_before_each_await, tool, unbuilt,
    },
    list::Limit,
    params::FromText,
    probe::{Probe, probe},
    reviewed::{FromArgument, Reviewed},
    success::returned,
    tool_list::ToolList,
    tool_trait::{ToolTrait, tools_in_one_place},
};

pub use serde_json::json;

#[cfg(feature = "snapshot")]
pub use crate::inspect::snapshot::snapshot_is_lossless;
pub use crate::{
    registry::testing::{takes_one_pass, without_one_pass},
    target::{Send, Sync},
    tool::patch::Patch,
};

/// Without the feature `collect`, a tool registers nowhere.
#[cfg(not(feature = "collect"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($entry:ident) => {};
}
