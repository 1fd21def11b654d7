//! A person's commands, written as comments: `/diff-review dismiss`, `reset` and `signoff`.

use std::collections::HashMap;

use super::forge::{Comment, Forge};
use super::summary::CommentState;
use crate::domain::{ChangeMark, Mark};
use crate::gate::{Action, Event, HumanDecision};
use crate::review::{decided_now, find_dismissal};
use crate::text::fold;

/// An author could make another commit that shares a shorter prefix.
const SHORTEST_COMMIT_ID: usize = 12;

pub struct Commands<'a> {
    pub forge: &'a dyn Forge,
    /// Of the pull request.
    pub author: &'a str,
    pub head: &'a str,
    pub allows_self_sign_off: bool,
}

impl Commands<'_> {
    /// Carries out each command once. Returns why some were not.
    pub fn apply(&self, comments: &[Comment], state: &mut CommentState) -> Vec<String> {
        let mut refusals = Vec::new();
        let mut permissions = HashMap::new();
        for (comment, command) in unhandled(comments, state) {
            let who = &comment.author.name;
            let ask = || self.forge.can_write(&comment.author);
            let decision = match permissions.entry(who).or_insert_with(ask) {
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
                Ok(true) => self.read(comment, command, state),
            };
            match decision {
                Ok(decision) => state.branch.record(Event::Decided(decision)),
                Err(why) => refusals.push(format!("ignored a command by {who}: {why}")),
            }
            state.branch.handled_comments.push(comment.id);
        }
        refusals
    }

    fn read(
        &self,
        comment: &Comment,
        command: &str,
        state: &CommentState,
    ) -> Result<HumanDecision, String> {
        let who = comment.author.name.as_str();
        let case = state.branch.case();
        let mut change = state.shown.clone().unwrap_or_default();
        let (verb, mut reason) = first_word(command);
        let action = match fold(verb).as_str() {
            "reset" => Action::Reset,
            "dismiss" => {
                let id;
                (id, reason) = first_word(reason);
                find_dismissal(&case, id.trim_end_matches(':')).map_err(|error| error.message)?
            }
            "signoff" if who == self.author && !self.allows_self_sign_off => {
                let why = "the author's own sign-off counts only with `allow_self_signoff`";
                return Err(why.into());
            }
            "signoff" => {
                (change, reason) = self.signed_change(comment, reason, state).ok_or_else(|| {
                    let head = self.head;
                    format!("name the present head, as in `/diff-review signoff {head} REASON`")
                })?;
                Action::SignOff {
                    only_this_head: true,
                }
            }
            _ => return Err("the commands are dismiss, reset and signoff".into()),
        };

        let reason = reason.trim_start_matches("--reason");
        let reason = reason.trim_matches(|c: char| c.is_whitespace() || "=:\"".contains(c));
        if reason.is_empty() {
            return Err("it needs a reason".into());
        }
        let mut decision = decided_now(action, who, reason, change);
        decision.marks = vec![Mark::of_name(&state.branch.name)];
        if matches!(decision.action, Action::SignOff { .. }) {
            decision.accepted = case.outstanding;
        }
        Ok(decision)
    }

    /// Reads `[COMMIT] REASON`. Without a commit, the change is the one that the summary shows.
    fn signed_change<'t>(
        &self,
        comment: &Comment,
        text: &'t str,
        state: &CommentState,
    ) -> Option<(ChangeMark, &'t str)> {
        let (id, reason) = first_word(text);
        if id.len() >= 7 && id.chars().all(|c| c.is_ascii_hexdigit()) {
            let is_head =
                id.len() >= SHORTEST_COMMIT_ID && self.head.starts_with(&id.to_lowercase());
            return is_head.then(|| (ChangeMark::of_head(self.head), reason));
        }
        // A sign-off that was put off must not cover a commit that its writer never saw.
        let shown = state.shown.clone()?;
        let seen = state.put_off.get(&comment.id.to_string());
        seen.is_none_or(|head| *head == shown.head)
            .then_some((shown, text))
    }
}

/// Leaves the remaining commands to a later job. Call it before the summary shows another commit.
pub fn put_off(comments: &[Comment], state: &mut CommentState) {
    let shown = state.shown.clone().unwrap_or_default().head;
    let mut earlier = std::mem::take(&mut state.put_off);
    for (comment, _) in unhandled(comments, state) {
        let id = comment.id.to_string();
        let about = earlier.remove(&id).unwrap_or_else(|| shown.clone());
        state.put_off.insert(id, about);
    }
}

/// Each with what follows `/diff-review`. That must start the comment, so a quote does nothing.
fn unhandled<'c>(comments: &'c [Comment], state: &CommentState) -> Vec<(&'c Comment, &'c str)> {
    let mut commands = Vec::new();
    for comment in comments.iter().filter(|it| !it.author.is_bot) {
        let (start, command) = first_word(comment.body.trim_start().trim_start_matches('\u{feff}'));
        let is_handled = state.branch.handled_comments.contains(&comment.id);
        if start.eq_ignore_ascii_case("/diff-review") && !is_handled {
            commands.push((comment, command));
        }
    }
    commands
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim()))
}
