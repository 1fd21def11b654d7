//! Random histories of two people in two clones, played with real git.
//!
//! Every line of code is unique, and says by its name whether it is a bug. The invariants are
//! checked from the remote's contents, the reports and the model's log, and never from our state.
//! `HISTORIES=200` plays more, `FIRST_HISTORY=7` starts at that seed, and `HISTORY_BINARY` names
//! another build. A failure prints its seed and steps.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::open_blockers::breakable_model;
use crate::support::*;

const STEPS: usize = 30;
const NAMES: [&str; 2] = ["one", "two"];
const FILES: [&str; 3] = ["a.py", "b.py", "c.py"];
const CONTEXT: usize = 3;

struct Person {
    project: Project,
    model: Model,
    is_model_broken: Arc<AtomicBool>,
    /// The new side of each hunk that the model has answered, by file.
    shown: BTreeMap<String, Vec<Vec<String>>>,
    /// The lines that stopped a push, and that nobody has decided on.
    blocked: BTreeSet<String>,
}

/// A line at a ref's tip.
struct Line {
    file: &'static str,
    text: String,
    author: String,
}

struct World {
    random: fastrand::Rng,
    people: [Person; 2],
    /// Whose turn it is.
    turn: usize,
    /// The lines that the remote's main has ever held, and those that were dismissed.
    exempt: BTreeSet<String>,
    names_used: usize,
    steps: Vec<String>,
}

impl Person {
    fn new(name: &str, origin: &Project) -> Self {
        let (model, is_model_broken) = breakable_model();
        let mut project = Project::empty()
            .using(&model)
            .var("DIFF_REVIEW_ON_ERROR", "warn");
        project.binary = std::env::var("HISTORY_BINARY").unwrap_or(project.binary);
        project.sh(&format!(
            "git clone -q '{}' . && git checkout -q -b {name}
             git config user.name {name} && git config user.email {name}@example.com
             echo '* merge=union' > .git/info/attributes",
            origin.outside("remote.git").display()
        ));
        Self {
            project: project.hooked(),
            model,
            is_model_broken,
            shown: BTreeMap::new(),
            blocked: BTreeSet::new(),
        }
    }

    fn note_shown(&mut self, ask: &Ask) {
        let mut file = "";
        for line in ask.texts[0].lines() {
            if let Some(header) = line.strip_prefix("=== ") {
                file = header.split(' ').next().unwrap();
                continue;
            }
            let hunks = self.shown.entry(file.to_owned()).or_default();
            if line.starts_with("@@") {
                hunks.push(Vec::new());
            } else if let Some((_, code)) = line.split_once(' ')
                && let Some(code) = code.strip_prefix(['+', ' '])
            {
                hunks.last_mut().unwrap().push(code.to_owned());
            }
        }
    }

    /// Whether the line at `index` has been shown together with each line that is now near it.
    fn has_seen(&self, lines: &[Line], index: usize) -> bool {
        let file = lines[index].file;
        let near = index.saturating_sub(CONTEXT)..lines.len().min(index + CONTEXT + 1);
        near.filter(|other| lines[*other].file == file)
            .all(|other| {
                let run = &lines[index.min(other)..=index.max(other)];
                let is_run = |shown: &[String]| shown.iter().eq(run.iter().map(|line| &line.text));
                let mut hunks = self.shown.get(file).into_iter().flatten();
                hunks.any(|hunk| hunk.windows(run.len()).any(is_run))
            })
    }
}

impl World {
    fn person(&self) -> &Person {
        &self.people[self.turn]
    }

    fn git(&self, script: &str) -> String {
        self.person().project.sh(script)
    }

    /// Each step has its own second, as a person's would.
    fn step_sh(&mut self, script: &str) -> Run {
        self.steps.push(format!("{}: {script}", NAMES[self.turn]));
        let date = format!("@{} +0000", 1_800_000_000 + self.steps.len());
        let dates = format!("export GIT_AUTHOR_DATE='{date}' GIT_COMMITTER_DATE='{date}'");
        self.person().project.try_sh(&format!("{dates}\n{script}"))
    }

    fn new_name(&mut self, kind: &str) -> String {
        self.names_used += 1;
        format!("{kind}_{}", self.names_used)
    }

    fn any_ref(&mut self, prefixes: &str) -> String {
        let listing = self.git(&format!(
            "git for-each-ref --format='%(refname:lstrip=2)' {prefixes}"
        ));
        // Local main stays where it was cloned.
        let names = listing
            .lines()
            .filter(|it| *it != "main" && !it.ends_with("/HEAD"));
        self.random
            .choice(Vec::from_iter(names))
            .unwrap()
            .to_owned()
    }

