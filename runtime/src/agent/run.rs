//! One run: does what the conversation says comes next, until it must stop.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};
use tracing::{Instrument, field::Empty};

use super::{
    Agent, Conversation, Reply, Stop,
    conversation::Step,
    ledger::{self, Keeper},
    meter::Meter,
    routing::Toolset,
};
use crate::{
    __private::taking_whole, Definition, Error, ErrorKind, Event, Format, Input, Message, Outcome,
    Registry, Tool, ToolCall, ToolChoice, Turn, decode::Source, hash::fingerprint,
    registry::Runner,
};

pub(super) const ANSWER: &str = "final_answer";
const REMINDER: &str = "Give your answer by calling final_answer.";

pub(super) struct Run<'a> {
    agent: &'a Agent,
    /// The agent's registry, with this run's meter for sub-agents to find.
    registry: Registry,
    meter: Arc<Meter>,
    /// Only a run that the application began can be resumed.
    pub can_pause: bool,
    answer: Option<Tool>,
    steps: usize,
}

impl<'a> Run<'a> {
    pub fn new(agent: &'a Agent, parent: Option<Arc<Meter>>) -> Self {
        let allowed =
            parent.as_ref().map_or(usize::MAX, |parent| parent.levels_left.saturating_sub(1));
        let meter = Arc::new(Meter {
            levels_left: allowed.min(agent.settings.max_sub_agent_depth),
            limit: agent.settings.max_tokens,
            parent,
            counts: Default::default(),
        });
        let registry = agent.registry.clone().with_state(meter.clone());
        Self { agent, registry, meter, can_pause: true, answer: None, steps: 0 }
    }

    pub async fn until_text(
        mut self,
        conversation: &mut Conversation,
        prompt: Option<Input>,
    ) -> Result<Reply, Error> {
        let stop = self.go(conversation, prompt).await?;
        Ok(self.reply(stop, conversation, Some(())))
    }

