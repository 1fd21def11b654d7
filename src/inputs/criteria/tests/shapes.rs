//! The shapes that task files and descriptions come in.

use crate::inputs::criteria::{from_description, from_document};

/// Each warning is given by its start, such as "line 3: text".
#[track_caller]
fn check(document: &str, criteria: &[&str], warnings: &[&str]) {
    let found = from_document(document);
    assert_eq!(found.criteria, criteria, "{document}");
    let said = found.omissions.warnings("it");
    assert_eq!(said.len(), warnings.len(), "{said:?} for {document}");
    for (said, start) in said.iter().zip(warnings) {
        assert!(
            said.starts_with(&format!("it, {start}")),
            "{said} for {document}"
        );
    }
}

#[track_caller]
fn under_heading(body: &str, criteria: &[&str], warnings: &[&str]) {
    let document = format!("## Acceptance criteria\n{body}\n\n## Plan\n- no\n");
    check(&document, criteria, warnings);
}

#[test]
fn without_a_section_it_is_the_list_or_else_the_lines() {
    check(
        "Intro\n\n- one that\n  wraps\n- two\n",
        &["one that wraps", "two"],
        &["line 1: text"],
    );
    check("# Title\none\n\ntwo\nthree", &["one", "two", "three"], &[]);
    check("---\nlabels:\n  - bug\nid: 4\n---\n- one", &["one"], &[]);
    check(
        "- one\n## How we met the acceptance criteria\n- no",
        &["one"],
        &["line 2: a heading"],
    );
    assert!(from_document("- one").is_guess);
    check(
        "- one\n\n| Scenario |\n|-|\n| no |",
        &["one"],
        &["line 3: text"],
    );
    check(
        "## Why\n- no\n## Done when\n- one",
        &["one"],
        &["line 3: no heading"],
    );
}

/// Stored criteria and results are found by these texts.
#[test]
fn an_item_keeps_its_source_text() {
    under_heading(
        "<!-- AC:BEGIN -->\n- [x] #1 Uses  `a|b` &amp; **c** <!-- d --> \\* [e](f)\n\
         2. Parent:\n   - child that\nwraps\n\n     and goes on\n- <button> has\u{a0}a name",
        &[
            "#1 Uses  `a|b` &amp; **c**  \\* [e](f)",
            "Parent:",
            "child that wraps and goes on",
            "<button> has a name",
        ],
        &[],
    );
}

#[test]
fn a_title_may_carry_its_criterion() {
    check(
        "Acceptance criteria: pages hold 20\n\nIt is safe.",
        &["pages hold 20"],
        &["line 3: text"],
    );
    check(
        "**Acceptance criteria:** the status is\nsent\n**Effort:** 2 days",
        &["the status is sent"],
        &[],
    );
    check(
        "- Acceptance criteria: one\n  wraps\n- Risk: no",
        &["one wraps"],
        &[],
    );
    check(
        "- Owner: no\n- Acceptance criteria: one\n- Risk: no",
        &["one"],
        &[],
    );
}

#[test]
fn titles_in_items_details_html_yaml_and_jira() {
    for document in [
        "- **Goal**: no\n- **Acceptance criteria**:\n  - one\n  - two\n- **Risk**:\n  - no",
        "1. Goal\n- no\n\n2. Acceptance criteria\n- one\n- two",
        "<details><summary><b>Acceptance criteria</b></summary>\n\n- one\n\n### UI\n- two\n</details>\n\n- no",
        "<h3>Acceptance criteria</h3><ul><li>one</li><li><p>two</p></li></ul><h3>Plan</h3><ul><li>no</li></ul>",
        "tasks:\n  - id: 1\n    acceptance_criteria:\n      - one\n      - two\n    files:\n      - no\n  - id: 2",
        "h3. Goal\n# no\n\nh3. Acceptance Criteria\n# one\n## two\n\nh3. Plan\n* no",
        "{panel:title=Acceptance criteria|borderStyle=solid}\n* one\n** two\n{panel}\n* no",
        "- [Acceptance criteria](#ac)\n  - [no](#no)\n\n## Acceptance criteria\n- one\n- two",
        "## Acceptance criteria - all met ✅\n- one\n- two",
        "# Checkout acceptance criteria\n- one\n- two",
        "### Acceptance criteria\n\n```markdown\n- [ ] one\n- [ ] two\n```",
    ] {
        check(document, &["one", "two"], &[]);
    }
}

