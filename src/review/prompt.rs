//! Puts a context's first message together.

use std::collections::HashSet;

use super::batch::Batch;
use crate::domain::Criterion;
use crate::git::ChangeSet;
use crate::text::digest;
use crate::text::{inert_line, quote_path};
use crate::tools::file_header;

const SMALLEST_EARLIER_LIST: usize = 200;
const STAT_LISTS_ALL: &str = " (`git diff --stat main...HEAD` lists all)";

/// Content that mentions the tag gets one with its own hash in the name, which it cannot hold.
/// Otherwise the name stays plain, because small models take a hash for a file's name.
pub fn framed(kind: &str, content: &str) -> String {
    let names_tag = |after: &str| {
        let name = after
            .trim_start_matches(|c: char| c == '/' || c.is_whitespace())
            .get(..kind.len());
        name.is_some_and(|name| name.eq_ignore_ascii_case(kind))
    };
    let is_plain = !content.split('<').skip(1).any(names_tag);
    let tag = if is_plain {
        kind.to_owned()
    } else {
        format!("{kind}-{}", &digest::of([content])[..16])
    };
    format!("<{tag}>\n{content}</{tag}>\n")
}

/// `lead` introduces the files that are sent, but not here.
/// `list_budget` caps the bytes of each list of files that are not shown.
pub fn diff(
    change: &ChangeSet,
    shown: &Batch,
    is_sent: &dyn Fn(&str) -> bool,
    lead: &str,
    list_budget: usize,
) -> String {
    let mut text = shown.text();
    let here: HashSet<_> = shown.paths().collect();
    let not_here = change
        .reviewable()
        .filter(|file| !here.contains(&file.path));
    let (elsewhere, earlier): (Vec<_>, Vec<_>) = not_here.partition(|file| is_sent(&file.path));
    if !elsewhere.is_empty() {
        let names = capped_list(
            elsewhere
                .iter()
                .map(|file| quote_path(&file.path).into_owned()),
            list_budget,
        );
        text +=
            &format!("=== {lead}; see them with Read or `git diff main...HEAD -- PATH`: {names}\n");
    }
    if !earlier.is_empty() {
        let paths = earlier
            .iter()
            .map(|file| quote_path(&file.path).into_owned());
        let budget = (shown.bytes() / 10).clamp(
            SMALLEST_EARLIER_LIST,
            list_budget.max(SMALLEST_EARLIER_LIST),
        );
        let names = capped_list(paths, budget);
        text += &format!("=== Also changed, and reviewed earlier; Read shows them: {names}\n");
    }
    let skipped: Vec<_> = change
        .files
        .iter()
        .filter(|file| file.skip.is_some())
        .collect();
    if !skipped.is_empty() {
        text += &format!(
            "=== Skipped: {}\n",
            capped_list(skipped.into_iter().map(file_header), list_budget.min(1500))
        );
    }
    framed("diff", &text)
}

fn capped_list(items: impl ExactSizeIterator<Item = String>, budget: usize) -> String {
    let total = items.len();
    let mut kept = Vec::new();
    let mut used = 0;
    for item in items {
        used += item.len() + 2;
        if used > budget {
            break;
        }
        kept.push(item);
    }
    if kept.len() < total {
        kept.push(format!("and {} more{STAT_LISTS_ALL}", total - kept.len()));
    }
    kept.join(", ")
}

pub fn criteria(criteria: &[Criterion], lead: &str) -> String {
    if criteria.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{lead}\n");
    for criterion in criteria {
        text += &format!("{}: {}\n", criterion.id, inert_line(&criterion.text));
    }
    text
}
