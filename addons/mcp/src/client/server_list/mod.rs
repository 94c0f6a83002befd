//! The `mcpServers` file of desktop clients and editors.

mod entry;
mod error;
mod restrictions;
mod script;
mod settings;
mod variables;

use std::{collections::HashMap, fmt, fs, io, path::Path, str::FromStr};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, MapAccess, Visitor},
};
use serde_json::Value;

use self::{entry::Entry, error::invalid, settings::Settings};

const NO_SERVERS: &str = "it needs one object `mcpServers`, with an entry for each server";

/// The servers in an `mcpServers` file, for [`Client::load`](crate::Client::load). Loading it runs
/// the programs that it names, so read only a file that you trust.
///
/// ```
/// let servers: toolwright_mcp::ServerList = r#"{"mcpServers": {
///     "files": {"command": "files-server", "args": ["/srv/notes"], "env": {"LOG_LEVEL": "warn"}},
///     "crm": {"url": "https://crm.example.com/mcp", "headers": {"Authorization": "Bearer ${CRM_KEY}"}}
/// }}"#.parse()?;
/// assert_eq!(Vec::from_iter(servers.names()), ["files", "crm"]);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct ServerList {
    /// In the file's order. An entry is checked only when it loads, so that it fails alone.
    entries: Vec<(String, Value)>,
    settings: Settings,
}

impl ServerList {
    /// Reads a file. It may have comments and trailing commas.
    ///
    /// # Errors
    /// If it cannot be read, is not JSON, or has servers neither in an object `mcpServers`,
    /// `servers` or `mcp.servers` nor at its top level.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let config = fs::read_to_string(path).and_then(|text| text.parse());
        config.map_err(|cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display())))
    }

    /// The names of the servers that are not disabled, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    /// These servers alone.
    ///
    /// # Errors
    /// If a name is not among [`names`](Self::names).
    pub fn only(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let names: Vec<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        if let Some(unknown) = names.iter().find(|name| self.names().all(|known| known != *name)) {
            let known = Vec::from_iter(self.names());
            let message = format!("no enabled server is named {unknown:?}; there are {known:?}");
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        }
        let entries = self.entries.iter().filter(|(name, _)| names.contains(name));
        Ok(Self { entries: entries.cloned().collect(), settings: self.settings.clone() })
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&str, io::Result<Entry>)> {
        self.entries.iter().enumerate().map(|(index, (name, fields))| {
            // Hosts read the last entry of a name, as JavaScript does.
            let entry = match self.names().skip(index + 1).any(|later| later == name) {
                true => Err(invalid("a later entry has the same name, and replaces this one")),
                false => Entry::read(name, fields, &self.settings),
            };
            (name.as_str(), entry)
        })
    }
}

impl FromStr for ServerList {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct File {
            #[serde(rename = "mcpServers")]
            mcp_servers: Option<Members>,
            servers: Option<Members>,
        }
        /// VS Code's `settings.json`.
        #[derive(Deserialize)]
        struct Nested {
            mcp: File,
        }

        let whole: Value = parse(text)?;
        let File { mcp_servers, servers } = parse(text)?;
        let nested = match whole["mcp"]["servers"].is_object() {
            true => parse::<Nested>(text)?.mcp.servers,
            false => None,
        };
        let lists = [nested, servers, mcp_servers].into_iter().flatten().map(|Members(list)| list);
        let mut entries = match lists.reduce(|all, list| [all, list].concat()) {
            Some(entries) => entries,
            // A plugin's `.mcp.json` has its servers at the top level.
            None => {
                let Members(mut members) = parse(text)?;
                members.retain(|(_, fields)| fields.is_object());
                if !members.iter().any(|(_, fields)| entry::names_a_server(fields)) {
                    return Err(invalid(NO_SERVERS));
                }
                members
            }
        };
        // Of entries with one name, the last decides.
        let is_off: HashMap<_, _> =
            entries.iter().map(|(name, fields)| (name.clone(), entry::is_off(fields))).collect();
        entries.retain(|(name, fields)| !is_off[name] && !entry::is_off(fields));
        let settings = Settings::read(&whole)?;
        entries.retain(|(name, _)| settings.allows(name));
        Ok(Self { entries, settings })
    }
}

/// Shows no entry, since one may hold a key.
impl fmt::Debug for ServerList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerList").field("names", &Vec::from_iter(self.names())).finish()
    }
}

/// Editors allow comments and trailing commas in this file.
fn parse<T: DeserializeOwned>(text: &str) -> io::Result<T> {
    let parsed = serde_json_lenient::from_str(text.trim_start_matches('\u{feff}'));
    parsed.map_err(|cause| match cause.is_data() {
        // serde would quote the value, which may be a key.
        true => invalid(NO_SERVERS),
        false => invalid(format!("it is not JSON: {cause}")),
    })
}

/// An object's members in their order, with any that repeat.
#[derive(Default)]
struct Members(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
