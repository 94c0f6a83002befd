mod dynamic;
pub mod generate;
mod limits;
mod numbers;
mod properties;
pub mod types;
mod types_page;
mod untagged;
mod wire_form;
