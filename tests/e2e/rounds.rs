//! Rounds, replay, the hand-off and a person's commands.

use crate::support::*;

fn handed_off(model: &Model) -> Project {
    let project = Project::new(model);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    project.set_cart("bug_two(amount)");
    project.expect("handed_off", &[]);
    project
}

#[test]
fn a_push_is_blocked_then_fixed_then_approved() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    let blocked = project
        .push("origin topic")
        .exits(1)
        .says("[blocker] cart.py:5")
        .says("5 |     bug_one(amount)");
    has(
        blocked.stdout.lines().last().unwrap(),
        "Each finding is a claim",
    );
    assert!(!project.remote_has("topic"));
    project.set_cart("amount = round(amount, 2)");
    project.push("origin topic").exits(0).says("approved");
    assert!(project.remote_has("topic"));
    assert_eq!(project.status()["round"], 0);
}

#[test]
fn a_push_is_blocked_twice_handed_off_signed_off_and_let_through() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", "bug_fixed(1)\n"), ("b.py", "bug_stays(2)\n")]);
    project.push("origin topic").exits(1);
    project.commit(&[("a.py", "fine(1)\n"), ("c.py", "bug_new(3)\n")]);
    let page = project
        .push("origin topic")
        .exits(1)
        .says("handed_off")
        .says("stop and ask a person")
        .all();
    let order = [
        "## Fixed",
        "bug_fixed",
        "## Survived",
        "b.py:1",
        "## New",
        "c.py:1",
    ]
    .map(|part| page.find(part).unwrap());
    assert!(order.is_sorted(), "{page}");
    for bypass in [
        "signoff",
        "no-verify",
        "DIFF_REVIEW_SKIP",
        "dismiss",
        "reset",
    ] {
        lacks(&page, bypass);
    }
    has(
        &project.sh("cat .git/diff-review/branches/*.md"),
        "diff-review signoff --reason",
    );
    project.run(&["status"]).says("## Survived");

    let asked = model.asks().len();
    project.commit(&[("c.py", "unseen(3)\n")]);
    project
        .push("origin topic")
        .exits(1)
        .says("no model has seen that change");
    project
        .run(&["signoff", "--reason", "urgent"])
        .exits(2)
        .says("no terminal");
    project
        .on_terminal(&["signoff", "--reason", "urgent"], "\n")
        .exits(1)
        .says("[y/N]");
    project
        .agree(&["signoff", "--reason", "urgent"])
        .says("no model has reviewed this exact change");
    project
        .push("origin topic")
        .exits(0)
        .says("signed_off")
        .says("Test Author");
    assert!(project.remote_has("topic"));
    assert_eq!(model.asks().len(), asked);
    let decision = &project.status()["decisions"][0];
    assert_eq!(
        (&decision["reason"], &decision["head"]),
        (&json!("urgent"), &json!(project.sh("git rev-parse HEAD")))
    );

    project.commit(&[("d.py", "more(4)\n")]);
    has(
        &project.expect("commented", &[])["discarded"].to_string(),
        "signed off by",
    );
    project.commit(&[("d.py", "bug_four(4)\n")]);
    assert_eq!(project.expect("changes_requested", &[])["round"], 1);
}

#[test]
fn the_same_change_replays_after_rewording_and_rebasing_and_needs_no_key() {
    let model = Model::new(bug_finder);
    let padded = format!("{}{CART}", "import os\n".repeat(8));
    let project = Project::with(&[("cart.py", &padded)])
        .using(&model)
        .hooked();
    project.commit(&[(
        "cart.py",
        &padded.replace("    return", "    bug_one(amount)\n    return"),
    )]);
    let first = project.expect("changes_requested", &[]);
    project.sh("git commit -q --amend -m reworded && git checkout -q main");
    project.commit(&[("cart.py", &format!("# header\n{padded}"))]);
    project
        .sh("git push -q --no-verify origin main && git checkout -q topic && git rebase -q main");
    let project = project.var("DIFF_REVIEW_API_KEY", "");
    let again = project.expect("changes_requested", &[]);
    assert_eq!(
        (
            &again["cached"],
            &again["round"],
            &again["findings"][0]["line"]
        ),
        (&json!(true), &json!(1), &json!(14))
    );
    assert_eq!(again["findings"][0]["id"], first["findings"][0]["id"]);
    project.push("origin topic").exits(1).says("round 1 of 2");
    assert_eq!(model.asks().len(), 2);
}

#[test]
fn a_replay_ends_when_a_file_that_the_review_read_changes() {
    let model = caller(vec![("Read", json!({"file_path": "tax.py"}))]);
    let project = Project::with(&[("tax.py", "RATE = 1\n")]).using(&model);
    project.set_cart("amount *= RATE");
    project.expect("approved", &[]);
    for (file, is_cached) in [("other.py", true), ("tax.py", false)] {
        project.sh("git checkout -q main");
        project.commit(&[(file, "RATE = 2\n")]);
        project.sh("git checkout -q topic && git rebase -q main");
        assert_eq!(
            project.expect("approved", &[])["cached"],
            is_cached,
            "{file}"
        );
    }
}

