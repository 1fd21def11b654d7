//! Ordinary histories in which the verdict, or the status, must be true of the whole range.

use crate::own_work::{colleague_pushes, passes, passes_for_free, shown_files, token_line};
use crate::support::*;

const SHOW: [&str; 3] = ["show", "--format", "json"];

fn filler(lines: usize) -> String {
    (0..lines).map(|n| format!("value_{n} = {n}\n")).collect()
}

/// Calls each added line with `meh_` a fault of this severity, and finds bugs as usual.
fn finding_meh(severity: &'static str) -> impl Fn(&Ask) -> Answer {
    move |ask| match ask
        .added_lines()
        .iter()
        .find(|(_, _, text)| text.contains("meh_"))
    {
        Some((file, line, text)) if !ask.is_challenge() => {
            submit(vec![finding(severity, file, *line, text)])
        }
        _ => bug_finder(ask),
    }
}

fn first_id(report: &Value) -> &str {
    report["findings"][0]["id"].as_str().unwrap()
}

#[test]
fn a_blocker_that_quotes_only_a_file_which_passed_earlier_stops_the_push() {
    let model = Model::new(|ask| match ask.is_challenge() {
        false if ask.said().contains("+def new") => {
            submit(vec![finding("blocker", "use.py", 1, "lib.old()")])
        }
        _ => bug_finder(ask),
    });
    for flags in ["", "--amend"] {
        let project = Project::with(&[("lib.py", "def old():\n    pass\n")])
            .using(&model)
            .hooked();
        project.commit(&[("use.py", "lib.old()\n")]);
        project.push("origin topic").exits(0);
        project.write("lib.py", "def new():\n    pass\n");
        project.sh(&format!("git commit -qam rename {flags}"));
        for step in [
            "true",
            "true",
            "git commit -q --amend -m reworded",
            "git commit -q --amend --date 2020-01-01 -m anew",
        ] {
            project.sh(step);
            project.push("-f origin topic").exits(1).says("use.py:1");
        }
    }
}

#[test]
fn a_force_push_that_drops_the_fix_is_stopped() {
    let model = Model::new(|ask| match ask.is_challenge() {
        true if ask.said().contains("+assert amount") => {
            verdict("refuted", &[("guard.py", "assert amount")])
        }
        _ => bug_finder(ask),
    });
    for fix in [("cart.py", CART), ("guard.py", "assert amount\n")] {
        let project = Project::new(&model).hooked();
        project.commit(&[("a.py", "fine(1)\n")]);
        project.set_cart("bug_one(amount)");
        project.push("origin topic").exits(1);
        project.commit(&[fix]);
        project.push("origin topic").exits(0).says("approved");
        project.expect("approved", &[]);

        project.sh("git reset -q --hard HEAD~1");
        project.push("-f origin topic").exits(1).says("cart.py:5");
        project.commit(&[("README.md", "Totals.\n")]);
        for _ in 0..2 {
            project.push("-f origin topic").exits(1).says("cart.py:5");
        }
    }
}

#[test]
fn a_blocked_tag_is_stopped_beside_the_tag_of_its_fix() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.sh("git tag v1");
    project.push("origin v1").exits(1);
    project.set_cart("fine(amount)");
    project.sh("git tag v2");
    project.push("origin --tags").exits(1).says("cart.py:5");
    project.push("origin v2").exits(0);
    project.push("origin v1").exits(1).says("cart.py:5");
}

#[test]
fn a_resolution_that_keeps_both_sides_is_reviewed() {
    let model = Model::new(bug_finder);
    let project = Project::with(&[("pay.py", "start()\n")])
        .using(&model)
        .hooked();
    project.commit(&[("pay.py", "start()\ncharge(mine)\n")]);
    project.push("origin topic").exits(0);
    colleague_pushes(
        &project,
        "origin",
        "main",
        "pay.py",
        "start()\ncharge(theirs)\n",
    );
    project.try_sh("git merge origin/main").exits(1);
    project.commit(&[("pay.py", "start()\ncharge(mine)\ncharge(theirs)\n")]);
    assert_eq!(passes(&project, &model, "origin topic"), ["pay.py"]);
    has(&model.reviews()[1].said(), "charge(theirs)");
}

