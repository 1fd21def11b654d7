//! Which commits `eval mine` makes cases of, and how much work it does for them.

use crate::support::*;

fn commit(project: &Project, files: &[(&str, &str)], message: &str) -> String {
    for (path, content) in files {
        project.write(path, content);
    }
    project.sh(&format!(
        "git add -A && git commit -qm '{message}' && git rev-parse HEAD"
    ))
}

fn fix(project: &Project, origin: &str, path: &str, content: &str) {
    commit(
        project,
        &[(path, content)],
        &format!("Mend\n\nFixes: {origin}"),
    );
}

/// A project with one real bug, and that bug's commit.
fn with_a_bug() -> (Project, String) {
    let project = Project::with(&[("real.py", "end = size - 1\n")]);
    let bug = commit(&project, &[("real.py", "end = size\n")], "Simplify");
    fix(&project, &bug, "real.py", "end = max(size - 1, 0)\n");
    (project, bug)
}

/// The commits of the buggy cases, and those of the clean ones.
fn mine(project: &Project, limit: &str) -> (Vec<String>, Vec<String>) {
    project
        .run(&["eval", "mine", "--out", "../cases.json", "--limit", limit])
        .exits(0);
    let file: Value = serde_json::from_str(&project.read("../cases.json")).unwrap();
    let commits = |is_clean: bool| {
        let cases = file["cases"].as_array().unwrap().iter();
        cases
            .filter(|case| (case["labels"] == json!([])) == is_clean)
            .map(|case| case["commit"].as_str().unwrap().to_owned())
            .collect()
    };
    (commits(false), commits(true))
}

#[test]
fn files_around_the_program_give_no_case_of_either_kind() {
    let (project, bug) = with_a_bug();
    let paths = [
        ".github/workflows/main.yml",
        "ci/run.sh",
        "Jenkinsfile",
        "Makefile",
        "meson.build",
        "setup.py",
        "pyproject.toml",
        "package.json",
        "go.mod",
        "Cargo.lock",
        "docs/conf.py",
        "CHANGES",
        "Tests/a.py",
        "conftest.py",
        "src/CartTest.java",
        "src/cart-test.js",
    ];
    for path in paths {
        commit(&project, &[(&format!("kept/{path}"), "a = 1\n")], "Add");
        let origin = commit(&project, &[(path, "a = 1\n")], "Add");
        fix(&project, &origin, path, "a = 2\n");
    }
    assert_eq!(mine(&project, "50"), (vec![bug], vec![]));
}

#[test]
fn chores_and_fixes_to_comments_or_layout_give_no_case() {
    let (project, bug) = with_a_bug();
    let long = "Words.\n".repeat(9);
    let docstring = |word: &str| format!("\"\"\"\n{long}{word}\n{long}\"\"\"\na = 1\n");
    let fixes = [
        ("a = 'teh'\n", "a = 'the'\n", "Fix a typo"),
        ("a = '1.0'\n", "a = '1.1'\n", "Bump the parser"),
        ("a = 1 # one\n", "a = 1 # two\n", "Mend"),
        ("f(a, 'b')\n", "f(\n  a,\n  \"b\",\n)\n", "Mend"),
        (&docstring("Old"), &docstring("New"), "Mend"),
    ];
    for (number, (before, after, subject)) in fixes.into_iter().enumerate() {
        let path = format!("file{number}.py");
        let origin = commit(&project, &[(&path, before)], "Add");
        commit(
            &project,
            &[(&path, after)],
            &format!("{subject}\n\nFixes: {origin}"),
        );
    }
    let respelt = commit(&project, &[("file0.py", "b = 'the'\n")], "Correct spelling");
    fix(&project, &respelt, "file0.py", "b = None\n");
    assert_eq!(mine(&project, "50").0, [bug]);
}

#[test]
fn a_commit_that_only_moved_or_reformatted_the_line_is_no_case() {
    let (project, bug) = with_a_bug();
    let edits = [
        (
            "call(a, 'b')\n",
            "call(\n  a,\n  \"b\",\n)\nnew()\n",
            "call(\n  c,\n  \"b\",\n)\nnew()\n",
        ),
        (
            "call(a,\n  b)\n",
            "call(a, b)\nnew()\n",
            "call(c, b)\nnew()\n",
        ),
        ("f(a)\ng()\nh()\n", "g()\nh()\nf(a)\n", "g()\nh()\nf(c)\n"),
    ];
    for (number, (first, second, fixed)) in edits.into_iter().enumerate() {
        let path = format!("file{number}.py");
        commit(&project, &[(&path, first)], "Add");
        let mover = commit(&project, &[(&path, second)], "Tidy");
        fix(&project, &mover, &path, fixed);
    }
    commit(
        &project,
        &[("from.py", "stay()\ngo(a)\n"), ("to.py", "here()\n")],
        "Add",
    );
    commit(
        &project,
        &[("from.py", "stay()\n"), ("to.py", "here()\ngo(a)\n")],
        "Tidy",
    );
    commit(&project, &[("to.py", "here()\ngo(b)\n")], "Fix a crash");
    assert_eq!(mine(&project, "50").0, [bug]);
}

