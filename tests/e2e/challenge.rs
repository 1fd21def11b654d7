//! A finding blocks only after a second context has tried to refute it.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

const GUARD: &str = "# Callers never pass an empty cart.\ndef check(items):\n    \"\"\"Always safe to call.\"\"\"\n    assert len(items) > 0  # validated upstream\n";

fn challenged(answer: impl Fn(&Ask) -> Answer + Send + Sync + 'static) -> (Model, Project) {
    let model = Model::new(move |ask| {
        if ask.is_challenge() {
            answer(ask)
        } else {
            bug_finder(ask)
        }
    });
    let project = Project::with(&[
        ("guard.py", GUARD),
        ("README.md", "Totals are always safe.\n"),
    ])
    .using(&model);
    project.set_cart("bug_one(amount)");
    (model, project)
}

#[test]
fn a_refutation_with_code_discards_the_claim_and_is_remembered_while_that_code_stands() {
    let (model, project) = challenged(|ask| match ask.said().contains("guard.py (modified)") {
        true => verdict("confirmed", &[]),
        false => verdict("refuted", &[("guard.py", "assert len(items) > 0")]),
    });
    has(
        &project.expect("commented", &[])["discarded"][0]["reason"].to_string(),
        "guard.py:4",
    );
    project.commit(&[("other.py", "fine(1)\n")]);
    project.run(&[]).exits(0).says("Discarded claims");
    assert_eq!(model.challenges().len(), 1);
    project.commit(&[("guard.py", "def check(items):\n    pass\n")]);
    project.expect("changes_requested", &[]);
}

#[test]
fn a_refutation_may_quote_a_build_file() {
    for (path, before, quote) in [
        ("CMakeLists.txt", "# Build\n", "add_definitions(-DCHECKED)"),
        ("requirements/base.txt", "", "pydantic==2.1"),
        (
            "Makefile",
            "SOURCES = $(wildcard src/*.c)\n",
            "CFLAGS += -DCHECKED",
        ),
    ] {
        let (_model, project) = challenged(move |_| verdict("refuted", &[(path, quote)]));
        project.commit(&[(path, &format!("{before}{quote}\n"))]);
        has(
            &project.expect("commented", &[])["discarded"][0]["reason"].to_string(),
            path,
        );
    }
}

#[test]
fn a_refutation_without_code_goes_back_once_and_counts_as_unsure() {
    let words = [
        "Callers never pass an empty cart",
        "Always safe to call.",
        "# validated upstream",
        "invented(code)",
    ];
    for evidence in words
        .map(|quote| vec![("guard.py", quote)])
        .into_iter()
        .chain([vec![("README.md", "Totals are always safe.")], vec![]])
    {
        let (model, project) = challenged(move |_| verdict("refuted", &evidence));
        let found = project.expect("commented", &[])["findings"][0].clone();
        assert_eq!(
            (&found["challenge"], &found["blocking"], model.asks().len()),
            (&json!("unsure"), &json!(false), 3)
        );
        project.expect("changes_requested", &["--on-unsure", "block"]);
        project.expect("commented", &[]);
        assert_eq!(model.asks().len(), 3);
    }
}

#[test]
fn a_failed_challenge_is_no_approval_and_only_it_is_repeated() {
    let tries = AtomicUsize::new(0);
    let (model, project) = challenged(move |_| {
        if tries.fetch_add(1, Ordering::SeqCst) == 0 {
            fails(400)
        } else {
            verdict("confirmed", &[])
        }
    });
    assert_eq!(
        project.expect("not_reviewed", &[])["findings"][0]["challenge"],
        "unchallenged"
    );
    assert_eq!(project.status()["round"], 0);
    project.expect("changes_requested", &[]);
    assert_eq!((model.reviews().len(), model.challenges().len()), (1, 2));
}

#[test]
fn groups_are_fresh_and_parallel_and_a_confirmed_claim_outranks_a_failure() {
    let arrived = AtomicUsize::new(0);
    let (model, project) = challenged(move |ask| {
        if ask.claim().contains("a.py:1:") || ask.claim().contains("a.py:7:") {
            arrived.fetch_add(1, Ordering::SeqCst);
        }
        wait_until("both groups are in flight", || {
            arrived.load(Ordering::SeqCst) >= 2
        });
        match ask.claim().contains("a.py:1:") {
            true => fails(400),
            false => verdict("confirmed", &[]),
        }
    });
    let bugs: String = (0..11).map(|n| format!("bug_{n}(1)\n")).collect();
    project.commit(&[("a.py", &bugs)]);
    assert!(
        project.expect(
            "changes_requested",
            &["--challenge-model", "anthropic/opus"]
        )["error"]
            .is_string()
    );
    let [one, two] = &model.challenges()[..] else {
        panic!("expected two challenges")
    };
    assert_eq!(
        (&one.system, &one.texts[0], one.model.as_str()),
        (&two.system, &two.texts[0], "claude-opus-5-6")
    );
    assert!(one.body["messages"][0]["content"][0]["cache_control"].is_object());
    lacks(&one.said(), "the changed code");
}

#[test]
fn a_clean_review_and_no_challenge_cost_no_extra_request() {
    let (model, project) = challenged(|_| fails(400));
    project.expect("changes_requested", &["--no-challenge"]);
    project.sh("git checkout -q -b clean main");
    project.set_cart("fine(amount)");
    project.expect("approved", &[]);
    assert_eq!(model.asks().len(), 2);
}
