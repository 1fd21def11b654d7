//! What a piece of text is, by its marks and its words: an item, a label, the author's own
//! account, or a template's leftover.

use regex::regex;

use crate::text::{fold, is_among};

/// Headings, with their words run together, under which no criteria stand.
const OTHER_TOPICS: &str = "additionalcontext additionalinformation approach assumptions changes \
    changesimade changesmade context dependencies description effort estimate evidence \
    fileschanged howhasthisbeentested howtested howtotest howwasthistested implementationdetails \
    implementationplan implementationsummary motivation nongoals notinscope \
    openquestions outofscope priority proof rationale references related relatedissues screenshots \
    solution subtasks summary summaryofchanges tasks taskssubtasks technicaldetails testevidence \
    testingdone testingperformed testplan testresults typeofchange whatchanged why";
/// What is left of a template's line without its blanks.
const TEMPLATE_WORDS: &str = "a ac acceptance and another but criteria criterion first given i if \
    it n no none one response scenario second shall should system tbc tbd the then third three todo \
    two when";
/// What a template's hint asks for.
const HINT_WORDS: &str = "condition conditions criteria criterion describe insert outcome please \
    requirement specify";

/// The letters and digits of each word, in lower case.
pub fn split(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// The same words, with one space between.
pub fn plain(text: &str) -> String {
    split(text).join(" ")
}

pub fn is_number(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit())
}

/// The text after a bullet, a number such as `1.`, `(2)`, `a)` or `AC-3:`, and any check boxes.
pub fn item_text(line: &str) -> Option<&str> {
    let spaced = regex!(r"^([-*+–—◦·]|\(*([AC]*-*[0-9]{1,3}|[a-z])[.):])([ \t]|$)");
    let boxed = regex!(r"^(\[[ xX]?\]|[☐☑•])");
    let is_glued = |rest: &&str| rest.starts_with(|c: char| c.is_alphabetic() || c == '[');
    let rest = match spaced.find(line).or(boxed.find(line)) {
        Some(marker) => &line[marker.end()..],
        None => line.strip_prefix('-').filter(is_glued)?,
    };
    let boxes = regex!(r"^(\s*\[[ xX]?\])*").find(rest)?;
    Some(rest[boxes.end()..].trim())
}

/// Whether the text starts with a criterion's id, such as `**AC-1.2**` or `Criterion 3`.
pub fn has_id(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    regex!("(?i)^(ac|criterion|criteria)[ #_-]*[0-9]").is_match(text)
}

/// How a line that stands for a heading is typed.
#[derive(Clone, Copy, PartialEq)]
pub struct Label {
    /// Such as `**`. Empty for a plain line that ends in a colon.
    pub emphasis: &'static str,
    pub has_colon: bool,
}

/// A line that is all in emphasis, or ends in a colon.
pub fn label(text: &str) -> Option<Label> {
    let has_colon = text.trim_end_matches(['*', '_']).ends_with([':', '：']);
    let bare = text.trim_end_matches([':', '：']);
    let wraps = |mark: &&str| {
        let inside = bare.strip_prefix(mark).and_then(|it| it.strip_suffix(mark));
        // A sentence in italics is no heading.
        inside.is_some_and(|it| !it.contains(mark) && (mark.len() == 2 || split(it).len() <= 4))
    };
    let emphasis = ["***", "**", "__", "*", "_"].into_iter().find(wraps);
    (emphasis.is_some() || has_colon).then_some(Label {
        emphasis: emphasis.unwrap_or_default(),
        has_colon,
    })
}

/// The name in `Name: value`, if it is short.
pub fn field_name(text: &str) -> Option<&str> {
    let (name, value) = text.split_once(':')?;
    let is_set_off = value.is_empty() || value.starts_with([' ', '*', '_']);
    (is_set_off && (1..=4).contains(&split(name).len())).then_some(name)
}

pub fn is_yaml_key(text: &str) -> bool {
    field_name(text).is_some_and(|it| it.starts_with(char::is_lowercase) && !it.contains(' '))
}

