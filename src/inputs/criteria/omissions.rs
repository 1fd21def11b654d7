//! What a document holds that was not read as criteria, and the warnings that say so.

use std::collections::{BTreeMap, BTreeSet};

const MOST_LINES_NAMED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Omission {
    EmptySection,
    Heading,
    /// A heading such as "Done when" was taken for the title, so other lists were not read.
    OtherLists,
    Text,
    Placeholder,
    Columns,
    OpenComment,
}

/// The line numbers of each kind.
#[derive(Default)]
pub struct Omissions(BTreeMap<Omission, BTreeSet<usize>>);

impl Omissions {
    pub fn add(&mut self, kind: Omission, line_number: usize) {
        self.0.entry(kind).or_default().insert(line_number);
    }

    /// A warning gives line numbers and quotes nothing, since it may be posted in a comment.
    pub fn warnings(&self, source: &str) -> Vec<String> {
        let warning = |(kind, numbers)| format!("{source}, {}: {}", lines(numbers), explain(kind));
        self.0.iter().map(warning).collect()
    }
}

fn explain(kind: &Omission) -> &'static str {
    use Omission::*;
    match kind {
        EmptySection => "a criteria section gives no criteria",
        Heading => "a heading that speaks of criteria is not read as their section",
        OtherLists => "no heading says \"Acceptance criteria\", so only this section is read",
        Text => "text among the criteria is left out",
        Placeholder => "a placeholder or struck-out criterion is left out",
        Columns => "a table's columns of status and evidence are left out",
        OpenComment => "a comment is never closed, and hides the rest",
    }
}

fn lines(numbers: &BTreeSet<usize>) -> String {
    let named = numbers.iter().take(MOST_LINES_NAMED).map(usize::to_string);
    let list = Vec::from_iter(named).join(", ");
    match numbers.len() {
        1 => format!("line {list}"),
        ..=MOST_LINES_NAMED => format!("lines {list}"),
        all => format!("lines {list} and {} more", all - MOST_LINES_NAMED),
    }
}
