//! Each row of a table is a criterion, without the columns that report on it.

use super::lines::{Kind, Line};
use super::omissions::{Omission, Omissions};
use super::sections::Section;
use super::words;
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

/// One piece for each row of the table whose head is on line `number`.
pub fn pieces(
    rows: &[Vec<String>],
    number: usize,
    section: &Section,
    omissions: &mut Omissions,
) -> Vec<Line> {
    let head = rows.first().map_or(&[][..], Vec::as_slice);
    let subject = head
        .iter()
        .position(|it| is_among(&fold(it), CRITERIA_COLUMNS));
    // Markdown makes a head of the first row, even where that is a criterion like the others.
    let is_long = |cell: &String| words::split(cell).len() > MOST_WORDS_IN_A_NAME;
    if subject.is_none() && head.iter().any(is_long) {
        omissions.add(Omission::Text, number);
    }
    // A table with no column of criteria may only hold data for the items beside it.
    let kind = match subject {
        Some(_) if section.title.is_some() => Kind::Item,
        _ => Kind::Text,
    };

    let mut pieces = Vec::new();
    for row in rows.iter().skip(1) {
        let mut kept = Vec::new();
        for (column, cell) in row.iter().enumerate() {
            let name = shorten(head.get(column).map_or("", |it| it), LONGEST_COLUMN_NAME);
            // A table may start with a column "Test", and say what is expected in the next.
            let is_remark = names_remarks(&name) && subject.unwrap_or(0) < column;
            if cell.is_empty() || is_id(&fold(&name), cell) {
                continue;
            } else if is_remark || words::names_evidence(&name) || is_verdict(&fold(&name), cell) {
                omissions.add(Omission::Columns, number);
            } else if name.is_empty() {
                kept.push((cell, cell.clone()));
            } else {
                kept.push((cell, format!("{name}: {cell}")));
            }
        }
        let text = match kept[..] {
            [(only, _)] => only.clone(),
            _ => Vec::from_iter(kept.into_iter().map(|(_, named)| named)).join("; "),
        };
        pieces.push(Line::new(number, 0, kind.clone(), &text));
    }
    pieces
}

fn names_remarks(title: &str) -> bool {
    let words = words::split(title);
    let has_any = |list| words.iter().any(|it| is_among(it, list));
    is_among(&words.concat(), REMARK_COLUMNS)
        || has_any(REMARK_WORDS)
        || has_any("how") && has_any(HOW_WORDS)
}

fn is_id(name: &str, cell: &str) -> bool {
    let words = words::split(cell);
    let numbers_row =
        words.iter().all(|it| words::is_number(it)) || words::has_id(cell) && words.len() <= 3;
    numbers_row && (name.is_empty() || is_among(name, "ac id no nr ref"))
}

/// A column "Status" may as well hold the status that a request must get.
fn is_verdict(name: &str, cell: &str) -> bool {
    let is_tick = cell.starts_with(['✅', '✔', '✓', '☑', '❌', '✗', '⚠']);
    // A result such as "no error is shown" only starts like a verdict.
    let telling_words = if name == "result" { usize::MAX } else { 1 };
    let words = words::split(cell);
    let mut telling = words.iter().take(telling_words);
    is_among(name, STATUS_COLUMNS) && (is_tick || telling.all(|it| is_among(it, VERDICTS)))
}
