//! Lines that a model was shown, found again wherever they have moved in their file.

use flate2::Crc;

use super::workspace::Workspace;
use crate::domain::{Passage, Side};
use crate::text::digest;

/// `None` unless `shown` is a run of lines in `content`.
pub fn of(file: &str, side: Side, content: &str, shown: &[&str]) -> Option<Passage> {
    let shown: Vec<_> = shown.iter().copied().map(without_mark).collect();
    let mut passage = Passage {
        file: file.to_owned(),
        side,
        lines: shown.len(),
        checksum: shown.iter().copied().map(checksum).sum(),
        digest: digest::of(&shown),
        copies: 0,
    };
    passage.copies = copies_in(content, &passage);
    (passage.copies > 0).then_some(passage)
}

/// With fewer copies left, the one that was shown may be the one that changed.
pub fn stands(workspace: &Workspace, passage: &Passage) -> bool {
    match workspace.open_shared(&passage.file, passage.side) {
        Ok((_, content)) => copies_in(&content, passage) >= passage.copies,
        Err(_) => false,
    }
}

/// Copies that overlap count once.
fn copies_in(content: &str, passage: &Passage) -> usize {
    if passage.lines == 0 {
        return 0;
    }
    let lines: Vec<_> = content.lines().map(without_mark).collect();
    // Running sums give each window's checksum in one step, so few windows need a digest.
    let mut sums = vec![0];
    for (at, line) in lines.iter().enumerate() {
        sums.push(sums[at] + checksum(line));
    }
    let mut copies = 0;
    let mut start = 0;
    while passage.lines <= lines.len() - start {
        let end = start + passage.lines;
        if sums[end] - sums[start] == passage.checksum
            && digest::of(&lines[start..end]) == passage.digest
        {
            copies += 1;
            start = end;
        } else {
            start += 1;
        }
    }
    copies
}

fn checksum(line: &str) -> u64 {
    let mut crc = Crc::new();
    crc.update(line.as_bytes());
    crc.sum().into()
}

/// A byte order mark stays at the top of a file when its first line moves down.
fn without_mark(line: &str) -> &str {
    line.trim_start_matches('\u{feff}')
}
