//! The dismissals that a team commits: a YAML list that people read, review and edit.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::shared_entry::Entry;
use crate::error::{Context, Error, Result};
use crate::gate::HumanDecision;
use crate::git::{DISMISSALS_FILE, Snapshot};
use crate::system::files;

pub const SHARED_FILE: &str = DISMISSALS_FILE;

const HEADER: &str = "\
# Findings that diff-review does not raise again while their quoted code stands.
# An entry counts once it is on the base branch. Delete it to take it back.
";

/// A missing or empty file has no entries.
pub fn read_shared(files: &Snapshot, limit: usize) -> Result<Vec<HumanDecision>> {
    let Some(found) = files.entry(SHARED_FILE)? else {
        return Ok(Vec::new());
    };
    // A link's target has another name, under which a model could read it.
    if !found.is_file() {
        return Err(Error::new(format!("{SHARED_FILE} is not a regular file")));
    }
    let text = files.settings_text(SHARED_FILE, limit)?.unwrap_or_default();
    let mut entries = Vec::new();
    add_distinct(&mut entries, parse(&text)?);
    Ok(entries.into_iter().map(Entry::into_decision).collect())
}

/// Adds the dismissed findings among `decisions` to the file in the working tree, and keeps what
/// it holds byte for byte. On an error nothing has changed.
pub fn share(work_dir: &Path, decisions: &[HumanDecision]) -> Result<PathBuf> {
    let path = work_dir.join(SHARED_FILE);
    for place in path.ancestors().take_while(|place| *place != work_dir) {
        if place.is_symlink() {
            let message = format!("{} is a symlink, so it is not written to", place.display());
            return Err(Error::new(message));
        }
    }
    let before = match std::fs::read_to_string(&path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => HEADER.to_owned(),
        other => other.context(format_args!("cannot read {SHARED_FILE}"))?,
    };
    let mut entries = parse(&before)?;
    let known = entries.len();
    add_distinct(&mut entries, decisions.iter().filter_map(Entry::of));
    let added = &entries[known..];
    if added.is_empty() {
        return Ok(path);
    }
    let after = appended(&before, added)?;
    let reads_back = parse(&after).is_ok_and(|all| all.get(known..) == Some(added));
    if !reads_back {
        return Err(
            Error::new(format!("cannot add to the end of {SHARED_FILE}"))
                .hint("Write it as one list, with `- ` before each entry."),
        );
    }
    files::write_atomically(&path, after.as_bytes(), 0o666)?;
    Ok(path)
}

fn add_distinct(entries: &mut Vec<Entry>, more: impl IntoIterator<Item = Entry>) {
    for entry in more {
        if !entries.iter().any(|known| known.is_same_dismissal(&entry)) {
            entries.push(entry);
        }
    }
}

fn parse(text: &str) -> Result<Vec<Entry>> {
    let document: Value = serde_yaml::from_str(text.trim_start_matches('\u{feff}'))
        .context(format_args!("{SHARED_FILE} is not valid YAML"))?;
    let items = match document {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        _ => return Err(Error::new(format!("{SHARED_FILE} is not a list"))),
    };
    let mut entries = Vec::new();
    for (item, number) in items.iter().zip(1..) {
        let entry = Entry::read(item)
            .map_err(|cause| Error::new(format!("{SHARED_FILE}: entry {number} {cause}")))?;
        entries.push(entry);
    }
    Ok(entries)
}

/// `before` with `entries` at its end, in its own indentation and line ends.
fn appended(before: &str, entries: &[Entry]) -> Result<String> {
    let line_end = if before.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let indent = list_indent(before);
    // Nothing can follow the empty list's brackets.
    let mut text: String = before
        .split_inclusive('\n')
        .filter(|line| line.trim_start_matches('\u{feff}').trim_end() != "[]")
        .collect();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(line_end);
    }
    for entry in entries {
        let yaml = serde_yaml::to_string(&[entry]).context("cannot encode a dismissal")?;
        if !text.is_empty() {
            text.push_str(line_end);
        }
        for line in yaml.lines() {
            text.extend([indent, line, line_end]);
        }
    }
    Ok(text)
}

fn list_indent(text: &str) -> &str {
    for line in text.trim_start_matches('\u{feff}').lines() {
        if line.split_whitespace().next() == Some("-") {
            return &line[..line.len() - line.trim_start().len()];
        }
    }
    ""
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::{Finding, Side};
    use crate::gate::Action;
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
}
