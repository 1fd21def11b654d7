//! The gate alone, with no repository and no model.

use proptest::prelude::*;

use super::*;
use crate::domain::*;

pub(super) const RULES: Rules = Rules {
    fail_on: FailOn::Blocker,
    on_unsure: Strictness::Warn,
    hook_criteria: Strictness::Warn,
    secrets: Strictness::Block,
    on_error: Strictness::Block,
    no_challenge: false,
    no_cache: false,
    hook_takes_branch: false,
    hook_only_advises: false,
};

pub(super) fn finding(file: &str, severity: Severity) -> Finding {
    let quote = Evidence {
        file: file.into(),
        line: 1,
        end_line: 1,
        quote: "bug()".into(),
        side: Side::New,
        copies: 1,
        neighbours: Vec::new(),
    };
    Finding {
        id: file.into(),
        severity,
        file: file.into(),
        line: 1,
        title: "Fault".into(),
        breaks: "The total.".into(),
        trigger: "Always.".into(),
        evidence: vec![quote],
        line_in_quote: 0,
        reviewers: vec!["reviewer".into()],
        also: Vec::new(),
        is_secret: false,
        ..Finding::default()
    }
}

/// What the code and the models are like in one review.
pub(super) struct Scene<'a> {
    pub work: &'a Work,
    pub change: &'a str,
    /// What the reviewer reports, or `None` when it fails.
    pub found: Option<Vec<Finding>>,
    /// What each challenge answers, or `None` when it fails.
    pub answer: Option<Answer>,
    pub stands: &'a dyn Fn(&Finding) -> bool,
    pub writer: &'a dyn Fn(&Finding) -> Vec<Mark>,
}

pub(super) struct Played {
    pub verdict: Verdict,
    pub claims: Claims,
    pub count: RoundCount,
}

pub(super) fn play(state: &mut State, scene: Scene, policy: Policy) -> Played {
    let history = state.case_for(scene.work);
    let mut earlier = Earlier {
        checked_in: history.outstanding_in.clone(),
        ..Earlier::default()
    };
    for recorded in &history.outstanding {
        earlier.blockers.push(OpenBlocker {
            recorded: recorded.clone(),
            present: Some(recorded.clone()).filter(scene.stands),
            is_refuted: false,
        });
    }
    for finding in history.decisions.iter().flat_map(HumanDecision::findings) {
        earlier.dismissals.push(Dismissal {
            dismissed: finding.clone(),
            spared: Vec::new(),
            reason: "decided".into(),
        });
    }
    let change = ChangeMark {
        id: scene.change.into(),
        trees: scene.change.into(),
        head: scene.change.into(),
    };
    let mut claims = Claims {
        has_failure: scene.found.is_none(),
        findings: scene.found.into_iter().flatten().collect(),
        checked: vec!["all".into()],
        has_reviewable_files: true,
        ..Claims::default()
    };
    weigh(&mut claims, &earlier, &change, &policy);
    let ruling = scene
        .answer
        .map(|answer| Ruling::new(answer, "Traced.".into(), Vec::new()));
    let challenge = |subject| Challenged {
        subject,
        claim: String::new(),
        was_refuted: false,
        ruling: ruling.clone(),
        new_place: None,
    };
    let subjects = subjects(&claims, &earlier, &policy);
    let challenged: Vec<_> = subjects.into_iter().map(challenge).collect();
    claims.has_failure |= scene.answer.is_none() && !challenged.is_empty();
    let refutations = judge(&mut claims, challenged, &earlier, &policy);
    for finding in claims.findings.iter_mut().filter(|it| it.blocking) {
        let marks = (scene.writer)(finding);
        extend_distinct(&mut finding.origin.marks, marks);
    }
    let review = record_of(&claims, change, Mark::of_name("tip"), None);
    let count = count_round(&history, &earlier, review, refutations, &policy);
    for event in count.events.clone() {
        state.apply(scene.work, event);
    }
    Played {
        verdict: verdict(&claims, count.is_handed_off),
        claims,
        count,
    }
}