    pub async fn until_value<T: DeserializeOwned + JsonSchema + 'static>(
        mut self,
        conversation: &mut Conversation,
        prompt: Option<Input>,
    ) -> Result<Reply<T>, Error> {
        let description = "Give your final answer. Call this once, when all other work is done.";
        let tool = taking_whole::<T>(ANSWER, description, "The answer was accepted.").builtin();
        self.answer = Some(tool.clone());
        let stop = self.go(conversation, prompt).await?;
        let value = self.accepted_answer(conversation).map(|(format, call)| {
            self.registry.decode(&tool, format, &call.arguments, |natural| natural.take::<T>())
        });
        let value = value.transpose().map_err(|refusal| {
            Error::config(format!(
                "the answer in the conversation has another type: {}",
                refusal.text()
            ))
        })?;
        Ok(self.reply(stop, conversation, value.map(|(value, _)| value)))
    }

    fn reply<T>(&self, stop: Stop, conversation: &Conversation, value: Option<T>) -> Reply<T> {
        let last = conversation.last_turn().filter(|_| stop == Stop::Done);
        let (text, value) = (last.map(|turn| turn.text.clone()), last.and(value));
        Reply { stop, text, value, usage: self.meter.total(), steps: self.steps }
    }

    fn accepted_answer<'c>(
        &self,
        conversation: &'c Conversation,
    ) -> Option<(Format, &'c ToolCall)> {
        let turn = self.answer.as_ref().and(conversation.last_turn())?;
        let is_it = |call: &&ToolCall| {
            call.tool_name() == ANSWER && call.outcome().is_some_and(|outcome| !outcome.is_error())
        };
        Some((turn.format, turn.calls.iter().rfind(is_it)?))
    }

    async fn go(
        &mut self,
        conversation: &mut Conversation,
        prompt: Option<Input>,
    ) -> Result<Stop, Error> {
        let span = tracing::info_span!(
            "invoke_agent",
            gen_ai.operation.name = "invoke_agent",
            gen_ai.provider.name = self.agent.model.provider(),
            "error.type" = Empty,
        );
        let stop = self.go_and_save(conversation, prompt).instrument(span.clone()).await;
        span.record(
            "error.type",
            stop.as_ref().err().map(|error| tracing::field::debug(error.kind())),
        );
        stop
    }

    async fn go_and_save(
        &mut self,
        conversation: &mut Conversation,
        prompt: Option<Input>,
    ) -> Result<Stop, Error> {
        conversation.check_start(prompt.as_ref())?;
        self.check_settings()?;
        prompt.into_iter().for_each(|prompt| conversation.push(Message::User(prompt)));
        let stop = self.drive(conversation).await;
        let save_failed = stop.as_ref().is_err_and(|error| error.kind() == ErrorKind::Save);
        if !save_failed
            && conversation.revision() != conversation.stored
            && let Some(saving) = ledger::save(self.agent, conversation)
        {
            match saving.await {
                Ok(revision) => conversation.stored = revision,
                Err(error) => return stop.and(Err(error)),
            }
        }
        stop
    }

    fn check_settings(&self) -> Result<(), Error> {
        let settings = &self.agent.settings;
        self.registry.check()?;
        self.answer.iter().try_for_each(Tool::check)?;
        // A limit on a misspelt name would limit nothing. Tools that come later cannot be checked.
        let limited = settings.max_calls_of.iter().map(|(name, _)| name);
        self.registry.only(limited.filter(|_| !settings.routing.has_more_tools()))?;
        match &settings.choice {
            ToolChoice::Tool(name) if name != ANSWER => self.registry.only([name]).map(drop),
            _ => Ok(()),
        }
    }

    async fn drive(&mut self, conversation: &mut Conversation) -> Result<Stop, Error> {
        let (agent, runner) = (self.agent, Runner::new(&self.registry));
        let offered = agent.offered(&self.registry, conversation).await?;
        loop {
            let step = conversation.next();
            let answered = match &self.answer {
                Some(_) => step == Step::Ask && self.accepted_answer(conversation).is_some(),
                None => step == Step::Done,
            };
            if answered {
                return Ok(Stop::Done);
            }
            let tools = agent.toolset(&self.registry, &offered, self.answer.as_ref())?;
            if step == Step::RunCalls {
                match self.run_calls(&runner, &tools, conversation).await? {
                    Some(stop) => return Ok(stop),
                    None => continue,
                }
            }
            if self.steps >= agent.settings.max_steps {
                return Ok(Stop::StepLimit);
            }
            if self.meter.is_spent() {
                return Ok(Stop::TokenLimit);
            }
            if step == Step::Done {
                conversation.push(Message::User(REMINDER.into()));
            }
            let answer = self.ask(&tools.shown, conversation).await;
            self.steps += 1;
            // A response that failed was paid for too.
            if let Some(turn) = answer.as_ref().map_or_else(Error::turn, Some) {
                self.meter.add(turn.usage);
                conversation.edit().usage += self.meter.take_unbooked();
                agent.emit(&Event::Usage(turn.usage));
            }
            let mut turn = answer?;
            self.registry.drop_excess_calls(&mut turn);
            conversation.push(Message::Assistant(turn));
        }
    }

    async fn run_calls(
        &self,
        runner: &Runner,
        tools: &Toolset,
        conversation: &mut Conversation,
    ) -> Result<Option<Stop>, Error> {
        let mut keeper = Keeper::new(self.agent, tools, &self.meter, conversation, self.can_pause);
        runner.run(&mut keeper).await?;
        let Keeper { over_limit, fatal, .. } = keeper;
        fatal.map_or(Ok(()), Err)?;
        let repeated = self.agent.settings.max_repeated_failures;
        Ok(match conversation.next() {
            Step::RunCalls => Some(Stop::NeedsApproval),
            _ if over_limit => Some(Stop::CallLimit),
            _ if self.accepted_answer(conversation).is_some() => None,
            _ if repeated.is_some_and(|most| repeats(conversation) >= most.max(1)) => {
                Some(Stop::RepeatedFailure)
            }
            _ => None,
        })
    }

    /// Asks with strict schemas and, if the provider refuses those, once more without.
    async fn ask(&self, shown: &Registry, conversation: &mut Conversation) -> Result<Turn, Error> {
        let model = &self.agent.model;
        if let Some(turn) =
            model.scripted_turn(conversation.messages(), &|event| self.agent.emit(event))
        {
            return turn;
        }
        let origin = model.origin()?;
        let strict = model.wants_strict() && !conversation.state().not_strict.contains(&origin);
        let (answer, sent_strict) = self.request(shown, conversation, &origin, strict).await;
        let Some(refusal) = answer.as_ref().err().filter(|e| sent_strict && refuses_schema(e))
        else {
            return answer;
        };
        tracing::warn!(%refusal, "the provider refused strict schemas; sending them without `strict`");
        let reason = format!("strict schemas were refused: {refusal}");
        self.agent.emit(&Event::Retry { reason });
        let (answer, _) = self.request(shown, conversation, &origin, false).await;
        if answer.as_ref().map_or_else(Error::turn, Some).is_some() {
            conversation.edit().not_strict.push(origin);
        }
        answer
    }

    /// Also says whether anything in the request was strict.
    async fn request(
        &self,
        shown: &Registry,
        conversation: &mut Conversation,
        origin: &str,
        strict: bool,
    ) -> (Result<Turn, Error>, bool) {
        let Agent { model, settings, .. } = self.agent;
        let format = model.format();
        let definitions = shown.definitions(format);
        let definitions = if strict { definitions } else { definitions.without_strict() };
        let is_strict =
            |one: &Definition| one.is_strict() || strict && model.api().is_strict_as_a_whole;
        let tools =
            serde_json::value::to_raw_value(&definitions).ok().filter(|_| !shown.is_empty());
        if model.api().is_bound_to_prefix.is_some() {
            let tools = tools.as_deref().map_or("", RawValue::get);
            conversation.bind_prefix(fingerprint(&format!(
                "{tools}{}{}",
                model.extra_prefix(),
                settings.instructions
            )));
        }
        let is_first = self.steps == 0 && conversation.last_turn().is_none();
        let choice = match &settings.choice {
            ToolChoice::Required | ToolChoice::Tool(_) if !is_first => &ToolChoice::Auto,
            choice => choice,
        };
        let host = model.endpoint().ok().and_then(|url| url.host_str().map(str::to_owned));
        let mut request =
            model.request(origin, host.as_deref().unwrap_or_default(), conversation.messages());
        (request.instructions, request.tools) = (&settings.instructions, tools.as_deref());
        (request.choice, request.strict) = (choice, strict);
        let answer = model.send(&request, &|event| self.agent.emit(event)).await;
        (answer, definitions.iter().any(is_strict))
    }
}

