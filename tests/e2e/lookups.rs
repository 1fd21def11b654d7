//! A review lasts while the lines that it read do, and never reads the shared dismissals.

use crate::support::*;

const TAX: &str = "import os\n\nRATE = 1\nFLOOR = 2\n\ndef other():\n    return 3\n";
const SHARED: &str = ".diff-review/dismissed.yml";
const ENTRY: &str =
    "- id: abc1\n  file: gone.py\n  reason: zebra crossing\n  quotes:\n  - text: zebra(1)\n";

/// Reviews with one call, then rebases onto each version of tax.py and says whether it replays.
fn replays(call: (&'static str, Value), first: &str, later: &[&str]) -> Vec<bool> {
    let model = caller(vec![call]);
    let project = Project::with(&[("tax.py", first)]).using(&model);
    project.set_cart("amount *= 2");
    project.expect("approved", &[]);
    lacks(&model.asks()[1].results[0], "Error: ");
    let mut replays = Vec::new();
    for text in later {
        project.sh("git checkout -q main");
        project.commit(&[("tax.py", text)]);
        project.sh("git push -q origin main && git checkout -q topic && git rebase -q main");
        let requests = model.asks().len();
        project.expect("approved", &[]);
        replays.push(model.asks().len() == requests);
    }
    replays
}

fn read(offset: u32, limit: u32) -> (&'static str, Value) {
    let arguments = json!({"file_path": "tax.py", "offset": offset, "limit": limit});
    ("Read", arguments)
}

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({"command": command}))
}

#[test]
fn a_replay_survives_a_change_elsewhere_and_ends_when_a_read_line_changes() {
    let moved = format!("# one\n# two\n{}", TAX.replace("return 3", "return 4"));
    let edited = moved.replace("FLOOR = 2", "FLOOR = 5");
    for call in [
        read(3, 2),
        ("Grep", json!({"pattern": "RATE", "-A": 1})),
        bash("git show main:tax.py | head -n 4 | tail -n 2"),
        bash("git grep -n FLOOR; head -n 1 tax.py"),
    ] {
        let found = replays(call.clone(), TAX, &[&moved, &edited]);
        assert_eq!(found, [true, false], "{call:?}");
    }
}

#[test]
fn read_lines_are_found_in_a_file_that_now_ends_before_their_old_place() {
    let short = "def other():\n    return 3\n";
    assert_eq!(replays(read(6, 2), TAX, &[short]), [true]);
}

#[test]
fn a_copy_of_the_read_line_does_not_stand_in_for_it() {
    let found = replays(read(1, 1), "a = 1\nb\na = 1\n", &["a = 2\nb\na = 1\n"]);
    assert_eq!(found, [false]);
}

#[test]
fn an_answer_about_a_whole_file_ends_with_a_new_line_that_changes_it() {
    let longer = format!("{TAX}RATE = 9\n");
    for call in [
        ("Grep", json!({"pattern": "RATE"})),
        ("Grep", json!({"pattern": "RATE", "output_mode": "count"})),
        bash("cat tax.py | grep RATE"),
        read(8, 1),
    ] {
        assert_eq!(replays(call.clone(), TAX, &[&longer]), [false], "{call:?}");
    }
}

#[test]
fn the_shared_dismissals_never_reach_the_model() {
    for (change, path) in [
        (format!("echo '# zebra too' >> {SHARED}"), SHARED),
        (format!("git rm -q {SHARED}"), SHARED),
        // A copy is known as one only if it has 512 bytes and its source's folder has changed.
        (
            format!("git show HEAD:{SHARED} > .diff-review/kept.yml"),
            ".diff-review/kept.yml",
        ),
        (
            format!("git mv {SHARED} kept.yml && echo '# zebra' >> kept.yml"),
            "kept.yml",
        ),
    ] {
        let model = caller(vec![
            ("Read", json!({"file_path": path})),
            ("Read", json!({"file_path": "dismissed.yml"})),
            ("Grep", json!({"pattern": "z.bra"})),
            bash(&format!("cat {path}")),
            bash(&format!("git show main:{SHARED}")),
            bash(&format!("git show main:{path}")),
            bash("git grep z.bra main"),
            bash("git diff main...HEAD"),
        ]);
        let project = Project::with(&[(SHARED, &ENTRY.repeat(8))]).using(&model);
        project.sh(&change);
        project.set_cart("amount *= 2");
        let report = project.expect("approved", &[]);
        has(&report["files"].to_string(), "shared dismissals");
        assert_eq!(files(&report, "skipped"), [path]);
        assert_eq!(model.asks()[1].results.len(), 8);
        lacks(&model.everything_sent(), "zebra");
    }
}
