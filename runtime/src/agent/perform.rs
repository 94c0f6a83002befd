//! Does the I/O of one step.

use futures_util::future::BoxFuture;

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
        let performing = self.begin_step(run, step);
        async move {
            let performed = async { performing?.await }.await;
            performed.unwrap_or_else(|error| Performed::Failed(SavedError(error))).into_report()
        }
    }

    fn begin_step(
        &self,
        run: &Run,
        step: Step,
    ) -> Result<BoxFuture<'_, Result<Performed, Error>>, Error> {
        Ok(match step {
            Step::Route(query) => {
                Box::pin(async move { self.rank_tools(&query).await.map(Performed::Route) })
            }
            Step::Ask(request) => Box::pin(async move {
                let (request_id, can_compact) = (request.id, self.settings.compaction.is_some());
                let answer = self.ask_model(*request).await.map_err(SavedError);
                Ok(Performed::Ask { request_id, answer, can_compact })
            }),
            Step::Compact(request) => Box::pin(async { Ok(self.write_summary(*request).await) }),
            Step::Review(call) => {
                let session = self.session(run)?;
                Box::pin(async move { Ok(Performed::Review(session.review(&call).await)) })
            }
            Step::Call(call) => {
                let session = self.session(run)?;
                Box::pin(async move { Ok(Performed::Call(session.execute(&call).await)) })
            }
            Step::Execute(_) | Step::Wait | Step::Stop(_) => {
                return Err(Error::config(
                    "`perform` cannot start calls, wait or stop; match those steps in your driver",
                ));
            }
        })
    }
}
