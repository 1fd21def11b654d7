//! The review that the settings describe, by hand or in a CI job.

use crate::ci::Ci;
use crate::config::Sources;
use crate::error::Result;
use crate::gate::Trigger;
use crate::git::Repo;
use crate::progress::Progress;
use crate::review::Request;

pub fn request<'a>(
    repo: &'a Repo,
    sources: &mut Sources,
    progress: &'a dyn Progress,
) -> Result<Request<'a>> {
    if let Some(ci) = Ci::detect()? {
        return ci.request(repo, sources, progress);
    }
    let settings = sources.settings()?;
    let range = repo.range(&settings.range, &settings.base_setting(repo))?;
    Request::new(repo, Trigger::ByHand, range, sources, progress)
}
