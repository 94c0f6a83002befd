//! A registry that decodes each call, and runs nothing.

use std::{future::ready, sync::Arc};

use super::{Registry, Table, limits::Limits};
use crate::{
    message::{Output, Permission},
    tool::{
        Call, Tool,
        body::{Body, BoundFunction, Handler, TypedReview},
        call::Answer,
    },
};

impl Registry {
    /// The same tools and decoders, with no function, state, hook, guard, choices or grounding: for tests and evals.
    ///
    /// A bad call is refused as usual. The result of a valid call is its arguments as natural JSON,
    /// with each stated default filled in, and without any `null` that means the same as absence.
    ///
    /// ```
    /// use toolwright::{Format, Registry, tool};
    ///
    /// /// Delete old backups.
    /// #[tool(confirm)]
    /// async fn delete_backups(#[arg(default = 30)] older_than_days: u32) {}
    ///
    /// # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
    /// let registry = Registry::new([delete_backups_tool()])?.dry_run();
    /// let outcome = registry.call(Format::Chat, "delete_backups", "{}").await;
    /// assert_eq!(outcome.text(), r#"{"older_than_days":30}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(()) })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn dry_run(&self) -> Self {
        let limits = Limits { timeout: None, result_bytes: usize::MAX, ..self.limits };
        let table = Table::of(self.iter().map(stand_in).collect());
        Self { table, scope: Arc::default(), limits, loaded: None }
    }
}

fn stand_in(tool: &Tool) -> Tool {
    let real = tool.0.body.clone();
    let handler: Handler = Box::new(move |input, call| {
        let outcome = Output::text(input.meaning()?.to_string()).into();
        // The function would start when its future is polled, and that never happens.
        let typed_review = (real.handler)(input, call)?.typed_review;
        let typed_review = typed_review.map(|real| Arc::new(ChecksAlone(real)) as _);
        Ok(BoundFunction { work: Box::pin(ready(outcome)), typed_review })
    });
    let body = Body::new(Ok(tool.0.body.natural.clone()), handler);
    Tool::new(tool.name(), tool.description().to_owned(), body).edit(|stand_in| {
        stand_in.tags.clone_from(&tool.0.tags);
        stand_in.loading = tool.0.loading;
        stand_in.examples = tool.0.examples.clone();
    })
}

struct ChecksAlone(Arc<dyn TypedReview>);

impl TypedReview for ChecksAlone {
    fn problems(&self) -> Vec<(&'static str, String)> {
        self.0.problems()
    }

    fn guard<'a>(&'a self, _: usize, _: &'a Call) -> Answer<'a, Permission> {
        Box::pin(ready(Ok(Permission::Allow)))
    }

    fn preview<'a>(&'a self, _: &'a Call) -> Answer<'a, Option<String>> {
        Box::pin(ready(Ok(None)))
    }
}
