//! What stands among criteria without being one: the author's account, and a template's leftovers.

use super::marks::{self, is_number, words};
use crate::text::{fold, is_among};

/// Headings, with their words run together, under which no criteria stand.
const OTHER_TOPICS: &str = "additionalcontext additionalinformation approach assumptions changes \
    changesimade changesmade context dependencies description effort estimate evidence \
    fileschanged howhasthisbeentested howtested howtotest howwasthistested implementationdetails \
    implementationplan implementationsummary motivation nongoals notinscope \
    openquestions outofscope priority proof rationale references related relatedissues screenshots \
    solution subtasks summary summaryofchanges tasks taskssubtasks technicaldetails testevidence \
    testingdone testingperformed testplan testresults typeofchange whatchanged why";
const EVIDENCE: &str = "evidence proof how howmet howverified implemented implementedin \
    verified verifiedby testedby coveredby";
/// What is left of a template's line without its blanks.
const TEMPLATE_WORDS: &str = "a ac acceptance and another but criteria criterion first given i if \
    it n no none one response scenario second shall should system tbc tbd the then third three todo \
    two when";
/// What a template's hint asks for.
const HINT_WORDS: &str = "condition conditions criteria criterion describe insert outcome please \
    requirement specify";

/// Whether a heading or label, such as "Implementation notes", starts something else.
pub fn is_other_topic(title: &str) -> bool {
    let title = marks::without_brackets(title, &[('(', ')'), ('<', '>')]);
    let mut words = words(&title);
    words.retain(|it| !is_number(it));
    let is_notes = match words.as_slice() {
        [last] => is_among(last, "note notes"),
        // "Release notes" may well be a group of criteria.
        [first, last] => last == "notes" && is_among(first, NOTE_KINDS),
        _ => false,
    };
    is_notes
        || is_among(&words.concat(), OTHER_TOPICS)
        || words.starts_with(&["summary".into(), "by".into()])
        || words.starts_with(&["notes".into(), "for".into()])
        || is_account(&title)
}

const NOTE_KINDS: &str = "additional design dev developer implementation my other review reviewer \
    technical test testing";

/// Whether the author says what they did, as in "I tested it" or "What we changed".
pub fn is_account(text: &str) -> bool {
    let words = words(text);
    let mut words = words.iter().skip_while(|it| is_among(it, "how what"));
    if !words.next().is_some_and(|it| is_among(it, "i we")) {
        return false;
    }
    let verb = words.find(|it| !is_among(it, "also have ve just already manually"));
    verb.is_some_and(|it| {
        it.ends_with("ed") && !it.ends_with("eed")
            || is_among(it, "built chose did kept made ran took wrote")
    })
}

/// Such as "This PR moves the queue", but not "This PR must keep the queue".
pub fn describes_request(text: &str) -> bool {
    match words(text).as_slice() {
        [this, noun, verb, ..] if this == "this" && is_among(noun, "pr mr") => {
            !is_among(verb, "must shall should")
        }
        _ => false,
    }
}

/// Whether a name, of a column or in `Evidence: see the test`, announces how a criterion was met.
pub fn names_evidence(name: &str) -> bool {
    is_among(&fold(name), EVIDENCE)
}

/// A line that tools add to the end of a description, or a scenario's tags.
pub fn is_boilerplate(text: &str) -> bool {
    let words = words(text);
    let closes_issue = match words.as_slice() {
        [verb, numbers @ ..] if is_among(verb, "closes fixes resolves refs") => {
            text.contains('#') && numbers.iter().all(|it| is_number(it))
        }
        _ => false,
    };
    let text = text.to_lowercase();
    closes_issue
        || text.starts_with("co-authored-by:")
        || text.starts_with("signed-off-by:")
        || text.starts_with("🤖 generated with")
        || text.split_whitespace().all(|it| it.starts_with('@'))
}

/// An arrow or a remark in brackets may follow, to say where the criterion went.
pub fn is_struck_out(text: &str) -> bool {
    let parts = text.strip_prefix("~~").and_then(|it| it.split_once("~~"));
    parts.is_some_and(|(_, rest)| rest.is_empty() || rest.trim().starts_with(['(', '→']))
}

/// Such as `TBD`, `Criterion 1`, `[Describe the outcome]` or `Given [a state], then [a result]`.
pub fn is_placeholder(text: &str) -> bool {
    if text.contains('`') || text.contains("](") {
        return false;
    }
    let all = words(text);
    let is_hint = all.iter().any(|it| is_among(it, HINT_WORDS));
    let fixed = words(&marks::without_brackets(
        text,
        &[('[', ']'), ('{', '}'), ('<', '>')],
    ));
    if fixed.is_empty() {
        // Some people fill in a blank and keep its brackets.
        return is_hint || all.len() <= 2;
    }
    let is_in_italics = ['_', '*'].into_iter().any(|mark| {
        let inside = text.strip_prefix(mark).and_then(|it| it.strip_suffix(mark));
        inside.is_some_and(|it| !it.contains(mark))
    });
    let is_own = |word: &&String| !is_number(word) && !is_among(word, TEMPLATE_WORDS);
    let own_words = fixed.iter().filter(is_own).count();
    // "When [an event] happens" has one word of its own among many blanks.
    let is_template = own_words == 0 || own_words == 1 && text.matches('[').count() >= 3;
    let has_blanks = fixed.len() < all.len() || text.contains("...") || text.contains('…');
    let says_nothing = is_among(&fixed.concat(), "na none noresponse tbc tbd todo");
    is_in_italics && is_hint || is_template && (has_blanks || is_hint || says_nothing)
}
