//! Reviews that start after a commit, and the pushes that find or join them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

pub fn ahead(model: &Model) -> Project {
    let project = Project::new(model).var("DIFF_REVIEW_AHEAD_DELAY", "0");
    project.run(&["install", "--ahead"]).exits(0);
    project
}

/// Waits until no worker is left, and returns the status.
pub fn settle(project: &Project) -> Value {
    wait_until("the workers end", || {
        project.status()["ahead"]["running"] == false
    });
    project.status()
}

/// A `bug_finder` that holds its review of `held.py` until the switch is set.
pub fn holding() -> (Model, Arc<AtomicBool>) {
    let is_released = Arc::new(AtomicBool::new(false));
    let switch = is_released.clone();
    let model = Model::new(move |ask| {
        let is_held = |(file, _, text): &(String, u32, String)| file == "held.py" && text != "go()";
        if !ask.is_challenge() && ask.added_lines().iter().any(is_held) {
            wait_until("the release", || is_released.load(Ordering::SeqCst));
        }
        bug_finder(ask)
    });
    (model, switch)
}

fn sent_files(model: &Model) -> Vec<String> {
    let files = |ask: &Ask| {
        let mut names: Vec<_> = ask.added_lines().into_iter().map(|it| it.0).collect();
        names.dedup();
        names.join(" ")
    };
    model.reviews().iter().map(files).collect()
}

fn start_push(project: &Project) -> std::process::Child {
    let mut push = project.command("sh");
    push.args(["-c", "git push origin topic 2>../push.log"]);
    project.write("../push.log", "");
    push.spawn().unwrap()
}

#[test]
fn the_push_finds_its_answer_stored() {
    let model = Model::new(bug_finder);
    let project = ahead(&model);
    project.write("a.py", "fine(1)\n");
    let commit = project.try_sh("git add -A && git commit -qm work").exits(0);
    assert_eq!(commit.all(), "");
    assert_eq!(settle(&project)["ahead"]["reviews"], 1);
    project.push("origin topic").exits(0).says("approved");
    assert_eq!(sent_files(&model), ["a.py"]);

    project.run(&["hook", "ahead", "post-merge"]).exits(0);
    assert_eq!(settle(&project)["last_review"]["verdict"], "approved");
}

#[test]
fn a_blocker_is_told_at_the_next_commit_and_only_a_push_spends_a_round() {
    let model = Model::new(bug_finder);
    let project = ahead(&model);
    project.set_cart("bug_one(amount)");
    settle(&project);
    for file in ["a.py", "b.py"] {
        project.write(file, "fine(1)\n");
        let commit = project.try_sh("git add -A && git commit -qm work").exits(0);
        has(
            &commit.stderr,
            "a blocker is waiting at cart.py:5; see `diff-review show ",
        );
        assert_eq!(commit.all().lines().count(), 1);
        assert_eq!(settle(&project)["round"], 0);
    }
    project.run(&["show"]).exits(0).says("bug_one");
    let asked = model.asks().len();
    project.push("origin topic").exits(1).says("round 1 of 2");
    assert_eq!(model.asks().len(), asked);

    project.write("cart.py", CART);
    let fix = project.try_sh("git commit -qam fix").exits(0);
    assert_eq!(fix.all(), "");
    assert_eq!(settle(&project)["outstanding"], json!([]));
    let asked = model.asks().len();
    project.push("origin topic").exits(0);
    assert_eq!(model.asks().len(), asked);
}

#[test]
fn a_burst_is_one_review_and_a_push_sends_the_waiting_worker_away() {
    let model = Model::new(bug_finder);
    let project = ahead(&model).var("DIFF_REVIEW_AHEAD_DELAY", "600");
    project.commit(&[("a.py", "fine(1)\n")]);
    project.commit(&[("b.py", "fine(2)\n")]);
    let project = project.var("DIFF_REVIEW_AHEAD_DELAY", "0");
    project.commit(&[("c.py", "fine(3)\n")]);
    settle(&project);
    assert_eq!(sent_files(&model), ["a.py b.py c.py"]);

    let project = project.var("DIFF_REVIEW_AHEAD_DELAY", "600");
    project.commit(&[("d.py", "fine(4)\n")]);
    assert_eq!(project.status()["ahead"]["running"], true);
    project.push("origin topic").exits(0);
    settle(&project);
    assert_eq!(sent_files(&model), ["a.py b.py c.py", "d.py"]);
}

