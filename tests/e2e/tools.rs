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
            "src/shop.py\ncart.py",
        ),
        (
            "Bash",
            json!({"command": "sed -n '2,2p' src/shop.py"}),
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
        assert!(result.len() < 41_000);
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
fn only_the_end_of_a_pipe_is_capped_and_no_remark_enters_one() {
    let [caller, count, none, cut] = bash(
        &[],
        [
            "git grep helper -- '*.py' | grep caller",
            "git grep helper -- '*.py' | wc -l",
            "git grep absent | wc -l",
            "git grep helper",
        ],
    );
    assert_eq!(caller, "src/use.py:helper(caller)\n");
    assert_eq!(count, "3001\n");
    assert!(none.starts_with("0\n[1 file not searched"), "{none}");
    has(&cut, "more lines not shown");
    has(&cut, "not searched");
    assert!(cut.len() < 121_000);
}

#[test]
fn a_pipe_that_outgrows_its_bound_is_refused() {
    let command = format!("cat {} | wc -l", "many.py ".repeat(200));
    let doubling = format!("A=$(cat many.py){}; echo $A | wc -l", "; A=$A$A".repeat(40));
    let listed = "echo $(cat many.py many.py)";
    let [files, variable, arguments] = bash(&[], [&command, &doubling, listed]);
    has(&arguments, "too many arguments");
    assert!(files.starts_with("Error: "), "{files}");
    has(&files, "It prints too much");
    has(&variable, "It prints too much");
    has(&variable, "[not run: `echo $A | wc -l`]");
}

#[test]
fn an_option_is_honoured_or_refused() {
    let [deleted, added_lines, refused @ ..] = bash(
        &[],
        [
            "git diff --diff-filter=D --name-only main...HEAD",
            "git diff main...HEAD | grep '^+ '",
            "git diff -w",
            "git diff --stat | wc -l",
            "git diff HEAD..main",
            "git diff HEAD~2 HEAD~1",
            "git diff 1a2b3c4",
            "git diff -- $FILE",
            "git ls-files --others",
            "git grep '\\d'",
            "wc -c cart.py",
            "cd src && ls",
        ],
    );
    assert_eq!(deleted, "old.py\n");
    assert_eq!(added_lines, "+    amount *= 2\n");
    for answer in refused {
        assert!(answer.starts_with("Error: "), "{answer}");
        has(&answer, "was not run");
    }
}

#[test]
fn each_usual_way_to_ask_for_the_diff_gives_the_change_and_says_so() {
    let [plain, others @ ..] = bash(
        &[],
        [
            "git diff main...HEAD",
            "git diff",
            "git diff HEAD",
            "git diff --staged",
            "git diff HEAD~1",
            "git diff HEAD~5..HEAD",
            "git diff @{upstream}...HEAD",
            "git diff $BASE...HEAD",
            "git diff \"origin/${GITHUB_BASE_REF}\"...HEAD",
            "git diff {BASE_SHA}..{HEAD_SHA}",
            "git diff $(git merge-base HEAD origin/main)",
            "FROM=$(git rev-parse HEAD~1)\ngit diff $FROM..HEAD",
        ],
    );
    has(&plain, "5 +    amount *= 2\n");
    has(&plain, "=== old.py (deleted)");
    lacks(&plain, "under review");
    for answer in others {
        has(answer.strip_prefix(&plain).unwrap(), "change under review");
    }
}

#[test]
fn what_can_be_answered_of_a_list_is_and_a_refused_part_is_named() {
    let [last, first, comment, fallback, missing, unknown] = bash(
        &[],
        [
            "git diff --stat main && git log",
            "git log --oneline && git diff --name-only main",
            "echo one; echo two # it's a comment",
            "grep -q absent cart.py && echo found || echo none",
            "cat use.py || echo missing",
            "ls src; make test && echo PASSED || echo FAILED",
        ],
    );
    has(&last, " cart.py | M +1 -0\n");
    has(&last, "1 deletion(-)\n[not run: `git log`]\n");
    has(&first, "[not run: `git log --oneline`]\ncart.py\nold.py\n");
    assert_eq!(comment, "one\ntwo\n");
    assert_eq!(fallback, "none\n");
    has(
        &missing,
        "missing\n[`use.py` does not exist. Try `src/use.py`",
    );
    let printed: Vec<_> = unknown.lines().filter(|it| !it.starts_with('[')).collect();
    assert_eq!(printed, ["use.py"]);
    has(&unknown, "[not run: `make test`]");
}

#[test]
fn no_other_file_stands_in_for_the_one_that_was_meant() {
    let [invented_root, refused @ ..] = bash(
        &[],
        [
            "cd /home/me/shop && cat /home/me/shop/src/use.py",
            "cat /home/me/shop/src/absent/cart.py",
            "cd /home/me/shop/src/absent && cat cart.py",
            "git checkout main && cat cart.py",
            "git stash; cat cart.py",
        ],
    );
    assert!(invented_root.starts_with("helper(caller)\n"));
    for answer in refused {
        assert!(answer.starts_with("Error: "), "{answer}");
    }
}

#[test]
fn a_long_listing_gives_the_names_and_says_so() {
    let [shown, counted] = bash(&[], ["ls -la src", "ls -l | wc -l"]);
    has(&shown, "use.py\n[Only names are listed");
    assert!(counted.starts_with("Error: "), "{counted}");
}

#[test]
fn what_is_masked_withheld_or_skipped_is_never_silently_left_out_of_a_count() {
    let key = format!("key = '{TOKEN}'\n");
    let [lock, stat, withheld, piped, right_guess, wrong_guess] = bash(
        &[("Cargo.lock", "a\nb\n"), ("key.py", &key)],
        [
            "git diff main -- Cargo.lock | grep -c '^+[ab]'",
            "git diff main --stat",
            "grep -c PIN .env || echo none",
            "cat key.py | grep -c aB3",
            "git grep -cE 'ghp_aB3|masked' key.py",
            "git grep -cE 'ghp_xxx|masked' key.py",
        ],
    );
    has(&lock, "The lines of 1 file are left out");
    has(&stat, "Cargo.lock | A, lines not counted");
    assert!(withheld.starts_with("Error: "), "{withheld}");
    has(&piped, "Secrets are masked");
    has(&right_guess, "key.py:1\n[Secrets are masked");
    assert_eq!(right_guess, wrong_guess);
}
