//! `doctor` says whether git would run the hook, and its fix works.

use crate::support::*;

const HOOK: &str = ".git/hooks/pre-push";

fn hook_check(project: &Project) -> Value {
    let report = project.run(&["doctor", "--format", "json"]).json();
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks
        .find(|check| check["name"] == "hook")
        .unwrap()
        .clone()
}

fn hooked_with_a_bug(model: &Model) -> Project {
    let project = Project::new(model).hooked();
    project.offer(&["chmod"]);
    project.set_cart("bug_one(amount)");
    project
}

fn put_on_path(project: &Project) {
    std::os::unix::fs::symlink(BINARY, project.outside("bin/diff-review")).unwrap();
}

/// Runs the command in doctor's fix, after which a real push is reviewed.
#[track_caller]
fn is_found_and_mended(project: &Project, status: &str, detail: &str) {
    let check = hook_check(project);
    assert_eq!(check["status"], status, "{check}");
    has(check["detail"].as_str().unwrap(), detail);
    put_on_path(project);
    project.sh(check["fix"].as_str().unwrap().split('`').nth(1).unwrap());
    assert_eq!(hook_check(project)["status"], "ok");
    project.push("origin HEAD").exits(1).says("cart.py:5");
}

#[test]
fn a_shim_that_cannot_run() {
    let model = Model::new(bug_finder);
    for (old, new, detail) in [("\n", "\r\n", "CRLF"), (BINARY, "/moved", "is gone")] {
        let project = hooked_with_a_bug(&model);
        project.script(HOOK, &project.read(HOOK).replace(old, new));
        is_found_and_mended(&project, "failed", detail);
    }
    let project = hooked_with_a_bug(&model);
    project.sh(&format!("chmod -x {HOOK}"));
    project.run(&["doctor"]).exits(2);
    is_found_and_mended(&project, "failed", "not executable");
}

#[test]
fn a_hooks_path_that_points_elsewhere() {
    let model = Model::new(bug_finder);
    for (setting, detail) in [
        ("--global core.hooksPath ~/hooks", "never runs"),
        ("core.hooksPath elsewhere", "never runs"),
        ("core.hooksPath /dev/null", "no folder"),
        ("--global core.hooksPath /dev/null", "no folder"),
        ("core.hooksPath ''", "no folder"),
    ] {
        let project = hooked_with_a_bug(&model);
        project.sh(&format!("git config {setting}"));
        is_found_and_mended(&project, "failed", detail);
    }
}

#[test]
fn a_relative_hooks_path_in_a_linked_worktree() {
    let model = Model::new(bug_finder);
    for (setting, detail) in [("own", "never runs"), (".git/hooks", "no folder")] {
        let mut project = hooked_with_a_bug(&model);
        project.sh(&format!("git config core.hooksPath {setting}"));
        project.run(&["install"]).exits(0);
        assert_eq!(hook_check(&project)["status"], "ok");
        project.sh("git worktree add -q ../linked");
        project.run(&["doctor"]).says("another worktree");
        project.dir = project.outside("linked");
        is_found_and_mended(&project, "failed", detail);
    }
}

#[test]
fn another_hook_in_our_place_is_read_and_never_run() {
    let model = Model::new(bug_finder);
    for (line, status, detail) in [
        ("true", "warning", "is another hook"),
        ("# diff-review hook pre-push", "failed", "does not run"),
        ("true # diff-review hook pre-push", "failed", "does not run"),
        (
            "echo 'try diff-review hook pre-push'",
            "failed",
            "does not run",
        ),
    ] {
        let project = hooked_with_a_bug(&model);
        project.script(HOOK, &format!("#!/bin/sh\n: > ../ran\n{line}\n"));
        project.run(&["doctor"]);
        assert!(!project.outside("ran").exists());
        is_found_and_mended(&project, status, detail);
        assert!(project.outside("ran").exists());
    }
    let project = hooked_with_a_bug(&model);
    project.script(&format!("{HOOK}.before-diff-review"), "# first\n");
    project.script(HOOK, "# second\n");
    let run = project.run(&["doctor"]).exits(2);
    run.says("replaced ours").says("Merge the two");
}

#[test]
fn a_hook_that_calls_us_must_be_able_to() {
    let model = Model::new(bug_finder);
    let project = hooked_with_a_bug(&model);
    project.script(HOOK, "#!/bin/sh\ncat | diff-review hook pre-push \"$@\"\n");
    project.run(&["doctor"]).says("on the PATH");
    project.sh(&format!("chmod -x {HOOK}"));
    is_found_and_mended(&project, "failed", "not executable");
    project.sh(&format!("chmod -x {HOOK}"));
    project.run(&["install"]).exits(0).says("executable");
    assert_eq!(hook_check(&project)["status"], "ok");
}

#[test]
fn a_manager_that_has_us_but_is_not_installed() {
    let model = Model::new(bug_finder);
    for (file, settings, fix) in [
        (".husky/pre-push", "diff-review hook pre-push", "npx husky"),
        ("lefthook.yml", "    diff-review.sh:", "lefthook install"),
        (
            ".pre-commit-config.yaml",
            "- id: diff-review",
            "install -t pre-push",
        ),
    ] {
        let project = Project::with(&[(file, settings)]).using(&model);
        project.run(&["doctor"]).exits(2).says(fix);
        project.script(HOOK, "#!/bin/sh\n# not lefthook or pre-commit\n");
        project.run(&["doctor"]).exits(2).says(fix);
        project.run(&["install"]).exits(0).says("Installed");
        assert_eq!(hook_check(&project)["status"], "ok");
    }
}

#[test]
fn install_does_not_switch_on_a_hook_that_cannot_start() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    project.write(
        ".git/hooks/pre-push",
        "#!/bin/sh\r\ndiff-review hook pre-push \"$@\"\r\n",
    );
    project.run(&["install"]).exits(2);
    project.sh("test ! -x .git/hooks/pre-push");
}
