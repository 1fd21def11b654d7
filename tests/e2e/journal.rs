//! The journal: what it records, and that it opens after damage, races and an upgrade.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use crate::old_fixtures::{History, reviewer};
use crate::own_work::{TOKEN_BODY, token_line};
use crate::support::*;

const JOURNAL: &str = ".git/diff-review/journal.jsonl";

fn events(project: &Project) -> Vec<Value> {
    let mut events = Vec::new();
    for line in project.read(JOURNAL).lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        assert!(event["version"].is_u64(), "no version in {line}");
        events.push(event);
    }
    events
}

/// The numbers, at any depth, of the fields whose name has `word`.
fn numbers(value: &Value, word: &str) -> Vec<f64> {
    let mut found = Vec::new();
    for (name, field) in value.as_object().into_iter().flatten() {
        if name.contains(word) {
            found.extend(field.as_f64());
        }
        found.extend(numbers(field, word));
    }
    for item in value.as_array().into_iter().flatten() {
        found.extend(numbers(item, word));
    }
    found
}

fn version_1_files(project: &Project) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for folder in ["branches", "results"] {
        let folder = project.dir.join(".git/diff-review").join(folder);
        for entry in folder.read_dir().into_iter().flatten() {
            let path = entry.unwrap().path();
            files.insert(path.clone(), std::fs::read(path).unwrap());
        }
    }
    files
}

#[test]
fn a_review_is_recorded_with_its_model_tokens_and_cost() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let usage = &project.expect("approved", &[])["usage"];
    let recorded = json!(events(&project));
    has(&recorded.to_string(), "claude-sonnet-5-6");
    let tokens = usage["output_tokens"].as_f64().unwrap();
    assert!(numbers(&recorded, "output").contains(&tokens), "{recorded}");
    let cost = usage["cost_usd"].as_f64().unwrap();
    let costs = numbers(&recorded, "cost");
    assert!(
        costs.iter().any(|it| (it - cost).abs() < 1e-6),
        "{recorded}"
    );

    let before = project.read(JOURNAL);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    let after = project.read(JOURNAL);
    assert!(after.starts_with(&before) && after.len() > before.len());
}

#[test]
fn each_skipped_push_is_recorded() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model).hooked();
    let skips = || {
        let events = events(&project);
        let texts = events.iter().map(|event| event.to_string().to_lowercase());
        texts.filter(|text| text.contains("skip")).count()
    };
    project.sh("DIFF_REVIEW_SKIP=1 git push origin topic");
    assert_eq!(skips(), 1);
    project.user_file("skip_branches: [draft]");
    project.push("origin topic:draft").exits(0);
    assert_eq!(skips(), 2);
    assert!(model.asks().is_empty());
}

#[test]
fn the_journal_holds_no_secret() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", &token_line())]);
    project.push("origin topic").exits(1);
    let status = project.status();
    let id = status["outstanding"][0]["id"].as_str().unwrap();
    project.agree(&["dismiss", id, "--reason", "a fixture"]);
    project.push("origin topic").exits(0);
    let recorded = json!(events(&project)).to_string();
    has(&recorded, "a fixture");
    lacks(&recorded, TOKEN_BODY);
    lacks(&recorded, KEY);
}

#[test]
fn a_torn_last_line_loses_nothing_else() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    project.set_cart("bug_one(amount)");
    project.expect("changes_requested", &[]);
    let status = project.status();
    let whole = project.read(JOURNAL);
    let last = whole.lines().last().unwrap();
    project.write(JOURNAL, format!("{whole}{}", &last[..last.len() / 2]));
    assert_eq!(project.status(), status);

    // The next event must not be glued to the torn one.
    project.set_cart("bug_two(amount)");
    project.expect("handed_off", &[]);
    assert_eq!(project.status()["round"], 2);
    assert!(project.read(JOURNAL).starts_with(&whole));
}

#[test]
fn worktrees_that_write_at_once_lose_no_round() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let folders = ["../one", "../two", "../three"];
    for folder in folders {
        project.sh(&format!("git worktree add -q {folder}"));
    }
    for (round, code) in [(1, 1), (2, 3)] {
        for (number, folder) in folders.iter().enumerate() {
            project.sh(&format!(
                "cd {folder} && echo 'bug_{number}({round})' > file_{number}.py
                 git add -A && git commit -q -m work"
            ));
        }
        for child in folders.map(|folder| project.spawn(&["-C", folder])) {
            Run::of(&child.wait_with_output().unwrap()).exits(code);
        }
        for folder in folders {
            let status = project.run(&["status", "-C", folder, "--format", "json"]);
            assert_eq!(status.exits(0).json()["round"], round, "{folder}");
        }
    }
    assert!(events(&project).len() >= 6);
}

#[test]
fn the_migration_leaves_the_old_files_byte_for_byte() {
    for (history, verdict) in [
        (History::SpentRound, "changes_requested"),
        (History::HandOff, "handed_off"),
        (History::DismissedFinding, "commented"),
        (History::SignOff, "signed_off"),
        (History::Refutation, "commented"),
        (History::Approval, "approved"),
    ] {
        let model = reviewer();
        let project = history.open(1, &model);
        let old_files = version_1_files(&project);
        project.expect(verdict, &[]);
        assert!(!events(&project).is_empty(), "{history:?}");
        // A hand-off page is output, which each run writes anew.
        let is_page = |path: &std::path::Path| path.extension().is_some_and(|it| it == "md");
        for (path, content) in old_files.into_iter().filter(|(path, _)| !is_page(path)) {
            let is_kept = std::fs::read(&path).is_ok_and(|now| now == content);
            assert!(is_kept, "{history:?}: {} changed", path.display());
        }
    }
}

#[test]
fn a_kill_during_the_migration_leaves_each_round_and_decision_once() {
    const KILLS: u32 = 12;
    for history in [
        History::SpentRound,
        History::HandOff,
        History::DismissedFinding,
        History::SignOff,
    ] {
        let model = reviewer();
        let project = history.open(1, &model);
        let old_files = version_1_files(&project);
        let old_status = history.old_output(1, "status");
        // The kills are spread over one whole run, however fast the machine is.
        let start = Instant::now();
        project.status();
        let whole_run = start.elapsed();
        for kill in 0..KILLS {
            std::fs::remove_dir_all(project.dir.join(".git/diff-review")).unwrap();
            for (path, content) in &old_files {
                project.write(path.to_str().unwrap(), content);
            }
            let mut child = project.spawn(&["status"]);
            std::thread::sleep(whole_run * kill / KILLS);
            child.kill().unwrap();
            child.wait().unwrap();
            let status = project.status();
            assert_eq!(status["round"], old_status["round"], "{history:?}");
            for list in ["decisions", "outstanding"] {
                let length = |status: &Value| status[list].as_array().unwrap().len();
                assert_eq!(length(&status), length(&old_status), "{history:?} {list}");
            }
        }
    }
}
