//! Every claim is checked, some at a time, and a reply that can be read two ways passes nothing.

use serde_json::{Value, json};

use crate::support::*;

fn numbered(name: &str, count: usize) -> String {
    (0..count)
        .map(|n| format!("{name}_{n}(amount)\n"))
        .collect()
}

fn ruling(fields: Value) -> Answer {
    call("submit_verdict", fields)
}

#[test]
fn claims_are_checked_in_groups_and_the_bytes_grow_in_line_with_them() {
    for is_one_file in [false, true] {
        let sent = [10, 100].map(|findings| {
            let model = Model::new(bug_finder);
            let project = Project::new(&model);
            let code = |n| numbered(&format!("fine_{n}"), 20) + &format!("bug_{n}(1)\n");
            match is_one_file {
                true => project.write("all.py", (0..findings).map(code).collect::<String>()),
                false => (0..findings).for_each(|n| project.write(&format!("f{n}.py"), code(n))),
            }
            project.commit(&[]);
            let report = project.expect("changes_requested", &[]);
            let found = report["findings"].as_array().unwrap();
            assert_eq!(
                found
                    .iter()
                    .filter(|it| it["challenge"] == "confirmed")
                    .count(),
                findings
            );
            assert_eq!(model.challenges().len(), findings / 10);
            model.everything_sent().len()
        });
        assert!(sent[1] <= 11 * sent[0], "{sent:?}");
    }
}

#[test]
fn a_claim_that_the_checker_skips_is_unchecked_and_only_it_is_put_again() {
    let model = Model::new(|ask| match ask.is_challenge() {
        true if ask.said().contains("of 2") && ask.claim().contains("bug_1") => {
            Answer::Calls(vec![])
        }
        true if ask.turn > 0 => Answer::Prose("That is all.".into()),
        true => ruling(json!({"verdict": "confirmed", "severity": "nit", "reason": "So."})),
        false => bug_finder(ask),
    });
    let project = Project::new(&model);
    project.commit(&[("a.py", &numbered("bug", 2))]);
    let found = &project.expect("not_reviewed", &[])["findings"];
    assert_eq!(
        [&found[0]["challenge"], &found[1]["challenge"]],
        ["unchallenged", "confirmed"]
    );
    has(&model.asks()[2].results[0], "Still to settle: 2");

    project.expect("commented", &[]);
    has(&model.challenges().pop().unwrap().said(), "Claim 1 of 1");
}

#[test]
fn a_lesser_claim_is_checked_and_may_be_dropped_or_raised() {
    let model = Model::new(|ask| {
        if !ask.is_challenge() {
            return submit(vec![
                finding("nit", "a.py", 1, "call_0(amount)"),
                finding("nit", "a.py", 2, "call_1(amount)"),
            ]);
        }
        match ask.claim().contains("call_0") {
            true => verdict("refuted", &[("cart.py", "amount = 0")]),
            false => ruling(
                json!({"verdict": "confirmed", "severity": "blocker", "reason": "All meet it."}),
            ),
        }
    });
    let project = Project::new(&model);
    project.commit(&[("a.py", &numbered("call", 2))]);
    for _ in 0..2 {
        let report = project.expect("changes_requested", &[]);
        assert_eq!(report["findings"].as_array().unwrap().len(), 1);
        assert_eq!(report["findings"][0]["raised_from"], "nit");
        assert_eq!(report["discarded"][0]["line"], 1);
    }
    project.run(&[]).says("raised from nit");
    assert_eq!(model.asks().len(), 2);
}

#[test]
fn a_changes_own_words_show_that_it_is_meant_but_clear_no_blocker() {
    for (severity, word, quote, is_dropped) in [
        ("should-fix", "intended", "Totals are rounded now.", true),
        ("should-fix", "intended", "An older promise.", false),
        ("should-fix", "refuted", "Totals are rounded now.", false),
        ("blocker", "intended", "Totals are rounded now.", false),
    ] {
        let model = Model::new(move |ask| match ask.is_challenge() {
            true => verdict(word, &[("NEWS.md", quote)]),
            false => submit(vec![finding(severity, "cart.py", 5, "round(amount, 2)")]),
        });
        let project = Project::with(&[("NEWS.md", "An older promise.\n")]).using(&model);
        project.set_cart("round(amount, 2)");
        project.commit(&[("NEWS.md", "An older promise.\nTotals are rounded now.\n")]);
        let report = project.expect("commented", &[]);
        assert_eq!(
            report["findings"] == json!([]),
            is_dropped,
            "{severity} {word} {quote}"
        );
    }
}

