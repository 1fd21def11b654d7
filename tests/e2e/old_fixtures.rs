//! How the files in `tests/fixtures/v1` and `v2` were made, and the repositories that they belong to.
//!
//! A history is a list of commits and of runs of the old release. Making a fixture does both.
//! Opening one repeats only the commits, and then copies in what the runs stored.

use std::path::{Path, PathBuf};

use crate::support::forge::{Forge, Kind};
use crate::support::*;

pub const VERSIONS: [u32; 2] = [1, 2];
pub const SHIMS: [&str; 4] = ["pre-push", "post-commit", "post-rewrite", "post-merge"];
pub const HOOK: &str = ".git/hooks/pre-push";
/// Stands in the stored shim where the program's path was.
pub const PROGRAM: &str = "@PROGRAM@";
const STATE: &str = ".git/diff-review";
const JOURNAL: &str = "journal.jsonl";
const GUARD: &str = "def check(items):\n    assert len(items) > 0\n";

#[derive(Clone, Copy, Debug)]
pub enum History {
    SpentRound,
    HandOff,
    DismissedFinding,
    DismissedCriterion,
    SignOff,
    Criteria,
    Refutation,
    Approval,
    /// This and the next two exist only from version 2.
    Reset,
    SharedDismissal,
    /// A blocked push, its fix, and a skipped push.
    Pushes,
}

/// Finds each `bug_`, refutes a `bug_guarded`, and calls the second criterion unmet.
pub fn reviewer() -> Model {
    Model::new(|ask| {
        if ask.claim().contains("bug_guarded") {
            return verdict("refuted", &[("guard.py", "assert len(items) > 0")]);
        }
        if ask.is_challenge() || !ask.said().contains("C2: ") {
            return bug_finder(ask);
        }
        let criteria = json!([
            {"id": "C1", "status": "met", "reason": "line 5"},
            {"id": "C2", "status": "unmet", "reason": "no log"},
        ]);
        call(
            "submit_review",
            json!({"findings": [], "checked": ["all"], "criteria": criteria}),
        )
    })
}

pub fn repository(model: &Model) -> Project {
    Project::repeatable(&[("guard.py", GUARD)])
        .using(model)
        .var("DIFF_REVIEW_STATE_SECRET", "the secret")
}

fn fixtures(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/v{version}"))
}

pub fn fixture(version: u32, path: &str) -> String {
    std::fs::read_to_string(fixtures(version).join(path)).unwrap()
}

impl History {
    fn folder(self, version: u32) -> PathBuf {
        let name = match self {
            Self::SpentRound => "spent-round",
            Self::HandOff => "hand-off",
            Self::DismissedFinding => "dismissed-finding",
            Self::DismissedCriterion => "dismissed-criterion",
            Self::SignOff => "sign-off",
            Self::Criteria => "criteria",
            Self::Refutation => "refutation",
            Self::Approval => "approval",
            Self::Reset => "reset",
            Self::SharedDismissal => "shared-dismissal",
            Self::Pushes => "pushes",
        };
        fixtures(version).join(name)
    }

    /// `old` gets each step that only the old release takes.
    fn play(self, project: &Project, old: &dyn Fn(&dyn Fn())) {
        let review = |verdict| old(&|| drop(project.expect(verdict, &[])));
        match self {
            Self::SpentRound => {
                project.set_cart("bug_one(amount)");
                review("changes_requested");
            }
            Self::HandOff => {
                project.commit(&[("a.py", "bug_fixed(1)\n"), ("b.py", "bug_stays(2)\n")]);
                review("changes_requested");
                project.commit(&[("a.py", "fine(1)\n"), ("c.py", "bug_new(3)\n")]);
                review("handed_off");
            }
            Self::DismissedFinding => {
                Self::SpentRound.play(project, old);
                old(&|| {
                    let status = project.status();
                    let id = status["outstanding"][0]["id"].as_str().unwrap();
                    project.agree(&["dismiss", id, "--reason", "checked by hand"]);
                });
            }
            Self::DismissedCriterion => {
                Self::Criteria.play(project, old);
                review("changes_requested");
                old(&|| drop(project.agree(&["dismiss", "C2", "--reason", "later"])));
            }
            Self::SignOff => {
                Self::HandOff.play(project, old);
                old(&|| drop(project.agree(&["signoff", "--reason", "urgent"])));
            }
            Self::Criteria => {
                project.set_cart("amount = round(amount, 2)");
                old(&|| {
                    drop(
                        project
                            .run(&["criteria", "Rounds totals", "Logs totals"])
                            .exits(0),
                    )
                });
            }
            Self::Refutation => {
                project.set_cart("bug_guarded(amount)");
                review("commented");
            }
            Self::Approval => {
                project.set_cart("amount = round(amount, 2)");
                review("approved");
            }
            Self::Reset => {
                Self::HandOff.play(project, old);
                old(&|| drop(project.agree(&["reset", "--reason", "one more try"])));
            }
            Self::SharedDismissal => {
                Self::SpentRound.play(project, old);
                old(&|| {
                    let status = project.status();
                    let id = status["outstanding"][0]["id"].as_str().unwrap();
                    project.agree(&["dismiss", id, "--share", "--reason", "for the team"]);
                });
            }
            Self::Pushes => {
                old(&|| drop(project.run(&["install"]).exits(0)));
                project.set_cart("bug_one(amount)");
                old(&|| drop(project.push("origin topic").exits(1)));
                project.set_cart("amount = round(amount, 2)");
                project.push("origin topic").exits(0);
                project.commit(&[("a.py", "fine(1)\n")]);
                project.sh("DIFF_REVIEW_SKIP=1 git push origin topic");
            }
        }
    }