#[test]
fn a_line_is_reviewed_again_when_the_base_changes_its_context() {
    for step in [
        "git rebase -q origin/main",
        "git merge -q --no-edit origin/main",
    ] {
        let model = Model::new(bug_finder);
        let project = Project::with(&[("a.py", "user = get()\none()\ntwo()\n")])
            .using(&model)
            .hooked();
        project.commit(&[("a.py", "user = get()\none()\ntwo()\nnotify(user)\n")]);
        project.push("origin topic").exits(0);
        colleague_pushes(
            &project,
            "origin",
            "main",
            "a.py",
            "person = get()\none()\ntwo()\n",
        );
        project.sh(step);
        assert_eq!(passes(&project, &model, "-f origin topic"), ["a.py"]);
    }
}

#[test]
fn a_token_that_only_a_merge_commit_holds_is_stopped() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    colleague_pushes(&project, "origin", "main", "theirs.py", "fine(1)\n");
    project.sh("git merge -q --no-commit origin/main");
    project.commit(&[("a.py", &token_line())]);
    project.commit(&[("a.py", "TOKEN = None\n")]);
    project
        .push("origin topic")
        .exits(1)
        .says("a later one only hides");
}

#[test]
fn your_commit_from_another_clone_is_reviewed() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.sh("git clone -q ../remote.git ../laptop && cd ../laptop
        echo 'bug_one(1)' > a.py && git add -A && git commit -qm work && git push -q origin HEAD:refs/heads/wip");
    project.sh("git checkout -q main && git fetch -q && git merge -q origin/wip");
    project.push("origin main").exits(1).says("a.py:1");
}

#[test]
fn skipped_work_is_reviewed_at_the_next_push() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.sh("DIFF_REVIEW_SKIP=1 git push origin topic");
    project.commit(&[("README.md", "Totals.\n")]);
    project.push("origin topic").exits(1).says("cart.py:5");
}

#[test]
fn a_dismissed_nit_does_not_cover_a_blocker_on_its_line() {
    let model = Model::new(
        |ask| match ask.said().contains("caller.py") && !ask.is_challenge() {
            true => submit(vec![finding("blocker", "cart.py", 5, "meh_one(amount)")]),
            false => finding_meh("nit")(ask),
        },
    );
    let project = Project::new(&model);
    project.set_cart("meh_one(amount)");
    let report = project.expect("commented", &[]);
    project.agree(&["dismiss", first_id(&report), "--reason", "fine"]);
    project.commit(&[("caller.py", "total([])\n")]);
    project.expect("changes_requested", &[]);
}

#[test]
fn a_dismissal_does_not_cover_the_same_line_at_another_place() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.commit(&[("a.py", "one()\nbug_one()\ntwo()\nthree()\nfour()\n")]);
    let report = project.expect("changes_requested", &[]);
    project.agree(&["dismiss", first_id(&report), "--reason", "guarded by one"]);
    project.commit(&[("a.py", "one()\nbug_one()\nnew()\ntwo()\nthree()\nfour()\n")]);
    project.expect("commented", &[]);
    project.commit(&[("a.py", "one()\nnew()\ntwo()\nthree()\nbug_one()\nfour()\n")]);
    project.expect("changes_requested", &[]);
}

#[test]
fn no_failure_lets_an_open_blocker_out_under_warn() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("origin topic").exits(1);
    project.sh("git checkout -q -b clean main");
    project.commit(&[("a.py", "fine(1)\n")]);
    for (number, setting) in [
        "DIFF_REVIEW_CRITERIA_FILE=missing.md",
        "DIFF_REVIEW_AGENT=missing",
        "DIFF_REVIEW_JOBS=many",
        "DIFF_REVIEW_TRACE=/no/such/folder/trace",
    ]
    .iter()
    .enumerate()
    {
        let push = |what: &str| {
            project.try_sh(&format!(
                "DIFF_REVIEW_ON_ERROR=warn {setting} git push origin {what}"
            ))
        };
        push("topic").exits(1).says("cart.py:5");
        push(&format!("clean:refs/heads/copy{number}"))
            .exits(0)
            .says("not_reviewed");
    }
    project.user_file("model: [unclosed");
    let pushed = project.try_sh("DIFF_REVIEW_ON_ERROR=warn git push origin topic");
    pushed.exits(1).says("cart.py:5");
}

