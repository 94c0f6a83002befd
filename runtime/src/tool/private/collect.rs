//! A registry of the `#[tool]` functions that the linker found.

pub use inventory;

use crate::{error::Error, registry::Registry, tool::Tool};

/// A free `#[tool]` function, and where it is.
pub struct Registration {
    /// Tells apart two crates of one name, such as a package's library and its program.
    pub target: [Option<&'static str>; 3],
    pub module: &'static str,
    pub entry: fn() -> Tool,
}

inventory::collect!(Registration);

pub fn collect(target: [Option<&str>; 3], module: &str) -> Result<Registry, Error> {
    let is_inside = |found: &&Registration| {
        let below = found.module.strip_prefix(module);
        found.target == target
            && below.is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
    };
    let found = inventory::iter::<Registration>().filter(is_inside);
    let mut tools: Vec<_> = found.map(|found| (found.entry)()).collect();
    tools.sort_by(|a, b| a.name().cmp(b.name()));
    Registry::new(tools)
}

/// (Feature `collect`) A registry of every free `#[tool]` function in the calling module and below, sorted by name.
///
/// It gives the same `Result` as [`Registry::new`]. Tools of other crates are left out, and so are
/// methods. It relies on the linker's constructors, so on a platform without them it finds nothing.
///
/// ```
/// /// The current time in seconds since 1970.
/// #[toolwright::tool]
/// async fn get_time() -> u64 {
///     std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
/// }
///
/// fn main() -> Result<(), toolwright::Error> {
///     let registry = toolwright::collect!()?;
///     assert!(registry.get("get_time").is_some());
///     Ok(())
/// }
/// ```
#[macro_export]
macro_rules! collect {
    () => {
        $crate::__private::collect::collect($crate::__target!(), ::core::module_path!())
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __target {
    () => {
        [
            ::core::option_env!("CARGO_PKG_NAME"),
            ::core::option_env!("CARGO_PKG_VERSION"),
            ::core::option_env!("CARGO_BIN_NAME"),
        ]
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($entry:ident) => {
        $crate::__private::collect::inventory::submit! {
            $crate::__private::collect::Registration {
                target: $crate::__target!(),
                module: ::core::module_path!(),
                entry: $entry,
            }
        }
    };
}
