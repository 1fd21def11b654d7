//! `codex-cli` with the real program in `REAL_CODEX`, a made-up login and a scripted ChatGPT.
//! `.ci/codex.sh` runs these with only loopback.

use std::time::Duration;

use crate::support::chatgpt::{self, ChatGpt, LOGIN};
use crate::support::*;

fn project(chatgpt: &ChatGpt) -> Project {
    let project = chatgpt.log_in(Project::with(&[]));
    project.offer(&["sed", "cp", "mv"]);
    project.set_cart("bug_round('$deploy')");
    project.write("../home/.codex/AGENTS.md", "PRIVATE instructions");
    let skill = "---\nname: deploy\ndescription: PRIVATE\n---\nPRIVATE skill\n";
    project.write("../home/skills/deploy/SKILL.md", skill);
    project.write("../home/.agents/README.md", "");
    let link = project.outside("home/.agents/skills");
    std::os::unix::fs::symlink(project.outside("home/skills"), link).unwrap();
    install(&project, ":");
    project.var("DIFF_REVIEW_MODEL", "codex-cli")
}

/// The real program, as another version or an administrator might change it: `change` runs in its home.
pub fn install(project: &Project, change: &str) {
    let real = std::env::var("REAL_CODEX").expect("REAL_CODEX names the program");
    let script = format!(
        "#!/bin/sh\n[ $1 != exec ] || (cd \"$CODEX_HOME\"; echo run >> ~/runs; {change})\n\
         PATH='{}' exec '{real}' \"$@\"\n",
        std::env::var("PATH").unwrap()
    );
    project.script("../bin/codex", &script);
}

fn runs(project: &Project) -> usize {
    project.read("../home/runs").lines().count()
}

fn error(project: &Project, arguments: &[&str]) -> String {
    let error = project.expect("not_reviewed", arguments)["error"].to_string();
    nothing_is_left(project);
    error
}

/// The process and its relay both have the project's folder in their environment.
fn no_process_is_left(project: &Project) {
    let root = project.root.path().to_str().unwrap();
    wait_until("every process has ended", || {
        let mut processes = std::fs::read_dir("/proc").unwrap().flatten();
        !processes.any(|process| {
            let variables = std::fs::read(process.path().join("environ")).unwrap_or_default();
            String::from_utf8_lossy(&variables).contains(root)
        })
    });
}

pub fn nothing_is_left(project: &Project) {
    no_process_is_left(project);
    assert_eq!(project.outside("tmp").read_dir().unwrap().count(), 0);
}

fn read_cart() -> (String, Value) {
    ("Read".to_owned(), json!({"file_path": "cart.py"}))
}

#[test]
#[ignore = "needs the real codex"]
fn it_reviews_blind_and_reports_what_it_used() {
    let chatgpt = ChatGpt::start(|ask| match ask.turn {
        0 if !ask.is_challenge() => Answer::Calls(vec![read_cart()]),
        _ => bug_finder(ask),
    });
    let project = project(&chatgpt).var("CODEX_API_KEY", KEY);
    let report = project.expect("changes_requested", &["--effort", "high"]);
    let asks = chatgpt.asks();
    has(&asks[1].results[0], "def total");
    for ask in &asks {
        assert_eq!(ask.body["reasoning"]["effort"], "high");
        lacks(&ask.body.to_string(), "PRIVATE");
    }
    let usage = &report["usage"];
    assert_eq!(asks.len(), 5);
    assert_eq!(usage["requests"], 5);
    assert_eq!(usage["input_tokens"], 500);
    assert_eq!(usage["cached_input_tokens"], 200);
    assert_eq!(usage["output_tokens"], 50);
    nothing_is_left(&project);
}

#[test]
#[ignore = "needs the real codex"]
fn many_calls_in_a_turn_are_each_answered_in_full() {
    let chatgpt = ChatGpt::start(|ask| match ask.turn {
        0..7 => Answer::Calls(vec![read_cart(); 6]),
        7 => call("Read", json!({"file_path": "long.txt", "limit": 1500})),
        _ => approve(),
    });
    let project = project(&chatgpt);
    project.commit(&[("long.txt", &"a line of text\n".repeat(1500))]);
    project.expect("approved", &[]);
    let results = chatgpt.asks()[8].results.clone();
    assert!(results[..42].iter().all(|it| it.contains("def total")));
    assert_eq!(results[42].matches("a line of text").count(), 1500);
}

#[test]
#[ignore = "needs the real codex"]
fn a_reply_that_is_written_slowly_does_not_use_up_the_last_turns() {
    let chatgpt = ChatGpt::start(|ask| {
        if ask.results.concat().contains("near the limit") {
            return approve();
        }
        let mut reply = chatgpt::write(ask, Answer::Calls(vec![read_cart(); 8]));
        reply.pause = Duration::from_millis(300);
        Answer::Raw(reply)
    });
    let project = project(&chatgpt).var("DIFF_REVIEW_MAX_TURNS", "5");
    project.expect("approved", &["--model", "codex-cli/gpt-5.5"]);
}

