//! The provider: finds `codex` and the login, and starts each process once it has passed the check.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::check;
use super::config::Config;
use super::exchange::Exchange;
use super::login::Login;
use super::program::{Program, find_codex};
use super::run::{Launch, Run};
use crate::error::{Error, Result};
use crate::model::backend::Target;
use crate::model::conversation::{Conversation, Limits, Provider, Setup};
use crate::model::meter::Meter;
use crate::model::prices::Price;
use crate::model::program_conversation::ProgramConversation;
use crate::progress::Event;
use crate::system::parallel::lock;

const LOGIN_STAYS_FRESH: Duration = Duration::from_secs(60);

/// When a process last had the chance to renew the login.
static LOGIN_SEEN: Mutex<Option<Instant>> = Mutex::new(None);

pub struct CodexCli {
    program: Program,
    login: Login,
    limits: Limits,
    price: Option<Price>,
}

impl CodexCli {
    pub fn find(target: &Target, meter: &Meter) -> Result<Self> {
        let path = find_codex().ok_or_else(|| {
            Error::new("`codex` is not on the PATH")
                .hint("Install Codex and log in, or choose another provider with --model.")
        })?;
        let login = Login::find()?;
        if target.settings.base_url.is_some() {
            let note = "the address in `base_url` does not apply to codex-cli; to change where \
                its requests go, set `openai_base_url` in Codex's config.toml";
            meter.progress.report(Event::Note(note));
        }
        let program = Program::inspect(path, target.name, meter)?;
        let mut limits = target.assumed_limits;
        // Near the end of its context, `codex` would put a summary in place of the diff.
        if let Some(window) = program.model["context_window"].as_u64() {
            limits.context_tokens = limits.context_tokens.min(window as usize / 5 * 4);
        }
        Ok(Self {
            program,
            login,
            limits,
            price: target.price,
        })
    }

    /// Processes that start together would each spend the same refresh token, so one goes ahead.
    fn start(&self, setup: &Setup, prompt: String, meter: &Meter) -> Result<Run> {
        let config = Config::new(&self.program.model, setup.effort);
        let mut login_seen = lock(&LOGIN_SEEN);
        check::once(&self.program, &config, meter)?;
        let mut run = Launch::prepare(&self.program, &config, &self.login, setup)?.start(prompt)?;
        if login_seen.is_none_or(|time| time.elapsed() > LOGIN_STAYS_FRESH) {
            run.wait_for_login(meter)?;
            *login_seen = Some(Instant::now());
        }
        Ok(run)
    }
}

impl Provider for CodexCli {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a> {
        let start = move |setup: &Setup, prompt: String| {
            meter.admit(self.price, setup.bytes() + prompt.len())?;
            let run = self.start(setup, prompt, meter)?;
            Ok(Exchange::new(run, meter, self.price))
        };
        Box::new(ProgramConversation::new("codex", setup, meter, start))
    }
}
