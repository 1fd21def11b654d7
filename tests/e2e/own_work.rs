//! A push answers for its own new work, and for nothing else.

use crate::support::*;

/// An assignment that the secret scan blocks. It is put together here, so that this file holds no token.
pub fn token_line() -> String {
    format!("TOKEN = 'gh{}_{TOKEN_BODY}'\n", 'p')
}

pub const TOKEN_BODY: &str = "Zx81Kq0Lm3Np7Rs2Tu9Vw4Yb6Cd5Ef8Gh1Jk";

/// The files whose diffs a reviewer was shown, in order of name.
pub fn shown_files(reviews: &[Ask]) -> Vec<String> {
    let mut paths: Vec<String> = reviews
        .iter()
        .flat_map(|ask| ask.texts[0].lines())
        .filter_map(|line| line.strip_prefix("=== ")?.split_once(" ("))
        .filter(|(path, _)| !path.contains(' '))
        .map(|(path, _)| path.to_owned())
        .collect();
    paths.sort();
    paths
}

/// Makes a push that must pass, and returns the files that it sent for review.
#[track_caller]
pub fn passes(project: &Project, model: &Model, arguments: &str) -> Vec<String> {
    let before = model.reviews().len();
    project.push(arguments).exits(0);
    shown_files(&model.reviews()[before..])
}

/// Makes a push that must pass with no request to the model.
#[track_caller]
pub fn passes_for_free(project: &Project, model: &Model, arguments: &str) {
    let before = model.asks().len();
    let run = project.push(arguments).exits(0);
    assert_eq!(model.asks().len(), before, "{}", run.all());
}

/// Someone else commits a file to `branch` of the remote, with no hook, and the project fetches it.
pub fn colleague_pushes(project: &Project, remote: &str, branch: &str, path: &str, content: &str) {
    project.sh(&format!(
        "test -d ../colleague || git init -q ../colleague
         url=$(git remote get-url {remote})
         cd ../colleague
         git fetch -q $url {branch} || git fetch -q $url main
         git checkout -q --detach FETCH_HEAD"
    ));
    project.write(&format!("../colleague/{path}"), content);
    project.sh(&format!(
        "url=$(git remote get-url {remote})
         cd ../colleague
         git add -A
         git -c user.name=Colleague -c user.email=colleague@example.com commit -q -m theirs
         git push -q $url HEAD:refs/heads/{branch}"
    ));
    project.sh(&format!("git fetch -q {remote}"));
}

/// Adds a remote that starts as a copy of origin.
pub fn add_remote(project: &Project, name: &str) {
    project.sh(&format!(
        "git clone -q --bare ../remote.git ../{name}.git
         git remote add {name} ../{name}.git
         git fetch -q {name}"
    ));
}

#[test]
fn a_hotfix_on_a_colleagues_release_branch_sends_only_its_own_line() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    colleague_pushes(&project, "origin", "release", "a.py", "bug_theirs(1)\n");
    project.sh("git checkout -q release");
    project.commit(&[("a.py", "bug_theirs(1)\nhotfix(2)\n")]);
    project.push("origin release").exits(0);
    assert_eq!(
        model.reviews()[0].added_lines(),
        [("a.py".to_owned(), 2, "hotfix(2)".to_owned())]
    );
    passes_for_free(&project, &model, "origin release:hotfix");

    project.commit(&[("b.py", "bug_mine(1)\n")]);
    let stopped = project.push("origin release").exits(1).says("b.py:1");
    lacks(&stopped.all(), "bug_theirs");
}

#[test]
fn a_new_branch_with_no_new_commit_sends_nothing() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    colleague_pushes(&project, "origin", "release", "a.py", "bug_theirs(1)\n");
    colleague_pushes(&project, "origin", "release", "b.py", &token_line());
    project.sh("git checkout -q -b mine origin/release && git tag v1");
    passes_for_free(&project, &model, "origin mine");
    passes_for_free(&project, &model, "origin v1");
}