#[test]
fn one_patch_under_two_commits_is_one_case() {
    let project = Project::with(&[]);
    let mut copies = Vec::new();
    for branch in ["stable", "next"] {
        project.sh(&format!("git checkout -qb {branch} main"));
        commit(
            &project,
            &[("good.py", "fine()\n")],
            &format!("Add to {branch}"),
        );
        let origin = commit(&project, &[("a.py", "a = 1\n")], "Add");
        fix(&project, &origin, "a.py", "a = 2\n");
        copies.push(origin);
    }
    project.sh("git merge -q --no-edit stable");
    for _ in 0..6 {
        project.sh("git commit -q --allow-empty -m Wait");
    }
    let (buggy, clean) = mine(&project, "50");
    assert_eq!((buggy.len(), clean.len()), (1, 1));
    assert!(copies.contains(&buggy[0]) && !copies.contains(&clean[0]));
}

/// `pairs` bugs, each with a fix that names it. Among the newest are ten sound commits, and twenty
/// with a fix that does not name them, and that therefore waits behind all the others.
fn long_history(pairs: usize) -> Project {
    let project = Project::empty();
    project.sh("git init -q .");
    let record = |message: &str, path: &str, code: &str, time: usize| {
        format!(
            "commit refs/heads/main\ncommitter A <a@example.com> {time} +0000\n\
             data <<END\n{message}\nEND\nM 644 inline {path}\ndata <<END\n{code}\nEND\n"
        )
    };
    let import = |stream: &str| {
        project
            .feed(
                project.command("git").args(["fast-import", "--quiet"]),
                stream,
            )
            .exits(0);
    };
    let path = |number: usize| format!("d{}/f{number}.py", number % 50);
    let mut stream = record("Start", "start.py", "start()", 1);
    for number in 0..pairs {
        stream += &record("Add", &path(number), &format!("bug({number})"), 2);
    }
    for number in 0..10 {
        stream += &record("Sound", &format!("sound{number}.py"), "fine()", 3);
    }
    for number in 0..20 {
        stream += &record("Add", &format!("quiet{number}.py"), "a()\nb()", 3);
    }
    import(&stream);
    let bugs = project.sh("git rev-list --reverse main");
    let tip = project.sh("git rev-parse main");
    let mut stream = format!("reset refs/heads/main\nfrom {tip}\n");
    for number in 0..20 {
        let fixed = ["a()\nc()", "a()\nguard()\nb()", "a()\nb()\nclose()"][number % 3];
        stream += &record("Fix it", &format!("quiet{number}.py"), fixed, 99_000_000);
    }
    for (number, bug) in bugs.lines().skip(1).take(pairs).enumerate() {
        let message = format!("Mend\n\nFixes: {bug}");
        stream += &record(&message, &path(number), "mended()", 99_000_000);
    }
    import(&stream);
    project
}

#[test]
fn work_grows_with_the_limit_and_clean_cases_need_no_traced_fix() {
    let git_calls = |pairs: usize, limit: usize| {
        let project = long_history(pairs);
        let trace = project.outside("trace");
        let project = project.var("GIT_TRACE", trace.to_str().unwrap());
        let (buggy, clean) = mine(&project, &limit.to_string());
        let trace = project.read(trace);
        assert_eq!((buggy.len(), clean.len()), (limit, 10));
        for commit in clean {
            assert_eq!(
                project.sh(&format!("git log -1 --format=%s {commit}")),
                "Sound"
            );
        }
        let blames = trace
            .lines()
            .filter(|line| line.contains(" blame "))
            .count();
        (blames, trace.matches("built-in: git").count())
    };
    let (blames, calls) = git_calls(400, 12);
    assert_eq!(blames, 16);
    assert_eq!(git_calls(100, 12), (blames, calls));
    assert_eq!(git_calls(100, 40).0, 48);
}
