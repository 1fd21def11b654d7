//! Given, When, Then: the steps of a scenario make one criterion.

use super::marks::{self, is_number, words};
use super::piece::{LABEL_LEVEL, Piece, Role};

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
    let is_label = marks::label(text).is_some();
    let name = || {
        let (name, _) = start.split_once([':', '–', '—']).unwrap_or((start, ""));
        let mut words = words(name);
        words.retain(|it| !is_number(it));
        words.join(" ")
    };
    let is_header = start.contains(':') || is_label;
    match first.to_lowercase().as_str() {
        "given" => Some(Keyword::Given),
        "when" => Some(Keyword::When),
        "then" => Some(Keyword::Then),
        "and" | "but" => Some(Keyword::And),
        "scenario"
            if start[first.len()..]
                .trim_start()
                .starts_with(|c: char| c.is_ascii_digit()) =>
        {
            Some(Keyword::Scenario)
        }
        _ if !is_header => None,
        _ => match name().as_str() {
            "feature" => Some(Keyword::Feature),
            "rule" => Some(Keyword::Rule),
            "background" => Some(Keyword::Background),
            "scenario" | "scenario outline" | "scenario template" | "example" => {
                Some(Keyword::Scenario)
            }
            "examples" => Some(Keyword::Examples),
            _ => None,
        },
    }
}

pub fn is_step(text: &str) -> bool {
    use Keyword::{And, Given, Then, When};
    matches!(keyword(text), Some(Given | When | Then | And))
}

/// Whether the text starts one criterion by naming it, as `Scenario: Refund` and `AC2` do.
pub fn names_criterion(text: &str) -> bool {
    keyword(text) == Some(Keyword::Scenario) || marks::has_id(text)
}

/// A whole scenario in one sentence.
pub fn is_whole(text: &str) -> bool {
    matches!(keyword(text), Some(Keyword::Given | Keyword::When))
        && words(text).iter().any(|it| it == "then" || it == "shall")
}

