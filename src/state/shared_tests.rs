//! Reading and adding to the shared dismissals.

use proptest::prelude::*;

use super::*;
use crate::git::Repo;
use crate::testing::seeded;

const ONE: &str =
    "- id: abc1\n  file: cart.py\n  line: 5\n  who: Ann\n  quotes:\n  - text: pay(1)\n";

/// What `read_shared` makes of `text` once it is committed.
fn committed(text: &str) -> Result<Vec<HumanDecision>> {
    let folder = tempfile::tempdir().unwrap();
    let git = git2::Repository::init_bare(folder.path()).unwrap();
    let mut update = git2::build::TreeUpdateBuilder::new();
    let blob = git.blob(text.as_bytes()).unwrap();
    update.upsert(SHARED_FILE, blob, git2::FileMode::Blob);
    let empty = git.treebuilder(None).unwrap().write().unwrap();
    let tree = update.create_updated(&git, &git.find_tree(empty).unwrap());
    let tree = git.find_tree(tree.unwrap()).unwrap();
    let author = git2::Signature::now("a", "a").unwrap();
    let commit = git.commit(None, &author, &author, "m", &tree, &[]).unwrap();
    let repo = Repo::open_at(folder.path()).unwrap();
    read_shared(&Snapshot::of_commit(&repo, Some(commit)).unwrap(), 1 << 16)
}

fn dismissal(id: &str) -> HumanDecision {
    committed(&ONE.replace("abc1", id)).unwrap().remove(0)
}

fn finding(decision: &mut HumanDecision) -> &mut Finding {
    match &mut decision.action {
        Action::DismissFinding(finding) => finding,
        other => panic!("{other:?}"),
    }
}

/// The outcome of sharing into a file that holds `before`, and the file's text afterwards.
fn shared(before: &str, decisions: &[HumanDecision]) -> (Result<PathBuf>, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(SHARED_FILE);
    files::write_atomically(&path, before.as_bytes(), 0o666).unwrap();
    let outcome = share(folder.path(), decisions);
    (outcome, std::fs::read_to_string(path).unwrap())
}

#[test]
fn untidy_files_read_like_a_clean_one_and_keep_their_text() {
    let indented: String = ONE.lines().map(|line| format!("  {line}\n")).collect();
    for text in [
        ONE.replace('\n', "\r\n"),
        format!("\u{feff}{ONE}"),
        format!("# ours\n---\n{}", ONE.replace('\n', " # why\n")),
        ONE.replace('\n', "\n\n"),
        ONE.replace("id:", "ID:").replace("text:", "Text:"),
        ONE.replace("abc1", "ABC1"),
        ONE.repeat(2),
        ONE.trim_end().to_owned(),
        indented,
    ] {
        assert_eq!(committed(&text).unwrap(), [dismissal("abc1")], "{text}");
        let both = [dismissal("abc1"), dismissal("def2")];
        let (outcome, after) = shared(&text, &[&both[..], &both[..]].concat());
        outcome.unwrap();
        assert!(after.starts_with(&text), "{after}");
        assert_eq!(after.matches("def2").count(), 1);
        assert_eq!(committed(&after).unwrap(), both);
        if text.contains('\r') {
            assert!(!after.replace("\r\n", "").contains('\n'));
        }
    }
}

#[test]
fn an_empty_file_has_no_entries_and_can_be_added_to() {
    for text in ["", "\n\n", "\u{feff}", "# none yet", "---\n", "[]\n"] {
        assert_eq!(committed(text).unwrap(), [], "{text}");
        let (_, after) = shared(text, &[dismissal("abc1")]);
        assert_eq!(committed(&after).unwrap(), [dismissal("abc1")], "{text}");
    }
}

#[test]
fn a_broken_file_names_its_fault_and_is_left_alone() {
    for (text, cause) in [
        ("- id: [", "not valid YAML"),
        ("id: abc1", "not a list"),
        ("- file: a.py", "entry 1 has no `id`"),
        ("- {id: a, file: a.py}", "entry 1 has no `quotes`"),
        (&format!("{ONE}    side: left"), "`side`"),
    ] {
        let message = committed(text).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
        let (outcome, after) = shared(text, &[dismissal("def2")]);
        assert_eq!(outcome.unwrap_err().message, message);
        assert_eq!(after, text);
    }
    let in_brackets = "[{id: a, file: a.py, secret: true}]";
    let (outcome, after) = shared(in_brackets, &[dismissal("def2")]);
    assert!(outcome.unwrap_err().message.contains("cannot add"));
    assert_eq!(after, in_brackets);
}

#[test]
fn neither_a_secret_nor_a_criterion_is_written() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let mut secret = dismissal("abc1");
    secret.why = format!("{token} is revoked");
    finding(&mut secret).is_secret = true;
    finding(&mut secret).evidence[0].quote = token.clone();
    let mut criterion = dismissal("def2");
    criterion.action = Action::DismissCriterion("Totals are rounded".into());
    let (_, after) = shared("", &[secret, criterion]);
    assert!(!after.contains(&token[4..]), "{after}");
    let mut read = committed(&after).unwrap();
    assert_eq!(read.len(), 1);
    assert!(finding(&mut read[0]).is_secret);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link() {
    for link in [".diff-review", SHARED_FILE] {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join(link);
        let target = folder.path().join("target");
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(&target, &link).unwrap();
        let error = share(folder.path(), &[dismissal("abc1")]).unwrap_err();
        assert!(error.message.contains("symlink"));
        assert!(link.is_symlink() && !target.exists());
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn what_is_shared_reads_back(
        texts in prop::collection::vec(
            "(\\PC{0,4}|\n|\r|\t|  |- |: | #|---|\\[\\]|'|\"|\u{85}|\u{2028}|\u{feff}){0,6}(x|null|12|~)",
            1..4,
        ),
        id in "[0-9e]{7}",
        line in 1..9000u32,
        copies in 1..4usize,
        side in prop::sample::select(&[Side::New, Side::Old][..]),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let mut decisions = Vec::new();
        for (number, text) in texts.iter().enumerate() {
            let mut decision = dismissal("abc1");
            decision.why = text.clone();
            decision.spared = vec![id.clone()];
            let finding = finding(&mut decision);
            finding.id = format!("{id}{number}");
            finding.title = text.clone();
            finding.line_in_quote = 1;
            let quote = &mut finding.evidence[0];
            quote.quote = text.clone();
            quote.line = line;
            quote.end_line = line + text.lines().count() as u32 - 1;
            quote.copies = copies;
            quote.side = side;
            decisions.push(decision);
            let path = share(folder.path(), &decisions).unwrap();
            let written = std::fs::read_to_string(path).unwrap();
            prop_assert_eq!(&committed(&written).unwrap(), &decisions);
        }
    }
}
