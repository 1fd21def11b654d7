//! The reviewers that the base lays down, and warnings about other versions of its rules.

use super::request::Request;
use crate::config::REPOSITORY_FILE;
use crate::error::Result;
use crate::gate::Trigger;
use crate::git::{ChangeSet, Snapshot};
use crate::inputs::agent::{self, Definition};
use crate::system::files;
use crate::text;
use crate::tools::Tool;

/// Adds to `warnings`.
pub fn definitions(
    request: &Request,
    change: Option<&ChangeSet>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Definition>> {
    let base = Snapshot::of_commit(request.repo, request.range.rules)?;
    let (definitions, watched) = agent::find_reviewers(&request.settings, &base)?;
    let allows_commands = !request.settings.commands.allowed.is_empty();
    for definition in &definitions {
        warnings.extend_from_slice(&definition.warnings);
        if allows_commands && !definition.tools.contains(&Tool::Bash) {
            let name = &definition.name;
            warnings.push(format!(
                "{name} lacks the Bash tool, so it cannot run the allowed commands"
            ));
        }
    }
    for path in watched.iter().map(String::as_str).chain([REPOSITORY_FILE]) {
        if change.is_some_and(|change| change.file(path).is_some()) {
            warnings.push(other_version("this change", path));
        } else if differs_on_disk(request, path) {
            warnings.push(other_version("the working tree", path));
        }
    }
    for file in change.iter().flat_map(|change| &change.files) {
        let path = &file.path;
        if text::file_name(path) == ".gitattributes" {
            warnings.push(format!(
                "this change edits {path}, but only the base's attributes can skip a file"
            ));
        }
    }
    Ok(definitions)
}

fn other_version(place: &str, path: &str) -> String {
    let advice = if path == REPOSITORY_FILE {
        "it applies once merged".to_owned()
    } else {
        format!("try it with --agent {path}")
    };
    format!("{place} has another version of {path}, but the base's rules are used; {advice}")
}

fn differs_on_disk(request: &Request, path: &str) -> bool {
    if request.trigger == Trigger::Eval {
        return false;
    }
    let limit = request.settings.max_file_bytes;
    let Some(folder) = &request.repo.work_dir else {
        return false;
    };
    let Ok(on_disk) = files::read_text(&folder.join(path), limit) else {
        return false;
    };
    let is_in = |commit| {
        let text = Snapshot::of_commit(request.repo, commit)
            .and_then(|files| files.settings_text(path, limit));
        text.is_ok_and(|text| text.as_ref() == Some(&on_disk))
    };
    !is_in(request.range.rules) && !is_in(request.range.base)
}