#[test]
fn no_cache_fail_on_never_other_ranges_and_renaming_neither_spend_nor_reset_a_round() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.commit(&[("a.py", "fine(1)\n")]);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    assert_eq!(
        project.expect("changes_requested", &["--no-cache"])["round"],
        1
    );
    assert_eq!(
        project.expect("commented", &["--fail-on", "never"])["findings"][0]["blocking"],
        false
    );
    project.write("b.py", "bug_draft(1)\n");
    assert_eq!(
        project.expect("changes_requested", &["--worktree"])["round"],
        0
    );
    project.expect("changes_requested", &["HEAD"]);
    project.sh("git branch -m renamed");
    assert_eq!(project.status()["round"], 1);
    project.set_cart("bug_two(amount)");
    project.expect("commented", &["--fail-on", "never"]);
    project.expect("handed_off", &[]);
    project.expect("handed_off", &["--fail-on", "never"]);
    project.sh("git checkout -q -b copy && git branch -D renamed");
    project.expect("handed_off", &[]);
}

#[test]
fn a_new_branch_with_a_merged_branchs_name_starts_fresh() {
    for merge in [
        "git merge -q topic",
        "git merge -q --squash topic && git commit -q -m squashed",
    ] {
        let model = Model::new(bug_finder);
        let project = handed_off(&model);
        project.run(&["criteria", "Old goal"]).exits(0);
        project.sh(&format!(
            "git checkout -q main && {merge} && git branch -q -D topic && git checkout -q -b topic"
        ));
        project.commit(&[("new.py", "bug_three(1)\n")]);
        let report = project.expect("changes_requested", &[]);
        assert_eq!(
            (&report["round"], &report["criteria"]),
            (&json!(1), &json!([]))
        );
    }
}

#[test]
fn reset_grants_two_new_rounds() {
    let model = Model::new(bug_finder);
    let project = handed_off(&model);
    project.run(&["reset"]).exits(2);
    project.agree(&["reset"]);
    project.expect("changes_requested", &[]);
    project.set_cart("bug_three(amount)");
    project.expect("changes_requested", &[]);
    project.set_cart("bug_four(amount)");
    project.expect("handed_off", &[]);
}

#[test]
fn a_terminal_offers_to_review_code_that_changed_after_the_hand_off() {
    let model = Model::new(bug_finder);
    let project = handed_off(&model);
    lacks(
        &project
            .on_terminal(&[], "")
            .exits(3)
            .says("diff-review signoff")
            .all(),
        "[y/N]",
    );
    project.set_cart("amount = round(amount, 2)");
    project.on_terminal(&[], "n\n").exits(3);
    project.on_terminal(&[], "y\n").exits(0).says("approved");
    assert_eq!(project.status()["decisions"][0]["action"], "reset");
}

#[test]
fn a_dismissal_needs_no_model_and_lasts_while_the_code_is_unchanged() {
    let model = Model::new(bug_finder);
    let project = handed_off(&model);
    let id = project.expect("handed_off", &[])["findings"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    project
        .on_terminal(&["dismiss", "nope", "--reason", "x"], "y\n")
        .exits(2)
        .says(&id);
    project.agree(&["dismiss", &id, "--reason", "checked by hand"]);
    let asked = model.asks().len();
    has(
        &project.expect("commented", &[])["discarded"].to_string(),
        "checked by hand",
    );
    assert_eq!(model.asks().len(), asked);
    project.commit(&[("other.py", "fine(1)\n")]);
    project.expect("commented", &[]);
    project.set_cart("bug_two(amount, 2)");
    project.expect("changes_requested", &[]);
}

#[test]
fn a_dismissal_covers_a_later_finding_whose_quote_overlaps() {
    let model = Model::new(
        |ask| match ask.said().contains("other.py") && !ask.is_challenge() {
            true => submit(vec![finding(
                "blocker",
                "cart.py",
                4,
                "amount += item.price\n    bug_one(amount)",
            )]),
            false => bug_finder(ask),
        },
    );
    let project = Project::new(&model);
    project.set_cart("bug_one(amount)");
    let report = project.expect("changes_requested", &[]);
    project.agree(&[
        "dismiss",
        report["findings"][0]["id"].as_str().unwrap(),
        "--reason",
        "wrong",
    ]);
    project.commit(&[("other.py", "fine(1)\n")]);
    assert_eq!(
        project.expect("commented", &[])["discarded"][0]["cause"],
        "dismissed"
    );
}

#[test]
fn a_change_past_the_size_limit_can_be_signed_off() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).var("DIFF_REVIEW_MAX_DIFF_BYTES", "10");
    project.expect("not_reviewed", &[]);
    project.agree(&["signoff", "--reason", "vendored"]);
    project.expect("signed_off", &[]);
    project.set_cart("something_else()");
    project.expect("not_reviewed", &[]);
}

#[test]
fn one_commit_with_two_bases_costs_one_round_and_one_sign_off() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("unpushed.py", "fine(1)\n")]);
    project.sh("git branch -f main");
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    project.push("origin topic").exits(1).says("round 1 of 2");
    project.agree(&["signoff", "--reason", "known"]);
    project.push("origin topic").exits(0).says("signed_off");
    project.expect("signed_off", &[]);
}

#[test]
fn a_local_merge_a_partial_push_and_naming_the_head_by_id_leave_the_rounds_as_they_are() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    project.commit(&[("a.py", "bug_one(1)\n")]);
    assert_eq!(
        project.expect(
            "changes_requested",
            &["--head", &project.sh("git rev-parse HEAD")]
        )["round"],
        1
    );
    project.push("origin HEAD~1:refs/heads/topic").exits(0);
    project.sh("git branch -f main");
    project.expect("nothing_to_review", &[]);
    project.commit(&[("b.py", "fine(1)\n")]);
    project.push("origin topic").exits(1).says("handed_off");
    project.commit(&[]);
    project
        .push("origin HEAD~1:refs/heads/topic")
        .exits(1)
        .says("handed_off");
}