#[test]
#[ignore = "needs the real codex"]
fn challengers_that_start_together_renew_the_login_once_and_in_place() {
    let chatgpt = ChatGpt::start(bug_finder);
    let reviewer = Model::new(bug_finder);
    let project = project(&chatgpt).using(&reviewer);
    // More claims than one challenger takes.
    let bugs: String = (0..11).map(|number| format!("bug_{number}()\n")).collect();
    project.commit(&[("a.py", &bugs)]);
    project.expect("changes_requested", &["--challenge-model", "codex-cli"]);
    // The check of its tools, and two challengers.
    assert_eq!(runs(&project), 3);
    assert!(chatgpt.asks().iter().all(Ask::is_challenge));
    let mut requests = chatgpt.server.requests();
    requests.retain(|request| request.path == "/token");
    assert_eq!(requests.len(), 1);

    project.offer(&["grep"]);
    assert_eq!(project.sh("grep -rl second-refresh-token .."), LOGIN);
    nothing_is_left(&project);
}

#[test]
#[ignore = "needs the real codex"]
fn a_pass_is_remembered_until_the_model_the_effort_or_the_program_changes() {
    let chatgpt = ChatGpt::start(|_| approve());
    let project = project(&chatgpt);
    let checks_after = |arguments: &[&str]| {
        project.write("../home/runs", "");
        project.expect("approved", &[arguments, &["--no-cache"]].concat());
        runs(&project) - 1
    };
    assert_eq!(checks_after(&[]), 1);
    assert_eq!(checks_after(&[]), 0);
    assert_eq!(checks_after(&["--model", "codex-cli/gpt-5.5"]), 1);
    assert_eq!(checks_after(&["--model", "codex-cli/gpt-6.3-astra"]), 1);
    assert_eq!(checks_after(&["--effort", "none"]), 1);
    let last = chatgpt.asks().pop().unwrap();
    assert_eq!(last.body["reasoning"]["effort"], "low");
    install(&project, "true");
    assert_eq!(checks_after(&[]), 1);
}

#[test]
#[ignore = "needs the real codex"]
fn another_tool_the_users_instructions_or_a_copied_login_is_refused_every_time() {
    let chatgpt = ChatGpt::start(|_| approve());
    let project = project(&chatgpt);
    let login = project.read(LOGIN);
    for (change, cause) in [
        ("sed -i /^shell_tool/d config.toml", "did not give it ("),
        ("sed -i /^view_image/d config.toml", "(view_image)"),
        ("sed -i /^model_catalog/d config.toml", "did not give it ("),
        ("cp ~/.codex/AGENTS.md .", "not ours (# AGENTS.md"),
        ("sed -i s/SKILL.md/other/ config.toml", "not ours (<skill>"),
        ("cp auth.json copy; mv copy auth.json", "could log you out"),
    ] {
        install(&project, change);
        has(&error(&project, &[]), cause);
        has(&error(&project, &[]), cause);
    }
    assert!(chatgpt.server.requests().is_empty());
    assert_eq!(project.read(LOGIN), login);
}

#[test]
#[ignore = "needs the real codex"]
fn a_tool_that_appears_only_in_the_review_fails_it() {
    let chatgpt = ChatGpt::start(|_| {
        let search = json!({"type": "search", "query": "cart"});
        let approval = json!({"findings": [], "checked": ["the changed code"]});
        Answer::Calls(vec![
            ("web_search".into(), search),
            ("submit_review".into(), approval),
        ])
    });
    let error = error(&project(&chatgpt), &[]);
    has(&error, "used a tool that we did not give it (web_search)");
}

#[test]
#[ignore = "needs the real codex"]
fn each_failure_names_its_cause() {
    let limit = Answer::Error(429, "usage_limit_reached", String::new());
    for (answer, cause) in [
        (limit, "hit your usage limit"),
        (Answer::Overflow, "context window"),
        (Answer::Prose("Fine.".into()), "answered in prose"),
        (Answer::Calls(vec![read_cart()]), "within 5 turns"),
    ] {
        let chatgpt = ChatGpt::start(move |_| answer.clone());
        let project = project(&chatgpt).var("DIFF_REVIEW_MAX_TURNS", "5");
        has(&error(&project, &[]), cause);
    }
    let chatgpt = ChatGpt::start(|_| approve());
    let project = project(&chatgpt);
    project.write(LOGIN, project.read(LOGIN).replace("first", "revoked"));
    has(&error(&project, &[]), "not logged in to ChatGPT");
}

#[test]
#[ignore = "needs the real codex"]
fn it_ends_at_the_timeout_and_when_we_are_killed() {
    let chatgpt = ChatGpt::start(|_| hangs());
    let project = project(&chatgpt);
    let mut child = project.spawn(&[]);
    wait_until("the model is asked", || !chatgpt.asks().is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    project.wait_for_empty_tmp();
    no_process_is_left(&project);
    has(&project.read(LOGIN), "second-refresh-token");
    has(&error(&project, &["--timeout", "4"]), "timed out");
}

#[test]
#[ignore = "needs the real codex"]
fn an_address_that_does_not_apply_is_pointed_out() {
    let chatgpt = ChatGpt::start(|_| approve());
    let project = project(&chatgpt);
    let address = format!("{}/gateway", chatgpt.server.url);
    let review = project.run(&["--base-url", &address]).exits(0);
    review.says("`base_url` does not apply to codex-cli");
    let plain = project.run(&["--no-cache"]).exits(0);
    lacks(&plain.all(), "does not apply");
}

#[test]
#[ignore = "needs the real codex"]
fn doctor_tries_it() {
    let chatgpt = ChatGpt::start(|_| Answer::Calls(vec![read_cart()]));
    let project = project(&chatgpt);
    let doctor = project.run(&["doctor"]).exits(0);
    doctor
        .says(&chatgpt.server.url)
        .says("the model called a tool");
    nothing_is_left(&project);
}