#[test]
fn one_fault_in_two_wordings_is_shown_once() {
    let model = Model::new(|ask| match ask.is_challenge() {
        true => ruling(json!({"verdict": "confirmed", "reason": "So.", "same_as": 1})),
        false => bug_finder(ask),
    });
    let project = Project::new(&model).var("DIFF_REVIEW_BATCH_TOKENS", "1000");
    for name in ["a", "b"] {
        project.commit(&[(
            &format!("{name}.py"),
            &(numbered(name, 80) + &format!("bug_{name}(1)\n")),
        )]);
    }
    for _ in 0..2 {
        let found = project.expect("changes_requested", &[])["findings"].clone();
        assert_eq!(found.as_array().unwrap().len(), 1);
        has(&found[0]["also"].to_string(), "bug_b");
    }
    assert_eq!(model.reviews().len(), 2);
}

#[test]
fn of_two_verdicts_on_one_claim_the_harder_stands() {
    for words in [["refuted", "confirmed"], ["confirmed", "refuted"]] {
        let model = Model::new(move |ask| {
            if !ask.is_challenge() {
                return bug_finder(ask);
            }
            let evidence = json!([{"file": "cart.py", "quote": "amount = 0"}]);
            let one = |word| {
                (
                    "submit_verdict".to_owned(),
                    json!({"verdict": word, "evidence": evidence}),
                )
            };
            Answer::Calls(words.map(one).to_vec())
        });
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        project.expect("changes_requested", &[]);
    }
}

#[test]
fn a_reply_that_can_be_read_two_ways_is_no_approval() {
    let approval = r#"{"findings": [], "checked": ["all"]}"#;
    let submitted = |fields| call("submit_review", fields);
    for answer in [
        Answer::Prose(format!("The format is {approval} but I found a blocker")),
        Answer::Prose(format!(
            r#"{{"tool": "submit_review", "arguments": {approval}}} would be wrong."#
        )),
        submitted(json!({"findings": ["blocker: >= repeats the row"], "checked": ["all"]})),
        submitted(json!({"findings": "a blocker in cart.py", "checked": ["all"]})),
        submitted(json!({"findings": [{"severity": "blocker", "title": "It repeats"}]})),
        submitted(json!({"findings": [], "checked": ["all"], "blockers": ["It repeats"]})),
    ] {
        let model = Model::new(move |_| answer.clone());
        Project::changed(&model).expect("not_reviewed", &[]);
    }
}

#[test]
fn batches_are_even_and_each_is_told_what_is_its_own() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).var("DIFF_REVIEW_BATCH_TOKENS", "3900");
    for n in 10..23 {
        project.write(&format!("f{n}.py"), numbered(&format!("g{n}"), 40));
    }
    project.commit(&[]);
    project.expect("approved", &[]);
    let mut files: Vec<_> = model
        .reviews()
        .iter()
        .map(|it| it.added_lines().len() / 40)
        .collect();
    files.sort();
    assert_eq!(files, [6, 7]);
    has(&model.reviews()[0].said(), "Review only the files above");
}

#[test]
fn a_long_diff_comes_back_whole_and_the_hint_after_a_cut_works() {
    let model = Model::new(|ask| {
        let hint = ask
            .results
            .last()
            .map(|it| it.rsplit('`').nth(1).filter(|_| it.contains("[cut")));
        match (ask.turn, hint) {
            (0, _) => call("Bash", json!({"command": "git diff main...HEAD -- a.py"})),
            (1, _) => call(
                "Bash",
                json!({"command": "git diff main...HEAD -- b.py | tail -n +2"}),
            ),
            (_, Some(Some(command))) => call("Bash", json!({"command": command})),
            _ => approve(),
        }
    });
    let project = Project::new(&model)
        .var("DIFF_REVIEW_CONTEXT_TOKENS", "2000000")
        .var("DIFF_REVIEW_BATCH_TOKENS", "900000");
    project.commit(&[
        ("a.py", &numbered("a", 3000)),
        ("b.py", &numbered("b", 12_000)),
    ]);
    project.expect("approved", &[]);
    let results = model.asks().pop().unwrap().results;
    assert_eq!(results[0].matches("(amount)").count(), 3000);
    assert_eq!(results[1..].concat().matches("(amount)").count(), 12_000);
    assert!(results.len() > 3);
}
