//! Reading in fewer turns: definitions by name, short searches, the challenger's code, and the deadline.

use crate::support::*;

const SHOP: &str = "class Shop:\n    @cached\n    def total(self):\n        return total([])\n\n    def other(self):\n        pass\n";
const TOKEN: &str = concat!("ghp_", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5");

fn results(files: &[(&str, &str)], calls: Vec<(&'static str, Value)>) -> Vec<String> {
    let model = caller(calls);
    let project = Project::with(files).using(&model);
    project.set_cart("amount *= 2");
    project.expect("approved", &[]);
    model.asks()[1].results.clone()
}

#[test]
fn read_gives_the_definitions_of_a_symbol() {
    let calls = [
        json!({"symbol": "Shop.total"}),
        json!({"symbol": "total"}),
        json!({"symbol": "total()", "file_path": "cart.py"}),
        json!({"symbol": "missing", "file_path": "shop.py"}),
        json!({"symbol": "cached"}),
    ];
    let found = results(&[("shop.py", SHOP)], calls.map(|it| ("Read", it)).to_vec());
    let method = "[shop.py, lines 2 to 4]\n2\t    @cached\n3\t    def total(self):\n4\t        return total([])\n";
    assert_eq!(found[0], method);
    assert_eq!(found[1], format!("{}{method}", found[2]));
    has(&found[2], "[cart.py, lines 1 to 6]");
    has(&found[3], "Shop, total, other");
    has(&found[4], "Error: No definition of cached");
}

#[test]
fn a_review_that_read_a_symbol_lasts_until_the_definition_changes() {
    let model = caller(vec![("Read", json!({"symbol": "Shop.other"}))]);
    let project = Project::with(&[("shop.py", SHOP)]).using(&model);
    project.set_cart("amount *= 2");
    project.expect("approved", &[]);
    for (text, reviews) in [
        (format!("import os\n{SHOP}"), 1),
        (format!("{SHOP}        more()\n"), 2),
    ] {
        project.sh("git checkout -q main");
        project.commit(&[("shop.py", &text)]);
        project.sh("git push -q origin main && git checkout -q topic && git rebase -q main");
        project.expect("approved", &[]);
        assert_eq!(model.reviews().len(), reviews);
    }
}

#[test]
fn a_cut_search_names_the_files_left_but_none_that_matches_only_in_a_secret() {
    let secret = format!("key = '{TOKEN}'\n");
    let files = [
        ("a.txt", "K9m\nK9m\nK9m\n"),
        ("b.txt", "K9m\n"),
        ("c.txt", &secret),
    ];
    let calls = vec![
        ("Grep", json!({"pattern": "K9m", "head_limit": 2})),
        ("Bash", json!({"command": "git grep -n K9m"})),
    ];
    let found = results(&files, calls);
    has(&found[0], "a.txt\n1:K9m\n2:K9m\n[cut");
    has(&found[0], "[matches are left in: a.txt, b.txt]");
    assert_eq!(
        found[1],
        "a.txt:1:K9m\na.txt:2:K9m\na.txt:3:K9m\nb.txt:1:K9m\n"
    );
}

fn pay(middle: &str, last: &str) -> String {
    let steps = "    step()\n".repeat(10);
    format!(
        "def pay(a):\n    key = '{TOKEN}'\n{steps}{middle}    return a\n\n\ndef other():\n    {last}\n"
    )
}

#[test]
fn the_challenger_starts_with_the_masked_function_and_its_refutation_rests_on_it() {
    let model = Model::new(|ask| {
        if ask.is_challenge() {
            return verdict("refuted", &[("cart.py", "amount += item.price")]);
        }
        let mut claim = finding("blocker", "pay.py", 13, "bug_one(a)");
        let second = json!({"file": "pay.py", "line": 1, "quote": "def pay(a):"});
        claim["evidence"].as_array_mut().unwrap().push(second);
        submit(vec![claim])
    });
    let project = Project::with(&[("pay.py", &pay("", "one()"))]).using(&model);
    let buggy = |last| pay("    bug_one(a)\n", last);
    project.commit(&[("pay.py", &buggy("one()"))]);
    project.expect("commented", &[]);
    let message = model.challenges()[0].texts[1].clone();
    assert_eq!(
        message
            .matches("1\tdef pay(a):\n2\t    key = '[masked")
            .count(),
        1
    );
    has(&message, "14\t    return a\n");
    lacks(&message, "def other");
    lacks(&model.everything_sent(), TOKEN);
    lacks(&model.reviews()[0].said(), "[masked");

    project.commit(&[("pay.py", &buggy("two()"))]);
    project.expect("commented", &[]);
    assert_eq!(model.challenges().len(), 1);
    project.commit(&[("pay.py", &buggy("two()").replace("return a", "return -a"))]);
    project.expect("commented", &[]);
    assert_eq!(model.challenges().len(), 2);
}

#[test]
fn a_quote_of_removed_code_comes_with_the_old_function() {
    let model = Model::new(|ask| {
        if ask.is_challenge() {
            return verdict("confirmed", &[]);
        }
        let mut claim = finding("blocker", "pay.py", 13, "check_funds(a)");
        claim["evidence"][0]["side"] = "old".into();
        submit(vec![claim])
    });
    let project = Project::with(&[("pay.py", &pay("    check_funds(a)\n", "one()"))]).using(&model);
    project.commit(&[("pay.py", &pay("", "one()"))]);
    project.expect("changes_requested", &[]);
    let message = &model.challenges()[0].texts[1];
    has(message, "[pay.py, before the change]\n1\tdef pay(a):");
    has(message, "13\t    check_funds(a)\n14\t    return a");
}

#[test]
fn a_long_function_is_cut_around_the_quote_and_shrinks_on_overflow() {
    let model = Model::new(|ask| {
        if ask.is_challenge() && ask.texts[1].len() > 3000 {
            return Answer::Overflow;
        }
        bug_finder(ask)
    });
    let steps = "    step()\n".repeat(1500);
    let long = |middle| format!("def long():\n{steps}{middle}{steps}");
    let project = Project::with(&[("long.py", &long(""))]).using(&model);
    project.commit(&[("long.py", &long("    bug_one(1)\n"))]);
    project.expect("changes_requested", &[]);
    let challenges = model.challenges();
    assert!(challenges.len() > 1);
    for ask in challenges {
        assert!(ask.texts[1].len() < 17_000);
        has(&ask.texts[1], "1502\t    bug_one(1)\n1503\t");
    }
}

/// Left to run, each search would take minutes.
#[test]
fn a_slow_search_ends_in_the_time_out_and_nothing_is_stored() {
    let mut random = fastrand::Rng::with_seed(1);
    let line: String = (0..2_000_000)
        .map(|_| if random.bool() { 'a' } else { 'b' })
        .collect();
    let pattern = "a[ab]{2000}[cd][ab]{2000}b";
    for slow in [
        ("Grep", json!({"pattern": pattern})),
        (
            "Bash",
            json!({"command": format!("cat data.txt | grep -E '{pattern}'")}),
        ),
    ] {
        let model = caller(vec![slow]);
        let project = Project::with(&[("data.txt", &line)]).using(&model);
        project.set_cart("amount *= 2");
        for _ in 0..2 {
            let report = project.expect("not_reviewed", &["--timeout", "1"]);
            has(&report["error"].to_string(), "timed out");
        }
        assert!(model.asks().iter().all(|ask| ask.turn == 0));
    }
}
