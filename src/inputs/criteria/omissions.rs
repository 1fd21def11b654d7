//! What a document holds that was not read as criteria, and how to say so.
//!
//! A warning gives line numbers and quotes nothing, since it may be posted in a comment.

use std::collections::BTreeSet;

const MOST_LINES_NAMED: usize = 8;

/// Each holds line numbers.
#[derive(Default)]
pub struct Omissions {
    /// Titles of sections that gave no criteria.
    pub empty_sections: BTreeSet<usize>,
    /// Headings that speak of criteria, but were not taken for their title.
    pub headings: BTreeSet<usize>,
    /// Headings such as "Done when" that were taken for it, so that other lists were not read.
    pub synonyms: BTreeSet<usize>,
    /// Paragraphs, code and remarks among the criteria.
    pub text: BTreeSet<usize>,
    pub placeholders: BTreeSet<usize>,
    /// Heads of tables with a column that was left out.
    pub columns: BTreeSet<usize>,
    pub open_comments: BTreeSet<usize>,
}

impl Omissions {
    pub fn warnings(&self, source: &str) -> Vec<String> {
        let kinds = [
            (&self.empty_sections, "a criteria section gives no criteria"),
            (
                &self.headings,
                "a heading that speaks of criteria is not read as their section",
            ),
            (
                &self.synonyms,
                "no heading says \"Acceptance criteria\", so only this section is read",
            ),
            (&self.text, "text among the criteria is left out"),
            (
                &self.placeholders,
                "a placeholder or struck-out criterion is left out",
            ),
            (
                &self.columns,
                "a table's columns of status and evidence are left out",
            ),
            (
                &self.open_comments,
                "a comment is never closed, and hides the rest",
            ),
        ];
        kinds
            .into_iter()
            .filter(|(numbers, _)| !numbers.is_empty())
            .map(|(numbers, what)| format!("{source}, {}: {what}", lines(numbers)))
            .collect()
    }
}

fn lines(numbers: &BTreeSet<usize>) -> String {
    let named: Vec<String> = numbers
        .iter()
        .take(MOST_LINES_NAMED)
        .map(usize::to_string)
        .collect();
    let list = named.join(", ");
    match (named.len(), numbers.len() - named.len()) {
        (1, _) => format!("line {list}"),
        (_, 0) => format!("lines {list}"),
        (_, more) => format!("lines {list} and {more} more"),
    }
}
