//! `stats`.

use std::time::SystemTime;

use super::console::Console;
use crate::config::{Format, Sources};
use crate::error::Result;
use crate::git::Repo;
use crate::output;
use crate::state::Store;
use crate::state::stats;
use crate::text;

pub fn run(console: &Console, sources: &Sources, since: Option<&str>) -> Result<u8> {
    let since = match since {
        Some(text) => Some(stats::parse_since(text, SystemTime::now())?),
        None => None,
    };
    let repo = Repo::open()?;
    let stats = stats::tally(&Store::open(&repo, sources.state_dir()), since)?;
    if stats.unreadable_lines > 0 {
        let lines = text::count(stats.unreadable_lines, "unreadable line");
        console.warn(&format!("these figures leave out {lines} of the journal"));
    }
    let page = match console.presentation.format {
        Format::Json => output::stats_json(&stats),
        _ => output::stats_text(&stats, console.look()),
    };
    console.print(&page)?;
    Ok(0)
}
