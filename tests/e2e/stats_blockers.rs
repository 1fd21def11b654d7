//! `stats`: each blocker counts once, under its present fate.

use crate::old_fixtures::{History, reviewer};
use crate::stats::stats;
use crate::support::*;

/// Fixed, dismissed, signed off and open.
fn fates(project: &Project) -> [u64; 4] {
    let blockers = &stats(project)["blockers"];
    ["fixed", "dismissed", "signed_off", "open"].map(|fate| blockers[fate].as_u64().unwrap())
}

fn first_open_id(project: &Project) -> String {
    let status = project.status();
    status["outstanding"][0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn through_carry_over_a_hand_off_and_a_persons_decisions() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", "bug_fixed(1)\n"), ("b.py", "bug_stays(2)\n")]);
    project.push("origin topic").exits(1);
    assert_eq!(fates(&project), [0, 0, 0, 2]);
    project.commit(&[("a.py", "fine(1)\n"), ("c.py", "bug_new(3)\n")]);
    project.push("origin topic").exits(1).says("handed_off");
    project.push("origin topic").exits(1);
    assert_eq!(fates(&project), [1, 0, 0, 2]);
    project.agree(&["dismiss", &first_open_id(&project), "--reason", "wrong"]);
    project.agree(&["signoff", "--reason", "urgent"]);
    project.push("origin topic").exits(0);
    assert_eq!(fates(&project), [1, 1, 1, 0]);
    project.run(&["stats"]).says("33% of 3 settled blockers");
}

#[test]
fn a_blocker_that_moves_is_still_one() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", "one = 1\ntwo = 2\nthree = 3\nbug_moves(1)\n")]);
    project.push("origin topic").exits(1);
    project.sh("git mv a.py b.py && git commit -qm move");
    project.push("origin topic").exits(1).says("b.py:4");
    assert_eq!(fates(&project), [0, 0, 0, 1]);
}

#[test]
fn a_fixed_blocker_that_comes_back_is_open_again() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("origin topic").exits(1);
    project.sh("git branch old");
    project.set_cart("amount = round(amount, 2)");
    project.run(&[]).exits(0);
    assert_eq!(fates(&project), [1, 0, 0, 0]);
    project.push("origin old").exits(1);
    assert_eq!(fates(&project), [0, 0, 0, 1]);
}

#[test]
fn a_dismissal_shared_on_the_base_counts() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    // The decision is made with another state, as a teammate's would be.
    let theirs = ["--state-dir", "../theirs"];
    project.expect("changes_requested", &theirs);
    let id = first_open_id(&project);
    project.agree(
        &[
            &["dismiss", &id, "--share", "--reason", "wrong"],
            &theirs[..],
        ]
        .concat(),
    );
    project.sh(
        "git checkout -q main && git add -A && git commit -qm share && git push -q origin main
         git checkout -q topic && git merge -q --no-edit main",
    );
    assert_eq!(fates(&project), [0, 0, 0, 1]);
    project.run(&[]).exits(0);
    assert_eq!(fates(&project), [0, 1, 0, 0]);
}

#[test]
fn the_state_of_format_version_1_counts() {
    for (history, expected) in [
        (History::SpentRound, [0, 0, 0, 1]),
        (History::HandOff, [1, 0, 0, 2]),
        (History::DismissedFinding, [0, 1, 0, 0]),
        (History::SignOff, [1, 0, 2, 0]),
        (History::Approval, [0, 0, 0, 0]),
    ] {
        let model = reviewer();
        assert_eq!(fates(&history.open(1, &model)), expected, "{history:?}");
    }
    let model = reviewer();
    let project = History::SpentRound.open(1, &model);
    project.set_cart("amount = round(amount, 2)");
    project.run(&[]).exits(0);
    assert_eq!(fates(&project), [1, 0, 0, 0]);
}