/// One review by hand, on one branch, in which all earlier code stands.
fn review(
    state: &mut State,
    change: &str,
    found: Vec<Finding>,
    answer: Option<Answer>,
    rules: Rules,
) -> Played {
    let scene = Scene {
        work: &Work::named("topic"),
        change,
        found: Some(found),
        answer,
        stands: &|_| true,
        writer: &|_| vec![Mark::of_name("topic")],
    };
    play(state, scene, Policy::new(Trigger::ByHand, true, rules))
}

#[test]
fn a_blocker_blocks_only_as_its_challenge_and_the_settings_say() {
    let strict = Rules {
        on_unsure: Strictness::Block,
        ..RULES
    };
    let unchallenged = Rules {
        no_challenge: true,
        ..RULES
    };
    let never = Rules {
        fail_on: FailOn::Never,
        ..RULES
    };
    for (answer, rules, expected) in [
        (Some(Answer::Confirmed), RULES, Verdict::ChangesRequested),
        (Some(Answer::Refuted), RULES, Verdict::Commented),
        (Some(Answer::Unsure), RULES, Verdict::Commented),
        (Some(Answer::Unsure), strict, Verdict::ChangesRequested),
        (None, RULES, Verdict::NotReviewed),
        (None, unchallenged, Verdict::ChangesRequested),
        (Some(Answer::Confirmed), never, Verdict::Commented),
    ] {
        let found = vec![finding("a", Severity::Blocker)];
        let decision = review(&mut State::default(), "1", found, answer, rules);
        assert_eq!(decision.verdict, expected, "{answer:?} under {rules:?}");
    }
}

#[test]
fn an_open_blocker_is_cleared_by_a_refutation_and_not_by_silence_or_doubt() {
    for (answer, expected) in [
        (Answer::Unsure, Verdict::HandedOff),
        (Answer::Refuted, Verdict::Approved),
    ] {
        let mut state = State::default();
        review(
            &mut state,
            "1",
            vec![finding("a", Severity::Blocker)],
            Some(Answer::Confirmed),
            RULES,
        );
        let second = review(&mut state, "2", Vec::new(), Some(answer), RULES);
        assert_eq!((second.verdict, second.count.round), (expected, 2));
    }
}

#[test]
fn importing_a_clean_branch_keeps_the_rounds_of_one_with_the_same_commits() {
    let work = Work::named("topic");
    let mut state = State::default();
    for change in ["1", "2"] {
        let found = vec![finding("a", Severity::Blocker)];
        review(&mut state, change, found, Some(Answer::Confirmed), RULES);
    }
    let clean = Import {
        source: "copy".into(),
        history: CaseState::default(),
    };
    state.apply(&work, Event::Imported(clean));
    let history = state.case_for(&work);
    assert_eq!((history.rounds.len(), history.outstanding.len()), (2, 1));
}

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn no_sequence_gives_a_third_round_or_a_pass_from_a_failure(
        steps in prop::collection::vec((0..6u8, 0..4u8, 0..4usize), 1..12),
    ) {
        let answers = [Some(Answer::Confirmed), Some(Answer::Refuted), Some(Answer::Unsure), None];
        let mut state = State::default();
        for (change, bugs, answer) in steps {
            let found = (0..bugs).map(|bug| finding(&bug.to_string(), Severity::Blocker)).collect();
            let spent_before = state.case_for(&Work::named("topic")).rounds.len();
            let decision = review(&mut state, &change.to_string(), found, answers[answer], RULES);
            let history = state.case_for(&Work::named("topic"));
            let passes = decision.verdict < Verdict::NotReviewed;
            prop_assert!(history.rounds.len() <= 2 && history.rounds.len() <= spent_before + 1);
            prop_assert!(!(passes && decision.claims.has_failure));
            prop_assert!(!passes || history.outstanding.is_empty());
            prop_assert_eq!(decision.verdict == Verdict::HandedOff, history.rounds.len() == 2);
        }
    }
}
