//! `status`.

use super::console::Console;
use crate::config::{Format, Sources};
use crate::error::Result;
use crate::git::Repo;
use crate::hook::ahead;
use crate::output::{self, AheadStatus, Look};
use crate::progress::Silent;
use crate::review::Status;
use crate::state::Store;

pub fn run(console: &Console, sources: Sources) -> Result<u8> {
    console.print(&describe(
        sources,
        console.presentation.format,
        console.look(),
    )?)?;
    Ok(0)
}

/// Works even where no base can be found.
pub fn describe(mut sources: Sources, format: Format, look: Look) -> Result<String> {
    let repo = Repo::open()?;
    let settings = sources.settings()?;
    let store = Store::open(&repo, settings.state_dir.clone());
    let day = store.ahead().today();
    let ahead = AheadStatus {
        is_running: store.ahead().has_workers(),
        unreviewed_pushes: store.ahead().queue().len(),
        is_over_budget: ahead::is_over_budget(&day, &settings),
        day,
    };
    let Ok(request) = super::request::request(&repo, &mut sources, &Silent) else {
        let status = Status::without_range(&repo, &store)?;
        return Ok(output::status(&status, None, &ahead, format, look));
    };
    let status = Status::of(&request)?;
    Ok(output::status(
        &status,
        Some(&request.mark()?),
        &ahead,
        format,
        look,
    ))
}
