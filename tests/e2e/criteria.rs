//! Acceptance criteria.

use crate::support::forge::Forge;
use crate::support::*;

/// Says that C1 is met and C2 unmet, and skips the rest.
fn judging(ruling: Answer) -> Model {
    Model::new(move |ask| {
        let criteria = json!([{"id": "c1", "status": "Met", "reason": "line 5"}, {"id": 2, "status": "unmet", "reason": "no log"}]);
        if ask.is_challenge() {
            ruling.clone()
        } else {
            call(
                "submit_review",
                json!({"findings": [], "checked": ["all"], "criteria": criteria}),
            )
        }
    })
}

fn column(report: &Value, name: &str) -> Vec<String> {
    report["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it[name].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn unmet_blocks_after_its_challenge_skipped_is_unknown_and_the_hook_blocks_only_if_asked() {
    let model = judging(verdict("confirmed", &[]));
    let project = Project::changed(&model).hooked();
    project
        .run(&["criteria", "Rounds totals", "Logs totals", "Is fast"])
        .exits(0)
        .says("C3: Is fast");
    project
        .push("origin topic:draft")
        .exits(0)
        .says("C2 unmet, not blocking");
    assert_eq!(
        column(&project.expect("changes_requested", &[]), "status"),
        ["met", "unmet", "unknown"]
    );
    has(&model.challenges()[0].claim(), "C2 is unmet: Logs totals");
    let project = project.var("DIFF_REVIEW_HOOK_CRITERIA", "block");
    project.push("origin topic").exits(1);
    project.agree(&["dismiss", "c2", "--reason", "later"]);
    project.push("origin topic").exits(0);
    assert_eq!(model.asks().len(), 2);
}

#[test]
fn a_refuted_unmet_criterion_does_not_block() {
    let model = judging(verdict("refuted", &[("cart.py", "round(amount, 2)")]));
    let report =
        Project::changed(&model).expect("commented", &["--criteria", "One", "--criteria", "Two"]);
    assert_eq!(column(&report, "status"), ["met", "met"]);
}

#[test]
fn criteria_are_kept_for_each_branch_and_joined_by_the_repositorys() {
    let model = Model::new(bug_finder);
    let project =
        Project::with(&[(".diff-review.yml", "criteria:\n  - Errors: are logged\n")]).using(&model);
    project.run(&["criteria", "First"]).exits(0);
    project.run(&["criteria", "--add", "Second"]).exits(0);
    project.set_cart("fine(amount)");
    assert_eq!(
        column(
            &project.expect("commented", &["--criteria", "Given"]),
            "text"
        ),
        ["Given", "First", "Second", "Errors: are logged"]
    );
    project.sh("git checkout -q -b other main");
    assert_eq!(project.run(&["criteria"]).stdout, "");
    project.sh("git checkout -q topic");
    assert_eq!(project.run(&["criteria"]).stdout, "C1: First\nC2: Second\n");
    project.run(&["criteria", "--clear"]).exits(0);
    assert_eq!(project.status()["criteria"], json!([]));
}

#[test]
fn a_file_gives_only_its_criteria_however_they_are_typed() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let documents = [
        "# Why\nPLANTED\n- PLANTED\n\n## Acceptance Criteria\n- [ ] One\n- [x] Two\n\n## Notes\n- PLANTED\n",
        "\u{feff}PLANTED\r\n\r\n**ACCEPTANCE CRITERIA:**\r\n\r\n1. One\r\n2) Two\r\n",
        "PLANTED\n\n* One\n* Two\n",
        "One\n\nTwo\n",
    ];
    for document in documents {
        let run = project.feed(
            project
                .command(BINARY)
                .args(["--criteria-file", "-", "--format", "json"]),
            document,
        );
        assert_eq!(
            column(&run.exits(0).json(), "text"),
            ["One", "Two"],
            "{document}"
        );
    }
    lacks(&model.everything_sent(), "PLANTED");
    has(
        &project.expect("not_reviewed", &["--criteria-file", "gone.md"])["error"].to_string(),
        "gone.md",
    );
}

#[test]
fn a_document_refutes_only_a_criterion_about_documents_and_a_dropped_criterion_is_named() {
    let model = judging(verdict(
        "refuted",
        &[("NOTES.md", "Zero is handled safely.")],
    ));
    let project = Project::new(&model);
    project.commit(&[("NOTES.md", "Zero is handled safely.\n")]);
    for (criterion, status) in [("Zero is documented", "met"), ("Zero is handled", "unmet")] {
        assert_eq!(
            column(
                &project.expect("commented", &["--criteria", "One", "--criteria", criterion]),
                "status"
            )[1],
            status
        );
    }
    project.expect(
        "changes_requested",
        &[
            "--criteria",
            "One",
            "--criteria",
            "Zero is handled",
            "--on-unsure",
            "block",
        ],
    );
    has(
        &project.expect("approved", &[])["warnings"].to_string(),
        "no longer listed: Zero is handled",
    );
}

