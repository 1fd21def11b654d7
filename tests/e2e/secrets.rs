//! Secrets are masked before anything is sent or stored, and adding one stops the push.

use crate::support::*;

/// Put together here, so that this file holds none.
fn token(body: &str) -> String {
    format!("gh{}_{body}", 'p')
}

const BODY: &str = "Zx81Kq0Lm3Np7Rs2Tu9Vw4Yb6Cd5Ef8Gh1Jk";
const KEY_LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";

fn private_key() -> String {
    format!(
        "-----BEGIN {0} KEY-----\n{KEY_LINE}\n{KEY_LINE}\n-----END {0} KEY-----\n",
        "PRIVATE"
    )
}

#[test]
fn nothing_secret_is_sent_shown_or_stored_and_grounding_works_on_masked_text() {
    let model = Model::new(|ask| match ask.turn {
        0 => Answer::Calls(vec![
            ("Read".into(), json!({"file_path": "old.py"})),
            (
                "Read".into(),
                json!({"file_path": "old.py", "offset": 4, "limit": 1}),
            ),
            ("Read".into(), json!({"file_path": ".env"})),
            (
                "Grep".into(),
                json!({"pattern": ".", "output_mode": "content"}),
            ),
            ("Bash".into(), json!({"command": "git show main:.env"})),
            ("Bash".into(), json!({"command": "git diff main...HEAD"})),
        ]),
        _ => {
            let (file, line, text) = ask
                .added_lines()
                .into_iter()
                .find(|(_, _, text)| text.contains("connect"))
                .unwrap();
            submit(vec![finding("nit", &file, line + 3, &text)])
        }
    });
    let old = format!(
        "TOKEN = '{}'\nKEY = '''\n{}'''\n",
        token(BODY),
        private_key()
    );
    let project = Project::with(&[("old.py", &old), (".env", "PIN=PLANTED\n")]).using(&model);
    project.commit(&[
        (
            "old.py",
            &format!("{old}connect('postgres://app:hunter2PLANTED@db/shop')\n"),
        ),
        (".env", "PIN=PLANTED2\n"),
        (".env.example", "PIN=change_me\n"),
    ]);
    let report = project.expect("commented", &["--trace", "../trace"]);
    assert_eq!(
        (&report["findings"][0]["line"], files(&report, "skipped")),
        (&json!(8), vec![".env".to_owned()])
    );
    let everything = model.everything_sent()
        + &report.to_string()
        + &project.sh("cat ../trace .git/diff-review/*/*.json");
    has(&everything, "PIN=change_me");
    for secret in [BODY, &KEY_LINE[20..], "PLANTED"] {
        lacks(&everything, secret);
    }
}

#[test]
fn an_added_token_or_key_blocks_without_a_challenge_and_can_be_dismissed_or_softened() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[
        ("a.py", &format!("import os\nTOKEN = '{}'\n", token(BODY))),
        ("deploy/id_rsa", &private_key()),
    ]);
    let blocked = project
        .push("origin topic")
        .exits(1)
        .says("[blocker] a.py:2")
        .says("[blocker] deploy/id_rsa:2");
    lacks(&blocked.all(), BODY);
    assert!(model.challenges().is_empty());
    project.user_file("secrets: warn");
    project.expect("commented", &[]);
    project.user_file("");
    for found in project.expect("changes_requested", &[])["findings"]
        .as_array()
        .unwrap()
    {
        project.agree(&[
            "dismiss",
            found["id"].as_str().unwrap(),
            "--reason",
            "a test fixture",
        ]);
    }
    project.push("origin topic").exits(0);
    project.commit(&[(
        "a.py",
        &format!(
            "import os\nTOKEN = '{}'\n",
            token(&BODY.replace("Zx81", "Qw72"))
        ),
    )]);
    project.push("origin topic").exits(1);
}

#[test]
fn an_added_token_blocks_even_when_the_model_fails_or_no_file_can_be_sent() {
    let model = Model::new(|_| fails(400));
    for file in ["a.py", ".env"] {
        let project = Project::new(&model);
        project.commit(&[(file, &format!("TOKEN={}\n", token(BODY)))]);
        project.expect("changes_requested", &["--on-error", "warn"]);
    }
}