pub fn is_gherkin(language: &str, code: &str) -> bool {
    let has = |wanted| code.lines().any(|line| keyword(line) == Some(wanted));
    match language {
        "gherkin" | "feature" | "cucumber" => true,
        "" | "text" | "txt" | "plain" | "plaintext" => {
            has(Keyword::Then) || code.lines().any(is_whole)
        }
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
pub fn pieces(code: &str, number: usize, indent: usize) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut in_doc_string = false;
    let mut in_description = false;
    let mut in_scenario = false;
    let mut follows_piece = false;
    for (offset, line) in code.lines().map(str::trim).enumerate() {
        let is_quote = line.starts_with("\"\"\"") || line.starts_with("```");
        let is_data = in_doc_string || is_quote || line.starts_with('|');
        in_doc_string ^= is_quote;
        if line.is_empty() || !is_data && line.starts_with(['#', '@']) {
            follows_piece = false;
            continue;
        }
        let item = marks::item_text(line);
        let keyword = if is_data {
            None
        } else {
            keyword(item.unwrap_or(line))
        };
        if keyword.is_some() {
            in_description = matches!(keyword, Some(Keyword::Feature | Keyword::Rule));
            in_scenario |= matches!(keyword, Some(Keyword::Scenario | Keyword::Background));
        } else if in_description && item.is_none() {
            continue;
        }
        let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
        let is_plain = keyword.is_none() && !in_description;
        let goes_on = is_data || is_plain && (follows_piece || in_scenario);
        match pieces.last_mut() {
            Some(piece) if goes_on => piece.append(&line),
            _ => pieces.push(Piece {
                number: number + offset,
                indent,
                role: if in_description && item.is_none() {
                    Role::Group(0)
                } else {
                    Role::Item
                },
                text: marks::item_text(&line).unwrap_or(&line).to_owned(),
            }),
        }
        follows_piece = true;
    }
    pieces
}

/// The backgrounds that apply to the next scenario.
#[derive(Default)]
struct Backgrounds {
    of_feature: String,
    /// Set once a rule has begun.
    of_rule: Option<String>,
}

/// Makes one item of each scenario, with its name, its background and its examples.
pub fn join(pieces: &[Piece]) -> Vec<Piece> {
    let mut joined = Vec::new();
    let mut backgrounds = Backgrounds::default();
    let mut rest = pieces;
    while let [first, later @ ..] = rest {
        let keyword = keyword(&first.text);
        match keyword {
            Some(Keyword::Feature) => backgrounds = Backgrounds::default(),
            Some(Keyword::Rule) => backgrounds.of_rule = Some(String::new()),
            _ => {}
        }
        let has_header = matches!(keyword, Some(Keyword::Scenario | Keyword::Background));
        let heads_steps = !is_step(&first.text)
            && (has_header
                || marks::has_id(&first.text)
                || first.role == Role::Item
                    && later.first().is_some_and(|it| it.indent > first.indent));
        let name_length = usize::from(heads_steps);
        let steps = &rest[name_length..][..count_steps(&rest[name_length..], has_header)];
        let (taken, after) = rest.split_at((name_length + steps.len()).max(1));
        rest = after;
        let has_outcome = steps
            .iter()
            .any(|it| self::keyword(&it.text) == Some(Keyword::Then));
        let is_scenario =
            has_outcome || has_header && steps.first().is_some_and(|it| !is_whole(&it.text));
        if !is_scenario {
            joined.extend(taken.iter().map(outside_scenario));
            continue;
        }
        let texts: Vec<&str> = taken.iter().map(|it| it.text.as_str()).collect();
        let text = texts.join(" ");
        if keyword == Some(Keyword::Background) && text.len() <= LONGEST_BACKGROUND {
            *backgrounds
                .of_rule
                .as_mut()
                .unwrap_or(&mut backgrounds.of_feature) = text + " ";
            continue;
        }
        let of_rule = backgrounds.of_rule.as_deref().unwrap_or_default();
        joined.push(Piece {
            role: Role::Item,
            text: format!("{}{of_rule}{text}", backgrounds.of_feature),
            ..*first
        });
    }
    joined
}

/// With no "Then" after it, "When it is empty:" is a label like any other.
fn outside_scenario(piece: &Piece) -> Piece {
    let mut piece = piece.clone();
    if piece.role == Role::Paragraph
        && is_step(&piece.text)
        && marks::label(&piece.text).is_some_and(|it| it.has_colon)
    {
        piece.role = Role::Group(LABEL_LEVEL);
    }
    piece
}

/// How many pieces at the start are the steps of one scenario, or belong to such a step.
fn count_steps(pieces: &[Piece], has_header: bool) -> usize {
    let mut last_step: Option<&Piece> = None;
    let mut has_action = false;
    let mut has_outcome = false;
    for (count, piece) in pieces.iter().enumerate() {
        let keyword = keyword(&piece.text);
        let belongs = match (keyword, last_step) {
            (Some(Keyword::Given | Keyword::When), None) => true,
            (Some(Keyword::Then | Keyword::And | Keyword::Examples), None) => has_header,
            (_, None) => false,
            (Some(Keyword::Given | Keyword::When), _) if has_header => !is_whole(&piece.text),
            (Some(Keyword::Given | Keyword::When), _) => !has_action && !has_outcome,
            (Some(Keyword::Then | Keyword::And | Keyword::Examples), _) => true,
            (Some(_), _) => false,
            (None, Some(step)) => {
                let is_announced =
                    step.text.trim_end_matches('*').ends_with(':') && step.role != Role::Item;
                piece.role == Role::Item && (is_announced || piece.indent > step.indent)
            }
        };
        if !belongs {
            return count;
        }
        if keyword.is_some() {
            last_step = Some(piece);
        }
        has_action |= keyword == Some(Keyword::When);
        has_outcome |= keyword == Some(Keyword::Then) || is_whole(&piece.text);
    }
    pieces.len()
}
