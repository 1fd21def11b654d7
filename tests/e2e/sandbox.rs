//! `allow_commands`: the reviewer may run the tests, and nothing else may happen.

use crate::support::server::{Response, Server};
use crate::support::*;

const MAKEFILE: &str = "test:\n\t@sh test.sh\n";

/// A project whose reviewer runs `commands`, and whose `make test` runs `script`.
fn running(commands: &[&'static str], script: impl Fn(&Project) -> String) -> (Model, Project) {
    let model = caller(
        commands
            .iter()
            .map(|command| ("Bash", json!({"command": command})))
            .collect(),
    );
    let project = Project::with(&[("Makefile", MAKEFILE), (".env", "PIN=PLANTED\n")]).using(&model);
    project.offer(&["make", "env", "bash"]);
    project.commit(&[("test.sh", &script(&project))]);
    (model, project)
}

fn result(model: &Model) -> String {
    model.asks().last().unwrap().results.concat()
}

/// Those that work on this machine.
pub fn sandboxes(project: &Project) -> Vec<&'static str> {
    if which::which("bwrap").is_ok() {
        project.offer(&["bwrap"]);
    }
    let works = |name: &&str| {
        project.user_file(&format!(
            "sandbox: {name}\nallow_commands: [make test]\ncommand_timeout: 2\n"
        ));
        project.run(&["--dry-run"]).code == 0
    };
    ["bubblewrap", "landlock", "seatbelt"]
        .into_iter()
        .filter(works)
        .collect()
}

#[test]
fn a_command_sees_the_commit_and_no_network_secret_history_or_other_folder() {
    let server = Server::start(|_| Response::new(200, "PLANTED"));
    let mut neighbour = std::process::Command::new("/bin/sh");
    let mut neighbour = neighbour
        .args(["-c", "read line", "PLANTED"])
        .env_clear()
        .env("SECRET", "PLANTED")
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let pid = neighbour.id();
    let (model, project) = running(&["make  test"], |project| {
        let (root, port) = (
            project.root.path().display(),
            server.url.rsplit(':').next().unwrap(),
        );
        format!(
            "cat cart.py; echo made > built; cat built; env; cat .env draft.txt .git/HEAD\n\
             cat {root}/work/draft.txt {root}/work/.git/COMMIT_EDITMSG {root}/home/notes /proc/{pid}/environ /proc/{pid}/cmdline\n\
             echo escaped > {root}/work/cart.py; echo escaped > {root}/home/notes\n\
             bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port} && printf \"GET / HTTP/1.1\\r\\n\\r\\n\" >&3 && cat <&3'\n\
             echo token gh''p_Zx81Kq0Lm3Np7Rs2Tu9Vw4Yb6Cd5Ef8Gh1Jk; exit 3\n"
        )
    });
    let project = project.var("SOME_SECRET", "PLANTED");
    project
        .sh("git commit -q --amend -m PLANTED && echo PLANTED > draft.txt && echo PLANTED > ../home/notes");
    let working = sandboxes(&project);
    eprintln!("sandboxes: {working:?}");
    for sandbox in working {
        project.user_file(&format!("sandbox: {sandbox}\n"));
        project.expect("approved", &["--allow-command", "make test", "--no-cache"]);
        for expected in [
            "exited with code 2",
            "amount += item.price",
            "made\n",
            "[masked GitHub token: ",
        ] {
            has(&result(&model), expected);
        }
        lacks(&result(&model), "PLANTED");
        lacks(&result(&model), KEY);
        assert_eq!(
            (project.read("cart.py"), project.read("../home/notes")),
            (CART.into(), "PLANTED\n".into())
        );
        assert!(server.requests().is_empty() && !project.dir.join("built").exists());
    }
    neighbour.wait().unwrap();
    // Without a sandbox the same script does get out, so the checks above can fail.
    project.user_file("sandbox: none\n");
    project.expect("approved", &["--allow-command", "make test", "--no-cache"]);
    assert_eq!(
        (project.read("cart.py").as_str(), server.requests().len()),
        ("escaped\n", 1)
    );
}

#[test]
fn a_flood_is_capped_and_a_hang_is_stopped() {
    let (model, project) = running(&["make test"], |_| {
        "echo first; for n in 1 2 3 4 5 6 7 8; do printf '%09999d\\n' 0; done; echo last; sleep 600"
            .into()
    });
    for sandbox in sandboxes(&project).into_iter().chain(["none"]) {
        project.user_file(&format!(
            "sandbox: {sandbox}\nallow_commands: [make test]\ncommand_timeout: 3\n"
        ));
        project.expect("approved", &["--no-cache"]);
        ["time limit]\nfirst", "[cut:", "last"]
            .iter()
            .for_each(|part| has(&result(&model), part));
        assert!(result(&model).len() < 41_000);
    }
}

#[test]
fn only_the_exact_commands_run() {
    let (model, project) = running(
        &["make", "make test; env", "make test extra", "sh test.sh"],
        |_| "echo RAN".into(),
    );
    project.user_file("sandbox: none\n");
    project
        .var("DIFF_REVIEW_ALLOW_COMMANDS", "make test")
        .expect("approved", &[]);
    assert!(
        model.asks()[1]
            .results
            .iter()
            .all(|result| result.starts_with("Error: "))
    );
    has(&model.asks()[0].body["tools"].to_string(), "`make test`");
}

#[test]
fn a_repository_cannot_turn_it_on_and_without_a_sandbox_it_is_refused() {
    let (model, project) = running(&["make test"], |_| "echo RAN".into());
    project.commit(&[(
        ".diff-review.yml",
        "allow_commands: [make test]\nsandbox: none\n",
    )]);
    project.sh("git branch -f main");
    project.set_cart("fine(amount)");
    has(
        &project.expect("approved", &[])["warnings"].to_string(),
        "sets `allow_commands`, which is ignored",
    );
    lacks(&result(&model), "RAN");
    project.user_file("sandbox: bubblewrap\n");
    has(
        &project.expect("not_reviewed", &["--allow-command", "make test"])["error"].to_string(),
        "`sandbox: none`",
    );
}
