//! What a report looks like, and what it says comes next.

use std::sync::atomic::Ordering;

use crate::ahead::{holding, settle};
use crate::support::*;

const NEXT_BLOCK: &str = "If the fix is blocked too";

fn push_on_terminal(project: &Project) -> Run {
    terminal::run(project.command("git"), &["push", "origin", "topic"], "")
}

/// Like `bug_finder`, and calls each added line with `meh_` a should-fix.
fn fussy(ask: &Ask) -> Answer {
    let mut lines = ask.added_lines().into_iter();
    match lines.find(|(_, _, text)| text.contains("meh_")) {
        Some((file, line, text)) => submit(vec![finding("should-fix", &file, line, &text)]),
        None => bug_finder(ask),
    }
}

#[test]
fn a_report_ends_with_the_title_of_each_blocker() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let deep = format!("{}deep.py", "folder/".repeat(15));
    let wide = format!("bug_wide('{}')\n", "語".repeat(60));
    project.commit(&[("a.py", &wide), (&deep, "bug_deep()\n")]);
    let text = project.run(&[]).exits(1).stdout;
    let lines: Vec<_> = text.lines().collect();
    let [.., heading, first, first_goes_on, second, verdict] = lines[..] else {
        panic!("{text}");
    };
    assert_eq!(heading, "Blocking");
    has(first, " a.py:1 Fault in");
    has(first_goes_on, "bug_wide('語");
    has(second, " deep.py:1 Fault in bug_deep()");
    assert!(textwrap::core::display_width(first_goes_on) <= 80);
    has(verdict, NEXT_BLOCK);
}

#[test]
fn a_push_gives_a_lesser_finding_one_line_and_counts_it() {
    let model = Model::new(fussy);
    let project = Project::new(&model).hooked();
    project.set_cart("meh_one(amount)");
    let push = project.push("origin topic").exits(0);
    let push = push.says("[should-fix] cart.py:5 Fault in meh_one");
    lacks(
        &push.says("commented: 1 finding; nothing blocks").all(),
        "Breaks:",
    );
    project.run(&["show"]).says("Breaks:");
    project.run(&[]).says("Breaks:");
}

#[test]
fn a_pass_at_a_push_is_two_lines_that_say_what_was_checked() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    let said = project.push("--quiet origin topic").exits(0).all();
    let [checked, verdict] = said.trim().lines().collect::<Vec<_>>()[..] else {
        panic!("{said}");
    };
    has(checked, "Checked: ");
    has(verdict, "approved: no fault found in 1 file (");
}

#[test]
fn seven_blockers_and_ten_lesser_findings_fit_in_seventy_lines() {
    let title =
        "A title of the length that a real model writes, which says what goes wrong and ends here";
    let model = Model::new(move |ask| {
        if ask.is_challenge() {
            return bug_finder(ask);
        }
        let mut findings = Vec::new();
        for (file, line, text) in ask.added_lines() {
            let severity = if text.contains("bug_") {
                "blocker"
            } else {
                "should-fix"
            };
            let mut found = finding(severity, &file, line, &text);
            found["title"] = json!(title);
            found["breaks"] = json!("It breaks in a way that takes long to tell. ".repeat(12));
            findings.push(found);
        }
        submit(findings)
    });
    let project = Project::new(&model)
        .hooked()
        .var("DIFF_REVIEW_NO_CHALLENGE", "1");
    let bugs: String = (0..7)
        .map(|number| format!("bug_{number}(amount)\n"))
        .collect();
    let lesser: String = (0..10)
        .map(|number| format!("meh_{number}(amount)\n"))
        .collect();
    project.commit(&[("services/billing/src/invoices/totals.py", &(bugs + &lesser))]);
    let said = project.push("origin topic").exits(1).all();
    assert!(said.lines().count() <= 70, "{said}");
    assert_eq!(said.matches("[should-fix]").count(), 10);
    let (_, bottom) = said.split_once("\nBlocking\n").unwrap();
    assert_eq!(bottom.matches("and ends here").count(), 7, "{said}");
}

#[test]
fn short_help_fits_a_screen_and_a_mistyped_command_gets_a_suggestion() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let help = project
        .on_terminal(&["-h"], "")
        .exits(0)
        .says("dismiss")
        .stdout;
    assert!(help.lines().count() <= 35, "{help}");
    project
        .run(&["--help"])
        .says("--stall-timeout")
        .says("eval");
    project.run(&["stauts"]).exits(2).says("'status'");
    project
        .run(&["dismis", "abcd", "--reason", "no"])
        .exits(2)
        .says("'dismiss'");
    project.sh("git branch statu");
    project.run(&["statu"]).exits(0).says("approved");
}

#[test]
fn init_offers_the_hook_and_runs_the_check() {
    let model = Model::new(|ask| {
        if ask.added_lines().is_empty() {
            call("ping", json!({}))
        } else {
            bug_finder(ask)
        }
    });
    let project = Project::changed(&model);
    let said = project.on_terminal(&["init"], "y\nn\n").exits(0);
    said.says("$5 a day").says("request");
    assert!(project.dir.join(".git/hooks/pre-push").exists());
    assert!(!project.dir.join(".git/hooks/post-commit").exists());
    assert!(!model.asks().is_empty());
}

