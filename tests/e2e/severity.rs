//! Harm is kept apart from doubt.

use crate::support::*;

const STEP: &str = "that price can be None";

fn ruling(word: &str, severity: &str, reason: &str) -> Answer {
    let evidence = [json!({"file": "cart.py", "line": 5, "quote": "(amount)"})];
    let fields =
        json!({"verdict": word, "severity": severity, "reason": reason, "evidence": evidence});
    call("submit_verdict", fields)
}

fn challenged_by(challenger: impl Fn(&Ask) -> Answer + Send + Sync + 'static) -> Model {
    Model::new(move |ask| {
        if ask.is_challenge() {
            challenger(ask)
        } else {
            bug_finder(ask)
        }
    })
}

#[test]
fn a_lowered_fault_passes_says_why_and_stays_lowered() {
    let model = challenged_by(|_| ruling("confirmed", "Should-Fix", "Only an empty cart."));
    let project = Project::new(&model).hooked();
    project.set_cart("bug_one(amount)");
    project.push("origin topic").exits(0).says("[should-fix]");
    project
        .run(&["show"])
        .says("confirmed, and lowered from blocker. Only an empty cart.");
    has(&model.challenges()[0].claim(), "Severity: blocker");

    let finding = &project.expect("commented", &[])["findings"][0];
    assert_eq!(finding["lowered_from"], "blocker");
    assert_eq!(finding["blocking"], false);
    project.expect("changes_requested", &["--fail-on", "should-fix"]);
    assert_eq!(model.challenges().len(), 1);
}

#[test]
fn only_a_confirmation_changes_the_severity() {
    for (word, severity) in [
        ("confirmed", "blocker"),
        ("confirmed", "grave"),
        ("unsure", "nit"),
    ] {
        let model = challenged_by(move |_| ruling(word, severity, "So it is."));
        let project = Project::new(&model).var("DIFF_REVIEW_ON_UNSURE", "block");
        project.set_cart("bug_one(amount)");
        let finding = &project.expect("changes_requested", &[])["findings"][0];
        assert_eq!(finding["severity"], "blocker");
        assert_eq!(finding["lowered_from"], Value::Null);
    }
}

#[test]
fn an_open_blocker_is_lowered_only_once_its_code_has_changed() {
    let model = challenged_by(|ask| {
        let is_later = ask.said().contains("later.py");
        ruling("confirmed", if is_later { "nit" } else { "blocker" }, "So.")
    });
    let unchanged = Project::new(&model);
    let eased = Project::new(&model);
    for project in [&unchanged, &eased] {
        project.set_cart("bug_one(amount)");
        project.expect("changes_requested", &[]);
        project.commit(&[("later.py", "fine(1)\n")]);
    }
    unchanged.expect("handed_off", &[]);
    eased.set_cart("eased(amount)");
    assert_eq!(
        eased.expect("commented", &[])["findings"][0]["severity"],
        "nit"
    );
    assert_eq!(eased.status()["outstanding"], json!([]));
    assert_eq!(eased.status()["round"], 0);
}

#[test]
fn an_unconfirmed_step_goes_to_the_challenge_and_never_blocks_unchecked() {
    let model = Model::new(|ask| {
        if ask.is_challenge() {
            return verdict("confirmed", &[]);
        }
        let mut claim = finding("blocker", "cart.py", 5, "round(amount, 2)");
        claim["unconfirmed"] = json!(STEP);
        submit(vec![claim])
    });
    let project = Project::changed(&model);
    let unchecked = project.run(&["--no-challenge"]).exits(0);
    unchecked.says(&format!("Not confirmed: {STEP}"));
    let report = project.expect("changes_requested", &[]);
    assert_eq!(report["findings"][0]["unconfirmed"], STEP);
    has(&model.challenges()[0].claim(), STEP);
}

#[test]
fn a_long_reason_is_short_in_the_report_and_whole_in_json() {
    let first = "The caller in shop.py passes an empty list straight through.";
    for reason in [
        format!("{first} {}END", "é and more ".repeat(60)),
        format!("{}END", "é".repeat(400)),
    ] {
        let given = reason.clone();
        let model = challenged_by(move |_| ruling("confirmed", "", &given));
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        for format in ["text", "markdown"] {
            lacks(&project.run(&["--format", format]).exits(1).stdout, "END");
        }
        let start: String = reason.chars().take(first.len()).collect();
        project.run(&[]).says(&start);
        let report = project.expect("changes_requested", &[]);
        assert_eq!(report["findings"][0]["challenge_reason"], reason);
    }
}

#[test]
fn nothing_is_said_of_criteria_when_there_are_none() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.set_cart("bug_one(amount)");
    let panel = ["--agent", "diff-reviewer", "--agent", "security-reviewer"];
    project.expect("changes_requested", &panel);
    lacks(&model.everything_sent().to_lowercase(), "criteri");
}
