//! The first step of a call: finding the tool that its name means.

use toolwright_schema::text::{before_token, did_you_mean, quote, same_but_for_case};

use super::Registry;
use crate::{
    message::{Outcome, OutcomeKind},
    tool::Tool,
};

/// Some models write one of these before a tool's name.
const NAMESPACES: [&str; 2] = ["functions.", "default_api."];
/// A refusal lists the tools only if there are at most this many.
const MAX_LISTED: usize = 20;

impl Registry {
    /// The tool with exactly this name, or else the only tool that a repair of the name reaches.
    pub(crate) fn resolve(&self, name: &str) -> Option<&Tool> {
        self.get(name).or_else(|| {
            let name = before_token(name);
            let bare = NAMESPACES.iter().find_map(|it| name.strip_prefix(it)).unwrap_or(name);
            let recased = || self.get(same_but_for_case(bare, self.iter().map(Tool::name))?);
            self.get(bare).or_else(recased).filter(|_| self.limits.decoding.repairs)
        })
    }

    /// Tells the model that no tool has this name, and what to call instead.
    pub(super) fn unknown_tool(&self, name: &str) -> Outcome {
        let names = || self.iter().map(Tool::name);
        let unknown = format!("No tool is named {}", quote(name));
        let text = match did_you_mean(name, names()) {
            _ if name == "multi_tool_use.parallel" => {
                format!("{name} is not a tool. Call each tool directly, in a call of its own.")
            }
            hint if !hint.is_empty() => format!("{unknown}{hint}"),
            _ if (1..=MAX_LISTED).contains(&self.len()) => {
                format!("{unknown}. The tools are: {}.", Vec::from_iter(names()).join(", "))
            }
            _ => format!("{unknown}."),
        };
        Outcome::new(OutcomeKind::UnknownTool, text)
    }
}
