//! Cuts the guidance down to what a prompt has room for.

use std::path::Path;

use serde::Serialize;

use super::find::Found;
use crate::git::FileChange;
use crate::text;

const MOST_BYTES: usize = 32 << 10;
const MOST_READABLE: usize = 20;
/// For the words and tags around one excerpt, besides its path and folder.
const FRAME_BYTES: usize = 60;

/// What is sent of one file.
#[derive(Clone, Serialize)]
pub struct Excerpt {
    pub path: String,
    /// It applies below this folder; empty for the root.
    pub folder: String,
    pub bytes: usize,
    pub cut_bytes: usize,
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Guidance {
    pub excerpts: Vec<Excerpt>,
    pub readable: Vec<String>,
}

impl Guidance {
    /// The rules that apply to one file. A file that moves is held to those of both places.
    pub fn rules_for(&self, file: &FileChange) -> Vec<&str> {
        let applies = |excerpt: &&Excerpt| {
            let mut paths = [file.path.as_str(), file.source_path()].into_iter();
            paths.any(|path| Path::new(path).starts_with(&excerpt.folder))
        };
        self.excerpts
            .iter()
            .filter(applies)
            .map(|it| it.text.as_str())
            .collect()
    }
}

impl Found {
    /// Adds to `warnings`.
    pub fn fit(mut self, room: usize, warnings: &mut Vec<String>) -> Guidance {
        let cap = room.min(MOST_BYTES);
        let mut left = cap;
        let mut excerpts = Vec::new();
        let mut losses = Vec::new();
        for rules in self.rules {
            let frame = FRAME_BYTES + rules.path.len() + rules.folder.len();
            let kept = start_of(&rules.text, left.saturating_sub(frame));
            let cut_bytes = rules.text.len() - kept.len();
            if kept.is_empty() {
                losses.push(format!("all of {}", rules.path));
            } else {
                left -= frame + kept.len();
                if cut_bytes > 0 {
                    let size = text::size(cut_bytes);
                    losses.push(format!("the last {size} of {}", rules.path));
                    // The few bytes that are left would give the next file a scrap of a line.
                    left = 0;
                }
            }
            excerpts.push(Excerpt {
                path: rules.path,
                folder: rules.folder,
                bytes: kept.len(),
                cut_bytes,
                text: kept.to_owned(),
            });
        }
        warnings.append(&mut self.warnings);
        if !losses.is_empty() {
            warnings.push(format!(
                "the guidance is over {}, so this is left out: {}",
                text::size(cap),
                losses.join(", ")
            ));
        }
        self.readable.truncate(MOST_READABLE);
        Guidance {
            excerpts,
            readable: self.readable,
        }
    }
}

/// Ends at the end of a line, unless the first line is too long.
fn start_of(text: &str, most_bytes: usize) -> &str {
    if text.len() <= most_bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(most_bytes)];
    start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
}