#[test]
fn the_working_tree_reports_an_open_blocker_that_its_reviewer_misses() {
    let model = Model::new(
        |ask| match ask.said().contains("other.py") && !ask.is_challenge() {
            true => approve(),
            false => bug_finder(ask),
        },
    );
    let project = Project::new(&model);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    project.write("other.py", "fine(1)\n");
    for flags in [&["--worktree"][..], &["--worktree", "--no-cache"]] {
        let report = project.expect("changes_requested", flags);
        assert_eq!(report["findings"][0]["file"], "cart.py");
    }
}

#[test]
fn a_blocker_that_is_already_out_is_named_and_stops_only_other_refs() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("--no-verify origin topic").exits(0);
    project.expect("changes_requested", &[]);
    for text in ["One.\n", "Two.\n"] {
        project.commit(&[("README.md", text)]);
        project
            .push("origin topic")
            .exits(0)
            .says("commented")
            .says("cart.py:5")
            .says("already published");
        let status = project.status();
        assert_eq!(status["round"], 1);
        assert_eq!(status["outstanding"][0]["file"], "cart.py");
    }
    project.push("origin topic:main").exits(1).says("cart.py:5");
}

#[test]
fn a_lesser_finding_stays_until_its_code_changes() {
    let model = Model::new(finding_meh("should-fix"));
    let project = Project::with(&[("a.py", &filler(200))])
        .using(&model)
        .hooked();
    project.commit(&[("a.py", &format!("meh_one()\n{}", filler(200)))]);
    project.push("origin topic").exits(0).says("a.py:1");
    project.commit(&[("a.py", &format!("meh_one()\n{}far_away()\n", filler(200)))]);
    project.push("origin topic").exits(0).says("a.py:1");
    lacks(&model.reviews()[1].said(), "meh_one");
    project.run(&["status"]).says("Open: [should-fix] a.py:1");
    assert_eq!(project.status()["findings"][0]["file"], "a.py");

    project.commit(&[("a.py", &format!("mended()\n{}far_away()\n", filler(200)))]);
    assert_eq!(project.status()["findings"], json!([]));
    project.push("origin topic").exits(0).says("approved");
}

#[test]
fn one_push_of_a_stack_spends_one_round() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    for (name, code) in [
        ("s1", "bug_one(1)\n"),
        ("s2", "fine(2)\n"),
        ("s3", "fine(3)\n"),
    ] {
        project.sh(&format!("git checkout -q -b {name}"));
        project.commit(&[(&format!("{name}.py"), code)]);
    }
    for _ in 0..2 {
        let said = project.push("origin s1 s2 s3").exits(1).all();
        assert_eq!(said.matches("round 1 of 2").count(), 3, "{said}");
    }
    assert_eq!(shown_files(&model.reviews()), ["s1.py", "s2.py", "s3.py"]);
}

#[test]
fn rebasing_a_colleagues_branch_does_not_make_their_code_yours() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    colleague_pushes(&project, "origin", "release", "a.py", "bug_theirs(1)\n");
    project.sh("git checkout -q release");
    project.commit(&[("a.py", "bug_theirs(1)\nhotfix(2)\n")]);
    project.push("origin release").exits(0);
    colleague_pushes(&project, "origin", "main", "b.py", "fine(1)\n");
    project.sh("git rebase -q origin/main");
    passes_for_free(&project, &model, "-f origin release");
}

#[test]
fn what_you_slip_into_or_under_a_colleagues_commits_is_yours() {
    let add_bug = "echo 'bug_mine(1)' > mine.py && git add -A";
    for script in [
        format!("{add_bug} && git commit -q --amend --no-edit"),
        format!(
            "git reset -q --hard HEAD~1 && {add_bug} && git commit -qm mine && git cherry-pick origin/release"
        ),
    ] {
        let model = Model::new(bug_finder);
        let project = Project::new(&model).hooked();
        colleague_pushes(&project, "origin", "release", "a.py", "fine(1)\n");
        colleague_pushes(&project, "origin", "release", "b.py", "fine(2)\n");
        project.sh(&format!("git checkout -q release && {script}"));
        project.push("-f origin release").exits(1).says("mine.py:1");
    }
}