#[test]
fn a_mention_is_no_title_and_is_named() {
    for title in [
        "## How I met the acceptance criteria",
        "## Acceptance criteria: how we met them",
        "## Acceptance Criteria Verification",
        "## Acceptance criteria & evidence",
        "**Acceptance criteria:** all met ✅",
        "## Mapping to acceptance criteria",
        "## Tests by acceptance criteria",
        "## Risk acceptance criteria",
        "# Add an acceptance criteria parser",
        "**Acceptance criteria met:**",
        "This satisfies the acceptance criteria:",
    ] {
        let mut warnings = Vec::new();
        let criteria = from_description(&format!("{title}\n- no"), &mut warnings);
        assert!(criteria.is_empty(), "{title}");
        assert!(
            warnings[1].starts_with("the description, line 1: a heading"),
            "{title}"
        );
    }
    check(
        "## Stories and acceptance criteria\n- no\n### Acceptance criteria\n- one\n## Success criteria\n- no",
        &["one"],
        &["lines 1, 5: a heading"],
    );
}

#[test]
fn groups_stay_in_the_section_and_other_topics_do_not() {
    let both = ["one", "two"];
    check(
        "**Acceptance criteria:**\n**Phase 1:**\n- one\n**Phase 2:**\n- two",
        &both,
        &[],
    );
    under_heading(
        "### API\n- one\n\n---\n\n### UI\n**Forms:**\n- two",
        &both,
        &[],
    );
    under_heading(
        "### API\n- one\n### Dev notes\n- no\n### UI\n- two",
        &both,
        &["line 4: text"],
    );
    under_heading(
        "- one\n  - Evidence: no\n- two\n\nCloses #4",
        &both,
        &["line 3: text"],
    );
    under_heading("- one\n- two\n\n---\n- no", &both, &["line 6: text"]);
    under_heading(
        "- one\n<details>\n<summary>Log</summary>\n\n- no\n</details>\n\n- two",
        &both,
        &["line 4: text"],
    );
    check(
        "**Acceptance criteria**\nDone when:\n- one\n- two\n\nNotes:\n- no",
        &both,
        &[],
    );
    check(
        "**Acceptance criteria:**\n*API*\n- one\n\n*UI*\n- two\n\n**Tasks:**\n- no",
        &both,
        &[],
    );
    check(
        "Acceptance criteria:\n- one\n- two\n\nThe cache is new.\n- no",
        &both,
        &["line 5: text"],
    );
    check(
        "Acceptance criteria:\nAPI:\n- one\nUI:\n- two",
        &["one"],
        &["line 4: text"],
    );
}

#[test]
fn a_title_that_negates_limits_or_states_its_criteria_is_part_of_them() {
    under_heading(
        "It must not:\n- log the card\n- retry\n\nAlso:\n- one",
        &["It must not: log the card", "It must not: retry", "one"],
        &[],
    );
    under_heading(
        "### For guests\n**When it is empty:**\n- one\n\nWhen it is full:\n- one\n### UI\n- two",
        &[
            "For guests: When it is empty: one",
            "For guests: When it is full: one",
            "two",
        ],
        &[],
    );
    under_heading(
        "It must not:\n- retry\n\nThe rest stays.\n- one",
        &["It must not: retry", "one"],
        &["line 5: text"],
    );
    under_heading(
        "### AC1: Large refunds need approval\nIn all shops.",
        &["AC1: Large refunds need approval: In all shops."],
        &[],
    );
    under_heading(
        "- It has these\ncolumns in order:\n  - id",
        &["It has these columns in order:", "id"],
        &[],
    );
}

#[test]
fn a_label_that_may_hold_more_criteria_is_warned_of() {
    check(
        "**Acceptance criteria:**\n- one\n\n**Edge cases:**\n- two",
        &["one"],
        &["line 4: text"],
    );
}

