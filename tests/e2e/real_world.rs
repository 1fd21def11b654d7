//! Slow and busy models, bare machines, and repositories that are not tidy.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::support::*;

fn lines(count: usize) -> String {
    (0..count).map(|n| format!("value_{n} = {n}\n")).collect()
}

fn entry<'r>(report: &'r Value, path: &str) -> &'r Value {
    report["files"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["path"] == path)
        .unwrap()
}

#[test]
fn a_slow_reader_submits_in_time_and_a_run_with_more_time_does_it_in_full() {
    let model = Model::new(|ask| {
        if ask.said().contains("Call submit_review now") || ask.turn == 8 {
            return approve();
        }
        std::thread::sleep(Duration::from_millis(500));
        call("Glob", json!({"pattern": "*"}))
    });
    let project = Project::changed(&model);
    for _ in 0..2 {
        has(
            &project.expect("approved", &["--timeout", "4"])["warnings"].to_string(),
            "hurried",
        );
    }
    assert_eq!(model.reviews().len(), 1);
    assert_eq!(project.expect("approved", &[])["warnings"], json!([]));
    assert_eq!(model.reviews().len(), 2);
}

#[test]
fn a_rate_limit_is_waited_out_past_the_retries_and_says_so() {
    let asked = AtomicUsize::new(0);
    let model = Model::new(move |_| match asked.fetch_add(1, Ordering::SeqCst) {
        0 | 2 => fails(429),
        1 => fails(529),
        _ => approve(),
    });
    let project = Project::changed(&model).var("DIFF_REVIEW_RETRIES", "1");
    project
        .run(&[])
        .exits(0)
        .says("HTTP 429")
        .says("retrying in");
}

#[test]
fn the_fallback_model_answers_only_when_it_is_set_and_is_named() {
    let spent = Answer::Error(
        400,
        "invalid_request_error",
        "Your credit balance is too low".into(),
    );
    for failure in [spent, Answer::Refusal, fails(529)] {
        let model = Model::new(move |ask| match ask.model.contains("opus") {
            true => approve(),
            false => failure.clone(),
        });
        let project = Project::changed(&model);
        project.expect("not_reviewed", &["--timeout", "2"]);
        let project = project.var("DIFF_REVIEW_FALLBACK_MODEL", "anthropic/opus");
        for _ in 0..2 {
            let report = project.expect("approved", &["--timeout", "8"]);
            has(
                &report["warnings"].to_string(),
                "claude-opus-5-6 answered in place of",
            );
        }
    }
}

#[test]
fn every_protocol_streams() {
    for protocol in PROTOCOLS {
        let model = Model::start(protocol, |_| approve());
        Project::changed(&model).expect("approved", &[]);
        assert_eq!(model.asks()[0].body["stream"], true);
    }
}

#[test]
fn a_key_that_needs_a_workspace_is_told_so_and_the_header_is_sent() {
    let said =
        "This API key is not scoped to a workspace; include the anthropic-workspace-id header";
    let model = Model::new(move |_| Answer::Error(400, "invalid_request_error", said.into()));
    let project = Project::changed(&model).var(
        "ANTHROPIC_CUSTOM_HEADERS",
        "anthropic-workspace-id: wrkspc_1",
    );
    project
        .run(&[])
        .exits(2)
        .says("set ANTHROPIC_CUSTOM_HEADERS");
    assert_eq!(
        model.server.requests()[0].header("anthropic-workspace-id"),
        "wrkspc_1"
    );
}

#[test]
fn a_key_that_is_merely_found_does_not_bypass_the_users_gateway() {
    let project = Project::with(&[]).var("ANTHROPIC_API_KEY", KEY);
    project.commit(&[("a.py", "a = 1\n")]);
    let settings = r#"{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}"#;
    project.write("../home/.claude/settings.json", settings);
    project.run(&["--dry-run"]).exits(2).says("would bypass");

    // Off the PATH, as for a git client with a window.
    project.script("../home/.local/bin/claude", "#!/bin/sh\n");
    project
        .run(&["--dry-run"])
        .exits(0)
        .says("To claude-cli/sonnet at http://127.0.0.1:9");
}