#[test]
fn a_colleagues_files_on_your_branch_are_accounted_for_and_stop_nothing() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", "fine(1)\n")]);
    project.push("origin topic").exits(0);
    colleague_pushes(&project, "origin", "topic", "d.py", "bug_theirs(2)\n");
    colleague_pushes(&project, "origin", "topic", "b.py", &token_line());
    project.sh("git merge -q origin/topic");
    project.commit(&[("c.py", "fine(3)\n")]);
    project
        .push("origin topic")
        .exits(0)
        .says("b.py, d.py (other people's)");
}

#[test]
fn merging_the_base_into_a_colleagues_branch_does_not_make_its_code_yours() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    colleague_pushes(&project, "origin", "release", "a.py", "fine(1)\n");
    colleague_pushes(&project, "origin", "main", "b.py", "bug_theirs(1)\n");
    project.sh("git checkout -q release && git merge -q --no-edit origin/main");
    passes_for_free(&project, &model, "origin release");
}

#[test]
fn a_force_push_to_the_base_that_drops_the_fix_is_stopped() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("origin HEAD:main").exits(1);
    project.set_cart("fine(amount)");
    project.push("origin HEAD:main").exits(0);
    project.sh("git reset -q --hard HEAD~1");
    project
        .push("-f origin HEAD:main")
        .exits(1)
        .says("cart.py:5");
    project.commit(&[("b.py", "fine(2)\n")]);
    project
        .push("-f origin HEAD:main")
        .exits(1)
        .says("cart.py:5");
}

#[test]
fn a_blocked_commit_of_another_author_stays_blocked_once_a_skip_has_published_it() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.sh("git commit -q --amend --no-edit --author 'Other <other@example.com>'");
    project.push("origin topic").exits(1);
    project
        .push("--no-verify origin HEAD:refs/heads/scratch")
        .exits(0);
    project.push("origin HEAD:main").exits(1).says("cart.py:5");
}

#[test]
fn a_blocker_that_is_out_stays_so_through_every_rebase() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("origin topic").exits(1);
    project.push("--no-verify origin topic").exits(0);
    for file in ["a.py", "b.py"] {
        colleague_pushes(&project, "origin", "main", file, "fine(1)\n");
        project.sh("git rebase -q origin/main");
        project
            .push("-f origin topic")
            .exits(0)
            .says("already published");
    }
}

#[test]
fn a_copy_that_becomes_a_rename_is_shown_as_one() {
    let model = Model::new(bug_finder);
    let project = Project::with(&[("a.py", &filler(30))])
        .using(&model)
        .hooked();
    project.commit(&[("b.py", &(filler(30) + "z = 1\n"))]);
    project.push("origin topic").exits(0);
    project.sh("git rm -q a.py");
    project.commit(&[("b.py", &(filler(30) + "z = 2\n"))]);
    project.push("origin topic").exits(0);
    assert!(model.reviews()[1].said().contains("renamed from a.py"));
}

#[test]
fn a_token_in_commits_that_the_remote_has_stops_no_other_branch() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", &token_line())]);
    project.commit(&[("a.py", "fine(1)\n")]);
    project.push("--no-verify origin topic").exits(0);
    project.sh("git checkout -q -b other");
    project.commit(&[("b.py", "fine(2)\n")]);
    project.push("origin other").exits(0);
}

#[test]
fn a_revert_closes_the_case_in_the_report_and_in_status() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("origin topic").exits(1);
    project.sh("git revert --no-edit HEAD");
    project.push("origin topic").exits(0).says("Cleared");
    let status = project.status();
    assert_eq!(
        (&status["round"], &status["outstanding"]),
        (&json!(0), &json!([]))
    );
    assert_eq!(
        status["last_review"]["verdict"],
        project.run(&SHOW).json()["verdict"]
    );
}

