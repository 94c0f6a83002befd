//! Keeps a leading `<think>…</think>` out of the answer, wherever a stream splits it.

use std::ops::Range;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub(super) struct ThinkFilter {
    state: State,
    /// All the content so far, unless it turned out to begin with the answer.
    content: String,
    /// The reasoning in `content` that has not been taken yet.
    reasoning: Range<usize>,
}

#[derive(Default, PartialEq)]
enum State {
    /// Only white space and part of the opening tag have come.
    #[default]
    Undecided,
    Thinking,
    /// White space here still belongs to the reasoning.
    JustClosed,
    AnswerAfterThinking,
    AnswerAlone,
}

impl ThinkFilter {
    /// Takes more content, and gives what of it is answer.
    pub fn feed<'a>(&'a mut self, piece: &'a str) -> &'a str {
        if self.state == State::AnswerAlone {
            return piece;
        }
        let mut unread = self.content.len();
        self.content.push_str(piece);
        if self.state == State::Undecided {
            if piece.trim_start().is_empty() && !self.content[..unread].ends_with(is_visible) {
                return "";
            }
            let start = self.content.trim_start();
            if start.starts_with(OPEN) {
                self.state = State::Thinking;
                self.reasoning.start = self.content.len() - start.len() + OPEN.len();
            } else if !OPEN.starts_with(start) {
                self.state = State::AnswerAlone;
                return &self.content;
            }
        }
        if self.state == State::Thinking {
            let from = self.content.floor_char_boundary(unread.saturating_sub(CLOSE.len()));
            if let Some(found) = self.content[from..].find(CLOSE) {
                unread = from + found + CLOSE.len();
                self.state = State::JustClosed;
                self.reasoning.end = from + found;
            } else {
                let held_back = (1..CLOSE.len()).find(|end| self.content.ends_with(&CLOSE[..*end]));
                self.reasoning.end = self.content.len() - held_back.unwrap_or(0);
            }
        }
        match self.state {
            State::JustClosed => {
                let answer = self.content[unread..].trim_start();
                if !answer.is_empty() {
                    self.state = State::AnswerAfterThinking;
                }
                answer
            }
            State::AnswerAfterThinking => piece,
            State::Undecided | State::Thinking | State::AnswerAlone => "",
        }
    }

    /// The reasoning that has come since this was last called.
    pub fn take_reasoning(&mut self) -> &str {
        let new = self.reasoning.clone();
        self.reasoning.start = new.end;
        self.content.get(new).unwrap_or_default()
    }

    /// What was held back and is answer after all. A tag that never closes is reasoning only if the
    /// model went on to something else: a call, or its token limit.
    pub fn finish(&mut self, ends_in_text: bool) -> &str {
        if self.state == State::Undecided || self.state == State::Thinking && ends_in_text {
            self.state = State::AnswerAlone;
            return &self.content;
        }
        ""
    }

    /// The content as it came, if it held reasoning.
    pub fn original(&self) -> Option<&str> {
        (self.state != State::AnswerAlone).then_some(&self.content)
    }
}

fn is_visible(character: char) -> bool {
    !character.is_whitespace()
}
