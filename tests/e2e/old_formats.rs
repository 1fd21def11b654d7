//! What format versions 1 and 2 stored keeps its meaning in every later release.
//!
//! These tests judge by behaviour alone, because a release may move the files to another format.

use crate::old_fixtures::*;
use crate::support::forge::Forge;
use crate::support::*;

const POST: [&str; 3] = ["post", "--format", "json"];

/// Opens a fixture, and checks that `status` says all that the old release's did.
#[track_caller]
fn open(version: u32, history: History, model: &Model) -> Project {
    let project = history.open(version, model);
    let mut old = history.old_output(version, "status");
    // The page's wording is free to change.
    old.as_object_mut().unwrap().remove("hand_off_page");
    // The old releases still printed the verdict from before the decision.
    if old["decisions"] != json!([]) {
        old["last_review"]
            .as_object_mut()
            .unwrap()
            .remove("verdict");
    }
    assert_keeps(&project.status(), &old, "status");
    project
}

/// An object may have gained fields.
#[track_caller]
fn assert_keeps(new: &Value, old: &Value, place: &str) {
    match old {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_keeps(&new[name], value, &format!("{place}.{name}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(
                new.as_array().map(Vec::len),
                Some(items.len()),
                "{place}: {new}"
            );
            for (index, item) in items.iter().enumerate() {
                assert_keeps(&new[index], item, &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(new, old, "{place}"),
    }
}

fn column<'a>(list: &'a Value, name: &str) -> Vec<&'a Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| &item[name])
        .collect()
}

#[test]
fn a_spent_round_is_not_spent_again_and_the_next_block_hands_off() {
    for version in VERSIONS {
        let model = reviewer();
        let project = open(version, History::SpentRound, &model);
        let report = project.expect("changes_requested", &[]);
        assert_eq!(report["round"], 1);
        assert_eq!(report["warnings"], json!([]));
        assert_eq!(
            report["findings"][0]["id"],
            History::SpentRound.old_output(version, "status")["outstanding"][0]["id"]
        );

        // In a fresh copy, so that the round cannot be the one of the review above.
        let project = History::SpentRound.open(version, &model);
        project.set_cart("bug_two(amount)");
        project.expect("handed_off", &[]);
    }
}

#[test]
fn a_hand_off_holds_with_no_model_call_and_keeps_its_page() {
    for version in VERSIONS {
        let model = reviewer();
        let project = open(version, History::HandOff, &model).hooked();
        let page = project
            .push("origin topic")
            .exits(1)
            .says("handed_off")
            .all();
        let parts = [
            "## Fixed",
            "bug_fixed",
            "## Survived",
            "b.py:1",
            "## New",
            "c.py:1",
        ];
        assert!(
            parts.map(|part| page.find(part).unwrap()).is_sorted(),
            "{page}"
        );
        project.commit(&[("b.py", "fine(2)\n"), ("c.py", "fine(3)\n")]);
        project.expect("handed_off", &[]);
        assert!(model.asks().is_empty());
    }
}

#[test]
fn a_dismissed_finding_stays_dismissed_while_its_code_stands() {
    for version in VERSIONS {
        let model = reviewer();
        let project = open(version, History::DismissedFinding, &model);
        has(
            &project.expect("commented", &[])["discarded"].to_string(),
            "checked by hand",
        );
        project.commit(&[("other.py", "fine(1)\n")]);
        assert_eq!(
            project.expect("commented", &[])["discarded"][0]["cause"],
            "dismissed"
        );
        project.set_cart("bug_two(amount)");
        project.expect("changes_requested", &[]);
    }
}

#[test]
fn a_dismissed_criterion_does_not_block() {
    for version in VERSIONS {
        let model = reviewer();
        let project = open(version, History::DismissedCriterion, &model);
        assert_eq!(project.status()["decisions"][0]["target"], "Logs totals");
        project.run(&[]).exits(0);
        project.commit(&[("other.py", "fine(1)\n")]);
        project.run(&[]).exits(0).says("later");
    }
}

#[test]
fn a_sign_off_lets_its_change_through_and_no_other() {
    for version in VERSIONS {
        let model = reviewer();
        let project = open(version, History::SignOff, &model).hooked();
        project
            .push("origin topic")
            .exits(0)
            .says("signed_off")
            .says("Test Author")
            .says("urgent");
        assert!(project.remote_has("topic"));
        project.sh("git checkout -q main");
        project.commit(&[("other.py", "fine(1)\n")]);
        project.sh(
            "git push -q --no-verify origin main && git checkout -q topic && git rebase -q main",
        );
        project.expect("signed_off", &[]);
        assert!(model.asks().is_empty());
        project.commit(&[("d.py", "bug_four(4)\n")]);
        assert_eq!(project.expect("changes_requested", &[])["round"], 1);
    }
}

#[test]
fn criteria_are_still_judged() {
    for version in VERSIONS {
        let model = reviewer();
        let report = open(version, History::Criteria, &model).expect("changes_requested", &[]);
        assert_eq!(
            column(&report["criteria"], "text"),
            ["Rounds totals", "Logs totals"]
        );
        assert_eq!(column(&report["criteria"], "status"), ["met", "unmet"]);
    }
}

#[test]
fn a_refutation_is_remembered_while_its_evidence_stands() {
    for version in VERSIONS {
        // This model would confirm the claim, if it were asked.
        let model = Model::new(bug_finder);
        let project = open(version, History::Refutation, &model);
        project.commit(&[("other.py", "fine(1)\n")]);
        has(
            &project.expect("commented", &[])["discarded"].to_string(),
            "guard.py:2",
        );
        assert!(model.challenges().is_empty());
        project.commit(&[("guard.py", "def check(items):\n    pass\n")]);
        project.expect("changes_requested", &[]);
    }
}

#[test]
fn a_review_of_the_same_change_spends_no_round_and_then_replays() {
    for version in VERSIONS {
        let model = reviewer();
        for (history, verdict) in [
            (History::Approval, "approved"),
            (History::SpentRound, "changes_requested"),
            (History::Refutation, "commented"),
        ] {
            let project = open(version, history, &model);
            project.expect(verdict, &[]);
            assert_eq!(
                project.status()["round"],
                history.old_output(version, "status")["round"]
            );
            assert_eq!(project.expect(verdict, &[])["cached"], true, "{history:?}");
        }
        for forge in Forge::both() {
            let project = open_request(version, &forge, &model);
            let report = forge.job(&project, &POST).exits(1).json();
            assert_eq!(report["round"], 1);
            has(&forge.summaries()[0], "not reachable");
        }
    }
}

fn open_request(version: u32, forge: &Forge, model: &Model) -> Project {
    let project = repository(model);
    commit_request(&project);
    forge.receive(&project);
    forge.state().comments = serde_json::from_str(&fixture(version, comments_file(forge))).unwrap();
    // With the command gone, only the summary can know of the dismissal.
    forge.state().comments[1]["body"] = "".into();
    project
}

#[test]
fn a_signed_summary_comment_keeps_its_round_and_its_dismissal() {
    for version in VERSIONS {
        let model = reviewer();
        for forge in Forge::both() {
            let project = open_request(version, &forge, &model);
            project.commit(&[("other.py", "fine(1)\n")]);
            forge.receive(&project);
            let report = forge.job(&project, &POST).exits(3).json();
            assert_eq!(column(&report["findings"], "file"), ["b.py"]);
            assert_eq!(forge.summaries().len(), 1);
            has(&forge.summaries()[0], "by maintainer");
            has(&forge.summaries()[0], "not reachable");
        }
    }
}

#[test]
fn a_command_after_a_signed_summary_comment_is_about_the_change_that_it_showed() {
    for version in VERSIONS {
        let model = reviewer();
        for forge in Forge::both() {
            let project = open_request(version, &forge, &model);
            forge
                .state()
                .comment("maintainer", "/diff-review signoff we accept the risk");
            assert_eq!(
                forge.job(&project, &POST).exits(0).json()["verdict"],
                "signed_off"
            );
        }
    }
}

#[test]
fn a_signed_summary_comment_is_not_believed_under_another_secret() {
    for version in VERSIONS {
        let model = reviewer();
        let forge = Forge::start(false);
        let project =
            open_request(version, &forge, &model).var("DIFF_REVIEW_STATE_SECRET", "another secret");
        forge.job(&project, &POST).exits(2).says("edited");
    }
}

#[test]
fn a_case_file_keeps_its_commits_and_labels() {
    for version in VERSIONS {
        let model = reviewer();
        let project = repository(&model);
        commit_cases(&project);
        project.write("../cases.json", fixture(version, "cases.json"));
        let scores = project
            .run(&["eval", "run", "../cases.json", "--format", "json"])
            .exits(0)
            .json();
        assert_eq!(scores["recall"], 1.0);
        assert_eq!(scores["clean_block_rate"], 0.0);
        assert_eq!(scores["not_reviewed_rate"], 0.0);
        assert_eq!(model.reviews().len(), 4);
    }
}

/// With an earlier hook, which the old `install` had moved aside.
fn with_old_shim(version: u32, model: &Model, earlier: &str) -> Project {
    let project = repository(model);
    project.script(HOOK, &fixture(version, "pre-push").replace(PROGRAM, BINARY));
    project.script(&format!("{HOOK}.before-diff-review"), earlier);
    project
}

#[test]
fn the_shim_blocks_and_passes_a_push_and_runs_the_earlier_hook() {
    for version in VERSIONS {
        let model = reviewer();
        let project = with_old_shim(version, &model, "#!/bin/sh\necho the earlier hook ran\n");
        project.set_cart("bug_one(amount)");
        project
            .push("origin topic")
            .exits(1)
            .says("[blocker] cart.py:5");
        assert!(!project.remote_has("topic"));
        project.set_cart("amount = round(amount, 2)");
        project
            .push("origin topic")
            .exits(0)
            .says("approved")
            .says("the earlier hook ran");
        assert!(project.remote_has("topic"));
    }
}

#[test]
fn install_and_uninstall_know_the_shim_for_ours() {
    for version in VERSIONS {
        let model = reviewer();
        let earlier = "#!/bin/sh\n# earlier\n";
        for commands in [&["uninstall"][..], &["install", "uninstall"]] {
            let project = with_old_shim(version, &model, earlier);
            for command in commands {
                project.run(&[command]).exits(0);
            }
            assert_eq!(project.read(HOOK), earlier);
        }
    }
}

#[test]
fn a_reset_has_granted_two_rounds_and_left_the_blockers_open() {
    let model = reviewer();
    let project = open(2, History::Reset, &model);
    project.commit(&[("other.py", "fine(1)\n")]);
    let report = project.expect("changes_requested", &[]);
    assert_eq!(report["round"], 1);
    assert_eq!(column(&report["findings"], "file"), ["b.py", "c.py"]);
}

#[test]
fn a_hand_off_follows_its_commit_through_an_amend() {
    for version in VERSIONS {
        let project = History::HandOff.open(version, &reviewer());
        project.write("b.py", "fine(2)\n");
        project.write("c.py", "fine(3)\n");
        project.sh("git commit -qa --amend --no-edit");
        project.expect("handed_off", &[]);
    }
}

#[test]
fn a_shared_dismissal_counts_from_the_base() {
    let model = reviewer();
    let entries = fixture(2, "dismissed.yml");
    let project = Project::with(&[(".diff-review/dismissed.yml", &entries)]).using(&model);
    project.set_cart("bug_one(amount)");
    let report = project.expect("commented", &[]);
    has(&report["discarded"].to_string(), "for the team");
}

#[test]
fn stats_and_the_last_report_say_what_they_said() {
    let model = reviewer();
    let says_the_same = |history: History, command| {
        let project = open(2, history, &model);
        let printed = project.run(&[command, "--format", "json"]).exits(0).json();
        assert_keeps(&printed, &history.old_output(2, command), command);
    };
    for history in [History::Pushes, History::HandOff, History::SpentRound] {
        says_the_same(history, "stats");
        says_the_same(history, "show");
    }
    says_the_same(History::DismissedFinding, "stats");
    says_the_same(History::SignOff, "stats");
}

#[test]
fn the_four_shims_review_ahead_and_are_uninstalled() {
    let model = reviewer();
    let project = repository(&model).var("DIFF_REVIEW_AHEAD_DELAY", "0");
    let hooks = SHIMS.map(|name| format!(".git/hooks/{name}"));
    for (name, hook) in SHIMS.iter().zip(&hooks) {
        project.script(hook, &fixture(2, name).replace(PROGRAM, BINARY));
    }
    project.set_cart("bug_one(amount)");
    wait_until("the review has ended", || {
        project.status()["ahead"]["running"] == false
    });
    assert_eq!(model.reviews().len(), 1);
    project.push("origin topic").exits(1).says("cart.py:5");

    project.run(&["uninstall"]).exits(0);
    assert!(hooks.iter().all(|hook| !project.dir.join(hook).exists()));
}