    fn step(&mut self) {
        if self.random.u8(..4) == 0 {
            self.turn = 1 - self.turn;
            self.step_sh("git fetch -q");
        }
        let other = self.any_ref("refs/heads refs/remotes");
        let script = match self.random.u8(..26) {
            0..=5 => self.edit("git commit -qam work"),
            6 => self.edit("git commit -qa --amend --no-edit"),
            7 | 8 => format!("git rebase -q {other} || git rebase --abort"),
            9 => format!("git cherry-pick {other} || git reset -q --hard"),
            10 => "git rev-parse -q --verify HEAD~1 && git revert --no-edit HEAD || git reset -q --hard".to_owned(),
            11 | 12 => format!("git merge -q --no-edit {other} || git merge --abort"),
            13 => {
                self.step_sh(&format!("git merge -q --no-commit {other} || git merge --abort"));
                self.edit("git commit -qam resolved")
            }
            14 => format!("git reset -q --hard {other}"),
            15 | 16 => format!("git checkout -q --no-track -b {} {other}", self.new_name("branch")),
            17 => format!("git push -q --no-verify origin {}", self.refspecs()),
            _ => return self.push(),
        };
        self.step_sh(&script);
    }

    /// Adds a line to a file or takes one out, and returns the script that commits it.
    fn edit(&mut self, commit: &str) -> String {
        // An amended first commit would start an unrelated history.
        if commit.contains("--amend") && self.git("git rev-list --count HEAD") == "1" {
            return "true".to_owned();
        }
        let file = self.random.choice(FILES).unwrap();
        let content = self.person().project.read(file);
        let mut lines: Vec<_> = content.lines().map(str::to_owned).collect();
        let bug = lines.iter().position(|line| line.starts_with("bug_"));
        let done = match (self.random.u8(..4), bug) {
            (0 | 1, Some(bug)) => format!("removed {}", lines.remove(bug)),
            (choice, _) => {
                let line = self.new_name(if choice == 2 { "bug" } else { "fine" }) + "()";
                let at = self.random.usize(..=lines.len());
                lines.insert(at, line.clone());
                format!("added {line} at {at}")
            }
        };
        self.person().project.write(file, lines.join("\n") + "\n");
        format!("{commit} # {file}: {done}")
    }

    fn refspecs(&mut self) -> String {
        let other = self.any_ref("refs/heads");
        match self.random.u8(..8) {
            0 => "HEAD:main".to_owned(),
            1 => format!("HEAD:refs/tags/{}", self.new_name("tag")),
            2 => format!("+HEAD {other}:refs/tags/{}", self.new_name("tag")),
            3 => format!("+HEAD +{other}"),
            4 => format!("+HEAD:refs/heads/{}", NAMES[1 - self.turn]),
            _ => "+HEAD".to_owned(),
        }
    }

    fn remote_refs(&self) -> BTreeMap<String, String> {
        let listing = self.git("git ls-remote --refs origin");
        let pairs = listing.lines().map(|line| line.split_once('\t').unwrap());
        pairs
            .map(|(id, name)| (name.to_owned(), id.to_owned()))
            .collect()
    }

    fn lines_at(&self, commit: &str) -> Vec<Line> {
        let mut lines = Vec::new();
        for file in FILES {
            let blame = self.git(&format!(
                "git blame --line-porcelain {commit} -- {file} || true"
            ));
            let mut author = "";
            for line in blame.lines() {
                author = line.strip_prefix("author ").unwrap_or(author);
                if let Some(text) = line.strip_prefix('\t') {
                    lines.push(Line {
                        file,
                        text: text.to_owned(),
                        author: author.to_owned(),
                    });
                }
            }
        }
        lines
    }

    fn texts_at(&self, commit: &str) -> BTreeSet<String> {
        let code = self.git(&format!("git grep -h '' {commit} || true"));
        code.lines().map(str::to_owned).collect()
    }

