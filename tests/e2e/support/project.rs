//! A repository with a remote, in an environment that holds nothing of this machine's.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

use super::model::{KEY, Model};
use super::server::{Response, Server};

pub const BINARY: &str = env!("CARGO_BIN_EXE_diff-review");
pub const CART: &str = "def total(items):\n    amount = 0\n    for item in items:\n        amount += item.price\n    return amount\n";
/// Stands where detection would look for a real Ollama.
static NO_OLLAMA: LazyLock<Server> = LazyLock::new(|| Server::start(|_| Response::new(404, "")));

pub struct Project {
    pub root: tempfile::TempDir,
    pub dir: PathBuf,
    pub env: BTreeMap<String, String>,
    /// The diff-review that is run.
    pub binary: String,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(output: &Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        super::has(&self.all(), part);
        self
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {}", self.all()))
    }
}

impl Project {
    /// A folder that is no repository yet.
    pub fn empty() -> Self {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(name).to_str().unwrap().to_owned();
        for folder in ["home", "bin", "work", "tmp"] {
            std::fs::create_dir(path(folder)).unwrap();
        }
        let settings = "[user]\nname = Test Author\nemail = author@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n\
                        [maintenance]\nauto = false\n[protocol \"file\"]\nallow = always\n";
        std::fs::write(path("home/.gitconfig"), settings).unwrap();
        let env = [
            ("HOME", path("home")),
            ("PATH", path("bin")),
            ("TMPDIR", path("tmp")),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("OLLAMA_HOST", NO_OLLAMA.url.clone()),
        ];
        let project = Self {
            dir: path("work").into(),
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
            binary: BINARY.to_owned(),
            root,
        };
        project.offer(&["git", "sh", "cat", "sleep"]);
        project
    }

    /// `main` holds `files` and is pushed; `topic` is checked out.
    pub fn with(files: &[(&str, &str)]) -> Self {
        Self::empty().holding(files)
    }

    /// Like `with`, but git's clock stands still, so the same steps give the same commits and reflog.
    pub fn repeatable(files: &[(&str, &str)]) -> Self {
        let date = "2026-01-01T00:00:00Z";
        Self::empty()
            .var("GIT_AUTHOR_DATE", date)
            .var("GIT_COMMITTER_DATE", date)
            .holding(files)
    }

    fn holding(self, files: &[(&str, &str)]) -> Self {
        self.sh("git init -q . && git init -q --bare ../remote.git && git remote add origin ../remote.git");
        self.commit(&[&[("cart.py", CART)], files].concat());
        self.sh("git push -q -u origin main && git checkout -q -b topic");
        self
    }

    pub fn new(model: &Model) -> Self {
        Self::with(&[]).using(model)
    }

    /// With one harmless commit on `topic`.
    pub fn changed(model: &Model) -> Self {
        let project = Self::new(model);
        project.set_cart("amount = round(amount, 2)");
        project
    }

    pub fn using(self, model: &Model) -> Self {
        self.var("DIFF_REVIEW_MODEL", model.name())
            .var("DIFF_REVIEW_BASE_URL", &model.server.url)
            .var("DIFF_REVIEW_API_KEY", KEY)
    }

    /// An empty value removes the variable.
    pub fn var(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.into(), value.into());
        self.env.retain(|_, value| !value.is_empty());
        self
    }

    /// Puts these programs of the machine on the project's PATH.
    pub fn offer(&self, programs: &[&str]) {
        for program in programs
            .iter()
            .filter(|program| !self.outside("bin").join(program).exists())
        {
            symlink(
                which::which(program).unwrap_or_else(|_| panic!("the tests need {program}")),
                self.outside("bin").join(program),
            )
            .unwrap();
        }
    }

    pub fn outside(&self, path: &str) -> PathBuf {
        self.root.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Through a child, so that no thread of ours holds the file open when it is run.
    pub fn script(&self, path: &str, content: &str) {
        self.write(path, "");
        self.feed(
            self.command("sh").args(["-c", "cat > \"$0\"", path]),
            content,
        )
        .exits(0);
        std::fs::set_permissions(self.dir.join(path), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn user_file(&self, yaml: &str) {
        self.write("../home/.config/diff-review/config.yml", yaml);
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        files
            .iter()
            .for_each(|(path, content)| self.write(path, content));
        self.sh("git add -A && git commit -q --allow-empty -m work");
    }

    /// Commits `statement` as line 5 of cart.py.
    pub fn set_cart(&self, statement: &str) {
        self.commit(&[(
            "cart.py",
            &CART.replace("    return", &format!("    {statement}\n    return")),
        )]);
    }

    pub fn command(&self, program: &str) -> Command {
        // With a bare name and another PATH, std forks this large process, which is slow.
        let found = which::which_in(program, self.env.get("PATH"), &self.dir);
        let mut command = Command::new(found.unwrap_or_else(|_| program.into()));
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn try_sh(&self, script: &str) -> Run {
        Run::of(&self.command("sh").args(["-ec", script]).output().unwrap())
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).exits(0).stdout.trim().to_owned()
    }

    pub fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(&self.binary).args(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&self.spawn(arguments).wait_with_output().unwrap())
    }

    pub fn feed(&self, command: &mut Command, input: &str) -> Run {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        drop(child.stdin.take().unwrap().write_all(input.as_bytes()));
        Run::of(&child.wait_with_output().unwrap())
    }

    /// The JSON report, once its verdict and exit code are as expected.
    #[track_caller]
    pub fn expect(&self, verdict: &str, arguments: &[&str]) -> Value {
        let run = self.run(&[arguments, &["--format", "json"]].concat());
        assert_eq!(run.json()["verdict"], verdict, "{}", run.all());
        run.exits(
            ["", "changes_requested", "not_reviewed", "handed_off"]
                .iter()
                .position(|it| *it == verdict)
                .unwrap_or(0) as i32,
        )
        .json()
    }

    pub fn status(&self) -> Value {
        self.run(&["status", "--format", "json"]).exits(0).json()
    }

    pub fn hooked(self) -> Self {
        self.run(&["install"]).exits(0);
        self
    }

    pub fn push(&self, arguments: &str) -> Run {
        self.try_sh(&format!("git push {arguments}"))
    }

    pub fn remote_has(&self, branch: &str) -> bool {
        self.sh(&format!("git ls-remote origin refs/heads/{branch}"))
            .starts_with(&self.sh(&format!("git rev-parse refs/heads/{branch}")))
    }

    /// Runs a person's command on a terminal, and agrees.
    #[track_caller]
    pub fn agree(&self, arguments: &[&str]) -> Run {
        super::terminal::run(self.command(&self.binary), arguments, "y\n").exits(0)
    }

    pub fn on_terminal(&self, arguments: &[&str], typed: &str) -> Run {
        let mut command = self.command(&self.binary);
        command.env("TERM", "xterm");
        super::terminal::run(command, arguments, typed)
    }
}

/// The paths in a report with this status.
pub fn files(report: &Value, status: &str) -> Vec<String> {
    let listed = report["files"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|file| file["status"] == status);
    listed
        .map(|file| file["path"].as_str().unwrap().to_owned())
        .collect()
}
