//! The read-only tools, as a model calls them.

use crate::support::*;

fn results(calls: Vec<(&'static str, Value)>) -> Vec<String> {
    let model = caller(calls);
    let long: String = (1..=5000)
        .map(|number| format!("line number {number}\n"))
        .collect();
    let project = Project::with(&[
        ("src/shop.py", "from cart import total\nprint(total([]))\n"),
        ("long.txt", &long),
    ])
    .using(&model);
    project.set_cart("amount = round(amount, 2)");
    project.expect("approved", &[]);
    model.asks()[1].results.clone()
}

#[test]
fn each_tool_answers_from_the_reviewed_commit() {
    let cases = [
        (
            "Read",
            json!({"file_path": "cart.py", "offset": 5, "limit": 1}),
            "5\t    amount = round(amount, 2)\n[",
        ),
        (
            "Read",
            json!({"path": "/home/someone/repo/src/shop.py", "offset": "2"}),
            "2\tprint(total([]))",
        ),
        (
            "read",
            json!({"file_path": "long.txt"}),
            "Read on with offset=",
        ),
        (
            "Grep",
            json!({"pattern": "TOTAL\\(", "-i": true, "glob": "*.py", "output_mode": "files_with_matches"}),
            "cart.py\nsrc/shop.py",
        ),
        (
            "Grep",
            json!({"pattern": "round", "output_mode": "content", "-B": 1}),
            "cart.py\n4-        amount += item.price\n5:",
        ),
        (
            "Grep",
            json!({"pattern": "amount", "output_mode": "count", "path": "cart.py"}),
            "cart.py:4",
        ),
        (
            "Grep",
            json!({"pattern": "total", "glob": "*.java"}),
            "Nothing was searched",
        ),
        (
            "Glob",
            json!({"pattern": "**/*.py", "path": "src"}),
            "src/shop.py",
        ),
        (
            "Bash",
            json!({"command": "git diff main...HEAD"}),
            "+    amount = round(amount, 2)",
        ),
        (
            "Bash",
            json!({"command": "git diff --name-only origin/main...HEAD"}),
            "cart.py",
        ),
        (
            "Bash",
            json!({"command": "git show main:cart.py | tail -n 2"}),
            "item.price\n    return amount",
        ),
        (
            "Bash",
            json!({"command": "git grep -n 'import total'"}),
            "src/shop.py:1:from cart",
        ),
        (
            "Bash",
            json!({"command": "git ls-files src && ls"}),
            "src/shop.py\n",
        ),
        (
            "Bash",
            json!({"command": "head -2 src/shop.py"}),
            "print(total([]))",
        ),
        ("Bash", json!({"command": "cat long.txt"}), "not shown"),
    ];
    let found = results(
        cases
            .iter()
            .map(|(tool, arguments, _)| (*tool, arguments.clone()))
            .collect(),
    );
    for ((_, _, expected), result) in cases.iter().zip(&found) {
        has(result, expected);
        assert!(result.len() < 121_000);
    }
}

#[test]
fn a_bad_call_gets_an_error_and_the_review_goes_on() {
    let calls = vec![
        ("Write", json!({"file_path": "x", "content": "y"})),
        ("Read", json!({})),
        ("Read", json!("{\"file_path\": ")),
        ("Read", json!({"file_path": "missing.py"})),
        ("Read", json!({"file_path": "../../etc/passwd"})),
        ("Bash", json!({"command": "rm -rf ."})),
        ("Bash", json!({"command": "cat cart.py > copy.py"})),
        ("Bash", json!({"command": "cat $HOME/cart.py"})),
    ];
    let found = results(calls);
    assert!(
        found.iter().all(|result| result.starts_with("Error: ")),
        "{found:#?}"
    );
    has(&found[5], "Use Read, Grep, Glob");
}

const TOKEN: &str = concat!("ghp_", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5");

/// The answers on a branch of two commits, which edits cart.py, deletes old.py and adds `added`.
fn bash<const N: usize>(added: &[(&str, &str)], commands: [&str; N]) -> [String; N] {
    let calls = commands.map(|command| ("Bash", json!({"command": command})));
    let model = caller(calls.to_vec());
    let many = "helper(a, long, list, of, arguments)\n".repeat(3000);
    let project = Project::with(&[
        ("many.py", &many),
        ("old.py", "gone = 1\n"),
        ("src/use.py", "helper(caller)\n"),
        (".env", "PIN=1\n"),
    ])
    .using(&model);
    project.set_cart("amount *= 2");
    project.sh("git rm -q old.py");
    project.commit(added);
    project.run(&[]);
    model.asks()[1].results.clone().try_into().unwrap()
}

#[test]
fn each_usual_way_to_ask_for_the_diff_gives_the_change() {
    let diffs = bash(
        &[],
        [
            "git diff",
            "git --no-pager diff --staged",
            "git diff HEAD~1 -- cart.py 2>&1",
            "git diff $BASE..$HEAD cart.py",
            "git diff {BASE_SHA}..{HEAD_SHA}",
            "cd /repo && git diff $(git merge-base HEAD main) -U20",
            "git log --oneline && git diff origin/main...HEAD",
        ],
    );
    for diff in diffs {
        has(&diff, "=== cart.py (modified)");
        has(&diff, "5 +    amount *= 2");
    }
}

#[test]
fn pipes_filter_and_what_is_refused_is_named() {
    let [caller, added, flood, chain, moved, option, listed] = bash(
        &[("new.py", "a(1)\nb(2)\n")],
        [
            "git grep helper -- src/use.py | grep 'helper(c'",
            "git diff -- new.py | grep '^+' | grep -v 'b(\\|zzz'",
            "git grep helper | grep caller",
            "wc -l new.py; tail -1 new.py",
            "git checkout main && cat new.py",
            "grep -o a new.py",
            "git status --short",
        ],
    );
    assert_eq!(caller, "src/use.py:1:helper(caller)\n");
    assert_eq!(added, "+a(1)\n");
    has(&flood, "It prints too much");
    has(&chain, "b(2)\n[`wc -l new.py` is not available");
    lacks(&moved, "a(1)");
    has(&option, "`-o` is not available");
    has(&listed, "new.py (new) +2 -0");
}

#[test]
fn no_search_tells_a_right_guess_at_a_secret_from_a_wrong_one() {
    let code = format!("key = '{TOKEN}'\n");
    let added = [("key.py", code.as_str())];
    let [right, wrong] = bash(
        &added,
        [
            "git grep -E 'ghp_aB3|\\[mask'",
            "git grep -E 'ghp_aB4|\\[mask'",
        ],
    );
    assert_eq!(right, wrong);
    has(&right, "key.py:1:key = '[masked GitHub token: 40 chars #");
}
