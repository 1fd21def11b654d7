//! `codex-cli`: the user's own ChatGPT login, through `codex exec` with our tools served over MCP.

mod check;
mod exchange;
mod launch;
mod login;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use self::exchange::CodexExchange;
use self::launch::{Config, Installed};
use self::login::Login;
pub use self::login::destination;
use super::conversation::{Provider, Setup, Target};
use super::meter::Meter;
use super::prices::Price;
use super::program::{Program, Running};
use crate::error::{Error, Result};
use crate::system::parallel::lock;

const LOGIN_STAYS_FRESH: Duration = Duration::from_secs(60);

/// When a process last had the chance to renew the login.
static LOGIN_SEEN: Mutex<Option<Instant>> = Mutex::new(None);

struct Codex {
    installed: Installed,
    login: Login,
    price: Option<Price>,
}

pub fn find() -> Option<PathBuf> {
    crate::system::environment::find_program("codex")
}

pub fn connect(target: &mut Target, meter: &Meter) -> Result<Box<dyn Provider>> {
    let path = find().ok_or_else(|| {
        Error::new("`codex` is not on the PATH")
            .hint("Install Codex and log in, or choose another provider with --model.")
    })?;
    let login = Login::find()?;
    if target.settings.base_url.is_some() {
        let note = "the address in `base_url` does not apply to codex-cli; to change where \
                its requests go, set `openai_base_url` in Codex's config.toml";
        meter.note(note);
    }
    let installed = Installed::inspect(path, target.name, meter)?;
    let limits = &mut target.limits;
    // Near the end of its context, `codex` would put a summary in place of the diff.
    if let Some(window) = installed.model["context_window"].as_u64() {
        limits.context_tokens = limits.context_tokens.min(window as usize / 5 * 4);
    }
    Ok(Box::new(Codex {
        installed,
        login,
        price: target.price,
    }))
}

impl Program for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn admit(&self, bytes: usize, meter: &Meter) -> Result<()> {
        meter.admit(self.price, bytes)
    }

    fn start<'a>(&'a self, setup: &Setup, prompt: &str, meter: &'a Meter) -> Result<Running<'a>> {
        let config = Config::new(&self.installed, setup.effort);
        // Processes that start together would each spend the same refresh token, so one goes first.
        let mut login_seen = lock(&LOGIN_SEEN);
        check::once(&config, meter)?;
        let process = config.launch(&self.login, setup)?.start(setup, prompt)?;
        let mut exchange = CodexExchange::new(process, meter, self.price);
        if login_seen.is_none_or(|time| time.elapsed() > LOGIN_STAYS_FRESH) {
            exchange.wait_for_login()?;
            *login_seen = Some(Instant::now());
        }
        Ok(Box::new(exchange))
    }
}
