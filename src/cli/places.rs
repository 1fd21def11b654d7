//! The places that `install` and `uninstall` work on. One that fails does not stop the others.

use std::path::{Path, PathBuf};

use super::console::Console;
use super::show::FAILED;
use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::system::files::real_path;

#[derive(clap::Args)]
pub struct Places {
    /// The top folder of each repository [default: this one]
    #[arg(value_name = "REPOSITORY")]
    repositories: Vec<PathBuf>,
    /// For future clones and `git init`, through git's template folder
    #[arg(long)]
    global: bool,
}

#[derive(Default)]
pub struct Tally {
    pub done: usize,
    failed: usize,
}

impl Tally {
    fn add(&mut self, console: &Console, result: Result<()>) {
        match result {
            Ok(()) => self.done += 1,
            Err(error) => {
                console.error(&error);
                self.failed += 1;
            }
        }
    }

    /// Among many lines a failure is easy to miss, so the last one counts them.
    pub fn exit_code(&self) -> Result<u8> {
        match (self.failed, self.done + self.failed) {
            (0, _) => Ok(0),
            (_, 1) => Ok(FAILED),
            (failed, all) => Err(Error::new(format!("{failed} of {all} failed; see above"))),
        }
    }
}

pub fn in_each_place(
    console: &Console,
    places: &Places,
    globally: impl FnOnce() -> Result<()>,
    in_repository: impl Fn(&Repo) -> Result<()>,
) -> Result<Tally> {
    let mut tally = Tally::default();
    if places.global {
        tally.add(console, globally());
    } else if places.repositories.is_empty() {
        in_repository(&Repo::open()?)?;
        tally.done += 1;
    }
    let start = std::env::current_dir().context("cannot find the current folder")?;
    for folder in &places.repositories {
        let result = enter(&start.join(folder)).and_then(|repo| in_repository(&repo));
        tally.add(
            console,
            result.map_err(|error| error.during(folder.display())),
        );
    }
    Ok(tally)
}

/// Opens it as `-C` would, but `install ~/src/*` must not reach a repository further up.
fn enter(folder: &Path) -> Result<Repo> {
    std::env::set_current_dir(folder).context("cannot enter it")?;
    let repo = Repo::open()?;
    let top = repo.work_dir.as_ref().unwrap_or(&repo.git_dir);
    if ![real_path(top), real_path(&repo.git_dir)].contains(&real_path(folder)) {
        return Err(Error::new("not the top folder of a repository")
            .hint(format!("If you mean {}, name that.", top.display())));
    }
    Ok(repo)
}
