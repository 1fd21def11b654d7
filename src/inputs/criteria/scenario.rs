//! Given, When, Then: the steps of a scenario make one criterion.

use super::lines::{Kind, LABEL_LEVEL, Line};
use super::words;
use Keyword::*;

/// A longer background is a criterion of its own, and is not repeated in each scenario.
const LONGEST_BACKGROUND: usize = 600;
/// Only this much of a text is searched for its keyword.
const LONGEST_HEADER: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Keyword {
    Feature,
    Rule,
    Background,
    Scenario,
    Examples,
    Given,
    When,
    Then,
    And,
}

pub fn keyword(text: &str) -> Option<Keyword> {
    let text = &text[..text.floor_char_boundary(LONGEST_HEADER)];
    let start = text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`' && c != '|');
    let first = start.split(|c: char| !c.is_alphanumeric()).next()?;
    let is_numbered = start[first.len()..]
        .trim_start()
        .starts_with(char::is_numeric);
    match first.to_lowercase().as_str() {
        "given" => return Some(Given),
        "when" => return Some(When),
        "then" => return Some(Then),
        "and" | "but" => return Some(And),
        "scenario" if is_numbered => return Some(Scenario),
        _ if !start.contains(':') && words::label(text).is_none() => return None,
        _ => {}
    }
    let mut name = words::split(start.split([':', '–', '—']).next()?);
    name.retain(|it| !words::is_number(it));
    match name.join(" ").as_str() {
        "feature" => Some(Feature),
        "rule" => Some(Rule),
        "background" => Some(Background),
        "scenario" | "scenario outline" | "scenario template" | "example" => Some(Scenario),
        "examples" => Some(Examples),
        _ => None,
    }
}

pub fn is_step(text: &str) -> bool {
    matches!(keyword(text), Some(Given | When | Then | And))
}

/// Whether the text starts one criterion by naming it, as `Scenario: Refund` and `AC2` do.
pub fn names_criterion(text: &str) -> bool {
    keyword(text) == Some(Scenario) || words::has_id(text)
}

/// A whole scenario in one sentence.
pub fn is_whole(text: &str) -> bool {
    matches!(keyword(text), Some(Given | When))
        && words::split(text)
            .iter()
            .any(|it| it == "then" || it == "shall")
}

pub fn is_gherkin(language: &str, code: &str) -> bool {
    let has = |wanted| code.lines().any(|line| keyword(line) == Some(wanted));
    match language {
        "gherkin" | "feature" | "cucumber" => true,
        "" | "text" | "txt" | "plain" | "plaintext" => has(Then) || code.lines().any(is_whole),
        _ => false,
    }
}

pub fn is_feature_file(document: &str) -> bool {
    let lines = document.lines().map(str::trim);
    let mut code = lines.filter(|it| !it.is_empty() && !it.starts_with(['#', '@']));
    // A task in Markdown may start with the same word.
    let has_heading = document
        .lines()
        .any(|it| it.starts_with("## ") || it.starts_with("```"));
    code.next().is_some_and(|it| it.starts_with("Feature:"))
        && code.any(|it| it.starts_with("Scenario") || it.starts_with("Example:"))
        && !has_heading
}

/// One piece for each header and step of Gherkin code that starts on line `number`.
pub fn parse(code: &str, number: usize, indent: usize) -> Vec<Line> {
    let mut pieces: Vec<Line> = Vec::new();
    let mut in_doc_string = false;
    let mut in_description = false;
    let mut in_scenario = false;
    let mut is_adjacent = false;
    for (line, number) in code.lines().zip(number..) {
        let line = Vec::from_iter(line.split_whitespace()).join(" ");
        let is_quote = line.starts_with("\"\"\"") || line.starts_with("```");
        let is_data = in_doc_string || is_quote || line.starts_with('|');
        in_doc_string ^= is_quote;
        if line.is_empty() || !is_data && line.starts_with(['#', '@']) {
            is_adjacent = false;
            continue;
        }

        let item = words::item_text(&line);
        let text = item.unwrap_or(&line);
        let keyword = keyword(text).filter(|_| !is_data);
        if keyword.is_some() {
            in_description = matches!(keyword, Some(Feature | Rule));
            in_scenario |= matches!(keyword, Some(Scenario | Background));
        } else if in_description && item.is_none() {
            continue;
        }

        let is_plain = keyword.is_none() && !in_description;
        let is_header = in_description && item.is_none();
        match pieces.last_mut() {
            Some(last) if is_data || is_plain && (is_adjacent || in_scenario) => last.append(&line),
            _ if is_header => pieces.push(Line::new(number, indent, Kind::Heading(0), text)),
            _ => pieces.push(Line::new(number, indent, Kind::Item, text)),
        }
        is_adjacent = true;
    }
    pieces
}

