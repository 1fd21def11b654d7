//! `criteria`: kept for each branch, so that the hook has them.

use std::collections::HashSet;

use super::console::Console;
use crate::config::{Format, Sources};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::inputs::criteria;
use crate::output;
use crate::secrets;
use crate::state::Store;
use crate::text;

#[derive(clap::Args)]
pub struct Arguments {
    /// Each is one criterion; together they replace the earlier ones
    text: Vec<String>,
    /// Read them from FILE, or from standard input with -
    #[arg(long, value_name = "FILE")]
    file: Option<String>,
    /// Keep the earlier ones too
    #[arg(long)]
    add: bool,
    /// Remove all
    #[arg(long, conflicts_with_all = ["text", "file", "add"])]
    clear: bool,
}

pub fn run(console: &Console, sources: Sources, arguments: &Arguments) -> Result<u8> {
    let repo = Repo::open()?;
    let settings = sources.settings()?;
    let branch = repo.current_branch().ok_or_else(|| {
        Error::new("criteria are kept for a branch, and HEAD is detached")
            .hint("Check out a branch, or give them with --criteria.")
    })?;
    let base = repo
        .range(&settings.range, &settings.base_setting(&repo))
        .ok()
        .and_then(|range| range.base);
    let store = Store::open(&repo, settings.state_dir.clone());
    let mut kept = store.peek_criteria(Some(&branch), base)?.criteria;
    if arguments.clear || arguments.file.is_some() || !arguments.text.is_empty() {
        let mut warnings = Vec::new();
        let mut given = criteria::from_values(&arguments.text, &mut warnings);
        if let Some(file) = &arguments.file {
            given.extend(criteria::from_file(
                file,
                settings.max_file_bytes,
                &mut warnings,
            )?);
        }
        for warning in &warnings {
            console.warn(warning);
        }
        if given.is_empty() && !arguments.clear {
            return Err(Error::new("the criteria are empty").hint("To remove all, use --clear."));
        }
        let mut held = store.criteria().lock(Some(&branch), base)?;
        let earlier = if arguments.add {
            Vec::new()
        } else {
            std::mem::take(&mut held.branch.criteria)
        };
        let mut known: HashSet<String> = held.branch.criteria.iter().cloned().collect();
        for text in &given {
            let text = secrets::mask(text).into_owned();
            if known.insert(text.clone()) {
                held.branch.criteria.push(text);
            }
        }
        held.save()?;
        kept = held.branch.criteria;
        for text in &earlier {
            if !known.contains(text) {
                console.note(&format!("removed: {text}"));
            }
        }
    }
    print(console, &branch, &kept)?;
    Ok(0)
}

fn print(console: &Console, branch: &str, kept: &[String]) -> Result<()> {
    let numbered = criteria::numbered(kept);
    if console.presentation.format == Format::Json {
        let list: Vec<_> = numbered
            .iter()
            .map(|criterion| serde_json::json!({"id": criterion.id, "text": criterion.text}))
            .collect();
        let document = serde_json::json!({"schema": 1, "branch": branch, "criteria": list});
        return console.print(&output::pretty(&document));
    }
    if numbered.is_empty() {
        console.note(&format!(
            "{branch} has no criteria; set them with `diff-review criteria TEXT...`"
        ));
    }
    for criterion in &numbered {
        let line = text::inert_line(&criterion.text);
        console.say(&format!("{}: {line}", criterion.id))?;
    }
    Ok(())
}
