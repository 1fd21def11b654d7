//! Each row of a table is a criterion, without the columns that report on it.

use super::marks::{self, is_number, words};
use super::omissions::Omissions;
use super::piece::{Piece, Role};
use super::prose;
use crate::text::{fold, is_among, shorten};

const CRITERIA_COLUMNS: &str = "acceptancecriteria acceptancecriterion criteria criterion \
    expected expectedresult requirement scenario then";
const REMARK_COLUMNS: &str = "comment comments note test testcoverage tests verification where";
/// Any of these in a column's name makes it one of remarks.
const REMARK_WORDS: &str = "evidence implementation notes proof";
/// With "how", so do these.
const HOW_WORDS: &str = "addressed covered implemented met satisfied tested verified";
const STATUS_COLUMNS: &str = "done met pass passed result satisfied state status";
const VERDICTS: &str = "complete completed covered done fail failed implemented met no not ok partial \
    pass passed pending todo verified x yes";
const LONGEST_COLUMN_NAME: usize = 40;
const MOST_WORDS_IN_A_NAME: usize = 3;

/// Whether a column is named for criteria. Another table may only hold data for the items.
pub fn lists_criteria(rows: &[Vec<String>]) -> bool {
    let mut head = rows.iter().take(1).flatten();
    head.any(|it| is_among(&fold(it), CRITERIA_COLUMNS))
}

/// The table's head is on line `number`.
pub fn pieces(
    rows: &[Vec<String>],
    number: usize,
    role: Role,
    omissions: &mut Omissions,
) -> Vec<Piece> {
    let Some((head, body)) = rows.split_first() else {
        return Vec::new();
    };
    // Markdown makes a head of the first row, even where that is a criterion like the others.
    let is_long = |cell: &String| words(cell).len() > MOST_WORDS_IN_A_NAME;
    if !lists_criteria(rows) && head.iter().any(is_long) {
        omissions.text.insert(number);
    }
    let head: Vec<_> = head
        .iter()
        .map(|it| shorten(it, LONGEST_COLUMN_NAME))
        .collect();
    let names: Vec<String> = head.iter().map(|it| fold(it)).collect();
    let subject = names.iter().position(|it| is_among(it, CRITERIA_COLUMNS));
    let mut pieces = Vec::new();
    for row in body {
        let mut kept = Vec::new();
        for (column, cell) in row.iter().enumerate() {
            let name = names.get(column).map_or("", String::as_str);
            let title = head.get(column).map_or("", |it| &**it);
            // A table may start with a column "Test", and say what is expected in the next.
            let is_remark = names_remarks(title) && subject.unwrap_or(0) < column;
            if cell.is_empty() || is_id(name, cell) {
                continue;
            } else if is_remark || prose::names_evidence(name) || is_verdict(name, cell) {
                omissions.columns.insert(number);
            } else {
                kept.push((title, cell));
            }
        }
        let named = |(name, cell): &(&str, &String)| {
            if kept.len() == 1 || name.is_empty() {
                (*cell).clone()
            } else {
                format!("{name}: {cell}")
            }
        };
        pieces.push(Piece {
            number,
            indent: 0,
            role,
            text: kept.iter().map(named).collect::<Vec<_>>().join("; "),
        });
    }
    pieces
}

fn names_remarks(title: &str) -> bool {
    let words = words(title);
    let has_any = |list| words.iter().any(|it| is_among(it, list));
    is_among(&words.concat(), REMARK_COLUMNS)
        || has_any(REMARK_WORDS)
        || has_any("how") && has_any(HOW_WORDS)
}

fn is_id(name: &str, cell: &str) -> bool {
    let words = words(cell);
    let numbers_row =
        words.iter().all(|it| is_number(it)) || marks::has_id(cell) && words.len() <= 3;
    numbers_row && (name.is_empty() || is_among(name, "ac id no nr ref"))
}

/// A column "Status" may as well hold the status that a request must get.
fn is_verdict(name: &str, cell: &str) -> bool {
    let is_tick = cell.starts_with(['✅', '✔', '✓', '☑', '❌', '✗', '⚠']);
    // A result such as "no error is shown" only starts like a verdict.
    let telling_words = if name == "result" { usize::MAX } else { 1 };
    let words = words(cell);
    let mut telling = words.iter().take(telling_words);
    is_among(name, STATUS_COLUMNS) && (is_tick || telling.all(|it| is_among(it, VERDICTS)))
}