/// Without HTML tags and what is in brackets.
pub fn without_remarks(text: &str) -> String {
    let remark = regex!(r"<[^<>]*>|\([^()]*\)|（[^（）]*）|\{[^{}]*\}");
    remark.replace_all(text, " ").trim().to_owned()
}

/// Whether a heading or label, such as "Implementation notes", starts something else.
pub fn is_other_topic(title: &str) -> bool {
    let title = without_remarks(title);
    let mut words = split(&title);
    words.retain(|it| !is_number(it));
    // Not "Release notes", which may well be a group of criteria.
    let notes = regex!(
        "^(note$|notes$|(notes for|summary by)( |$)|(additional|design|dev|developer|\
         implementation|my|other|review|reviewer|technical|test|testing) notes$)"
    );
    notes.is_match(&words.join(" "))
        || is_among(&words.concat(), OTHER_TOPICS)
        || is_account(&title)
}

/// Whether the author says what they did, as in "I tested it" or "What we changed".
pub fn is_account(text: &str) -> bool {
    let account = regex!(
        "^((how|what) )*(i|we)( (also|have|ve|just|already|manually))* \
         ([^ ]*[^e ]ed|built|chose|did|kept|made|ran|took|wrote)( |$)"
    );
    account.is_match(&plain(text))
}

/// Such as "This PR moves the queue", but not "This PR must keep the queue".
pub fn describes_pull_request(text: &str) -> bool {
    let found = plain(text);
    regex!("^this [pm]r ").is_match(&found)
        && !regex!("^this [pm]r (must|shall|should)( |$)").is_match(&found)
}

/// Whether a name, of a column or in `Evidence: see the test`, announces how a criterion was met.
pub fn names_evidence(name: &str) -> bool {
    let names = "evidence proof how howmet howverified implemented implementedin \
        verified verifiedby testedby coveredby";
    is_among(&fold(name), names)
}

/// A line that tools add to the end of a description, or a scenario's tags.
pub fn is_boilerplate(text: &str) -> bool {
    let closes_issue = regex!("^(closes|fixes|resolves|refs)( [0-9]+)*$").is_match(&plain(text));
    (closes_issue && text.contains('#'))
        || regex!("(?i)^(co-authored-by:|signed-off-by:|🤖 generated with)").is_match(text)
        || text.split_whitespace().all(|it| it.starts_with('@'))
}

/// An arrow or a remark in brackets may follow, to say where the criterion went.
pub fn is_struck_out(text: &str) -> bool {
    regex!(r"^~~(~?[^~])*~~($|\s*[(→])").is_match(text)
}

/// Such as `TBD`, `Criterion 1`, `[Describe the outcome]` or `Given [a state], then [a result]`.
pub fn is_placeholder(text: &str) -> bool {
    if text.contains('`') || text.contains("](") {
        return false;
    }
    let all = split(text);
    let is_hint = all.iter().any(|it| is_among(it, HINT_WORDS));
    let fixed = split(&regex!(r"\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>").replace_all(text, " "));
    if fixed.is_empty() {
        // Some people fill in a blank and keep its brackets.
        return is_hint || all.len() <= 2;
    }
    let is_in_italics = regex!(r"^(_[^_]*_|\*[^*]*\*)$").is_match(text);
    let is_own = |word: &&String| !is_number(word) && !is_among(word, TEMPLATE_WORDS);
    let own_words = fixed.iter().filter(is_own).count();
    // "When [an event] happens" has one word of its own among many blanks.
    let is_template = own_words == 0 || own_words == 1 && text.matches('[').count() >= 3;
    let has_blanks = fixed.len() < all.len() || text.contains("...") || text.contains('…');
    let says_nothing = is_among(&fixed.concat(), "na none noresponse tbc tbd todo");
    is_in_italics && is_hint || is_template && (has_blanks || is_hint || says_nothing)
}
