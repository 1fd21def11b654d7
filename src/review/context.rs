//! The lines around a quote, from the commit that was reviewed.

use crate::domain::Evidence;
use crate::git::{Repo, Snapshot};
use crate::secrets;

const LINES_AROUND: usize = 3;
const LARGEST_FILE: usize = 4 << 20;

/// From the first of `commits` that has the quote at its place. Without one, as for uncommitted
/// work or a commit that is gone, the quote stands alone.
pub fn widened(repo: &Repo, quote: &Evidence, commits: &[String]) -> Evidence {
    let found = commits.iter().find_map(|id| widened_in(repo, quote, id));
    found.unwrap_or_else(|| quote.clone())
}

fn widened_in(repo: &Repo, quote: &Evidence, commit: &str) -> Option<Evidence> {
    if secrets::is_secret_file(&quote.file) {
        return None;
    }
    let files = Snapshot::of_commit(repo, Some(repo.known_commit(commit)?)).ok()?;
    let content = files.settings_text(&quote.file, LARGEST_FILE).ok()??;
    let content = secrets::mask(&content);
    let lines: Vec<_> = content.lines().collect();
    let start = (quote.line as usize).checked_sub(1)?;
    let end = start + quote.quote.lines().count();
    let mut pairs = lines.get(start..end)?.iter().zip(quote.quote.lines());
    // Of a long line only the start was quoted.
    if !pairs.all(|(line, quoted)| line.starts_with(quoted.trim_end())) {
        return None;
    }
    let start = start.saturating_sub(LINES_AROUND);
    let end = lines.len().min(end + LINES_AROUND);
    Some(Evidence {
        line: start as u32 + 1,
        end_line: end as u32,
        quote: lines[start..end].join("\n"),
        ..quote.clone()
    })
}
