//! A server's questions to the user.

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::secrets::ServerSecrets;

pub(super) type AskUser =
    std::sync::Arc<dyn Fn(Elicitation) -> BoxFuture<'static, ElicitationAnswer> + Send + Sync>;

/// A form that a server asks the user to fill in. All of it but [`server`](Self::server) is the
/// server's own text, so show it as text.
#[derive(Clone, Debug)]
pub struct Elicitation {
    server: String,
    message: String,
    schema: Value,
}

/// What the user did with an [`Elicitation`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ElicitationAnswer {
    /// They agreed, with this JSON object of values. A field that is left out gets its default.
    Accept(Value),
    /// They said no.
    Decline,
    /// They closed the form without a choice.
    Cancel,
}

impl Elicitation {
    /// Who asks: the name in the `mcpServers` file, or else the program, or the URL's host.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// The question.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The JSON Schema of the answer: an object of strings, numbers, booleans and choices. For a
    /// plain yes or no, it has no properties.
    pub fn schema(&self) -> &Value {
        &self.schema
    }
}

/// The user, as one server's connection reaches them.
#[derive(Clone)]
pub(super) struct User {
    server: String,
    ask: Option<AskUser>,
    secrets: ServerSecrets,
    /// An older server does not say which call a question is about, so all of them wait.
    pub open_questions: watch::Sender<usize>,
}

impl User {
    pub fn new(server: String, ask: Option<AskUser>, secrets: ServerSecrets) -> Self {
        Self { server, ask, secrets, open_questions: watch::Sender::new(0) }
    }

    pub fn can_be_asked(&self) -> bool {
        self.ask.is_some()
    }

    /// Whether `request` is a form, and there is someone to fill it in.
    pub fn understands(&self, request: &Value) -> bool {
        let params = &request["params"];
        self.can_be_asked()
            && request["method"] == "elicitation/create"
            && (params["mode"].is_null() || params["mode"] == "form")
            && params["requestedSchema"].is_object()
    }

    /// The result of an `elicitation/create` request.
    pub async fn answer(&self, request: &Value) -> Value {
        let Some(ask) = self.ask.as_ref().filter(|_| self.understands(request)) else {
            return json!({"action": "decline"});
        };
        let schema = &request["params"]["requestedSchema"];
        let message = request["params"]["message"].as_str().unwrap_or_default();
        let question = Elicitation {
            server: self.server.clone(),
            message: self.secrets.remove_from(message),
            schema: self.secrets.remove_from_schema(schema),
        };
        self.open_questions.send_modify(|count| *count += 1);
        let _open = OpenQuestion(&self.open_questions);
        let answer = ask(question).await;
        let mut values = match answer {
            ElicitationAnswer::Accept(Value::Object(values)) => values,
            ElicitationAnswer::Accept(Value::Null) => Default::default(),
            ElicitationAnswer::Accept(_) => {
                tracing::warn!("the answer to an elicitation is no JSON object, and is not sent");
                return json!({"action": "cancel"});
            }
            ElicitationAnswer::Decline => return json!({"action": "decline"}),
            ElicitationAnswer::Cancel => return json!({"action": "cancel"}),
        };
        // A form has no `null`, which is how serde writes a field that was left empty.
        values.retain(|_, value| !value.is_null());
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            if !field["default"].is_null() {
                values.entry(name).or_insert_with(|| field["default"].clone());
            }
        }
        json!({"action": "accept", "content": values})
    }
}

struct OpenQuestion<'a>(&'a watch::Sender<usize>);

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
