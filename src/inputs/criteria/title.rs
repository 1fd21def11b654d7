//! Tells the title of a criteria section from a line that only mentions criteria.

use regex::regex;

use super::lines::{Kind, Line, Title, next_filled};
use super::words::{self, is_number};
use crate::text::{fold, has_any, is_among};

/// Each name with its words run together, in lower case.
const NAMES: &str = "acceptancecriteria acceptancecriterion acceptancecriterias \
    acceptancescenario acceptancescenarios akzeptanzkriterien abnahmekriterien acceptatiecriteria \
    critèresdacceptation criteriosdeaceptación criteriosdeaceptacion critériosdeaceitação \
    critériosdeaceite criteridiaccettazione критерииприемки критерииприёмки 验收标准 驗收標準 \
    受け入れ基準 受け入れ条件 受入基準 受入条件";
const SYNONYMS: &str = "ac acs acceptance criteria successcriteria completioncriteria donewhen";
/// As in "Definition of done / Acceptance criteria", which is neither a sentence nor a report.
const SECOND_NAMES: &str = "definitionofdone definitionofdoneand definitionofdoneor";
/// Next to the name, these make it the title of a report on the criteria.
const REPORT_WORDS: &str = "addressed addresses addressing assessment audit check checked checking \
    complete completed compliance coverage covered covers deferred done evidence fulfilled \
    fulfillment fulfilment fulfills fulfils how implementation implemented implements mapping meet \
    meeting meets met notes passed progress proof report result results review satisfied satisfies \
    satisfying status trace traceability unmet validated validation verification verified verify \
    verifying walkthrough";
/// Before the name, these make it part of a sentence or of another term.
const SENTENCE_WORDS: &str = "about add against all by change fix for from i in no of on per \
    remove risk see this to update vs we what why with without write writing";
/// A heading such as "Acceptance criteria - all met" still stands above the criteria themselves.
const TICK_WORDS: &str = "complete completed done met passed satisfied";
const LONGEST_TITLE_WORDS: usize = 24;

/// The words of a title, around the name.
struct Parts {
    before: Vec<String>,
    after: Vec<String>,
    /// What follows the colon.
    inline: String,
    /// Whatever follows the name is set off by a dash or a colon.
    is_set_off: bool,
}

/// Sets each line's `title` and `after_title`.
pub fn mark_all(lines: &mut [Line]) {
    for at in 0..lines.len() {
        if let Some((title, inline)) = title_at(lines, at) {
            lines[at].title = Some(title);
            lines[at].after_title = inline;
        }
    }
}

fn title_at(lines: &[Line], at: usize) -> Option<(Title, String)> {
    let Line { kind, text, .. } = &lines[at];
    let is_heading = match kind {
        Kind::Heading(_) | Kind::Summary => true,
        // An entry in a table of contents.
        Kind::Item if text.contains("](#") => return None,
        Kind::Text | Kind::Item => false,
        Kind::Table(rows) if rows.first()?.iter().any(|it| is_among(&fold(it), NAMES)) => {
            return Some((Title::Mention, String::new()));
        }
        _ => return None,
    };
    let is_label = words::label(&without_tags(text)).is_some() || text.starts_with('<');
    let stands_out = is_heading || is_label;
    let Some(parts) = parts(text) else {
        let name = fold(&words::without_remarks(text));
        let name = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_synonym = stands_out && *kind != Kind::Item && is_among(name, SYNONYMS);
        return is_synonym.then_some((Title::Synonym, String::new()));
    };

    let title = meaning(&parts, text, is_heading);
    let is_bare = parts.before.is_empty() && parts.after.is_empty();
    let is_bold_field = text.starts_with("**") && !parts.inline.is_empty();
    let is_title = match kind {
        _ if !(stands_out || is_bare || is_bold_field) => false,
        Kind::Item if matches!(title, Title::Report | Title::Mention) => false,
        Kind::Item if parts.inline.is_empty() => heads_items(&lines[at], &lines[at + 1..]),
        Kind::Item => parts.before.is_empty(),
        _ => stands_out || !parts.inline.is_empty() || !ends_sentence(text, &lines[..at]),
    };
    is_title.then_some((title, parts.inline))
}

fn meaning(parts: &Parts, text: &str, is_heading: bool) -> Title {
    let Parts { before, after, .. } = parts;
    let most_before = if is_heading { 6 } else { 3 };
    let is_in_sentence =
        before.len() > most_before || before.iter().any(|it| is_among(it, SENTENCE_WORDS));
    let names_subject =
        parts.is_set_off || after.first().is_none_or(|it| is_among(it, "for checklist"));
    if is_report(parts, text, is_heading) {
        Title::Report
    } else if before.is_empty() && (names_subject || is_heading) {
        Title::Criteria
    } else if names_subject && !is_in_sentence {
        Title::Qualified
    } else {
        Title::Mention
    }
}