#[test]
fn the_account_after_a_list_is_left_out() {
    for start in [
        "This PR is safe because:",
        "This PR moves the queue.",
        "Changes I made:",
        "### How Has This Been Tested?",
        "### Type of change",
    ] {
        let body = format!("- one\n\n{start}\n- no");
        under_heading(&body, &["one"], &["line 4: text"]);
    }
    under_heading("This PR is done when:\n- one", &["one"], &[]);
}

#[test]
fn criteria_as_paragraphs_and_headings() {
    let long = "A refund for an order that was paid with two cards is split between";
    under_heading(
        &format!("{long}\nthem by amount.\nIt is logged.\n\nI tested it."),
        &[&format!("{long} them by amount."), "It is logged."],
        &["line 6: text"],
    );
    under_heading("**AC1:** one\n- two", &["**AC1:** one", "two"], &[]);
    under_heading(
        "### AC1: Totals add up\n### AC2: Tax\nIt is shown.\n### AC3: Fees\n- three",
        &["AC1: Totals add up", "It is shown.", "three"],
        &[],
    );
    under_heading("It is logged.\n---", &["It is logged."], &[]);
    under_heading(
        "Keep these short.\n\n- one\n  ```sh\n  - no\n  ```",
        &["one"],
        &["lines 2, 5: text"],
    );
}

#[test]
fn a_scenario_is_one_criterion() {
    let both = [
        "Given a cart When I pay Then it empties And mail goes",
        "When I leave Then it stays",
    ];
    let steps =
        "Given a cart\nWhen I pay\nThen it empties\nAnd mail goes\n\nWhen I leave\nThen it stays";
    let prefixed = |text: &str, prefix: &str| {
        let lines = text.lines().map(|it| {
            if it.is_empty() {
                String::new()
            } else {
                format!("{prefix}{it}")
            }
        });
        lines.collect::<Vec<_>>().join("\n")
    };
    let fenced = format!("```gherkin\n{steps}\n```");
    under_heading(steps, &both, &[]);
    under_heading(&prefixed(steps, "- "), &both, &[]);
    under_heading(&fenced, &both, &[]);
    under_heading(&format!("\n{}", prefixed(&fenced, "     ")), &both, &[]);
    under_heading(&format!("~~~\n{steps}\n~~~"), &both, &[]);
    check(
        &format!("h2. Acceptance criteria\n{{code:gherkin}}\n{steps}\n{{code}}"),
        &both,
        &[],
    );
    under_heading(
        "### Scenario 1: Pay\n**When** I pay\n**Then** I see:\n- a total\n\n**And** a date",
        &["Scenario 1: Pay **When** I pay **Then** I see: a total **And** a date"],
        &[],
    );
    under_heading(
        "1. Pay\n   - When I pay\n   - Then it ends\n2. two",
        &["Pay When I pay Then it ends", "two"],
        &[],
    );
}

#[test]
fn sentences_that_start_like_steps_stay_apart() {
    let sentences = [
        "Given no file, it asks",
        "When offline, it waits",
        "Given x, when y, then z",
        "When full, it stops",
    ];
    under_heading(&sentences.join("\n"), &sentences, &[]);
    under_heading(&format!("- {}", sentences.join("\n- ")), &sentences, &[]);
}

#[test]
fn a_feature_gives_its_scenarios_with_their_backgrounds_and_examples() {
    let feature = "# A comment\n@shop\nFeature: Cart\n  Why we want it\n\n  Background:\n    Given a shop\n\n  \
        Scenario Outline: Add\n    When I add <n>\n    # Later\n    Then I see\n      \"\"\"\n      # Total\n      \"\"\"\n\n    \
        Examples:\n      | n  |\n      | 10 |\n\n  Rule: Guests\n    Background:\n      Given a guest\n    @slow\n    \
        Example: Pay\n      Then it asks\n  Rule: Staff\n    Scenario: Void\n      When I void\n";
    let criteria = [
        "Background: Given a shop Scenario Outline: Add When I add <n> Then I see \"\"\" # Total \"\"\" Examples: | n | | 10 |",
        "Background: Given a shop Background: Given a guest Example: Pay Then it asks",
        "Background: Given a shop Scenario: Void When I void",
    ];
    check(feature, &criteria, &[]);
    check(
        "Feature: F\nScenario: S\n  More\n\n  of it\n  * a\n  And b\n  Then c\n  Given d",
        &["Scenario: S More of it * a And b Then c Given d"],
        &[],
    );
    assert!(!from_document(feature).is_guess);
    under_heading(&format!("```gherkin\n{feature}```"), &criteria, &[]);
}