/// The document gives these criteria as a description and as a file, and no model sees the rest.
fn gives(document: &str, criteria: &[&str]) {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    project.write("../task.md", document);
    let mut reports = vec![project.expect("commented", &["--criteria-file", "../task.md"])];
    for forge in Forge::both() {
        forge.receive(&project);
        forge.state().description = document.replace('\n', "\r\n");
        reports.push(forge.job(&project, &["--format", "json"]).exits(0).json());
    }
    for report in reports {
        assert_eq!(column(&report, "text"), criteria);
        assert_eq!(report["verdict"], "commented");
        lacks(&report["warnings"].to_string(), "criteri");
    }
    for criterion in criteria {
        has(&model.reviews()[0].said(), criterion);
    }
    lacks(&model.everything_sent(), "PLANTED");
}

#[test]
fn a_qualified_heading_gives_its_section_only() {
    gives(
        "## Summary\n- PLANTED\n\n## PR acceptance criteria\n- [ ] Rounds\n\n## Testing\n- PLANTED\n",
        &["Rounds"],
    );
}

#[test]
fn acceptance_scenarios_are_criteria() {
    gives(
        "### Story\n\n**Why**: PLANTED\n\n**Acceptance Scenarios**:\n\n\
         1. **Given** a cart, **Then** it rounds\n\n---\n\n### Edge cases\n- PLANTED\n",
        &["**Given** a cart, **Then** it rounds"],
    );
}

#[test]
fn each_scenario_in_a_fence_is_a_criterion() {
    gives(
        "PLANTED\n\n## Acceptance criteria\n```gherkin\nScenario: Pay\n  When I pay\n  Then it rounds\n\n\
         Scenario: Void\n  When I void\n  Then it logs\n```\n",
        &[
            "Scenario: Pay When I pay Then it rounds",
            "Scenario: Void When I void Then it logs",
        ],
    );
}

#[test]
fn each_story_gives_its_criteria() {
    gives(
        "## Pay\n- PLANTED\n### Acceptance criteria\n- Rounds\n\n## Void\n- PLANTED\n### Acceptance criteria\n- Logs\n",
        &["Rounds", "Logs"],
    );
}

#[test]
fn a_comment_mark_in_a_code_span_is_text() {
    gives(
        "## Acceptance criteria\n- Escapes `<!--` in names\n- Logs\n<!-- PLANTED -->\n",
        &["Escapes `<!--` in names", "Logs"],
    );
}

#[test]
fn what_a_description_does_not_give_is_warned_of() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let forge = Forge::start(false);
    forge.receive(&project);
    for (description, warning) in [
        (
            "## Acceptance criteria\n- [ ] TBD",
            "line 1: a criteria section gives no criteria",
        ),
        (
            "## Acceptance criteria\n- Rounds\n\nPLANTED",
            "line 4: text among the criteria is left out",
        ),
        (
            "## How I met the acceptance criteria\n- PLANTED",
            "line 1: a heading that speaks of criteria",
        ),
    ] {
        forge.state().description = description.into();
        let report = forge.job(&project, &["--format", "json"]).json();
        has(
            &report["warnings"].to_string(),
            &format!("the description, {warning}"),
        );
    }
    lacks(&model.everything_sent(), "PLANTED");
}

#[test]
fn a_file_without_a_section_is_warned_of_and_one_without_criteria_or_too_large_is_refused() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let keep = ["criteria", "--file", "../task.md"];
    project.write("../task.md", "- One\n- Two\n");
    let report = project.expect("commented", &["--criteria-file", "../task.md"]);
    has(
        &report["warnings"].to_string(),
        "all its items or lines are used: 2 criteria",
    );
    project
        .run(&keep)
        .exits(0)
        .says("task.md has no \"Acceptance criteria\" section");
    project.write(
        "../task.md",
        "- Prose\n## Acceptance criteria\n- [ ] Criterion 1\n",
    );
    project
        .run(&keep)
        .exits(2)
        .says("holds no criteria")
        .says("line 3: a placeholder");
    project.write("../task.md", "- One\n".repeat(200_000));
    project.run(&keep).exits(2).says("larger than 1.0 MiB");
    assert_eq!(project.run(&["criteria"]).stdout, "C1: One\nC2: Two\n");
}

#[test]
fn a_branch_that_replaces_a_deleted_one_keeps_its_criteria() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    project.run(&["criteria", "Totals are rounded"]).exits(0);
    project.sh("git checkout -q -b successor && git branch -D topic");
    project.run(&["criteria"]).says("Totals are rounded");
}

#[test]
fn a_fence_that_is_left_open_hides_no_later_criterion() {
    let project = Project::with(&[]);
    for text in [
        "## Acceptance criteria\n- Export\n  - prints:\n    ```\n    ok\n  - exits with 0\n",
        "> ```\n> error\n\n## Acceptance criteria\n- exits with 0\n",
    ] {
        project.write("task.md", text);
        project
            .run(&["criteria", "--file", "task.md"])
            .says(": exits with 0");
    }
}
