//! A person's commands, written as comments: `/diff-review dismiss ID REASON`, `reset REASON`, `signoff REASON`.

use std::collections::HashMap;

use super::interface::{Comment, Forge};
use super::ledger::CommentState;
use crate::domain::{ChangeMark, Mark};
use crate::error::Result;
use crate::gate::{Action, Event, HumanDecision};
use crate::review::{decided_now, find_dismissal};

/// An author could make another commit that shares a shorter prefix.
const SHORTEST_COMMIT_ID: usize = 12;

pub struct Rules<'a> {
    pub forge: &'a dyn Forge,
    pub author: &'a str,
    pub head: &'a str,
    pub allows_self_sign_off: bool,
}

/// The verb and what follows it. Only a comment's first line counts, so quoting a command does nothing.
fn parse(body: &str) -> Option<(String, &str)> {
    let (trigger, rest) = first_word(body.trim_start().trim_start_matches('\u{feff}'));
    let (verb, rest) = first_word(rest);
    trigger
        .eq_ignore_ascii_case("/diff-review")
        .then(|| (crate::text::fold(verb), rest))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

struct Command<'c> {
    comment: &'c Comment,
    verb: String,
    rest: &'c str,
}

fn unhandled<'c>(comments: &'c [Comment], ledger: &CommentState) -> Vec<Command<'c>> {
    let mut commands = Vec::new();
    for comment in comments {
        if !comment.author.is_bot
            && !ledger.branch.handled_comments.contains(&comment.id)
            && let Some((verb, rest)) = parse(&comment.body)
        {
            commands.push(Command {
                comment,
                verb,
                rest,
            });
        }
    }
    commands
}

/// Leaves the remaining commands to a later job. Call it before the summary shows another commit.
pub fn put_off(comments: &[Comment], ledger: &mut CommentState) {
    let shown = ledger.shown.clone().unwrap_or_default().head;
    let mut earlier = std::mem::take(&mut ledger.put_off);
    for command in unhandled(comments, ledger) {
        let id = command.comment.id.to_string();
        let about = earlier.remove(&id).unwrap_or_else(|| shown.clone());
        ledger.put_off.insert(id, about);
    }
}

impl Rules<'_> {
    /// Carries out each command once. Returns why some were not.
    pub fn apply(&self, comments: &[Comment], ledger: &mut CommentState) -> Vec<String> {
        let mut refusals = Vec::new();
        let mut permissions = HashMap::new();
        for command in unhandled(comments, ledger) {
            let comment = command.comment;
            let who = &comment.author.name;
            let can_write = permissions
                .entry(who)
                .or_insert_with(|| self.forge.can_write(&comment.author));
            let decision = match can_write {
                // It stays unhandled, so that every later job asks again.
                Err(error) => {
                    refusals.push(format!(
                        "ignored a command by {who} until their permission can be read: {error}"
                    ));
                    continue;
                }
                Ok(false) => Err("it needs write access".to_owned()),
                // Others with write access can edit a comment, which still bears its writer's name.
                Ok(true) if comment.was_edited => {
                    Err("the comment was edited; write a new one".to_owned())
                }
                Ok(true) => self.read(&command, ledger),
            };
            match decision {
                Ok(mut decision) => {
                    if matches!(decision.action, Action::SignOff { .. }) {
                        decision.accepted = ledger.branch.history().outstanding;
                    }
                    decision.marks = vec![Mark::of_name(&ledger.branch.name)];
                    ledger.branch.record(Event::Decided(decision));
                }
                Err(why) => refusals.push(format!("ignored a command by {who}: {why}")),
            }
            ledger.branch.handled_comments.push(comment.id);
        }
        refusals
    }

    fn read(&self, command: &Command, ledger: &CommentState) -> Result<HumanDecision, String> {
        let rest = command.rest;
        let who = command.comment.author.name.as_str();
        let (word, after_word) = first_word(rest);
        let is_commit = word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit());
        let shown = ledger.shown.clone();
        // A sign-off that was put off must not cover a commit that its writer never saw.
        let seen = ledger.put_off.get(&command.comment.id.to_string());
        let was_seen = |shown: &ChangeMark| seen.is_none_or(|head| *head == shown.head);
        let sign_off = Action::SignOff {
            only_this_head: true,
        };
        let (action, change, reason) = match command.verb.as_str() {
            "reset" => (Action::Reset, shown.unwrap_or_default(), rest),
            "dismiss" => (
                find_dismissal(&ledger.branch.history(), word.trim_end_matches(':'))
                    .map_err(|error| error.message)?,
                shown.unwrap_or_default(),
                after_word,
            ),
            "signoff" if who == self.author && !self.allows_self_sign_off => {
                return Err(
                    "the author's own sign-off counts only with `allow_self_signoff`".into(),
                );
            }
            "signoff"
                if is_commit
                    && word.len() >= SHORTEST_COMMIT_ID
                    && self.head.starts_with(&word.to_lowercase()) =>
            {
                (sign_off, ChangeMark::of_head(self.head), after_word)
            }
            "signoff" => match shown.filter(|shown| !is_commit && was_seen(shown)) {
                Some(shown) => (sign_off, shown, rest),
                None => {
                    return Err(format!(
                        "name the present head, as in `/diff-review signoff {} REASON`",
                        self.head
                    ));
                }
            },
            _ => return Err("the commands are dismiss, reset and signoff".into()),
        };
        let reason = reason
            .trim_start_matches("--reason")
            .trim_matches(|c: char| c.is_whitespace() || "=:\"".contains(c));
        if reason.is_empty() {
            Err("it needs a reason".into())
        } else {
            Ok(decided_now(action, who, reason, change))
        }
    }
}