#[test]
fn a_secret_that_a_later_commit_deletes_blocks_until_the_history_is_rewritten() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[("a.py", &format!("TOKEN = '{}'\n", token(BODY)))]);
    project.push("origin topic").exits(1);
    project.commit(&[("a.py", "TOKEN = load()\n")]);
    lacks(
        &project
            .push("origin topic")
            .exits(1)
            .says("[blocker] a.py:1")
            .says("only hides")
            .says("round 1")
            .all(),
        BODY,
    );
    project.sh("git reset -q --soft main && git commit -qm clean");
    project.push("origin topic").exits(0);
}

#[test]
fn a_value_named_on_the_line_above_is_masked_in_the_diff_and_its_quote_grounds() {
    let model = Model::new(|ask| {
        let (file, line, text) = ask.added_lines().remove(0);
        submit(vec![finding("nit", &file, line, &text)])
    });
    let pod = |value: &str| format!("env:\r\n  - name: DB_PASSWORD\r\n    value: {value}\r\n");
    let project = Project::with(&[("pod.yml", &pod("old4PLANTED"))]).using(&model);
    project.commit(&[("pod.yml", &pod("new4PLANTED"))]);
    let report = project.expect("commented", &[]);
    assert_eq!(report["findings"][0]["line"], 3);
    has(&model.everything_sent(), "value: [masked secret: ");
    lacks(&(model.everything_sent() + &report.to_string()), "PLANTED");
}

#[test]
fn made_up_tokens_and_a_firebase_web_key_are_masked_and_pushed() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    let fakes = format!("'{}'\n'AKIA{}'\n", token(&"a".repeat(36)), "FAKE".repeat(4));
    let firebase = format!(
        "const firebaseConfig = {{\n  apiKey: 'AIza{}',\n}};\n",
        &BODY[1..]
    );
    project.commit(&[("fakes.py", &fakes), ("firebase.js", &firebase)]);
    project.push("origin topic").exits(0);
    has(
        &model.everything_sent(),
        "apiKey: '[masked Google API key: ",
    );
}

#[test]
fn a_secret_that_the_base_holds_can_be_moved_or_copied_but_a_new_one_beside_it_blocks() {
    let model = Model::new(bug_finder);
    let fixture = format!("import os\nKEY = '''\n{}'''\n", private_key());
    let line = format!("TOKEN = '{}'\n", token(BODY));
    let base = [("tests/a.py", fixture.as_str()), ("other/b.py", &line)];
    let project = Project::with(&base).using(&model).hooked();
    project.commit(&[
        ("tests/a.py", "import os\n"),
        ("tests/key.pem", &private_key()),
    ]);
    project.commit(&[("passing.py", &line)]);
    project.commit(&[("passing.py", "pass\n"), ("copy.py", &line)]);
    project.push("origin topic").exits(0);
    // Keys of one kind can start with the same line.
    let other_key = private_key().replacen("Us8cKj", "Qw72Lp", 1);
    project.commit(&[("tests/other.pem", &other_key)]);
    project
        .push("origin topic")
        .exits(1)
        .says("[blocker] tests/other.pem:2");
}

#[test]
fn a_password_in_a_new_env_file_blocks_and_is_neither_sent_nor_shown() {
    let model = Model::new(bug_finder);
    let project = Project::new(&model).hooked();
    project.commit(&[
        (".env", "PORT=8080\nDB_PASSWORD=\n"),
        (".env.example", "DB_PASSWORD=sample-pw1\n"),
    ]);
    project.push("origin topic").exits(0);
    project.commit(&[
        ("api/.env", "DB_HOST=PLANTED\nDB_PASSWORD=hunter2PLANTED\n"),
        ("a.py", "import os\n"),
    ]);
    let blocked = project
        .push("origin topic")
        .exits(1)
        .says("[blocker] api/.env:2");
    lacks(&(blocked.all() + &model.everything_sent()), "PLANTED");
    project.sh("git rm -q api/.env && git commit -qm remove");
    project.push("origin topic").exits(1).says("only hides");
}
