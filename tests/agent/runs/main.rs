//! How an agent drives, saves and resumes a run.

mod answers;
mod approval;
mod cancel;
mod causes;
mod choices;
mod compaction;
mod deferred;
mod edits;
mod events;
mod grounding;
mod grounding_property;
mod limits;
mod live;
mod local_model;
mod machine;
mod nesting;
mod rewind;
mod routing;
mod saved;
mod second_driver;
mod secrets;
mod steps;
mod streams;
mod summaries;
mod traces;
mod upgrades;
