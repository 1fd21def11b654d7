//! What holds for every document.

use proptest::prelude::*;
use proptest::sample::select;

use crate::inputs::criteria::{from_description, from_document};
use crate::testing::seeded;

const TITLES: &[&str] = &[
    "## Acceptance criteria",
    "### ACCEPTANCE CRITERIA:",
    "##Acceptance Criteria ##",
    "**Acceptance Criteria:**",
    "Acceptance criteria:",
    "Acceptance criteria",
    "Acceptance criteria\n---",
    "## ✅ Acceptance criteria (AC)",
    "## :dart: Acceptance criteria :tada:",
    "## 3. Acceptance-criteria",
    "<h2>Acceptance criteria</h2>",
    "<b>Acceptance criteria:</b>",
    "h2. Acceptance Criteria",
    "__Acceptance criteria__",
    "## PR acceptance criteria",
    "## Story 2: Acceptance criteria",
    "## Acceptance criteria for email verification",
    "## Acceptance criteria: Refunds",
    "## Acceptance criteria for https://example.com/12",
    "## Definition of Done / Acceptance Criteria",
    "## Acceptance Scenarios *(mandatory)*",
    "**Acceptance Scenarios**:",
    "**Acceptance criteria** (owner: QA):",
    "## Critères d'acceptation",
    "## 验收标准",
];
const BULLETS: &[&str] = &[
    "- ", "* ", "+ ", "1. ", "2) ", "- [ ] ", "* [x] ", "• ", "  -\t", "-", "a) ", "AC1: ", "[ ] ",
    "    - ", "> - ",
];
/// Each may stand before, between or after the sections.
const PROSE: &[&str] = &[
    "## Why\nPLANTED\n- PLANTED",
    "## How I met the acceptance criteria\n- PLANTED",
    "## Acceptance criteria verification\n1. PLANTED",
    "## Notes\n```md\n## Acceptance criteria\n- PLANTED\n```",
    "## Notes\n<!--\n## Acceptance criteria\n\n- PLANTED\n-->",
    "## Checklist\n- [x] Acceptance criteria are met\n- [x] PLANTED",
    "## Notes\nThis meets the acceptance criteria:\n- PLANTED",
    "## Notes\nSee `<!--` and the\nacceptance criteria.\n- PLANTED",
    "**Notes:**\n- PLANTED",
    "I tested PLANTED.\n- PLANTED",
];
const FRAGMENTS: &str = "(\\PC{0,12}\n|\n|# |- |  |\t|> |```\n|```gherkin\n|<!--|-->|`|:|\\*\\*|---\n|\
    Acceptance criteria|Scenario: |Background:\n|Given |Then |AC1|<summary>|</details>|<li>|h2\\. |\
    \\|a\\|b\\|\n|\\|-\\|-\\|\n|\\|\\||\\{code\\}\n|Feature: |é){0,30}";

/// A section, and the criteria in it.
fn section() -> impl Strategy<Value = (String, Vec<String>)> {
    let text = "Z[a-z]{2,8}( ([a-z/]{1,8}|`<!--`|`-->`|\\*\\*z\\*\\*)){1,4}";
    let texts = prop::collection::vec(text, 1..5);
    let gap = select(&["\n", "\n\n", "  \n"][..]);
    (select(TITLES), select(BULLETS), gap, texts).prop_map(|(title, bullet, gap, texts)| {
        let list: Vec<_> = texts.iter().map(|it| format!("{bullet}{it}")).collect();
        let section = format!("{title}{gap}<!-- one\n- each -->\n{}", list.join(gap));
        (section, texts)
    })
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn every_item_in_a_section_is_read_and_nothing_outside(
        first in select(PROSE),
        parts in prop::collection::vec((section(), select(PROSE)), 1..4),
    ) {
        let mut document = format!("{first}\n\n");
        let mut wanted = Vec::new();
        for ((section, texts), prose) in parts {
            document += &format!("# Story\n\n{section}\n\n{prose}\n\n");
            wanted.extend(texts);
        }
        prop_assert_eq!(&from_document(&document).criteria, &wanted, "{}", document);
        prop_assert_eq!(from_description(&document, &mut Vec::new()), wanted);
    }

    #[test]
    fn a_line_in_a_section_is_read_or_warned_of(
        forms in prop::collection::vec(select(&[
            "- @", "  - @", "@", "  @", "**@**\n", "```\n@\n```", "Given @\nThen z", "\n", "- ~~@~~",
            "\n| A | B |\n|-|-|\n| @ | z |\n", "Evidence: @", "\n---\n- @", "I tested @", "AC1: @",
        ][..]), 1..6),
    ) {
        let mut document = String::from("## Acceptance criteria\n");
        let mut words = Vec::new();
        for (number, form) in forms.iter().enumerate() {
            document += &form.replace('@', &format!("Word{number} holds."));
            document.push('\n');
            // A label names a group, and is no criterion.
            if form.contains('@') && !form.starts_with("**") {
                words.push(format!("Word{number}"));
            }
        }
        let mut warnings = Vec::new();
        let read = from_description(&document, &mut warnings).join("\n");
        prop_assert!(words.iter().all(|it| read.contains(it)) || !warnings.is_empty(), "{}", document);
    }

    #[test]
    fn any_text_gives_single_lines_whatever_its_line_ends(text in FRAGMENTS) {
        let read = |text: &str| {
            let found = from_document(text);
            (found.criteria, found.omissions.warnings("it"))
        };
        let clean = read(&text);
        prop_assert!(clean.0.iter().all(|it| !it.is_empty() && !it.contains('\n')));
        prop_assert_eq!(&read(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), &clean);
        prop_assert_eq!(&read(&text.replace('\n', "\r")), &clean);
    }
}
