//! Measures how well models call a registry's tools. No tool runs.
//!
//! ```
//! use serde_json::json;
//! use toolwright::{Model, Registry, Turn, tool};
//! use toolwright_cli::eval::Eval;
//!
//! /// Today's weather in a city.
//! #[tool]
//! async fn get_weather(city: &str) -> String {
//!     format!("4 °C in {city}")
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), toolwright::Error> {
//! let cases = r#"{"prompt": "Is Oslo cold?", "calls": [{"name": "get_weather", "arguments": {"city": "Oslo"}}]}"#;
//! let model = Model::scripted([Turn::calling([("get_weather", json!({"city": "Oslo"}))])]);
//! let registry = Registry::new([get_weather_tool()])?;
//! let report = Eval::new(&registry, cases).await?.model("scripted", model).run().await?;
//! assert!(report.models()[0].pass_rate() >= 0.9, "{report}");
//! # Ok(()) }
//! ```

mod answer;
mod answers_file;
mod arguments;
mod ask;
mod calls;
mod cases;
mod from_conversation;
mod grade;
mod json_values;
mod recorded;
mod report;
mod report_text;

use std::{collections::HashSet, fmt, path::PathBuf};

use toolwright::{Error, ErrorKind, Model, Registry};

pub use self::{
    answer::Answer,
    from_conversation::case_from,
    report::{Confusion, ModelReport, Report},
};
use self::{answers_file::AnswersFile, cases::Case};

type Listener = Box<dyn Fn(&Progress<'_>) + Send + Sync>;

/// Cases, and the models to ask. A model answers each case once, and once more if a call is refused.
/// Before that, it may make the calls for which the case has results.
pub struct Eval {
    cases: Vec<Case>,
    models: Vec<(String, Model)>,
    instructions: String,
    answers_file: Option<PathBuf>,
    resume: bool,
    listener: Listener,
}

impl Eval {
    /// Reads cases from JSON Lines or a JSON array, and checks the expected calls with the registry's decoders.
    ///
    /// | Key | Holds |
    /// |---|---|
    /// | `prompt` | What the user says |
    /// | `calls` | The calls expected in the first answer after any lookups, in any order, or `[]` for none |
    /// | `calls[].name` | The tool |
    /// | `calls[].arguments` | Natural JSON. Without this key, any valid arguments are right |
    /// | `calls[].ignore` | Optional: arguments whose values are not compared, such as `items.note`. A required one still needs some valid value |
    /// | `history` | Optional: earlier messages, each `{"user": ..}` or `{"assistant": .., "calls": [..]}` |
    /// | `results` | Optional: calls that the model may make first, each with its `result` or `error` |
    /// | `id` | Optional: the case's name in the report |
    /// | `tools` | Optional: the names of the only tools to offer |
    ///
    /// # Errors
    /// [`ErrorKind::Config`], naming each bad line by its number.
    pub async fn new(registry: &Registry, cases: &str) -> Result<Self, Error> {
        Ok(Self {
            cases: cases::read(registry, cases).await?,
            models: Vec::new(),
            instructions: String::new(),
            answers_file: None,
            resume: false,
            listener: Box::new(|_| {}),
        })
    }

    /// Adds a model to ask, under this name.
    #[must_use]
    pub fn model(mut self, name: impl Into<String>, model: Model) -> Self {
        self.models.push((name.into(), model));
        self
    }

    /// The system prompt.
    #[must_use]
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: instructions.into(), ..self }
    }

    /// Adds each [`Answer`] to this file as it arrives, as a line of JSON.
    #[must_use]
    pub fn answers_file(self, path: impl Into<PathBuf>) -> Self {
        Self { answers_file: Some(path.into()), ..self }
    }

    /// Whether to reuse the answers in [the file](Self::answers_file) whose model name, case,
    /// instructions and tools are unchanged. They are not reused by default.
    #[must_use]
    pub fn resume(self, on: bool) -> Self {
        Self { resume: on, ..self }
    }

    /// Calls `listener` after each answer.
    #[must_use]
    pub fn on_progress(self, listener: impl Fn(&Progress<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Asks each model about each case, one request at a time.
    ///
    /// # Errors
    /// If the answers file cannot be used, or a model cannot be reached at all: for its settings, its
    /// key, its quota or the connection. Any other failure of a request is in the report.
    pub async fn run(&self) -> Result<Report, Error> {
        let names: HashSet<_> = self.models.iter().map(|(name, _)| name).collect();
        if names.is_empty() || names.len() < self.models.len() {
            let message = "an eval needs one or more models, each with a name of its own";
            return Err(Error::new(ErrorKind::Config, message));
        }
        let mut file = self.answers_file.as_deref().map(AnswersFile::open).transpose()?;
        let (mut reports, mut done) = (Vec::new(), 0);
        for (name, model) in &self.models {
            let mut answers = Vec::new();
            for case in &self.cases {
                let fingerprint = case.fingerprint(name, &self.instructions);
                let saved =
                    file.as_mut().filter(|_| self.resume).and_then(|file| file.take(&fingerprint));
                let answer = match saved {
                    Some(mut saved) => {
                        saved.case.clone_from(&case.id);
                        saved
                    }
                    None => {
                        let asked = ask::ask(model, case, &self.instructions).await;
                        let asked = asked.map_err(|cause| stopped(name, case, &cause))?;
                        let answer = Answer::new(name, case, fingerprint, asked);
                        file.iter_mut().try_for_each(|file| file.add(&answer))?;
                        answer
                    }
                };
                done += 1;
                let total = self.models.len() * self.cases.len();
                (self.listener)(&Progress { done, total, answer: &answer });
                answers.push(answer);
            }
            reports.push(ModelReport::new(name, answers));
        }
        Ok(Report { models: reports })
    }
}

fn stopped(model: &str, case: &Case, cause: &Error) -> Error {
    Error::new(cause.kind(), format!("{model} stopped at {}: {}", case.id, cause.message()))
}

impl fmt::Debug for Eval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut eval = f.debug_struct("Eval");
        eval.field("cases", &self.cases.len()).field("models", &self.models).finish_non_exhaustive()
    }
}

/// An answer that has just arrived. It is displayed as one line.
#[derive(Debug)]
pub struct Progress<'a> {
    done: usize,
    total: usize,
    answer: &'a Answer,
}

impl Progress<'_> {
    /// How many answers there are so far, with this one.
    pub fn done(&self) -> usize {
        self.done
    }

    /// How many answers there will be, from all models.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The answer.
    pub fn answer(&self) -> &Answer {
        self.answer
    }
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { done, total, answer } = self;
        let verdict = answer.failure().unwrap_or("passed");
        write!(f, "[{done}/{total}] {}, {}: {verdict}", answer.model(), answer.case())
    }
}