/// Makes one item of each scenario, with its name, its background and its examples.
pub fn join(pieces: &[Line]) -> Vec<Line> {
    let mut joined = Vec::new();
    // The feature's background, and then the rule's once a rule has begun.
    let mut backgrounds = vec![String::new()];
    let mut rest = pieces;
    while let [first, later @ ..] = rest {
        let start = keyword(&first.text);
        match start {
            Some(Feature) => backgrounds = vec![String::new()],
            Some(Rule) => backgrounds = vec![backgrounds[0].clone(), String::new()],
            _ => {}
        }

        let has_header = matches!(start, Some(Scenario | Background));
        let has_children = later.first().is_some_and(|it| it.indent > first.indent);
        let is_name =
            has_header || words::has_id(&first.text) || (first.kind == Kind::Item && has_children);
        let name_length = usize::from(is_name && !is_step(&first.text));
        let steps = leading_steps(&rest[name_length..], has_header);
        let (taken, after) = rest.split_at((name_length + steps.len()).max(1));
        rest = after;

        let has_outcome = steps.iter().any(|it| keyword(&it.text) == Some(Then));
        if !(has_outcome || has_header && steps.first().is_some_and(|it| !is_whole(&it.text))) {
            joined.extend(taken.iter().cloned().map(outside_scenario));
            continue;
        }
        let text = Vec::from_iter(taken.iter().map(|it| it.text.as_str())).join(" ");
        if start == Some(Background) && text.len() <= LONGEST_BACKGROUND {
            backgrounds.pop();
            backgrounds.push(text + " ");
        } else {
            let text = backgrounds.concat() + &text;
            joined.push(Line::new(first.number, first.indent, Kind::Item, &text));
        }
    }
    joined
}

/// With no "Then" after it, "When it is empty:" is a label like any other.
fn outside_scenario(mut piece: Line) -> Line {
    if is_step(&piece.text) && piece.label(usize::MAX).is_some_and(|it| it.has_colon) {
        piece.kind = Kind::Heading(LABEL_LEVEL);
    }
    piece
}

/// The pieces at the start that are the steps of one scenario, or belong to such a step.
fn leading_steps(pieces: &[Line], has_header: bool) -> &[Line] {
    let mut last_step: Option<&Line> = None;
    // Without a header, a second "When", or a "Given" after it, starts the next scenario.
    let mut is_under_way = false;
    for (count, piece) in pieces.iter().enumerate() {
        let keyword = keyword(&piece.text);
        let belongs = match (keyword, last_step) {
            (Some(Given | When), None) => true,
            (Some(Given | When), _) if has_header => !is_whole(&piece.text),
            (Some(Given | When), _) => !is_under_way,
            (Some(Then | And | Examples), _) => has_header || last_step.is_some(),
            (None, Some(step)) if piece.kind == Kind::Item => {
                let has_colon = step.text.trim_end_matches('*').ends_with(':');
                (has_colon && step.kind != Kind::Item) || piece.indent > step.indent
            }
            _ => false,
        };
        if !belongs {
            return &pieces[..count];
        }
        if keyword.is_some() {
            last_step = Some(piece);
        }
        is_under_way |= matches!(keyword, Some(When | Then)) || is_whole(&piece.text);
    }
    pieces
}