#[test]
fn a_row_is_a_criterion_without_its_status_and_evidence() {
    under_heading(
        "| # | Criterion | Status | Evidence |\n|-|-|-|-|\n| 1 | Takes `a\\|b` | ✅ | no |\n| AC2 | two | Done | no |",
        &["Takes `a|b`", "two"],
        &["line 2: a table's"],
    );
    for remarks in ["How it is met", "Implementation notes", "Test evidence"] {
        let table = format!("| Criterion | {remarks} |\n|-|-|\n| one | no |");
        under_heading(&table, &["one"], &["line 2: a table's"]);
    }
    under_heading(
        "| Input | Result |\n|-|-|\n| none | no error is shown |",
        &["Input: none; Result: no error is shown"],
        &[],
    );
    let row = ["Request: GET /gone; Status: 404"];
    under_heading("Request | Status\n--|--\nGET /gone | 404", &row, &[]);
    under_heading("||Request||Status||\n|GET /gone|404|", &row, &[]);
    under_heading(
        "- one\n\n| Size | Width |\n|-|-|\n| S | 4 |",
        &["one"],
        &["line 4: text"],
    );
}

#[test]
fn what_a_template_leaves_is_no_criterion() {
    for leftover in [
        "- [ ] Criterion 1",
        "- TBD",
        "N/A",
        "- [Describe the outcome]",
        "- {{criteria}}",
        "1. **Given** [a state], **When** [an act], **Then** [a result]",
        "_Please list what must hold before this is merged._",
        "- ~~Exports to PDF~~",
        "- ~~Exports to PDF~~ (moved)",
        "- Given [a state] when [an event] occurs then [a result]",
    ] {
        under_heading(
            leftover,
            &[],
            &["line 1: a criteria section", "line 2: a placeholder"],
        );
    }
    under_heading("- [ ]\n- [ ] ...", &[], &["line 1: a criteria section"]);
    under_heading(
        "_No response_",
        &[],
        &["line 1: a criteria section", "line 2"],
    );
    let filled = [
        "[Admins can delete a user]",
        "None of the rows is lost",
        "Returns [] for {id}",
    ];
    under_heading(&format!("- {}", filled.join("\n- ")), &filled, &[]);
}

#[test]
fn a_comment_is_only_what_markdown_hides() {
    under_heading(
        "- Strips <!-- too\n- two <!-- no -->",
        &["Strips <!-- too", "two"],
        &[],
    );
    under_heading("- one\n<!-- open\n- no", &["one"], &["line 3: a comment"]);
    under_heading("<!-- a\n\nb -->\nHint.\n- one", &["one"], &["line 5: text"]);
}

#[test]
fn a_tag_a_check_list_and_a_table_without_a_head_lose_nothing_in_silence() {
    let read = |text: &str| {
        let mut warnings = Vec::new();
        let criteria = crate::inputs::criteria::from_description(text, &mut warnings);
        (criteria.join(" / "), warnings.concat())
    };
    let (tagged, _) =
        read("## Acceptance criteria\n- Alerts go out\n#ops gets one\n- Retries stop\n");
    assert!(tagged.ends_with("Retries stop"), "{tagged}");
    assert_eq!(read("#acceptance criteria\n- Works\n").0, "Works");
    assert_eq!(
        read("## Acceptance Criteria Check List\n- Works\n").0,
        "Works"
    );
    let (_, warning) =
        read("## Acceptance criteria\n| A refund is paid once |\n|-|\n| Errors are named |\n");
    assert!(warning.contains("line 2"), "{warning}");
}

#[test]
fn an_untidy_fence_hides_no_later_criterion() {
    for fence in [
        "  ```sh\n  make",
        "  ```sh\nmake\n```",
        "  ~~~~\n  ~~~\n  ~~~~",
    ] {
        under_heading(
            &format!("- one\n{fence}\n- two"),
            &["one", "two"],
            &["line 3: text"],
        );
    }
}