#[test]
fn nothing_starts_during_a_rebase_or_a_bisect_and_a_finished_rebase_is_reviewed() {
    for backend in ["--merge", "--apply"] {
        let model = Model::new(bug_finder);
        let project = ahead(&model).var("DIFF_REVIEW_SKIP", "1");
        project.commit(&[("a.py", "fine(1)\n")]);
        project.set_cart("mine()");
        project.sh("git checkout -q main");
        project.set_cart("theirs()");
        project.sh("git push -q origin main && git checkout -q topic");
        let project = project.var("DIFF_REVIEW_SKIP", "");

        project.sh("git bisect start && git commit -q --allow-empty -m probe");
        settle(&project);
        project.sh("git bisect reset && git reset -q --hard HEAD~1");
        project
            .try_sh(&format!("git rebase {backend} main"))
            .exits(1);
        settle(&project);
        assert_eq!(model.asks().len(), 0);

        project.write("cart.py", CART.replace("0", "1"));
        project.sh("git add -A && GIT_EDITOR=: git rebase --continue");
        settle(&project);
        assert_eq!(sent_files(&model), ["a.py cart.py"]);
    }
}

#[test]
fn a_push_waits_for_the_review_and_then_sends_only_later_commits() {
    for later in ["git commit -qm later", "git commit -q --amend -m amended"] {
        let (model, release) = holding();
        let project = ahead(&model);
        project.commit(&[("held.py", "bug_one()\n")]);
        wait_until("the review starts", || model.reviews().len() == 1);
        let project = project.var("DIFF_REVIEW_AHEAD_DELAY", "600");
        project.write("later.py", "fine(1)\n");
        project.sh(&format!("git add -A && {later}"));

        let push = start_push(&project);
        wait_until("the push waits", || {
            project
                .read("../push.log")
                .contains("waiting for another review")
        });
        release.store(true, Ordering::SeqCst);
        assert!(!push.wait_with_output().unwrap().status.success());

        assert_eq!(sent_files(&model), ["held.py", "later.py"]);
        assert_eq!(settle(&project)["round"], 1);
    }
}

#[test]
fn a_review_that_is_of_no_more_use_is_stopped() {
    for step in [
        "git commit -qam again",
        "git commit -qa --amend -m again",
        "git reset -q --hard HEAD~1",
    ] {
        let (model, release) = holding();
        let project = ahead(&model);
        project.commit(&[("held.py", "bug_one()\n")]);
        wait_until("the review starts", || model.reviews().len() == 1);
        project.write("held.py", "go()\n");
        project.sh(step);
        assert_eq!(settle(&project)["outstanding"], json!([]));
        let asked = model.asks().len();
        project.push("origin topic").exits(0);
        assert_eq!(model.asks().len(), asked);
        release.store(true, Ordering::SeqCst);
    }
}

#[test]
fn a_push_with_other_criteria_does_not_wait() {
    let is_released = Arc::new(AtomicBool::new(false));
    let release = is_released.clone();
    let model = Model::new(move |ask| {
        if !ask.said().contains("Totals are rounded") {
            wait_until("the release", || is_released.load(Ordering::SeqCst));
        }
        approve()
    });
    let project = ahead(&model);
    project.set_cart("fine()");
    wait_until("the review starts", || model.reviews().len() == 1);
    let project = project.var("DIFF_REVIEW_CRITERIA", "Totals are rounded");
    lacks(&project.push("origin topic").exits(0).all(), "joining");
    assert_eq!(project.status()["ahead"]["running"], true);
    release.store(true, Ordering::SeqCst);
    settle(&project);
}

#[test]
fn the_budget_counts_dollars_or_else_reviews() {
    for (protocol, budget) in [(Protocol::Anthropic, "0.0000001"), (Protocol::Chat, "1")] {
        let model = Model::start(protocol, bug_finder);
        let project = ahead(&model).var("DIFF_REVIEW_AHEAD_BUDGET", budget);
        for file in ["a.py", "b.py"] {
            project.commit(&[(file, "fine(1)\n")]);
            assert_eq!(settle(&project)["ahead"]["is_over_budget"], true);
        }
        assert_eq!(sent_files(&model), ["a.py"]);
        project.run(&["status"]).says("`ahead_budget` is used up");

        let path = ".git/diff-review/ahead/day.json";
        let mut day: Value = serde_json::from_str(&project.read(path)).unwrap();
        day["data"]["date"] = json!("2020-01-01");
        project.write(path, day.to_string());
        project.commit(&[("c.py", "fine(1)\n")]);
        settle(&project);
        assert_eq!(sent_files(&model), ["a.py", "b.py c.py"]);
    }
}

#[test]
fn a_failure_is_silent_until_status_and_the_push_reviews() {
    let (model, is_broken) = crate::open_blockers::breakable_model();
    let project = ahead(&model);
    is_broken.store(true, Ordering::SeqCst);
    project.set_cart("bug_one(amount)");
    has(
        settle(&project)["ahead"]["failure"].as_str().unwrap(),
        "401",
    );
    project.run(&["status"]).says("background review failed");
    is_broken.store(false, Ordering::SeqCst);
    project.push("origin topic").exits(1).says("round 1 of 2");

    project.user_file("jobs: many\n");
    let commit = project.try_sh("git commit -q --allow-empty -m work");
    lacks(&commit.exits(0).all(), "jobs");
    project.user_file("");
    settle(&project);
}