    /// The repository as the old release left it. No diff-review has run in it.
    pub fn open(self, version: u32, model: &Model) -> Project {
        let project = repository(model);
        self.play(&project, &|_| {});
        copy_state(&self.folder(version), &project.dir.join(STATE));
        project
    }

    /// What the old release's `status`, `stats` or `show` printed at the end, as JSON.
    pub fn old_output(self, version: u32, command: &str) -> Value {
        let path = self.folder(version).join(format!("{command}.json"));
        serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
    }
}

/// Leaves out the lock files, which are empty.
fn copy_state(from: &Path, to: &Path) {
    if from.join(JOURNAL).exists() {
        std::fs::create_dir_all(to).unwrap();
        std::fs::copy(from.join(JOURNAL), to.join(JOURNAL)).unwrap();
    }
    for part in ["branches", "results", "criteria", "reports"] {
        let Ok(entries) = from.join(part).read_dir() else {
            continue;
        };
        std::fs::create_dir_all(to.join(part)).unwrap();
        for entry in entries {
            let entry = entry.unwrap();
            if entry.path().extension().unwrap() != "lock" {
                std::fs::copy(entry.path(), to.join(part).join(entry.file_name())).unwrap();
            }
        }
    }
}

/// The commit of the pull request, which has two blockers.
pub fn commit_request(project: &Project) {
    project.commit(&[("a.py", "bug_dismissed(1)\n"), ("b.py", "bug_stays(2)\n")]);
}

pub fn comments_file(forge: &Forge) -> &'static str {
    if forge.kind == Kind::GitLab {
        "gitlab-comments.json"
    } else {
        "github-comments.json"
    }
}

/// Two clean commits, two with a bug in line 20, their fixes, and two that are too young to mine.
pub fn commit_cases(project: &Project) {
    let start: String = (1..20)
        .map(|number| format!("value_{number} = {number}\n"))
        .collect();
    let commit = |file: &str, last_line: &str, message: &str| {
        project.write(file, format!("{start}{last_line}\n"));
        project.sh(&format!(
            "git add -A && git commit -qm '{message}' && git rev-parse HEAD"
        ))
    };
    commit("clean1.py", "fine(1)", "Add");
    commit("clean2.py", "fine(2)", "Add");
    let first = commit("buggy1.py", "bug_one(1)", "Add");
    commit("buggy2.py", "bug_two(2)", "Add");
    commit("buggy1.py", "mended(1)", &format!("Mend\n\nFixes: {first}"));
    commit("buggy2.py", "mended(2)", "Fix a crash");
    commit("young1.py", "fine(3)", "Add");
    commit("young2.py", "fine(4)", "Add");
}

#[test]
#[ignore = "rewrites the fixtures of OLD_VERSION, with OLD_BINARY: a build of cbd492f for 1, of e77f4e2 for 2"]
fn make() {
    let version: u32 = std::env::var("OLD_VERSION").unwrap().parse().unwrap();
    let binary = std::env::var("OLD_BINARY").unwrap();
    let folder = fixtures(version);
    let model = reviewer();
    let old_project = || Project {
        binary: binary.clone(),
        ..repository(&model)
    };
    let save = |path: &str, text: &str| std::fs::write(folder.join(path), text).unwrap();
    if folder.exists() {
        std::fs::remove_dir_all(&folder).unwrap();
    }

    let mut histories = vec![
        History::SpentRound,
        History::HandOff,
        History::DismissedFinding,
        History::DismissedCriterion,
        History::SignOff,
        History::Criteria,
        History::Refutation,
        History::Approval,
    ];
    let mut commands = vec!["status"];
    if version > 1 {
        histories.extend([History::Reset, History::SharedDismissal, History::Pushes]);
        commands.extend(["stats", "show"]);
    }
    for history in histories {
        let project = old_project();
        history.play(&project, &|step| step());
        let folder = history.folder(version);
        copy_state(&project.dir.join(STATE), &folder);
        for command in &commands {
            let printed = project.run(&[command, "--format", "json"]);
            if printed.code == 0 {
                std::fs::write(folder.join(format!("{command}.json")), printed.stdout).unwrap();
            }
        }
        if matches!(history, History::SharedDismissal) {
            save("dismissed.yml", &project.read(".diff-review/dismissed.yml"));
        }
    }

    for forge in Forge::both() {
        let project = old_project();
        commit_request(&project);
        forge.receive(&project);
        let report = forge
            .job(&project, &["post", "--format", "json"])
            .exits(1)
            .json();
        let id = report["findings"][0]["id"].as_str().unwrap();
        forge.state().comment(
            "maintainer",
            &format!("/diff-review dismiss {id} not reachable"),
        );
        forge.job(&project, &["post"]).exits(1);
        save(
            comments_file(&forge),
            &format!("{:#}\n", json!(forge.state().comments)),
        );
    }

    let project = old_project();
    commit_cases(&project);
    project
        .run(&["eval", "mine", "--out", "../cases.json"])
        .exits(0);
    save("cases.json", &project.read("../cases.json"));

    let project = old_project().hooked();
    let mut shims = &SHIMS[..1];
    if version > 1 {
        project.run(&["install", "--ahead"]).exits(0);
        shims = &SHIMS;
    }
    for name in shims {
        let shim = project.read(format!(".git/hooks/{name}"));
        has(&shim, &binary);
        save(name, &shim.replace(&binary, PROGRAM));
    }
}
