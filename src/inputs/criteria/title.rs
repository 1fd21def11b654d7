//! Tells the title of a criteria section from a line that only mentions criteria.

use super::lines::{Kind, Line, next_filled};
use super::marks::{self, is_number, words};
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

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Criteria,
    /// Such as "Done when". It counts only in a document with no better title.
    Synonym,
    /// Such as "How I met the acceptance criteria".
    Report,
    Mention,
}

pub struct Title {
    pub meaning: Meaning,
    /// Words stand before the name, as in "PR acceptance criteria".
    pub is_qualified: bool,
    /// What follows the colon.
    pub inline: String,
}

/// The words of a title, around the name.
struct Parts {
    before: Vec<String>,
    after: Vec<String>,
    inline: String,
    /// Whatever follows the name is set off by a dash or a colon.
    is_set_off: bool,
}

pub fn at(lines: &[Line], at: usize) -> Option<Title> {
    let line = &lines[at];
    let plain = |meaning| Title {
        meaning,
        is_qualified: false,
        inline: String::new(),
    };
    match &line.kind {
        Kind::Heading(_) | Kind::Summary | Kind::Text | Kind::Item => {}
        Kind::Table(rows) => {
            let names_criteria = rows.first()?.iter().any(|it| is_among(&fold(it), NAMES));
            return names_criteria.then(|| plain(Meaning::Mention));
        }
        _ => return None,
    }
    // An entry in a table of contents.
    if line.kind == Kind::Item && line.text.contains("](#") {
        return None;
    }
    let is_heading = matches!(line.kind, Kind::Heading(_) | Kind::Summary);
    let is_label = marks::label(&without_tags(&line.text)).is_some() || line.text.starts_with('<');
    let stands_out = is_heading || is_label;
    let Some(parts) = parts(&line.text) else {
        let name = fold(&without_remarks(&line.text));
        let name = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_synonym = stands_out && line.kind != Kind::Item && is_among(name, SYNONYMS);
        return is_synonym.then(|| plain(Meaning::Synonym));
    };
    let is_bare = parts.before.is_empty() && parts.after.is_empty();
    let is_bold_field = line.text.starts_with("**") && !parts.inline.is_empty();
    if !(stands_out || is_bare || is_bold_field) {
        return None;
    }
    let meaning = meaning(&parts, &line.text, is_heading);
    let is_title = match line.kind {
        Kind::Item => meaning == Meaning::Criteria && heads_items(lines, at, &parts),
        Kind::Text => stands_out || !parts.inline.is_empty() || !is_end_of_sentence(lines, at),
        _ => true,
    };
    is_title.then_some(Title {
        meaning,
        is_qualified: !parts.before.is_empty(),
        inline: parts.inline,
    })
}

fn meaning(parts: &Parts, text: &str, is_heading: bool) -> Meaning {
    if is_report(parts, text, is_heading) {
        return Meaning::Report;
    }
    let most_before = if is_heading { 6 } else { 3 };
    let in_sentence = parts.before.len() > most_before
        || parts.before.iter().any(|it| is_among(it, SENTENCE_WORDS));
    let names_subject = parts.is_set_off
        || parts
            .after
            .first()
            .is_none_or(|it| is_among(it, "for checklist"));
    let may_go_on = is_heading && parts.before.is_empty();
    if in_sentence || !(names_subject || may_go_on) {
        Meaning::Mention
    } else {
        Meaning::Criteria
    }
}

fn is_report(parts: &Parts, text: &str, is_heading: bool) -> bool {
    let reports = |word: &String| is_among(word, REPORT_WORDS);
    let mut rest = parts.after.clone();
    rest.extend(words(&parts.inline));
    rest.retain(|it| !is_number(it) && !is_among(it, "all and are is been has have not yes"));
    // "Acceptance criteria: email verification" names a subject.
    let rest_reports = if parts.is_set_off {
        let is_ticked = is_heading && rest.iter().all(|it| is_among(it, TICK_WORDS));
        !rest.is_empty() && !is_ticked && rest.iter().all(reports)
    } else {
        rest.first().is_some_and(reports)
    };
    // A longer text after the colon is a criterion, whatever its words.
    let tells_how = words(&parts.inline).len() <= 4
        && words(text)
            .windows(2)
            .any(|pair| pair[0] == "how" && is_among(&pair[1], "i we they each this it"));
    let is_sentence = parts.before.iter().any(|it| is_among(it, "i we this"));
    let start_reports = parts.before.first().is_some_and(reports)
        || is_sentence && parts.before.iter().any(reports);
    rest_reports || tells_how || start_reports
}