#[test]
fn status_show_and_a_new_run_agree_after_each_decision() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    project.set_cart("bug_two(amount)");
    let report = project.expect("handed_off", &[]);
    let id = first_id(&report);
    for (decision, verdict, open) in [
        (&["dismiss", id, "--reason", "wrong"][..], "commented", 0),
        (&["dismiss", "--undo", id], "changes_requested", 1),
        (&["signoff", "--reason", "urgent"], "signed_off", 0),
    ] {
        project.agree(decision);
        let status = project.status();
        assert_eq!(status["handed_off"], false);
        assert_eq!(status["outstanding"].as_array().unwrap().len(), open);
        assert_eq!(status["last_review"]["verdict"], verdict);
        assert_eq!(project.run(&SHOW).json()["verdict"], verdict);
        project.expect(verdict, &[]);
    }
    let undone = project.on_terminal(&["dismiss", "--undo", id], "y\n");
    undone.exits(2).says("no single dismissal");
}

#[test]
fn every_kind_of_run_sends_one_file_after_a_one_file_fix() {
    let by_mcp = |project: &Project| {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "review", "arguments": {}}});
        project
            .feed(project.command(BINARY).arg("mcp"), &format!("{call}\n"))
            .stdout
    };
    let runs: [&dyn Fn(&Project); 5] = [
        &|it| drop(it.sh("git commit -qam fix && git push origin topic")),
        &|it| {
            it.commit(&[]);
            it.expect("approved", &[]);
        },
        &|it| drop(it.expect("approved", &["--worktree"])),
        &|it| {
            it.commit(&[]);
            has(&by_mcp(it), "approved");
        },
        &|it| {
            it.run(&["install", "--ahead"]).exits(0);
            it.commit(&[]);
            wait_until("the review has ended", || {
                it.status()["ahead"]["running"] == false
            });
        },
    ];
    for run in runs {
        // It reads the file that is then fixed, as a real reviewer would.
        let model = Model::new(|ask| match ask.turn == 0 && !ask.is_challenge() {
            true => call("Read", json!({"file_path": "a.py"})),
            false => bug_finder(ask),
        });
        let project = Project::new(&model)
            .hooked()
            .var("DIFF_REVIEW_AHEAD_DELAY", "0");
        for number in 1..30 {
            project.write(&format!("file_{number}.py"), format!("fine({number})\n"));
        }
        project.commit(&[("a.py", "bug_one(1)\n")]);
        let report = project.expect("changes_requested", &[]);
        has(&by_mcp(&project), first_id(&report));

        project.write("a.py", "mended(1)\n");
        run(&project);
        assert_eq!(shown_files(&model.reviews()[1..]), ["a.py"]);

        project.commit(&[]);
        colleague_pushes(&project, "origin", "main", "theirs.py", "fine(0)\n");
        project.sh("git rebase -q origin/main && git push -f origin topic");
        assert_eq!(model.reviews().len(), 2);
        assert_eq!(files(&project.run(&SHOW).json(), "reviewed").len(), 30);
    }
}

#[test]
fn a_file_that_is_back_as_it_was_is_shown_as_undone() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[
        ("cart.py", &format!("{CART}def helper(): pass\n")),
        ("use.py", "helper()\n"),
    ]);
    project.push("origin topic").exits(0);
    project.commit(&[("cart.py", CART)]);
    assert_eq!(passes(&project, &model, "origin topic"), ["cart.py"]);
    has(&model.reviews()[1].said(), "-def helper");
}

#[test]
fn a_review_ahead_stops_when_its_branch_is_deleted() {
    let model = Model::new(|_| hangs());
    let project = Project::new(&model).var("DIFF_REVIEW_AHEAD_DELAY", "0");
    project.run(&["install", "--ahead"]).exits(0);
    project.set_cart("fine(amount)");
    wait_until("the review has begun", || !model.asks().is_empty());
    project.sh("git checkout -q main && git branch -D topic");
    wait_until("it has stopped", || {
        project.status()["ahead"]["running"] == false
    });
}