fn is_report(parts: &Parts, text: &str, is_heading: bool) -> bool {
    let reports = |word: &String| is_among(word, REPORT_WORDS);
    let inline = words::split(&parts.inline);
    let mut rest = [&parts.after[..], &inline].concat();
    rest.retain(|it| !is_number(it) && !is_among(it, "all and are is been has have not yes"));
    // "Acceptance criteria: email verification" names a subject.
    let rest_reports = if parts.is_set_off {
        let is_ticked = is_heading && rest.iter().all(|it| is_among(it, TICK_WORDS));
        !rest.is_empty() && !is_ticked && rest.iter().all(reports)
    } else {
        rest.first().is_some_and(reports)
    };
    // A longer text after the colon is a criterion, whatever its words.
    let how = regex!("(^| )how (i|we|they|each|this|it)( |$)");
    let tells_how = inline.len() <= 4 && how.is_match(&words::plain(text));
    let is_sentence = parts.before.iter().any(|it| is_among(it, "i we this"));
    let start_reports = parts.before.first().is_some_and(reports)
        || is_sentence && parts.before.iter().any(reports);
    rest_reports || tells_how || start_reports
}

/// `None` unless the name is before the first colon, or after it as in "Story 2: Acceptance criteria".
fn parts(text: &str) -> Option<Parts> {
    let without_emoji = regex!("^(:[^ ]+:( |$))+|( :[^ ]+:)+$").replace_all(text, "");
    let (head, inline) = split_at_colon(&without_emoji);
    let first = words::split(&head);
    if first.len() > LONGEST_TITLE_WORDS {
        return None;
    }
    parts_in(Vec::new(), &head, inline).or_else(|| {
        let (head, inline) = split_at_colon(inline);
        parts_in(first, &head, inline)
    })
}

fn parts_in(mut before: Vec<String>, head: &str, inline: &str) -> Option<Parts> {
    let all = Some(words::split(head)).filter(|it| it.len() <= LONGEST_TITLE_WORDS)?;
    let ends = |start: usize| (start + 1..=all.len().min(start + 3)).map(move |end| (start, end));
    let is_name = |&(start, end): &(usize, usize)| is_among(&all[start..end].concat(), NAMES);
    let (start, end) = (0..all.len()).flat_map(ends).find(is_name)?;
    let is_numbering =
        |it: &str| is_number(it) || is_among(it, "b c d e ii iii iv v vi vii viii ix x");

    before.extend_from_slice(&all[..start]);
    before.retain(|it| !is_numbering(it));
    if is_among(&before.concat(), SECOND_NAMES) {
        before.clear();
    }
    let mut after = all[end..].to_vec();
    if after.concat() == "checklist" {
        after.clear();
    }
    after.retain(|it| !is_numbering(it) && !is_among(it, "ac acs"));

    let edges = regex!(r"^(</b>|</strong>)*[\s*_#]*|[\s*_#]+$");
    let inline = Some(inline).filter(|it| without_tags(it).contains(char::is_alphanumeric));
    Some(Parts {
        is_set_off: after.is_empty() || has_any(head, &[" - ", "–", "—"]),
        before,
        after,
        inline: edges.replace_all(inline.unwrap_or_default(), "").into(),
    })
}

/// The text before the colon, without remarks, and the text after it.
/// A colon in brackets, as in "(Priority: P1)", or in a URL does not count.
fn split_at_colon(text: &str) -> (String, &str) {
    let mut marks = regex!("[(<][^)>]*|://|[:：]").find_iter(text);
    match marks.find(|mark| matches!(mark.as_str(), ":" | "：")) {
        Some(colon) => (
            words::without_remarks(&text[..colon.start()]),
            &text[colon.end()..],
        ),
        None => (words::without_remarks(text), ""),
    }
}

fn without_tags(text: &str) -> String {
    regex!("<[^>]*>").replace_all(text, " ").trim().to_owned()
}

/// An item is a title if it has criteria of its own. Otherwise it is one entry among others.
fn heads_items(item: &Line, later: &[Line]) -> bool {
    next_filled(later).is_some_and(|next| {
        let stands_out = words::label(&item.text).is_some() || item.is_numbered != next.is_numbered;
        let is_field =
            words::label(&next.text).is_some() || words::field_name(&next.text).is_some();
        next.indent > item.indent || (stands_out && !next.is_heading() && !is_field)
    })
}

/// The last words of a wrapped sentence can be "acceptance criteria".
fn ends_sentence(text: &str, above: &[Line]) -> bool {
    let is_text = |line: &Line| matches!(line.kind, Kind::Text | Kind::Item);
    above.last().is_some_and(is_text)
        && (text.ends_with('.') || text.starts_with(char::is_lowercase))
}
