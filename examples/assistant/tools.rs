use std::{fs, io, path::PathBuf};

use chrono::{DateTime, FixedOffset};
use serde_json::{Value, json};
use toolwright::{Call, tool};

/// Where events and mail are written. Nothing leaves this machine.
pub struct Folder(pub PathBuf);

impl Folder {
    /// The call's key names the file, so the model's text never does, and a repeat changes nothing.
    fn keep(&self, kind: &str, call: &Call, record: &Value) -> io::Result<String> {
        let path = self.0.join(format!("{kind}-{}.json", call.key()));
        fs::create_dir_all(&self.0)?;
        fs::write(&path, format!("{record:#}\n"))?;
        Ok(format!("Saved as {}.", path.display()))
    }
}

/// Put an event in the user's calendar.
#[tool(tags = ["office"])]
pub fn create_event(
    #[arg(min_len = 1)] title: &str,
    /// When it begins, with the offset from UTC.
    start: DateTime<FixedOffset>,
    /// How long it lasts.
    #[arg(default = 30, min = 5, max = 1440)]
    minutes: u32,
    #[state] folder: &Folder,
    #[state] call: &Call,
) -> io::Result<String> {
    folder.keep("event", call, &json!({"title": title, "start": start, "minutes": minutes}))
}

/// Send an email in the user's name.
#[tool(confirm, tags = ["office"])]
pub fn send_email(
    #[arg(format = "email")] to: &str,
    #[arg(max_len = 200)] subject: &str,
    /// Plain text.
    body: &str,
    #[state] folder: &Folder,
    #[state] call: &Call,
) -> io::Result<String> {
    folder.keep("email", call, &json!({"to": to, "subject": subject, "body": body}))
}
