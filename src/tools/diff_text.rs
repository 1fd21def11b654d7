//! A changed file as a model reads it. Every line of content has a prefix, so none can pass for structure.

use std::fmt::Write;

use crate::git::{FileChange, Mode, Sign};
use crate::text::quote_path;

/// One line: the path and what happened to the file.
pub fn file_header(file: &FileChange) -> String {
    let modes = (file.old.map(|it| it.mode), file.new.map(|it| it.mode));
    let mut facts = vec![match (&file.old_path, modes) {
        (Some(source), _) if file.is_copy => {
            format!("new, an exact copy of {}", quote_path(source))
        }
        (Some(source), _) => format!("renamed from {}", quote_path(source)),
        (None, (None, _)) => "new".to_owned(),
        (None, (_, None)) => "deleted".to_owned(),
        (None, _) => "modified".to_owned(),
    }];
    match modes {
        (Some(old), Some(new)) if old != new => {
            facts.push(format!("mode changed from {} to {}", noun(old), noun(new)))
        }
        (_, Some(mode)) | (Some(mode), None) if mode != Mode::File => {
            facts.push(noun(mode).to_owned())
        }
        _ => {}
    }
    facts.extend(file.remarks.iter().cloned());
    if let Some(reason) = file.skip {
        facts.push(format!("not shown: {reason}"));
    }
    format!("{} ({})", quote_path(&file.path), facts.join("; "))
}

fn noun(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "regular file",
        Mode::Executable => "executable",
        Mode::Symlink => "symlink",
        Mode::Submodule => "submodule",
        Mode::Directory => "directory",
    }
}

/// A removed line has its old number, every other line its new one.
pub fn file_hunks(file: &FileChange) -> String {
    let mut text = String::new();
    for hunk in &file.hunks {
        text += "@@ ";
        push_line(&mut text, &hunk.heading);
        for line in &hunk.lines {
            _ = match line.sign {
                Sign::Context => write!(text, "{}  ", line.new),
                Sign::Added => write!(text, "{} +", line.new),
                Sign::Removed => write!(text, "{} -", line.old),
            };
            push_line(&mut text, &line.text);
        }
    }
    text
}

fn push_line(text: &mut String, content: &str) {
    // Some languages end a line at these characters and git does not, so they are made visible.
    let line_breaks = ['\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];
    if content.bytes().all(|it| matches!(it, b'\t' | b' '..=b'~')) {
        text.push_str(content);
    } else {
        text.push_str(&content.replace(line_breaks, "␍"));
    }
    text.push('\n');
}
