//! The documented snippets, with the real hook managers. See docs/development.md for how to run these.

use crate::support::*;

/// The fenced block in docs/guide.md that holds `marker`.
fn snippet(marker: &str) -> &'static str {
    let mut blocks = include_str!("../../docs/guide.md")
        .split("```")
        .skip(1)
        .step_by(2);
    blocks
        .find(|block| block.contains(marker))
        .unwrap()
        .split_once('\n')
        .unwrap()
        .1
}

fn gates_a_push(programs: &[&str], set_up: &str, files: &[(&str, &str)]) {
    let model = Model::new(bug_finder);
    let project = Project::with(files).using(&model);
    project.offer(
        &[
            programs,
            &["env", "bash", "dirname", "basename", "uname", "tr", "sed"],
        ]
        .concat(),
    );
    std::os::unix::fs::symlink(BINARY, project.outside("bin/diff-review")).unwrap();
    project.run(&["doctor"]).says("is not installed here");
    project.sh(set_up);
    project.run(&["doctor"]).says("ok      hook");
    project.run(&["install"]).exits(0).says("already");
    project.set_cart("bug_one(amount)");
    project.sh("git checkout -q main");
    project.push("origin topic").exits(1).says("cart.py:5");
    project.sh("git checkout -q topic");
    project.set_cart("fine(amount)");
    project.push("origin topic").exits(0).says("approved");
}

#[test]
#[ignore = "needs husky and node"]
fn husky() {
    gates_a_push(
        &["husky", "node"],
        "husky",
        &[(".husky/pre-push", snippet("# .husky/pre-push"))],
    );
}

#[test]
#[ignore = "needs lefthook and node"]
fn lefthook() {
    gates_a_push(
        &["lefthook", "node"],
        "lefthook install",
        &[
            ("lefthook.yml", snippet("# lefthook.yml")),
            (
                ".lefthook/pre-push/diff-review.sh",
                snippet("# .husky/pre-push"),
            ),
        ],
    );
}

#[test]
#[ignore = "needs pre-commit and prek"]
fn pre_commit_and_prek() {
    for manager in ["pre-commit", "prek"] {
        gates_a_push(
            &[manager],
            &format!("{manager} install -t pre-push"),
            &[(
                ".pre-commit-config.yaml",
                snippet("# .pre-commit-config.yaml"),
            )],
        );
    }
}

/// The program is a stand-in that notes its arguments.
fn starts_reviews_ahead(programs: &[&str], set_up: &str, files: &[(&str, &str)]) {
    let project = Project::with(files);
    project.offer(programs);
    project.offer(&["env", "bash", "dirname", "basename", "uname", "tr", "sed"]);
    project.script("../bin/diff-review", "#!/bin/sh\necho \"$@\" >> ../calls\n");
    project.sh(set_up);
    let run = project.run(&["install", "--ahead"]).exits(0);
    lacks(&run.all(), "Installed");
    project.set_cart("fine(amount)");
    project.sh("git commit -q --amend -m better && git checkout -q main && git merge -q topic");
    for name in ["post-commit", "post-rewrite", "post-merge"] {
        has(&project.read("../calls"), &format!("hook ahead {name}\n"));
    }
}

#[test]
#[ignore = "needs husky, lefthook, pre-commit, prek and node"]
fn each_manager_starts_reviews_ahead() {
    starts_reviews_ahead(
        &["husky", "node"],
        &format!("husky\n{}", snippet(".husky/$name")),
        &[(".husky/pre-push", snippet("# .husky/pre-push"))],
    );
    let settings = [snippet("# lefthook.yml"), snippet("# more of lefthook")].concat();
    starts_reviews_ahead(
        &["lefthook", "node"],
        "lefthook install",
        &[("lefthook.yml", &settings)],
    );
    let settings = [snippet("# .pre-commit-config"), snippet("# more hooks in")].concat();
    for manager in ["pre-commit", "prek"] {
        starts_reviews_ahead(
            &[manager],
            &format!("{manager} install -t pre-push -t post-commit -t post-rewrite -t post-merge"),
            &[(".pre-commit-config.yaml", &settings)],
        );
    }
}
