//! Quotes are checked, and lines come from the code.

use crate::support::*;

fn submitting(findings: Value) -> Model {
    Model::new(move |ask| match ask.is_challenge() {
        true => verdict("confirmed", &[]),
        false => call(
            "submit_review",
            json!({"findings": findings, "checked": ["all"]}),
        ),
    })
}

#[test]
fn sloppy_forms_with_one_meaning_give_the_same_finding() {
    let forms = [
        json!([finding("blocker", "cart.py", 99, "amount=round( amount,2 )")]),
        json!([finding("Blocker", "./cart.py", 1, "5 +    amount = round(amount, 2)")]),
        json!([finding("critical", "b/cart.py", 5, "+    amount = round(amount, 2)")]),
        json!({"Severity": "BLOCKER", "path": "/repo/cart.py:5", "title": "t", "evidence": "`amount = round(amount, 2)`"}),
        json!(json!([{"severity": "high", "file": "Cart.py", "line": "5", "title": "t", "evidence": {"quote": "round(amount, 2)"}}]).to_string()),
    ];
    let found = forms.map(|form| {
        let model = submitting(form);
        let found =
            Project::changed(&model).expect("changes_requested", &[])["findings"][0].clone();
        assert_eq!(
            (&found["file"], &found["line"], model.asks().len()),
            (&json!("cart.py"), &json!(5), 2)
        );
        found["id"].clone()
    });
    assert!(found.iter().all(|id| *id == found[0]));
}

#[test]
fn an_invention_goes_back_once_and_is_then_discarded() {
    for (file, quote) in [
        ("cart.py", "charge(card)"),
        ("gateway.py", "return amount"),
        ("cart.py", "t"),
        ("tax.py", "RATE = 19"),
    ] {
        let model = submitting(json!([finding("blocker", file, 5, quote)]));
        let project = Project::with(&[("tax.py", "RATE = 19\n")]).using(&model);
        project.set_cart("amount = round(amount, 2)");
        let report = project.expect("commented", &[]);
        assert_eq!(
            (&report["findings"], &report["discarded"][0]["cause"]),
            (&json!([]), &json!("ungrounded"))
        );
        assert_eq!(model.asks().len(), 2);
        has(&model.asks()[1].results[0], "not grounded");
    }
}

#[test]
fn a_correction_counts_and_a_sound_finding_is_not_lost_on_the_way() {
    let model = Model::new(|ask| match ask.turn {
        0 => submit(vec![
            finding("nit", "cart.py", 2, "amount = 0"),
            finding("should-fix", "cart.py", 5, "invented()"),
        ]),
        _ => submit(vec![finding(
            "should-fix",
            "cart.py",
            5,
            "round(amount, 2)",
        )]),
    });
    let report = Project::changed(&model).expect("commented", &[]);
    assert_eq!(
        (
            &report["findings"][0]["line"],
            &report["findings"][1]["line"],
            &report["discarded"]
        ),
        (&json!(5), &json!(2), &json!([]))
    );
}

#[test]
fn the_nearest_copy_wins_and_each_copy_has_its_own_id() {
    let model = submitting(json!([
        finding("nit", "a.py", 2, "close(file)"),
        finding("nit", "a.py", 7, "close(file)")
    ]));
    let project = Project::new(&model);
    project.commit(&[("a.py", "close(file)\n\n\n\n\nclose(file)\n")]);
    let found = project.expect("commented", &[])["findings"].clone();
    assert_eq!(
        (&found[0]["line"], &found[1]["line"]),
        (&json!(1), &json!(6))
    );
    assert_ne!(found[0]["id"], found[1]["id"]);
}

#[test]
fn a_finding_may_sit_in_an_unchanged_caller_or_on_removed_code() {
    let mut broken_caller = finding("blocker", "shop.py", 9, "total(cart, 2)");
    broken_caller["evidence"]
        .as_array_mut()
        .unwrap()
        .push(json!({"file": "cart.py", "line": 1, "quote": "def total(items):"}));
    let mut removed = finding("blocker", "cart.py", 4, "amount += item.price");
    removed["evidence"][0]["side"] = "old".into();
    let model = submitting(json!([broken_caller, removed]));
    let project = Project::with(&[("shop.py", "import cart\ntotal(cart, 2)\n")]).using(&model);
    project.commit(&[("cart.py", &CART.replace("amount += item.price", "pass"))]);
    project
        .run(&[])
        .exits(1)
        .says("[blocker] shop.py:2")
        .says("[blocker] cart.py:4")
        .says("removed from cart.py");
}

#[test]
fn an_approval_that_says_nothing_is_no_approval() {
    for empty in [
        json!({"findings": [], "checked": []}),
        json!({"findings": [], "checked": [" ", "..."]}),
        json!({"checked": ["all"]}),
    ] {
        let model = Model::new(move |_| call("submit_review", empty.clone()));
        Project::changed(&model).expect("not_reviewed", &[]);
    }
    let model = Model::new(|ask| {
        if ask.turn == 0 {
            call("submit_review", json!({"findings": []}))
        } else {
            approve()
        }
    });
    Project::changed(&model).expect("approved", &[]);
}