#[test]
fn a_fork_synced_with_upstream_sends_nothing() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    add_remote(&project, "upstream");
    colleague_pushes(&project, "upstream", "main", "a.py", "bug_theirs(1)\n");
    project.sh("git checkout -q main && git merge -q --ff-only upstream/main");
    passes_for_free(&project, &model, "origin main");
}

#[test]
fn a_merge_of_a_colleagues_branch_sends_only_ones_own_commits() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    colleague_pushes(&project, "origin", "theirs", "a.py", "bug_theirs(1)\n");
    project.sh("git merge -q --no-edit origin/theirs");
    project.commit(&[("b.py", "fine(1)\n")]);
    assert_eq!(
        passes(&project, &model, "origin topic"),
        ["b.py", "cart.py"]
    );
}

#[test]
fn a_line_slipped_into_a_merge_commit_is_ones_own() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    project.push("origin topic").exits(0);
    colleague_pushes(&project, "origin", "main", "a.py", "fine(1)\n");
    project.sh("git merge -q --no-commit origin/main");
    project.commit(&[("a.py", "fine(1)\nbug_mine(2)\n")]);
    project.push("origin topic").exits(1).says("a.py:2");
}

#[test]
fn readme_commits_pass_on_a_pushed_branch_that_already_holds_a_token() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", &token_line())]);
    project.push("--no-verify origin topic").exits(0);
    project.commit(&[("README.md", "One.\n")]);
    project.push("origin topic").exits(0).says("a.py:1");
    project.commit(&[("README.md", "Two.\n")]);
    assert_eq!(passes(&project, &model, "origin topic"), ["README.md"]);
    project.push("origin topic:other").exits(1).says("a.py:1");
}

#[test]
fn a_stack_of_three_branches_sends_one_file_each() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    let names = ["one", "two", "three"];
    for name in names {
        project.sh(&format!("git checkout -q -b {name}"));
        project.commit(&[(&format!("{name}.py"), "fine(1)\n")]);
    }
    for name in names {
        assert_eq!(
            passes(&project, &model, &format!("origin {name}")),
            [format!("{name}.py")]
        );
    }
    passes_for_free(&project, &model, "origin three:main");
}

#[test]
fn a_child_branch_answers_for_its_unpushed_parent() {
    for content in [token_line(), "bug_one(1)\n".to_owned()] {
        let model = Model::new(bug_finder);
        let project = Project::new(&model).hooked();
        project.commit(&[("a.py", &content)]);
        project.sh("git checkout -q -b child && git config branch.child.diffReviewBase topic");
        project.commit(&[("b.py", "fine(1)\n")]);
        project.push("origin child").exits(1).says("a.py:1");
    }
}

#[test]
fn work_that_got_out_by_a_skip_is_reviewed_when_it_reaches_another_ref() {
    for skip in [
        "git push --no-verify staging HEAD:main",
        "DIFF_REVIEW_SKIP=1 git push staging HEAD:main && git fetch staging",
        "git push --no-verify origin HEAD:draft",
    ] {
        let model = Model::new(bug_finder);
        let project = Project::new(&model).hooked();
        add_remote(&project, "staging");
        project.set_cart("bug_one(amount)");
        project.sh(skip);
        project.push("origin topic").exits(1).says("cart.py:5");
    }
}

#[test]
fn by_hand_the_whole_range_is_reviewed() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    colleague_pushes(&project, "origin", "release", "a.py", "bug_theirs(1)\n");
    project.sh("git checkout -q release");
    project.commit(&[("b.py", "fine(1)\n")]);
    let report = project.expect("changes_requested", &[]);
    assert_eq!(report["findings"][0]["file"], "a.py");
    assert_eq!(shown_files(&model.reviews()), ["a.py", "b.py"]);
    project.push("origin release").exits(0);
}
