//! The command line, its evaluations, and the examples.

mod command_line;
mod eval;
mod eval_records;
mod examples;