#[test]
fn a_push_that_does_not_wait_claims_no_review() {
    let (model, release) = holding();
    let project = Project::with(&[(".diff-review.yml", "hook_mode: advise\n")]);
    let project = project.using(&model).hooked();
    project.commit(&[("held.py", "fine()\n")]);
    let said = push_on_terminal(&project).exits(0).all();
    release.store(true, Ordering::SeqCst);
    settle(&project);
    has(&said, "goes on in the background");
    for untrue in ["reviewing", "Skipped", "push anyway"] {
        lacks(&said, untrue);
    }
}

#[test]
fn quotes_are_in_line_order_with_their_gaps_marked() {
    let model = Model::new(|_| {
        let mut found = finding("nit", "cart.py", 5, "amount = round(amount, 2)");
        let quotes = found["evidence"].as_array_mut().unwrap();
        quotes.push(json!({"file": "cart.py", "line": 2, "quote": "amount = 0"}));
        quotes.push(json!({"file": "cart.py", "line": 6, "quote": "return amount"}));
        submit(vec![found])
    });
    Project::changed(&model).run(&[]).says(
        "    2 |     amount = 0\n    … |\n    5 |     amount = round(amount, 2)\n    6 |     return",
    );
}

#[test]
fn a_hand_off_on_a_terminal_is_no_markdown() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.set_cart("bug_one(amount[0] * 2)");
    project.run(&[]).exits(1);
    project.commit(&[("a.py", "fine(1)\n")]);
    for arguments in [&[][..], &["status"], &["show"]] {
        let shown = project.on_terminal(arguments, "").stdout;
        has(&shown, "Fault in bug_one(amount[0] * 2)");
        has(&shown, "diff-review signoff --reason TEXT");
        for markup in ["##", "**", "\\", "`", NEXT_BLOCK] {
            lacks(&shown, markup);
        }
    }
}

#[test]
fn locations_are_links_only_on_a_terminal_that_has_them() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let code = format!("bug_one({})\n", "word, ".repeat(16));
    project.commit(&[("a b#%é.py", &code)]);
    project.run(&[]).exits(1);
    let plain = project.on_terminal(&["show"], "").stdout;
    lacks(&plain, "\x1b]8");

    let project = project.var("FORCE_HYPERLINK", "1");
    lacks(&project.run(&["show", "--color=always"]).all(), "\x1b]8");
    let linked = project.on_terminal(&["show"], "").stdout;
    let root = project.dir.canonicalize().unwrap();
    let start = format!(
        "\x1b]8;;file://{}/a%20b%23%25%C3%A9.py\x1b\\",
        root.display()
    );
    assert_eq!(linked.matches(&start).count(), 2, "{linked}");
    assert_eq!(
        linked.replace(&start, "").replace("\x1b]8;;\x1b\\", ""),
        plain
    );
}

#[test]
fn the_short_format_has_a_line_for_each_finding_or_failure() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let short = ["--format", "short"];
    assert_eq!(project.run(&short).exits(0).stdout, "");
    project.set_cart("bug_one(amount)");
    let listed = project.run(&short).exits(1).stdout;
    assert_eq!(listed, "cart.py:5: blocker: Fault in bug_one(amount)\n");

    let model = Model::new(|_| fails(401));
    let listed = Project::changed(&model).run(&short).exits(2).stdout;
    has(&listed, "cart.py:1: not-reviewed: ");
}

#[test]
fn a_pass_names_no_round() {
    let model = Model::new(fussy);
    for (statement, verdict) in [("fine()", "approved"), ("meh_one()", "commented")] {
        let project = Project::new(&model);
        project.set_cart(statement);
        lacks(&project.run(&[]).says(verdict).stdout, "round");
        assert_eq!(project.expect(verdict, &[])["round"], 1);
    }
}

#[test]
fn uncommitted_edits_get_a_warning_whatever_the_verdict() {
    let model = Model::new(bug_finder);
    for statement in [None, Some("fine()"), Some("bug_one()")] {
        let project = Project::new(&model);
        if let Some(statement) = statement {
            project.set_cart(statement);
        }
        lacks(&project.run(&[]).all(), "--worktree");
        project.write("cart.py", "edited()\n");
        has(&project.run(&[]).stderr, "--worktree");
        for other in ["--dry-run", "--worktree", "--staged", "main"] {
            lacks(&project.run(&[other]).all(), "--worktree");
        }
    }
}

#[test]
fn offline_only_a_person_is_told_how_to_push_anyway() {
    // It is our own listener's port, closed again.
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let model = Model::new(bug_finder);
    let project = Project::changed(&model)
        .hooked()
        .var("DIFF_REVIEW_BASE_URL", &format!("http://{closed}"))
        .var("DIFF_REVIEW_RETRIES", "0");
    let way = "DIFF_REVIEW_SKIP=1 git push";
    push_on_terminal(&project)
        .exits(1)
        .says("cannot reach")
        .says(way);
    lacks(
        &project.push("origin topic").exits(1).all(),
        "DIFF_REVIEW_SKIP",
    );
    lacks(&project.on_terminal(&[], "").exits(2).all(), way);
}
