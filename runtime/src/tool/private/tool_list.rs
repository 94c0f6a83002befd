//! The bound of `Registry::new`. Unlike `IntoIterator<Item = Tool>`, it can name the fix in its error.

use crate::tool::Tool;

/// Anything that iterates over [`Tool`]s.
#[diagnostic::on_unimplemented(
    message = "pass a list of tools, as in `[f_tool()]`",
    label = "not a list"
)]
pub trait ToolList {
    fn into_tools(self) -> Vec<Tool>;
}

// `Tool` is the subject of the bound, so that the compiler can still infer the item of `[]`.
impl<I: IntoIterator> ToolList for I
where
    Tool: Is<I::Item>,
{
    fn into_tools(self) -> Vec<Tool> {
        self.into_iter().map(Tool::same).collect()
    }
}

#[diagnostic::on_unimplemented(
    message = "pass the entry that `#[tool]` adds: for a function `f`, write `f_tool()`",
    label = "this has a `{T}`, and not a `Tool`",
    note = "for the methods of a `#[tool]` block, write `Arc::new(value).tools()`"
)]
pub trait Is<T> {
    fn same(tool: T) -> Tool;
}

#[diagnostic::do_not_recommend]
impl Is<Self> for Tool {
    fn same(tool: Self) -> Self {
        tool
    }
}
