//! Which refs of a push are reviewed, in what order, and from which base.

use crate::support::*;

const BUG: (&str, &str) = ("a.py", "bug_one(1)\n");
const ADD_STAGING: &str =
    "git clone -q --bare ../remote.git ../staging.git && git remote add staging ../staging.git";

/// The same hooked project with each way to store refs that this git has.
fn with_each_ref_format(test: impl Fn(Project, &Model)) {
    for option in ["", "--ref-format=reftable"] {
        let model = Model::new(bug_finder);
        let project = Project::empty().using(&model);
        if project.try_sh(&format!("git init -q {option} .")).code != 0 {
            continue;
        }
        project.sh("git init -q --bare ../remote.git && git remote add origin ../remote.git");
        project.commit(&[("cart.py", CART)]);
        project.sh("git push -q -u origin main && git checkout -q -b topic");
        test(project.hooked(), &model);
    }
}

/// A colleague adds a file with a bug to `branch`, which starts at `start`.
fn colleague_pushes(project: &Project, start: &str, branch: &str) {
    project.sh(&format!(
        "test -d ../other || git clone -q ../remote.git ../other
         cd ../other && git fetch -q && git checkout -q --detach origin/{start}
         echo 'bug_two(2)' >> theirs.py && git add -A && git commit -q -m theirs
         git push -q origin HEAD:refs/heads/{branch}"
    ));
}

#[test]
fn an_unpushed_parent_is_neither_the_base_nor_the_source_of_the_rules() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[BUG, (".diff-review.yml", "ignore: ['*.py']\n")]);
    project.sh("git checkout -q -b child && git config branch.child.diffReviewBase topic");
    project.commit(&[("b.py", "b = 1\n")]);
    let is_stopped = || {
        let run = project.push("origin child").exits(1);
        run.says("a.py:1").says("has not been pushed");
    };
    is_stopped();
    project.sh(ADD_STAGING);
    project.push("--no-verify staging topic").exits(0);
    is_stopped();
}

#[test]
fn a_base_that_is_gone_gives_the_default_one_and_a_note() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    project.sh("git config branch.topic.diffReviewBase merged");
    for run in [project.run(&[]), project.push("origin topic")] {
        let run = run.exits(0).says("approved");
        run.says("`branch.topic.diffReviewBase` names merged");
    }
}

#[test]
fn a_skipped_push_to_another_remote_makes_no_base() {
    with_each_ref_format(|project, _| {
        project.commit(&[BUG]);
        project.sh(ADD_STAGING);
        project.push("--no-verify staging HEAD:main").exits(0);
        project.push("origin topic").exits(1).says("a.py:1");
    });
}

#[test]
fn tags_on_one_unpushed_line_are_one_review_whatever_their_order() {
    for name in ["$((100 + n))", "$((200 - n))"] {
        let model = Model::new(bug_finder);
        let project = Project::new(&model).hooked();
        project.sh(&format!(
            "for n in 1 2 3 4 5 6; do
               echo x = $n > f$n.py && git add -A && git commit -q -m $n
               git tag v{name} && git tag -a -m twin w{name}
             done"
        ));
        project.push("origin --tags").exits(0);
        assert_eq!(model.reviews().len(), 1);
        assert_eq!(model.reviews()[0].added_lines().len(), 6);
    }
}

#[test]
fn a_tag_does_not_hide_behind_a_skipped_branch() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    let project = project.var("DIFF_REVIEW_SKIP_BRANCHES", "topic");
    project.commit(&[BUG]);
    project.sh("git tag v1");
    project.push("origin topic v1").exits(1).says("a.py:1");
}

#[test]
fn a_tag_on_published_work_needs_no_review() {
    with_each_ref_format(|project, model| {
        colleague_pushes(&project, "main", "release");
        project.sh("git fetch -q origin && git checkout -q --detach origin/release");
        project.sh("git tag v1");
        project.commit(&[("fix.py", "fix = 1\n")]);
        project.sh("git push -q --no-verify origin HEAD:release");
        project.push("origin v1").exits(0);

        assert!(model.asks().is_empty());
    });
}

#[test]
fn several_refs_are_reviewed_ancestors_first() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    for name in ["c", "b", "a"] {
        project.sh(&format!("git checkout -q -b {name}"));
        project.commit(&[(&format!("{name}.py"), "x = 1\n")]);
    }
    project.push("origin a b c").exits(0);
    let newest_file = |ask: &Ask| ask.added_lines().remove(0).0;
    let order: Vec<_> = model.reviews().iter().map(newest_file).collect();
    assert_eq!(order, ["c.py", "b.py", "a.py"]);
}

#[test]
fn an_output_file_holds_the_worst_of_several_refs() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    let project = project.var("DIFF_REVIEW_OUTPUT", "json=../report.json");
    project.commit(&[BUG]);
    project.sh("git checkout -q -b fixed");
    project.commit(&[("a.py", "fine(1)\n")]);
    project.push("origin topic fixed").exits(1).says("approved");
    let report: Value = serde_json::from_str(&project.read("../report.json")).unwrap();
    assert_eq!(report["verdict"], "changes_requested");
}

#[test]
fn install_says_how_to_cover_worktrees_under_a_relative_hooks_path() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.commit(&[BUG]);
    project.sh("git config core.hooksPath .hooks && git worktree add -q --detach ../linked");
    let said = project.run(&["install"]).exits(0).says("other worktrees");
    let remedy = said.stderr.split('`').find(|part| part.starts_with("git "));
    project.sh(remedy.unwrap());
    lacks(&project.run(&["install"]).all(), "other worktrees");
    let pushed = project.try_sh("cd ../linked && git push origin topic");
    pushed.exits(1).says("a.py:1");
}

#[test]
fn a_remote_that_cannot_be_asked_is_not_taken_for_an_empty_one() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    project.sh("git remote remove origin");
    let head = project.sh("git rev-parse HEAD");
    let line = format!("HEAD {head} refs/heads/topic {}", "0".repeat(40));
    let mut hook = project.command(BINARY);
    hook.args(["hook", "pre-push", "../gone.git", "../gone.git"]);
    let run = project.feed(&mut hook, &line).exits(2);
    run.says("cannot ask the remote");
    assert!(model.asks().is_empty());
}