/// Providers give these refusals no code of their own, so the message must tell.
fn refuses_schema(error: &Error) -> bool {
    let message = error.message().to_lowercase();
    let signs = ["strict", "schema", "grammar", "too many optional", "union types", "validated"];
    error.kind() == ErrorKind::Provider
        && matches!(error.status(), Some(400 | 422))
        && signs.iter().any(|sign| message.replace("restrict", "").contains(sign))
}

/// The most times that a call which just failed has failed since the prompt.
fn repeats(conversation: &Conversation) -> usize {
    fn failures(turn: &Turn) -> impl Iterator<Item = (&str, Result<Value, &str>)> {
        let failed = turn.calls.iter().filter(|call| call.outcome().is_some_and(Outcome::is_error));
        failed.map(|call| {
            (call.tool_name(), serde_json::from_str(&call.arguments).or(Err(&*call.arguments)))
        })
    }
    let since_prompt = conversation
        .messages()
        .iter()
        .rev()
        .filter(|message| message.text() != REMINDER)
        .map_while(Message::turn);
    let all: Vec<_> = since_prompt.flat_map(failures).collect();
    let latest = conversation.last_turn().into_iter().flat_map(failures);
    latest.map(|failure| all.iter().filter(|other| **other == failure).count()).max().unwrap_or(0)
}
