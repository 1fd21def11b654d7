//! Installing, chaining and removing the hooks that review ahead.

use crate::support::*;

const NAMES: [&str; 3] = ["post-commit", "post-rewrite", "post-merge"];
const COMMIT_AMEND_MERGE: &str = "git commit -q --allow-empty -m one
    git commit -q --allow-empty --amend -m two
    git checkout -q main && git merge -q topic";

/// The name and content of each file in the hooks folder.
fn hooks(project: &Project) -> String {
    project.sh("for hook in .git/hooks/*; do echo $hook; [ -d $hook ] || cat $hook; done")
}

/// Makes the shims look for the program on the PATH, where the tests put a stand-in or nothing.
fn move_program(project: &Project) {
    for name in NAMES {
        let path = format!(".git/hooks/{name}");
        project.script(&path, &project.read(&path).replace(BINARY, "/moved"));
    }
}

fn add_stand_in(project: &Project) {
    project.script("../bin/diff-review", "#!/bin/sh\necho \"$@\" >> ../calls\n");
}

#[test]
fn earlier_hooks_run_first_with_their_input_even_without_the_program() {
    for has_program in [true, false] {
        let project = Project::with(&[]);
        project.write(".git/hooks/helper", "echo earlier \"$@\" >> ../calls\n");
        let earlier = ". \"${0%/*}/helper\"\ncat >> ../input\nexit 1\n";
        for name in NAMES {
            project.script(&format!(".git/hooks/{name}"), earlier);
        }
        project.run(&["install", "--ahead"]).exits(0);
        move_program(&project);
        if has_program {
            add_stand_in(&project);
        }
        assert_eq!(project.try_sh(COMMIT_AMEND_MERGE).exits(0).all().trim(), "");
        let mut expected = vec![
            "earlier",
            "hook ahead post-commit",
            "earlier",
            "hook ahead post-commit",
            "earlier amend",
            "hook ahead post-rewrite",
            "earlier 0",
            "hook ahead post-merge",
        ];
        expected.retain(|call| has_program || call.starts_with("earlier"));
        assert_eq!(project.read("../calls").trim(), expected.join("\n"));
        let rewritten = project.sh("echo $(git rev-parse topic@{1} topic)");
        assert_eq!(project.read("../input").trim(), rewritten);
    }
}

#[test]
fn a_manager_that_calls_the_shim_in_turn_does_not_loop() {
    let project = Project::with(&[]);
    let manager = "#!/bin/sh\necho manager >> ../calls\n\"$PWD/.git/hooks/post-commit\"\n";
    project.script(".git/hooks/post-commit", manager);
    project.run(&["install", "--ahead"]).exits(0);
    move_program(&project);
    add_stand_in(&project);
    project.commit(&[]);
    assert_eq!(
        project.read("../calls"),
        "manager\nhook ahead post-commit\n"
    );
}

#[test]
fn installing_again_changes_nothing_and_uninstall_undoes_all() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.script(".git/hooks/post-merge", "#!/bin/sh\n# mine\n");
    let before = hooks(&project);
    project.run(&["install"]).exits(0);
    project.run(&["doctor"]).says("ahead       off");
    let run = project.run(&["install", "--ahead"]).exits(0);
    run.says("up to $5 a day").says("ahead_budget");
    project.run(&["doctor"]).says("ahead       on:");
    let installed = hooks(&project);
    project.run(&["install", "--ahead"]).exits(0);
    assert_eq!(hooks(&project), installed);
    move_program(&project);
    project.run(&["install"]).exits(0);
    assert_eq!(hooks(&project), installed);
    std::fs::remove_file(project.dir.join(".git/hooks/post-commit")).unwrap();
    project.run(&["doctor"]).says("not for post-commit");
    project.run(&["uninstall"]).exits(0);
    assert_eq!(hooks(&project), before);
}

#[test]
fn a_failure_at_the_last_hook_installs_none() {
    let project = Project::with(&[]);
    project.script(".git/hooks/post-commit", "# mine\n");
    project.script(".git/hooks/post-merge", "# one\n");
    project.script(".git/hooks/post-merge.before-diff-review", "# two\n");
    let before = hooks(&project);
    let run = project.run(&["install", "--ahead"]);
    run.exits(2).says("Merge the two");
    assert_eq!(hooks(&project), before);

    // Only the move itself finds out that a folder is in the way.
    for name in ["post-merge", "post-merge.before-diff-review"] {
        std::fs::remove_file(project.dir.join(".git/hooks").join(name)).unwrap();
        project.write(&format!(".git/hooks/{name}/file"), "");
    }
    let before = hooks(&project);
    let run = project.run(&["install", "--ahead"]);
    run.exits(2).says("cannot move");
    assert_eq!(hooks(&project), before);
}

#[test]
fn a_managed_folder_gets_the_lines_that_it_lacks() {
    let project = Project::with(&[
        (".githooks/pre-push", "diff-review hook pre-push \"$@\"\n"),
        (
            ".githooks/post-merge",
            "diff-review hook ahead post-merge\n",
        ),
    ]);
    project.sh("git config core.hooksPath .githooks");
    let said = project.run(&["install", "--ahead"]).exits(2).all();
    for name in ["post-commit", "post-rewrite"] {
        has(&said, &format!("/{name}: diff-review hook ahead {name}"));
    }
    lacks(&said, "pre-push");
    lacks(&said, "post-merge");
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn a_manager_that_only_reviews_ahead_does_not_pass_for_the_gate() {
    let settings = "post-commit: {commands: {a: {run: diff-review hook ahead post-commit}}}\n";
    let project = Project::with(&[("lefthook.yml", settings)]);
    project.script(".git/hooks/pre-push", "# lefthook\n");
    project.run(&["install"]).exits(0).says("Installed");
}

#[test]
fn init_installs_them_only_when_asked_to() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let before = hooks(&project);
    project.run(&["init"]).exits(0);
    project.on_terminal(&["init"], "\n").exits(0).says("[y/N]");
    assert_eq!(hooks(&project), before);
    project.on_terminal(&["init"], "y\ny\n").exits(0);
    let installed = hooks(&project);
    has(&installed, "name='post-commit'");
    project.run(&["uninstall"]).exits(0);
    project.run(&["init", "--ahead"]).exits(0);
    assert_eq!(hooks(&project), installed);
}
