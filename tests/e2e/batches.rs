//! Big diffs: nothing is dropped, and nothing is paid for twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::support::*;

fn lines(name: &str, count: usize) -> String {
    (0..count)
        .map(|number| format!("{name}_{number} = compute({number})\n"))
        .collect()
}

/// Six files, each about one batch.
fn big(model: &Model) -> Project {
    let project = Project::new(model).var("DIFF_REVIEW_BATCH_TOKENS", "1000");
    (0..6).for_each(|number| {
        project.write(
            &format!("part{number}.py"),
            lines(&format!("p{number}"), 70),
        )
    });
    project.commit(&[]);
    project
}

#[test]
fn every_line_goes_to_exactly_one_batch_and_each_batch_names_every_file() {
    let model = Model::new(bug_finder);
    let project = big(&model);
    project.commit(&[
        ("huge.py", &(lines("huge", 400) + "bug_last(1)\n")),
        ("small.py", "s = 1\n"),
        ("tests/test_small.py", "t = 1\n"),
        ("t.py", &lines("t", 80)),
    ]);
    assert_eq!(
        project.expect("changes_requested", &[])["findings"][0]["line"],
        401
    );
    let mut sent: Vec<_> = model.reviews().iter().flat_map(Ask::added_lines).collect();
    assert_eq!(sent.len(), 6 * 70 + 401 + 2 + 80);
    sent.sort();
    sent.dedup();
    assert_eq!(sent.len(), 6 * 70 + 401 + 2 + 80);
    for ask in model.reviews() {
        assert!(
            ask.said().len() < 3000
                && ["huge.py", "part5.py", "small.py"]
                    .iter()
                    .all(|name| ask.said().contains(name))
        );
        assert_eq!(ask.said().contains("+s = 1"), ask.said().contains("+t = 1"));
    }
}

#[test]
fn batches_run_in_parallel_up_to_jobs() {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let model = Model::new(move |_| {
        seen.fetch_max(now.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        wait_until("three are in flight", || seen.load(Ordering::SeqCst) >= 3);
        now.fetch_sub(1, Ordering::SeqCst);
        approve()
    });
    big(&model).expect("approved", &["--jobs", "3"]);
    assert_eq!(most.load(Ordering::SeqCst), 3);
}

#[test]
fn criteria_are_judged_once_over_the_whole_change() {
    let model = Model::new(|ask| {
        let status = if ask.said().contains("Judge only these") {
            "met"
        } else {
            "unmet"
        };
        call(
            "submit_review",
            json!({"findings": [], "checked": ["all"], "criteria": [{"id": "C1", "status": status}]}),
        )
    });
    big(&model).expect("approved", &["--criteria", "Everything is computed"]);
    assert_eq!(model.asks().len(), 7);
}

#[test]
fn a_failed_or_interrupted_batch_is_no_approval_and_a_rerun_pays_only_for_it() {
    for is_killed in [false, true] {
        let is_down = Arc::new(AtomicBool::new(true));
        let switch = is_down.clone();
        let model = Model::new(move |ask| {
            match ask.said().contains("+p5_0") && switch.load(Ordering::SeqCst) {
                true => [fails(400), hangs()][usize::from(is_killed)].clone(),
                false if ask.said().contains("+p1_0") => {
                    submit(vec![finding("nit", "part1.py", 1, "p1_0 = compute(0)")])
                }
                false => approve(),
            }
        });
        let project = big(&model);
        if is_killed {
            let mut child = project.spawn(&["--jobs", "1"]);
            wait_until("the last batch is sent", || model.reviews().len() == 6);
            child.kill().unwrap();
            child.wait().unwrap();
        } else {
            let report = project.expect("not_reviewed", &[]);
            assert_eq!(
                (&report["findings"][0]["file"], files(&report, "skipped")),
                (&json!("part1.py"), vec!["part5.py".to_owned()])
            );
        }
        is_down.store(false, Ordering::SeqCst);
        assert_eq!(
            files(&project.expect("commented", &[]), "reviewed").len(),
            6
        );
        assert_eq!(model.reviews().len(), 7);
    }
}

#[test]
fn after_a_pass_only_what_changed_is_sent() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("first.py", "first = 1\n")]);
    project.push("origin topic").exits(0);
    for (file, code, exit) in [
        ("second.py", "bug_two(2)\n", 1),
        ("second.py", "second = 2\n", 0),
        ("third.py", "third = 3\n", 0),
    ] {
        project.commit(&[(file, code)]);
        project.push("origin topic").exits(exit);
        project.run(&["show"]).says("reviewed earlier");
        let ask = model.reviews().pop().unwrap();
        assert_eq!(
            ask.added_lines()
                .iter()
                .map(|(file, ..)| file)
                .collect::<Vec<_>>(),
            [file]
        );
        has(&ask.said(), "first.py");
    }
    project.push("origin topic:again").exits(0);
    assert_eq!(model.reviews().len(), 4);
    assert_eq!(project.expect("approved", &[])["cached"], true);
}

#[test]
fn past_the_size_limit_the_largest_files_and_the_setting_are_named() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.commit(&[
        ("data.csv", &lines("row", 200_000)),
        ("small.py", "s = 1\n"),
    ]);
    let error = project.expect("not_reviewed", &[])["error"].to_string();
    has(&error, "4.0 MiB; the largest files are data.csv");
    has(&error, "`max_diff_bytes`");
    assert!(model.asks().is_empty());
    project
        .var("DIFF_REVIEW_IGNORE", "*.csv")
        .expect("approved", &[]);
}

#[test]
fn the_hook_keeps_a_passed_files_finding_that_sits_in_an_unchanged_caller() {
    let model = Model::new(|ask| {
        let mut found = finding("should-fix", "cart.py", 1, "def total(items):");
        found["evidence"]
            .as_array_mut()
            .unwrap()
            .push(json!({"file": "a.py", "line": 1, "quote": "first = 1"}));
        submit(Vec::from_iter(
            ask.said().contains("+first").then_some(found),
        ))
    });
    let project = Project::new(&model).hooked();
    for (file, code) in [("a.py", "first = 1\n"), ("z.py", "second = 2\n")] {
        project.commit(&[(file, code)]);
        project
            .push("origin topic")
            .exits(0)
            .says("[should-fix] cart.py:1");
    }
}