fn parts(text: &str) -> Option<Parts> {
    let mut before = Vec::new();
    let text = without_shortcodes(text);
    let mut rest = text.as_str();
    // The name is before the first colon, or in "Story 2: Acceptance criteria" after it.
    for _ in 0..2 {
        let (head, inline) = split_at_colon(rest);
        let head = without_remarks(head);
        let all = words(&head);
        if all.len() > LONGEST_TITLE_WORDS {
            return None;
        }
        if let Some((start, end)) = find_name(&all) {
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
            let has_dash = has_any(&head, &[" - ", "–", "—"]);
            return Some(Parts {
                is_set_off: after.is_empty() || has_dash,
                before,
                after,
                inline: inline_text(inline),
            });
        }
        before = all;
        rest = inline;
    }
    None
}

fn find_name(words: &[String]) -> Option<(usize, usize)> {
    for start in 0..words.len() {
        for end in start + 1..=words.len().min(start + 3) {
            if is_among(&words[start..end].concat(), NAMES) {
                return Some((start, end));
            }
        }
    }
    None
}

fn is_numbering(word: &str) -> bool {
    is_number(word) || is_among(word, "b c d e ii iii iv v vi vii viii ix x")
}

/// A colon in brackets belongs to a remark, as in "(Priority: P1)", and one in a URL to that.
fn split_at_colon(text: &str) -> (&str, &str) {
    let mut in_remark = false;
    for (at, c) in text.char_indices() {
        match c {
            '(' | '<' => in_remark = true,
            ')' | '>' => in_remark = false,
            ':' if text[at..].starts_with("://") => {}
            ':' | '：' if !in_remark => return (&text[..at], &text[at + c.len_utf8()..]),
            _ => {}
        }
    }
    (text, "")
}

fn inline_text(text: &str) -> String {
    if !without_tags(text).contains(char::is_alphanumeric) {
        return String::new();
    }
    let text = text
        .trim_start_matches("</b>")
        .trim_start_matches("</strong>");
    text.trim_matches(|c: char| c.is_whitespace() || "*_#".contains(c))
        .to_owned()
}

/// Without emoji such as `:dart:` at the start or the end.
fn without_shortcodes(text: &str) -> String {
    let is_shortcode = |word: &&str| word.len() > 2 && word.starts_with(':') && word.ends_with(':');
    let mut parts: Vec<&str> = text.split(' ').skip_while(is_shortcode).collect();
    while parts.last().is_some_and(is_shortcode) {
        parts.pop();
    }
    parts.join(" ")
}

fn without_tags(text: &str) -> String {
    marks::without_brackets(text, &[('<', '>')])
}

fn without_remarks(text: &str) -> String {
    marks::without_brackets(text, &[('<', '>'), ('(', ')'), ('（', '）'), ('{', '}')])
}

/// An item is a title if it has criteria of its own. Otherwise it is one entry among others.
fn heads_items(lines: &[Line], at: usize, parts: &Parts) -> bool {
    let line = &lines[at];
    if !parts.inline.is_empty() {
        return parts.before.is_empty();
    }
    let Some(next) = next_filled(&lines[at + 1..]) else {
        return false;
    };
    let is_label = marks::label(&line.text).is_some();
    let next_is_field =
        marks::label(&next.text).is_some() || marks::field_name(&next.text).is_some();
    let next_may_be_criterion = !matches!(next.kind, Kind::Heading(_)) && !next_is_field;
    next.indent > line.indent
        || (is_label || line.is_numbered != next.is_numbered) && next_may_be_criterion
}

/// The last words of a wrapped sentence can be "acceptance criteria".
fn is_end_of_sentence(lines: &[Line], at: usize) -> bool {
    let text = &lines[at].text;
    let follows_text = lines[..at]
        .last()
        .is_some_and(|it| matches!(it.kind, Kind::Text | Kind::Item));
    follows_text && (text.ends_with('.') || text.starts_with(char::is_lowercase))
}
