//! Inline threads over a request's life, on every scripted forge.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::forge::{Forge, Thread};
use crate::support::*;

/// Each thread as `PATH STATE`. `marked` is reworded as fixed, but not resolved.
fn threads(forge: &Forge) -> Vec<String> {
    let describe = |thread: &Thread| {
        let state = match (thread.body.contains("**Fixed**"), thread.is_resolved) {
            (false, false) => "open",
            (true, false) => "marked",
            (true, true) => "closed",
            (false, true) => "resolved",
        };
        format!("{} {state}", thread.path)
    };
    forge.state().inline.iter().map(describe).collect()
}

fn switch() -> (Arc<AtomicBool>, impl Fn() -> bool) {
    let switch = Arc::<AtomicBool>::default();
    let shared = switch.clone();
    (switch, move || shared.load(Ordering::SeqCst))
}

#[test]
fn a_fixed_blocker_is_resolved_and_gets_a_new_thread_when_it_comes_back() {
    for forge in Forge::all() {
        let model = Model::new(bug_finder);
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        forge.post(&project, "changes_requested");
        // Other people's copies of our comment, and enough of them to need a second page.
        let copy = Thread {
            path: "theirs".into(),
            author: "stranger".into(),
            ..forge.state().inline[0].clone()
        };
        forge.state().inline.splice(..0, vec![copy; 4]);
        forge.post(&project, "changes_requested");
        assert_eq!(threads(&forge)[4..], ["cart.py open"]);

        project.set_cart("fine(amount)");
        let report = forge.post(&project, "approved");
        lacks(&report["warnings"].to_string(), "thread");
        assert_eq!(threads(&forge)[4..], ["cart.py closed"]);
        has(&forge.state().inline[4].body, "Fault in bug");

        project.set_cart("bug_one(amount)");
        for _ in 0..2 {
            forge.post(&project, "changes_requested");
            assert_eq!(threads(&forge)[4..], ["cart.py closed", "cart.py open"]);
        }
        assert_eq!(threads(&forge)[..4], ["theirs open"; 4]);
    }
}

#[test]
fn a_finding_that_is_only_not_repeated_stays_open_until_its_own_line_goes() {
    for forge in Forge::all() {
        let (silence, is_silent) = switch();
        let model = Model::new(move |ask| {
            if ask.is_challenge() || !is_silent() {
                let Answer::Calls(mut calls) = bug_finder(ask) else {
                    unreachable!()
                };
                if let Some(findings) = calls[0].1.get_mut("findings") {
                    let nit = finding("nit", "a.py", 1, "untidy(1)\nbeside(2)");
                    findings.as_array_mut().unwrap().push(nit);
                }
                return Answer::Calls(calls);
            }
            approve()
        });
        let project = Project::new(&model);
        project.write("a.py", "untidy(1)\nbeside(2)\n");
        project.set_cart("bug_one(amount)");
        forge.post(&project, "changes_requested");

        silence.store(true, Ordering::SeqCst);
        project.sh("git mv a.py b.py");
        project.commit(&[("b.py", "first(0)\nuntidy(1)\nchanged(2)\n")]);
        forge.post(&project, "handed_off");
        assert_eq!(threads(&forge), ["cart.py open", "a.py open"]);

        // No model has seen this change.
        project.commit(&[("b.py", "tidy(1)\n")]);
        forge.post(&project, "handed_off");
        assert_eq!(threads(&forge), ["cart.py open", "a.py open"]);

        forge
            .state()
            .comment("maintainer", "/diff-review reset go on");
        forge.post(&project, "changes_requested");
        assert_eq!(threads(&forge), ["cart.py open", "a.py closed"]);
    }
}

#[test]
fn a_review_that_failed_in_whole_or_in_part_resolves_nothing() {
    for forge in Forge::all() {
        let (outage, is_out) = switch();
        let (half_outage, is_half_out) = switch();
        let model = Model::new(move |ask| {
            if is_out() || (is_half_out() && ask.is_challenge()) {
                return fails(400);
            }
            bug_finder(ask)
        });
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        forge.post(&project, "changes_requested");
        project.set_cart("fine(amount)");
        for switch in [outage, half_outage] {
            switch.store(true, Ordering::SeqCst);
            forge.post(&project, "not_reviewed");
            assert_eq!(threads(&forge), ["cart.py open"]);
            switch.store(false, Ordering::SeqCst);
        }
        forge.post(&project, "approved");
        assert_eq!(threads(&forge), ["cart.py closed"]);
    }
}

