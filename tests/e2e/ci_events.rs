//! A review in a CI job, without comments.

use crate::support::forge::Forge;
use crate::support::*;

#[test]
fn the_event_gives_the_real_head_and_the_description_gives_only_its_criteria() {
    for forge in Forge::both() {
        let model = Model::new(bug_finder);
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        project.sh("git checkout -q main");
        project.commit(&[("cart.py", &format!("import os\nimport sys\n{CART}"))]);
        project.sh("git checkout -q topic");
        forge.receive(&project);
        forge.state().description =
            "PLANTED\r\n\r\n### Acceptance criteria\r\n- [ ] Rounds\r\n\r\n### Notes\r\n- PLANTED"
                .into();
        let report = forge.job(&project, &["--format", "json"]).exits(1).json();
        assert_eq!(
            (&report["head"], &report["findings"][0]["line"]),
            (&json!(project.sh("git rev-parse topic")), &json!(5))
        );
        assert_eq!(report["criteria"][0]["text"], "Rounds");
        forge.state().description = "- PLANTED".into();
        forge.job(&project, &[]).says("gives no criteria");
        lacks(&model.everything_sent(), "PLANTED");
    }
}

#[test]
fn rounds_hold_across_jobs_through_the_state_dir() {
    for (forge, command) in Forge::both().into_iter().zip([&[][..], &["post"]]) {
        let model = Model::new(bug_finder);
        let project = Project::new(&model);
        for (code, exit) in [("bug_one(1)", 1), ("bug_one(1)", 1), ("bug_two(1)", 3)] {
            project.set_cart(code);
            forge.receive(&project);
            forge.state().comments.clear();
            forge
                .job(&project, &[command, &["--state-dir", "../kept"]].concat())
                .exits(exit);
        }
        let again = forge.job(&project, &[command, &["--state-dir", "../kept"]].concat());
        again.says("delete the folder that `--state-dir` names");
        assert_eq!(model.reviews().len(), 2);
    }
}

#[test]
fn a_shallow_checkout_gets_the_exact_fix_and_a_fork_without_a_key_an_explanation() {
    for (forge, fix) in
        Forge::all()
            .into_iter()
            .zip(["`fetch-depth: 0`", "`GIT_DEPTH: 0`", "`fetch-depth: 0`"])
    {
        let model = Model::new(bug_finder);
        let project = Project::changed(&model).var("DIFF_REVIEW_API_KEY", "");
        forge.receive(&project);
        forge.job_in(&project, "--depth 1", &[]).exits(2).says(fix);
        forge.state().is_fork = true;
        forge.job(&project, &[]).exits(2).says("from a fork");
    }
}

#[test]
fn a_push_to_the_default_branch_is_reviewed_from_its_old_tip() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let before = project.sh("git checkout -q main && git rev-parse HEAD");
    project.set_cart("bug_one(amount)");
    project.sh("git push -q origin main");
    project.write(
        "../event.json",
        json!({"before": before, "ref": "refs/heads/main", "repository": {"default_branch": "main"}})
            .to_string(),
    );
    project
        .var("GITHUB_ACTIONS", "true")
        .var("GITHUB_EVENT_PATH", "../event.json")
        .expect("changes_requested", &[]);
}

fn on_github(project: Project, event: Value) -> Project {
    project.write("../event.json", event.to_string());
    project
        .var("GITHUB_ACTIONS", "true")
        .var("GITHUB_EVENT_PATH", "../event.json")
}

#[test]
fn the_base_branch_is_used_when_the_event_names_an_older_commit() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let old = project.sh("git rev-parse HEAD");
    project.commit(&[("theirs.py", "bug_theirs(1)\n")]);
    project.sh("git push -q origin HEAD:main");
    project.set_cart("fine(amount)");
    let head = json!({"sha": project.sh("git rev-parse HEAD")});
    let request = json!({"number": 7, "base": {"sha": old, "ref": "main"}, "head": head});
    let report = on_github(project, json!({"pull_request": request})).expect("approved", &[]);
    assert_eq!(files(&report, "reviewed"), ["cart.py"]);
}

#[test]
fn a_merge_queue_passes_with_no_request_and_dependabot_is_told_of_its_secrets() {
    let model = Model::new(bug_finder);
    let project = on_github(Project::changed(&model), json!({"merge_group": {}}));
    project.expect("nothing_to_review", &["post"]);

    let request =
        json!({"number": 7, "user": {"login": "dependabot[bot]"}, "head": {"sha": "HEAD"}});
    let project = on_github(project, json!({"pull_request": request}));
    project
        .var("DIFF_REVIEW_API_KEY", "")
        .run(&[])
        .exits(2)
        .says("Dependabot's secrets");
    assert!(model.asks().is_empty());
}
