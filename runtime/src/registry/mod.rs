//! A set of tools, and the way of a call through it: `find`, `decode`, `review` and `run`.
//!
//! `dispatch` takes those steps for one call or for a turn, in the order that `schedule` gives.
//! `session` offers them to a server or to another loop.

pub(crate) mod choices;
mod clearance;
pub(crate) mod decode;
pub(crate) mod definitions;
mod dispatch;
mod dry_run;
mod find;
mod hooks;
mod judge;
pub(crate) mod limits;
mod partial;
pub(crate) mod request;
mod review;
pub(crate) mod run;
pub(crate) mod schedule;
#[cfg(feature = "search")]
mod search;
mod selection;
pub(crate) mod session;
pub(crate) mod slots;
mod status;
pub(crate) mod testing;

use std::{collections::HashMap, fmt, hash::BuildHasherDefault, sync::Arc, time::Duration};

use toolwright_schema::{DecodeSettings, Fnv};

use self::limits::Limits;
use crate::{
    __private::ToolList,
    error::{Error, ErrorKind},
    tool::{Tool, call::Scope},
};

pub use self::{
    definitions::{Definition, Definitions},
    partial::ArgumentReader,
    request::{CallRequest, CallResult, Review},
    session::Session,
    slots::SlotPool,
};

/// A set of tools, with the state, hooks and limits under which they run. Clones are cheap.
///
/// ```
/// use toolwright::{Format, Registry, tool};
///
/// /// Add two numbers.
/// #[tool]
/// async fn add(a: i32, b: i32) -> i64 {
///     i64::from(a) + i64::from(b)
/// }
///
/// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
/// let registry = Registry::new([add_tool()])?;
/// let outcome = registry.call(Format::Chat, "add", r#"{"a": 2, "b": 3}"#).await;
/// assert_eq!(outcome.text(), "5");
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Registry {
    table: Arc<Table>,
    pub(crate) scope: Arc<Scope>,
    pub(crate) limits: Limits,
    /// What [`load_choices`](Self::load_choices) gave for the present state.
    pub(crate) loaded: Option<Arc<Loaded>>,
}

/// For the name of each tool with choices: that tool, and the tool to define in its place. Without
/// the second, the tool is hidden.
pub(crate) type Loaded = HashMap<Arc<str>, (Tool, Option<Tool>)>;

#[derive(Default)]
struct Table {
    tools: Vec<Tool>,
    places: HashMap<Arc<str>, usize, BuildHasherDefault<Fnv>>,
    #[cfg(feature = "search")]
    index: std::sync::OnceLock<search::Index>,
}

impl Table {
    fn of(tools: Vec<Tool>) -> Arc<Self> {
        let mut table = Self { tools, ..Self::default() };
        table.places.extend(table.tools.iter().map(|tool| tool.0.name.clone()).zip(0..));
        Arc::new(table)
    }

    fn checked(tools: Vec<Tool>) -> Result<Arc<Self>, Error> {
        let table = Self::of(tools);
        for (place, tool) in table.tools.iter().enumerate() {
            tool.check()?;
            if table.places[tool.name()] != place {
                let message = format!("two tools are named `{}`; rename one", tool.name());
                return Err(Error::new(ErrorKind::InvalidTool, message));
            }
        }
        Ok(table)
    }
}

impl Registry {
    /// A registry of these tools, in this order. `tools` is any `IntoIterator<Item = Tool>`.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidTool`] for an invalid or repeated name, or a schema that cannot work.
    pub fn new(tools: impl ToolList) -> Result<Self, Error> {
        let table = Table::checked(tools.into_tools())?;
        Ok(Self { table, scope: Arc::default(), limits: Limits::DEFAULT, loaded: None })
    }

    /// The tools, in order. They do not carry this registry's state or hooks: to combine
    /// registries, use [`merge`](Self::merge).
    pub fn iter(&self) -> std::slice::Iter<'_, Tool> {
        self.table.tools.iter()
    }

    /// The tool with exactly this name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.table.places.get(name).map(|place| &self.table.tools[*place])
    }

    /// The number of tools.
    pub fn len(&self) -> usize {
        self.table.tools.len()
    }

    /// Whether there are no tools.
    pub fn is_empty(&self) -> bool {
        self.table.tools.is_empty()
    }

    /// Refuses arguments longer than this. The default is 4 MiB.
    #[must_use]
    pub fn max_argument_bytes(mut self, bytes: usize) -> Self {
        self.limits.decoding.max_bytes = bytes;
        self
    }

    /// Refuses arguments nested deeper than this. The default is 64, and the most is 100.
    #[must_use]
    pub fn max_argument_depth(mut self, levels: usize) -> Self {
        self.limits.decoding.max_depth = levels.min(DecodeSettings::DEEPEST);
        self
    }

    /// Runs only this many of a turn's calls, and refuses the rest. The default is 128.
    ///
    /// The first 128 refused calls each get a result. Any more are dropped from the turn, and the
    /// last result says how many.
    #[must_use]
    pub fn max_calls_per_turn(mut self, calls: usize) -> Self {
        self.limits.calls_per_turn = calls;
        self
    }

    /// Runs at most this many of a turn's calls at once. The default is 16, and the least is 1.
    #[must_use]
    pub fn max_concurrency(mut self, calls: usize) -> Self {
        self.limits.concurrency = calls.clamp(1, 1 << 20) as u32;
        self
    }

    /// Cuts a longer result, with a notice. Text loses its middle. JSON stays valid, and a list loses
    /// its last items. The default is 64 KiB, and a tool can have [its own](Tool::max_result_bytes).
    /// [`Outcome::full_text`](crate::Outcome::full_text) keeps the whole.
    #[must_use]
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.limits.result_bytes = bytes;
        self
    }

    /// Leaves out a result's [data](crate::Output::with_data) if its JSON is longer. The default is 8 MiB.
    #[must_use]
    pub fn max_data_bytes(mut self, bytes: usize) -> Self {
        self.limits.data_bytes = bytes;
        self
    }

    /// The time limit of each tool that has [none of its own](Tool::timeout). There is no default.
    #[must_use]
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.limits.timeout = Some(limit);
        self
    }

    /// Whether a slip with exactly one reading is [repaired](crate::RepairKind). It is by default.
    #[must_use]
    pub fn repairs(mut self, on: bool) -> Self {
        self.limits.decoding.repairs = on;
        self
    }

    /// Whether `tracing` spans record arguments and results. They do not by default.
    #[must_use]
    pub fn trace_content(mut self, on: bool) -> Self {
        self.limits.trace_content = on;
        self
    }
}

impl<'a> IntoIterator for &'a Registry {
    type Item = &'a Tool;
    type IntoIter = std::slice::Iter<'a, Tool>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Registry ")?;
        f.debug_list().entries(self.iter().map(Tool::name)).finish()
    }
}