#[test]
fn a_refusal_to_resolve_is_a_warning_and_only_the_same_commit_tries_again() {
    for forge in Forge::all() {
        let model = Model::new(bug_finder);
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        forge.post(&project, "changes_requested");
        project.set_cart("fine(amount)");
        forge.state().refuses_to_resolve = true;
        let report = forge.post(&project, "approved");
        // On GitHub that is the usual case, since the workflow cannot write contents.
        let warns = report["warnings"].to_string().contains("was not resolved");
        assert_eq!(warns, forge.kind != crate::support::forge::Kind::GitHub);
        assert_eq!(threads(&forge), ["cart.py marked"]);

        forge.state().refuses_to_resolve = false;
        forge.post(&project, "approved");
        assert_eq!(threads(&forge), ["cart.py closed"]);

        // A person reopens it.
        forge.state().inline[0].is_resolved = false;
        project.set_cart("finer(amount)");
        forge.post(&project, "approved");
        assert_eq!(threads(&forge), ["cart.py marked"]);
    }
}

#[test]
fn a_thread_can_be_on_an_unchanged_line_of_a_renamed_file() {
    for forge in Forge::all() {
        let model =
            Model::new(|_| submit(vec![finding("nit", "basket.py", 2, "def total(items):")]));
        let project = Project::new(&model);
        project.sh("git mv cart.py basket.py");
        project.commit(&[("basket.py", &format!("import os\n{CART}"))]);
        forge.post(&project, "commented");
        assert_eq!(threads(&forge), ["basket.py open"]);
    }
}

/// What the next review does.
#[derive(Default)]
struct Plan {
    fails: bool,
    reports: Vec<&'static str>,
}

#[test]
fn in_random_histories_a_thread_is_open_from_its_report_until_a_whole_review_misses_its_line() {
    const NAMES: [&str; 4] = ["alpha", "beta", "gamma", "delta"];
    for (seed, forge) in (1..).zip(Forge::all()) {
        let mut random = fastrand::Rng::with_seed(seed);
        let plan = Arc::<Mutex<Plan>>::default();
        let shared = plan.clone();
        let model = Model::new(move |ask| {
            let plan = shared.lock().unwrap();
            if plan.fails {
                return fails(400);
            }
            let mut lines = ask.added_lines();
            lines.retain(|(_, _, text)| plan.reports.iter().any(|name| text.contains(name)));
            let nit =
                |(file, line, text): &(String, u32, String)| finding("nit", file, *line, text);
            submit(lines.iter().map(nit).collect())
        });
        // Each review sees every line, and knows nothing of the last one's findings.
        let project = Project::new(&model).var("DIFF_REVIEW_NO_CACHE", "1");
        let mut open = BTreeSet::new();
        for step in 0..10 {
            let mut present = NAMES.to_vec();
            present.retain(|_| random.u8(..3) > 0);
            random.shuffle(&mut present);
            let mut reports = present.clone();
            reports.retain(|_| random.bool());
            let fails = random.u8(..4) == 0;
            let verdict = match (fails, reports.is_empty()) {
                (true, _) => "not_reviewed",
                (false, true) => "approved",
                (false, false) => "commented",
            };
            if !fails {
                open.retain(|name| present.contains(name));
                open.extend(reports.iter().copied());
            }
            *plan.lock().unwrap() = Plan { fails, reports };
            let code = format!("step({step})\n{}\n", present.join("\n"));
            project.commit(&[("a.py", &code)]);
            forge.post(&project, verdict);

            let state = forge.state();
            for name in NAMES {
                let about = state.inline.iter().filter(|it| it.body.contains(name));
                let unresolved = about.filter(|it| !it.is_resolved).count();
                let expected = usize::from(open.contains(name));
                assert_eq!(unresolved, expected, "{name}, seed {seed}, step {step}");
            }
        }
    }
}
