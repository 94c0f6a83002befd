//! The sources against which a run's grounded arguments are judged.

use std::{future::ready, sync::Arc};

use tokio::sync::OnceCell;

use super::{
    conversation::Conversation,
    message::Message,
    settings::{Agent, HistoryLoader},
};
use crate::{
    error::Error,
    grounding::{Sources, sources::Earlier},
    message::{ToolCall, ToolError},
    tool::Tool,
};

impl Agent {
    /// For a store whose runs hold only [recent messages](Conversation::from_recent_parts) or
    /// [one call](crate::Run::for_call): `load` gives the whole conversation. Only a
    /// [grounded](Tool::grounded) call asks for it, once in a turn.
    ///
    /// Without this, such a run needs approval for each grounded value that is in no prompt at hand.
    #[must_use]
    pub fn whole_history<F, R>(self, load: F) -> Self
    where
        F: Fn() -> R + Send + Sync + 'static,
        R: Future<Output = Result<Conversation, Error>> + Send + 'static,
    {
        self.edit(|settings| settings.whole_history = Some(Arc::new(move || Box::pin(load()))))
    }

    pub(super) fn may_make_grounded_calls(&self) -> bool {
        self.settings.more_tools.is_some() || self.registry.iter().any(needs_sources)
    }

    /// The sources for the calls of the last turn, or `None` if nothing would read or add to any.
    pub(super) fn sources(&self, conversation: &Conversation, is_excerpt: bool) -> Option<Sources> {
        // The application can supply some, and a sub-agent has its caller's.
        let inherited = self.settings.caller.as_ref().and_then(|caller| caller.sources());
        let outer =
            Vec::from_iter(inherited.into_iter().chain(&self.registry.scope.sources).cloned());
        let mut sources = Sources::new();
        let may_need_them =
            |call: &ToolCall| self.registry.resolve(&call.name).is_none_or(needs_sources);
        if !(conversation.last_calls().iter().any(may_need_them) && self.may_make_grounded_calls())
        {
            // These keep the run's results out of the outer sources.
            return (!outer.is_empty()).then_some(sources);
        }
        let is_sub_agent = self.settings.caller.is_some();
        if is_sub_agent && inherited.is_none() {
            sources.add_file("the caller's conversation");
        }
        for outer in outer {
            sources.earlier.push(Arc::new(move || Box::pin(ready(Ok(outer.clone())))));
        }
        match &self.settings.whole_history {
            _ if !is_excerpt && conversation.skipped.messages == 0 => {}
            Some(load) => sources.earlier.push(loaded_once(load.clone())),
            None => sources.add_gap(),
        }
        sources.add_prompt(&self.settings.instructions);
        add_history(&sources, conversation, is_sub_agent);
        Some(sources)
    }
}

fn needs_sources(tool: &Tool) -> bool {
    !tool.0.grounded.is_empty() || tool.0.has_grounded_inside
}

fn add_history(sources: &Sources, conversation: &Conversation, is_sub_agent: bool) {
    let mut cut = conversation.state().cut_effects.iter().peekable();
    for (place, message) in (conversation.skipped.messages..).zip(conversation.messages()) {
        while let Some(call) = cut.next_if(|call| call.after <= place) {
            call.arguments.iter().for_each(|arguments| sources.add_arguments(arguments));
        }
        add_message(sources, message, is_sub_agent);
    }
}

pub(super) fn add_message(sources: &Sources, message: &Message, is_sub_agent: bool) {
    match message {
        // A model wrote the task.
        Message::User(task) if is_sub_agent => sources.add_arguments(task.text()),
        Message::User(prompt) => {
            match &prompt.outside {
                Some(place) => sources.add_outside(place, prompt.text()),
                None => sources.add_prompt(prompt.text()),
            }
            sources.add_attachments(prompt.attachments());
        }
        Message::Assistant(turn) => {
            turn.choices_told
                .values()
                .for_each(|told| sources.add_outside("a list of choices", told));
            sources.add_turn(turn);
        }
    }
}

fn loaded_once(load: HistoryLoader) -> Earlier {
    let loaded = Arc::new(OnceCell::new());
    Arc::new(move || {
        let (load, loaded) = (load.clone(), loaded.clone());
        Box::pin(async move {
            let read = || async {
                let sources = Sources::new();
                add_history(&sources, &load().await?, false);
                Ok::<_, ToolError>(sources)
            };
            loaded.get_or_try_init(read).await.cloned()
        })
    })
}