    fn push(&mut self) {
        self.step_sh("git fetch -q");
        let before = self.remote_refs();
        let ever_on_main = self.git("git log -p -m --format= origin/main");
        let added = ever_on_main
            .lines()
            .filter_map(|line| line.strip_prefix('+'));
        self.exempt.extend(added.map(str::to_owned));

        let is_broken = self.random.u8(..5) == 0;
        self.person()
            .is_model_broken
            .store(is_broken, Ordering::SeqCst);
        let asked = self.person().model.reviews().len();
        let script = format!(
            "DIFF_REVIEW_FORMAT=json git push origin {}",
            self.refspecs()
        );
        let run = self.step_sh(&script);
        let stream = serde_json::Deserializer::from_str(&run.stdout).into_iter();
        let reports: Vec<Value> = stream.map(Result::unwrap).collect();
        let verdicts: Vec<_> = reports.iter().map(|it| it["verdict"].to_string()).collect();
        self.steps.push(format!(
            "# model broken: {is_broken}, exit {}, {verdicts:?}",
            run.code
        ));
        assert!(
            is_broken || !verdicts.concat().contains("not_reviewed"),
            "{}",
            run.all()
        );
        if !is_broken {
            for ask in &self.person().model.reviews()[asked..] {
                self.people[self.turn].note_shown(ask);
            }
        }

        for (name, tip) in self.remote_refs() {
            let old_tip = before.get(&name);
            if old_tip != Some(&tip) {
                self.check_ref(&name, &tip, old_tip, &before["refs/heads/main"], &reports);
            }
        }
        for report in &reports {
            self.answer(report);
        }
    }

    fn check_ref(
        &self,
        name: &str,
        tip: &str,
        old_tip: Option<&String>,
        main: &str,
        reports: &[Value],
    ) {
        let person = self.person();
        let was_there = old_tip.map(|it| self.texts_at(it)).unwrap_or_default();
        let authors = self.git(&format!("git log --topo-order --format=%an {main}..{tip}"));
        let is_colleagues_branch = authors.lines().any(|it| it != NAMES[self.turn]);
        let lines = self.lines_at(tip);
        for (index, Line { file, text, author }) in lines.iter().enumerate() {
            if author != NAMES[self.turn] || self.exempt.contains(text) {
                continue;
            }
            let is_new_here = !was_there.contains(text);
            assert!(
                !(is_new_here && person.blocked.contains(text)),
                "the blocked {text} reached {name}"
            );

            // On a colleague's branch, the range starts above what they have built on.
            if !name.starts_with("refs/heads/") || (is_colleagues_branch && !is_new_here) {
                continue;
            }
            let mut of_tip = reports.iter().filter(|report| report["head"] == tip);
            let is_named_unread = of_tip.any(|it| files(it, "skipped").contains(&file.to_string()));
            assert!(
                is_named_unread || person.has_seen(&lines, index),
                "{text} reached {name} unread"
            );
        }
    }

    /// Notes what a report blocked. Now and then a person decides.
    fn answer(&mut self, report: &Value) {
        assert!(report["round"].as_u64() <= Some(2), "a third round");
        let findings = report["findings"].as_array().unwrap().iter();
        let blockers: Vec<_> = findings.filter(|it| it["blocking"] == true).collect();
        for blocker in &blockers {
            let line = blocker["evidence"][0]["quote"].as_str().unwrap().to_owned();
            let mut arguments = match self.random.u8(..8) {
                0 => vec!["dismiss", blocker["id"].as_str().unwrap()],
                1 | 2 if report["verdict"] == "handed_off" => vec!["reset"],
                _ => Vec::new(),
            };
            self.people[self.turn].blocked.insert(line.clone());
            if arguments.is_empty() {
                continue;
            }
            arguments.extend(["--reason", "known"]);
            self.steps
                .push(format!("diff-review {} # {line}", arguments.join(" ")));
            let decided = self.person().project.on_terminal(&arguments, "y\n");
            if decided.code == 0 && arguments[0] == "dismiss" {
                self.exempt.insert(line);
            }
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.steps.join("\n"));
        }
    }
}

fn number_in(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

#[test]
fn no_line_gets_out_unread_and_no_blocked_line_without_a_decision() {
    let first = number_in("FIRST_HISTORY", 0);
    let start = |file: &str| {
        (0..8)
            .map(|n| format!("{}_{n}()\n", &file[..1]))
            .collect::<String>()
    };
    let [a, b, c] = FILES.map(start);
    for seed in first..first + number_in("HISTORIES", 5) {
        let origin = Project::with(&[("a.py", &a), ("b.py", &b), ("c.py", &c)]);
        let mut world = World {
            random: fastrand::Rng::with_seed(seed),
            people: NAMES.map(|name| Person::new(name, &origin)),
            turn: 0,
            exempt: BTreeSet::new(),
            names_used: 0,
            steps: vec![format!("FIRST_HISTORY={seed} HISTORIES=1")],
        };
        for _ in 0..STEPS {
            world.step();
        }
    }
}