#[test]
fn the_timeout_covers_all_the_refs_of_a_push() {
    let model = Model::new(|_| hangs());
    let project = Project::new(&model)
        .hooked()
        .var("DIFF_REVIEW_TIMEOUT", "2");
    for branch in ["one", "two", "three"] {
        project.sh(&format!("git checkout -q -b {branch} main"));
        project.set_cart(&format!("{branch}()"));
    }
    project
        .push("origin one two three")
        .exits(1)
        .says("timed out");
    let mut texts: Vec<_> = model.reviews().iter().map(Ask::said).collect();
    texts.dedup();
    assert!(texts.len() <= 1);
}

/// The workers of this project alone.
#[cfg(target_os = "linux")]
fn kill_workers(project: &Project) {
    use nix::sys::signal::{Signal, kill};
    for entry in std::fs::read_dir("/proc").unwrap().flatten() {
        let folder = entry.path().join("cwd").read_link().unwrap_or_default();
        let command = std::fs::read(entry.path().join("cmdline")).unwrap_or_default();
        if folder.starts_with(project.root.path()) && command.ends_with(b"hook\0worker\0") {
            let id = entry.file_name().to_str().unwrap().parse().unwrap();
            _ = kill(nix::unistd::Pid::from_raw(id), Signal::SIGKILL);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn killed_workers_and_two_worktrees_lose_no_round_and_change_no_verdict() {
    let model = Model::new(|ask| {
        std::thread::sleep(std::time::Duration::from_millis(15));
        bug_finder(ask)
    });
    let project = ahead(&model);
    project.sh("git worktree add -q ../other main");
    let mut random = fastrand::Rng::with_seed(12);
    for step in 0..8 {
        let (bad, good) = (format!("bad-{step}"), format!("good-{step}"));
        project.sh(&format!(
            "git checkout -q -b {bad} origin/main; git -C ../other checkout -q -b {good} origin/main"
        ));
        for (round, verdict) in [(1, "round 1 of 2"), (2, "handed_off")] {
            let file = format!("f{round}.py");
            project.write(&file, format!("bug_{step}_{round}()\n"));
            project.write(&format!("../other/{file}"), format!("fine({step})\n"));
            project.sh(
                "for w in . ../other; do (cd $w; git add -A; git commit -qm work) & done; wait",
            );
            std::thread::sleep(std::time::Duration::from_millis(random.u64(0..250)));
            kill_workers(&project);
            project
                .push(&format!("origin {bad}"))
                .exits(1)
                .says(verdict);
            project.push(&format!("origin {good}")).exits(0);
            assert_eq!(settle(&project)["round"], round);
        }
    }
}

#[test]
fn a_pass_ahead_gives_no_round_back() {
    let model = Model::new(bug_finder);
    let project = ahead(&model);
    project.set_cart("bug_one(amount)");
    project.push("origin topic").exits(1).says("round 1 of 2");
    project.set_cart("fine(amount)");
    assert_eq!(settle(&project)["round"], 1);
    project.commit(&[("a.py", "bug_two()\n")]);
    project.push("origin topic").exits(1).says("handed_off");
    settle(&project);
}

#[test]
fn a_review_is_stopped_when_half_of_it_is_stale_and_still_counts() {
    let (model, release) = holding();
    let project = ahead(&model);
    project.commit(&[("held.py", "bug_one()\n"), ("other.py", "fine(1)\n")]);
    wait_until("the review starts", || model.reviews().len() == 1);
    project.commit(&[("held.py", "go()\n")]);
    assert_eq!(settle(&project)["ahead"]["reviews"], 2);
    assert_eq!(model.challenges().len(), 0);
    release.store(true, Ordering::SeqCst);
}

#[test]
fn nothing_is_sent_after_uninstall_or_under_no_cache() {
    let model = Model::new(bug_finder);
    let project = ahead(&model).var("DIFF_REVIEW_NO_CACHE", "1");
    project.set_cart("fine(1)");
    settle(&project);
    let project = project
        .var("DIFF_REVIEW_NO_CACHE", "")
        .var("DIFF_REVIEW_AHEAD_DELAY", "600");
    project.set_cart("fine(2)");
    project.run(&["uninstall"]).exits(0);
    settle(&project);
    assert_eq!(model.asks().len(), 0);
}

#[test]
fn a_worker_ends_with_its_repository() {
    let (model, release) = holding();
    let project = ahead(&model);
    project.commit(&[("held.py", "bug_one()\n")]);
    wait_until("the review starts", || model.reviews().len() == 1);
    let presence =
        std::fs::File::open(project.dir.join(".git/diff-review/ahead/workers.lock")).unwrap();
    // The worker may be writing a file just then.
    wait_until("the repository is removed", || {
        std::fs::remove_dir_all(&project.dir).is_ok()
    });
    wait_until("the worker ends", || presence.try_lock().is_ok());
    assert!(!project.dir.exists());
    release.store(true, Ordering::SeqCst);
}