#[test]
fn an_mcp_client_that_asks_for_progress_gets_it() {
    let model = Model::new(bug_finder);
    let project = Project::changed(&model);
    let params = json!({"name": "review", "_meta": {"progressToken": "t1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let run = project.feed(
        project.command(&project.binary).arg("mcp"),
        &format!("{request}\n"),
    );
    run.says(r#""method":"notifications/progress","params":{"progressToken":"t1""#)
        .says("approved");
}

#[test]
fn a_submodule_and_the_unshown_parts_of_files_are_not_called_reviewed() {
    let model = Model::new(bug_finder);
    let project = Project::with(&[("old.py", &lines(70))]).using(&model);
    project.write("long.py", format!("x = [{}]\n", "1, ".repeat(3000)));
    project.sh("git rm -q old.py && git add long.py");
    project.sh(
        "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib && git commit -qm x",
    );
    let report = project.expect("approved", &[]);
    assert_eq!(files(&report, "skipped"), ["lib"]);
    has(
        &entry(&report, "long.py")["left_out"].to_string(),
        "past byte 8000",
    );
    project
        .run(&[])
        .says("old.py (deleted; its lines past line 60)");
}

#[test]
fn a_file_is_decoded_as_its_attribute_says() {
    let model = caller(vec![("Read", json!({"file_path": "a.c"}))]);
    let project = Project::with(&[(".gitattributes", "*.c encoding=GBK\n")]).using(&model);
    project.write("a.c", b"puts(\"\xd6\xd0\xce\xc4\");\n");
    project.commit(&[]);
    project.expect("approved", &[]);
    has(&model.asks()[0].said(), "中文");
    has(&model.asks()[1].results[0], "中文");
}

#[test]
fn a_notebook_is_its_sources_on_their_own_lines() {
    let notebook = |code: &str, plots: usize| {
        let outputs = vec![json!({"data": {"image/png": "iVBOR".repeat(500)}}); plots];
        let cell =
            |code: &str| json!({"execution_count": plots, "outputs": outputs, "source": [code]});
        format!("{:#}\n", json!({"cells": [cell("load()"), cell(code)]}))
    };
    let model = Model::new(bug_finder);
    let project = Project::with(&[("a.ipynb", &notebook("fine()", 1))]).using(&model);
    project.commit(&[("a.ipynb", &notebook("fine()", 20))]);
    project.expect("nothing_to_review", &[]);

    let text = notebook("bug_one()", 20);
    project.commit(&[("a.ipynb", &text)]);
    let report = project.expect("changes_requested", &[]);
    let line = text.lines().position(|it| it.contains("bug_one")).unwrap() + 1;
    assert_eq!(report["findings"][0]["line"], line);
    assert_eq!(entry(&report, "a.ipynb")["left_out"], "its outputs");
    lacks(&model.everything_sent(), "iVBOR");
    assert!(model.asks()[0].said().len() < 500);
}

#[test]
fn a_change_of_line_ends_is_one_remark_beside_the_real_edit() {
    let model = Model::new(bug_finder);
    let project = Project::with(&[("a.py", &lines(2000))]).using(&model);
    project.commit(&[(
        "a.py",
        &lines(2000)
            .replace("= 700\n", "= 7\n")
            .replace('\n', "\r\n"),
    )]);
    project.expect("approved", &[]);
    assert_eq!(model.asks()[0].added_lines().len(), 1);
    has(&model.asks()[0].said(), "LF to CRLF");
}

#[test]
fn over_a_thousand_files_that_move_with_an_edit_are_renames() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model);
    let code = |n: usize| lines(9).replace("value", &format!("v{n}"));
    (0..1100).for_each(|n| project.write(&format!("old/p{n}/index.py"), code(n)));
    project.sh("git add -A && git commit -qm all && git mv old new");
    (0..1100).for_each(|n| project.write(&format!("new/p{n}/index.py"), code(n) + "more()\n"));
    project.commit(&[]);
    let run = project.run(&["HEAD", "--dry-run"]).exits(0);
    assert_eq!(run.stdout.matches("(renamed from old/").count(), 1100);
}

#[test]
fn a_remark_about_other_generated_files_hides_nothing() {
    let model = Model::new(bug_finder);
    let header = "# The files in out/ are generated. DO NOT EDIT them.\n";
    let project = Project::with(&[("Makefile", header)]).using(&model);
    project.commit(&[("Makefile", &format!("{header}bug_one:\n"))]);
    project.expect("changes_requested", &[]);
}
