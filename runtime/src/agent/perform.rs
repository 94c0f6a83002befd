//! Does the I/O of one step.

use super::{
    report::{Performed, Report, SavedError},
    run::Run,
    settings::Agent,
    step::Step,
};
use crate::error::Error;

impl Agent {
    /// Does a step of this run: it routes, asks the model, writes a summary, or reviews or runs a
    /// call. Give the report to [`Run::record`]. [`Step`] shows a whole driver.
    ///
    /// The future does not borrow the run, so calls can run side by side while you record others.
    /// [`Step::Execute`], [`Step::Wait`] and [`Step::Stop`] are your driver's own work, and their
    /// report is an error.
    pub fn perform<'a>(
        &'a self,
        run: &Run,
        step: Step,
    ) -> impl Future<Output = Report> + Send + use<'a> {
        let revision = run.revision();
        let failed =
            move |error, call| Performed::Failed { error: SavedError(error), revision, call };
        let needs_session = matches!(step, Step::Review(_) | Step::Call(_));
        let session = needs_session.then(|| self.session(run));
        async move {
            let performed = match (step, session) {
                (Step::Route(query), _) => self
                    .rank_tools(&query)
                    .await
                    .map_or_else(|it| failed(it, None), Performed::Route),
                (Step::Ask(request), _) => {
                    let (request_id, can_compact) =
                        (request.id, self.settings.compaction.is_some());
                    let answer = Box::pin(self.ask_model(*request)).await.map_err(SavedError);
                    Performed::Ask { request_id, answer, can_compact }
                }
                (Step::Compact(request), _) => Box::pin(self.write_summary(*request)).await,
                (Step::Review(call), Some(Ok(session))) => {
                    Performed::Review(session.review(&call).await)
                }
                (Step::Call(call), Some(Ok(session))) => {
                    Performed::Call(session.execute(&call).await)
                }
                (Step::Call(call), Some(Err(error))) => failed(error, Some(call)),
                (_, Some(Err(error))) => failed(error, None),
                _ => {
                    let advice = "`perform` cannot start calls, wait or stop; match those steps in your driver";
                    failed(Error::config(advice), None)
                }
            };
            performed.into_report()
        }
    }
}
