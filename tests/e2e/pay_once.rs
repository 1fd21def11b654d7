//! The hook sends each diff once, and a pass lasts while the lines that it rested on do.

use crate::own_work::{colleague_pushes, passes, passes_for_free, shown_files};
use crate::support::*;

const HELPER: &str = "\ndef helper():\n    return 2\n";

/// Reads the first two lines of `lib.py`, and approves.
fn reader() -> Model {
    caller(vec![(
        "Read",
        json!({"file_path": "lib.py", "offset": 1, "limit": 2}),
    )])
}

fn library(rate: u32, last: u32) -> String {
    let filler: String = (0..20).map(|n| format!("value_{n} = {n}\n")).collect();
    format!("def rate():\n    return {rate}\n{filler}last = {last}\n")
}

/// Pushes a caller of `lib.py`, and rebases it onto a main that has `new_library`.
fn rebased_caller(model: &Model, new_library: &str) -> Project {
    let project = Project::with(&[("lib.py", &library(1, 1))])
        .using(model)
        .hooked();
    project.commit(&[("use.py", "price = rate()\n")]);
    project.push("origin topic").exits(0);
    colleague_pushes(&project, "origin", "main", "lib.py", new_library);
    project.sh("git rebase -q origin/main");
    project.commit(&[("README.md", "Prices.\n")]);
    project
}

#[test]
fn a_one_line_fix_after_a_block_on_thirty_files_sends_one() {
    for commit in ["git commit -qam fix", "git commit -qa --amend --no-edit"] {
        let model = Model::new(bug_finder);
        let project = Project::new(&model).hooked();
        for number in 1..30 {
            project.write(&format!("file_{number}.py"), format!("fine({number})\n"));
        }
        project.commit(&[("a.py", "bug_one(1)\n")]);
        project.push("origin topic").exits(1);
        assert_eq!(shown_files(&model.reviews()).len(), 30);
        project.write("a.py", "mended(1)\n");
        project.sh(commit);
        assert_eq!(passes(&project, &model, "origin topic"), ["a.py"]);
    }
}

#[test]
fn an_amend_sends_only_the_file_that_it_changed() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", "fine(1)\n"), ("b.py", "fine(2)\n")]);
    project.push("origin topic").exits(0);
    project.sh("git commit -q --amend -m reworded");
    passes_for_free(&project, &model, "--force origin topic");
    project.write("b.py", "fine(3)\n");
    project.sh("git commit -qa --amend --no-edit");
    assert_eq!(passes(&project, &model, "--force origin topic"), ["b.py"]);
}

#[test]
fn a_rebase_of_several_pushes_costs_nothing() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    for content in ["fine(1)\n", "fine(1)\nfine(2)\n"] {
        project.commit(&[("a.py", content)]);
        project.push("origin topic").exits(0);
    }
    colleague_pushes(&project, "origin", "main", "b.py", "bug_theirs(1)\n");
    project.sh("git rebase -q origin/main");
    passes_for_free(&project, &model, "--force origin topic");

    colleague_pushes(&project, "origin", "main", "c.py", "fine(3)\n");
    project.sh("git rebase -q origin/main");
    project.commit(&[("d.py", "fine(4)\n")]);
    assert_eq!(passes(&project, &model, "--force origin topic"), ["d.py"]);
}

#[test]
fn undoing_part_of_a_passed_change_is_shown_as_a_removal() {
    for commit in ["git commit -qam undo", "git commit -qa --amend --no-edit"] {
        let model = Model::new(bug_finder);
        let project = Project::with(&[("lib.py", &library(1, 1))])
            .using(&model)
            .hooked();
        project.commit(&[
            ("lib.py", &(library(2, 1) + HELPER)),
            ("use.py", "price = helper()\n"),
        ]);
        project.push("origin topic").exits(0);
        project.write("lib.py", library(2, 1));
        project.sh(commit);
        let sent = passes(&project, &model, "--force origin topic");
        assert!(sent.contains(&"lib.py".to_owned()), "{commit}: {sent:?}");
        has(&model.reviews()[1].said(), "-def helper():");
    }
}

#[test]
fn a_pass_ends_when_a_rebase_changes_the_lines_that_it_read() {
    let model = reader();
    let project = rebased_caller(&model, &library(2, 1));
    assert_eq!(
        passes(&project, &model, "--force origin topic"),
        ["README.md", "use.py"]
    );
}

#[test]
fn a_change_elsewhere_in_a_file_that_was_read_costs_nothing() {
    for new_library in [library(1, 2), format!("import os\n{}", library(1, 1))] {
        let model = reader();
        let project = rebased_caller(&model, &new_library);
        assert_eq!(
            passes(&project, &model, "--force origin topic"),
            ["README.md"]
        );
    }
}

#[test]
fn the_hook_uses_a_review_made_by_hand() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    project.push("origin topic").exits(0);
    project.commit(&[("a.py", "fine(1)\n")]);
    project.expect("approved", &[]);
    assert_eq!(shown_files(&model.reviews()[1..]), ["a.py"]);
    passes_for_free(&project, &model, "origin topic");

    project.commit(&[("b.py", "bug_one(1)\n")]);
    project.expect("changes_requested", &[]);
    let asked = model.asks().len();
    project.push("origin topic").exits(1).says("round 1 of 2");
    assert_eq!(model.asks().len(), asked);
}

#[test]
fn hook_scope_branch_answers_for_the_whole_branch() {
    for setting in ["hook_scope: branch", "hook_criteria: block"] {
        let model = Model::new(bug_finder);
        let project = Project::new(&model).hooked();
        project.user_file(setting);
        colleague_pushes(&project, "origin", "release", "a.py", "bug_theirs(1)\n");
        project.sh("git checkout -q release");
        project.commit(&[("b.py", "fine(1)\n")]);
        project.push("origin release").exits(1).says("a.py:1");
        assert_eq!(shown_files(&model.reviews()), ["a.py", "b.py"]);
    }
}
