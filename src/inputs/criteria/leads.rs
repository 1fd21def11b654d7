//! The titles of groups that are part of each criterion under them.

use super::marks::words;
use super::piece::{LABEL_LEVEL, Piece, Role};
use super::scenario;
use crate::text::is_among;

/// A longer title is not repeated in each criterion.
const LONGEST_LEAD: usize = 200;
/// Up to this many words, as in "AC2: Sales tax", only name a criterion.
const NAME_WORDS: usize = 4;
const CONDITIONS: &str = "after before for given if unless when while without";
/// The `t` is what is left of "don't".
const NEGATIONS: &str = "cannot never no none not t";

#[derive(Default)]
pub struct Leads<'p> {
    /// Each title with its level, outermost first.
    open: Vec<(usize, &'p str)>,
    follows_item: bool,
}

impl<'p> Leads<'p> {
    /// Closes the groups that end at this piece.
    pub fn pass(&mut self, piece: &Piece) {
        match piece.role {
            Role::Group(level) => self.open.retain(|(open, _)| *open < level),
            // A label leads one list.
            Role::Paragraph if self.follows_item => {
                self.open.retain(|(open, _)| *open < LABEL_LEVEL);
            }
            _ => {}
        }
        if piece.role == Role::Paragraph && scenario::names_criterion(&piece.text) {
            self.open.retain(|(_, it)| !scenario::names_criterion(it));
        }
        self.follows_item = piece.role == Role::Item;
    }

    pub fn open(&mut self, level: usize, title: &'p str) {
        // Level 0 is a feature's or a rule's, whose scenarios stand alone.
        if level > 0 && is_part_of_criteria(title) {
            self.open.push((level, title));
        }
    }

    pub fn before(&self, criterion: &str) -> String {
        let mut whole = String::new();
        for (_, title) in &self.open {
            whole += title.trim_matches(['*', '_', ':', '：']);
            whole += ": ";
        }
        whole + criterion
    }
}

/// Whether the criteria in a group would mean something else without its title, as they would
/// without "It must not:", "For guests:" or "AC1: Large refunds need approval".
fn is_part_of_criteria(title: &str) -> bool {
    let words = words(title);
    let is_condition = words.first().is_some_and(|it| is_among(it, CONDITIONS));
    let is_negation = words.iter().any(|it| is_among(it, NEGATIONS));
    let states_criterion = scenario::names_criterion(title) && words.len() > NAME_WORDS;
    title.len() <= LONGEST_LEAD && (is_condition || is_negation || states_criterion)
}
