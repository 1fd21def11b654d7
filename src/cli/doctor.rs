//! `doctor`: checks everything that a review needs, with a fix for each failure.

use std::sync::Arc;
use std::time::Duration;

use super::console::Console;
use crate::config::{Format, Settings, Sources};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::hook::{self, Health};
use crate::model::{Meter, Model, Models};
use crate::output;
use crate::review;

const FAILED: &str = "failed";

#[derive(serde::Serialize)]
struct Check {
    name: &'static str,
    status: &'static str,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Checks(Vec<Check>);

impl Checks {
    fn add<T>(
        &mut self,
        name: &'static str,
        result: Result<T>,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        match result {
            Ok(found) => {
                self.pass(name, describe(&found));
                Some(found)
            }
            Err(error) => {
                self.fail(name, error);
                None
            }
        }
    }

    fn fail(&mut self, name: &'static str, error: Error) {
        self.0.push(Check {
            name,
            status: FAILED,
            detail: error.message,
            fix: error.hint,
        });
    }

    fn pass(&mut self, name: &'static str, detail: String) {
        self.0.push(Check {
            name,
            status: "ok",
            detail,
            fix: None,
        });
    }

    fn warn(&mut self, name: &'static str, detail: &str, fix: Option<&str>) {
        self.0.push(Check {
            name,
            status: "warning",
            detail: detail.to_owned(),
            fix: fix.map(String::from),
        });
    }
}

pub fn run(console: &Console, sources: Sources, loaded: Result<()>) -> Result<u8> {
    let checks = check_all(console, sources, loaded)?;
    print(console, &checks)?;
    let has_failure = checks.iter().any(|check| check.status == FAILED);
    Ok(if has_failure {
        super::console::FAILED
    } else {
        0
    })
}

/// `init` needs no repository, so the lack of one is only a warning there.
pub fn after_init(console: &Console, sources: Sources, loaded: Result<()>) -> Result<()> {
    let mut checks = check_all(console, sources, loaded)?;
    for check in &mut checks {
        if check.name == "repository" && check.status == FAILED {
            check.status = "warning";
        }
    }
    print(console, &checks)
}

fn check_all(console: &Console, mut sources: Sources, loaded: Result<()>) -> Result<Vec<Check>> {
    let mut checks = Checks::default();
    let user_file = crate::system::environment::user_file().filter(|path| path.exists());
    let settings = loaded.and_then(|()| sources.settings());
    let settings = checks.add("settings", settings, |_| match user_file {
        Some(path) => path.display().to_string(),
        None => "no user file".to_owned(),
    });
    let repo = checks.add("repository", Repo::open(), |repo| {
        let folder = repo.work_dir.as_ref().unwrap_or(&repo.git_dir);
        folder.display().to_string()
    });
    if let Some(repo) = &repo {
        check_hook(&mut checks, repo);
        check_ahead(&mut checks, repo);
        if settings.is_some() {
            check_base_and_definitions(&mut checks, repo, &mut sources);
        }
    }
    for warning in &sources.warnings {
        checks.warn("settings", warning, None);
    }
    if let Some(settings) = &settings {
        check_model(&mut checks, console, settings)?;
    }
    Ok(checks.0)
}

fn check_hook(checks: &mut Checks, repo: &Repo) {
    match hook::health(repo, hook::PRE_PUSH) {
        Health::Runs(detail) => checks.pass("hook", detail),
        Health::Broken(error) => checks.fail("hook", error),
        Health::Fragile(error) | Health::Absent(error) => {
            checks.warn("hook", &error.message, error.hint.as_deref());
        }
    }
}

fn check_ahead(checks: &mut Checks, repo: &Repo) {
    for hook in hook::AHEAD {
        if let Health::Broken(error) = hook::health(repo, hook) {
            return checks.warn("ahead", &error.message, error.hint.as_deref());
        }
    }
    let missing = hook::missing_ahead(repo);
    if missing.is_empty() {
        checks.pass("ahead", "on: commits are reviewed in the background".into());
    } else if missing.len() == hook::AHEAD.len() {
        let detail = "off; `diff-review install --ahead` reviews commits before the push";
        checks.pass("ahead", detail.into());
    } else {
        let detail = format!("on, but not for {}", missing.join(" or "));
        checks.warn("ahead", &detail, Some("Run `diff-review install --ahead`."));
    }
}

fn check_base_and_definitions(checks: &mut Checks, repo: &Repo, sources: &mut Sources) {
    let request = super::request::request(repo, sources, &crate::progress::Silent);
    let Some(request) = checks.add("base", request, |request| request.range.label()) else {
        return;
    };
    let mut warnings = Vec::new();
    let definitions = review::definitions(&request, None, &mut warnings);
    checks.add("definition", definitions, |definitions| {
        let labels: Vec<_> = definitions
            .iter()
            .map(|definition| format!("{} ({})", definition.name, definition.source))
            .collect();
        labels.join(", ")
    });
    for warning in &warnings {
        checks.warn("definition", warning, None);
    }
}

fn check_model(checks: &mut Checks, console: &Console, settings: &Settings) -> Result<()> {
    let timeout = settings.timeout.unwrap_or(Duration::from_secs(300));
    let meter =
        Meter::new(console, timeout, settings.max_cost).tracing_to(settings.trace.as_deref())?;
    let models = Models::new(&settings.models);
    try_model(checks, "model", models.default(), &meter);
    if let Some(challenger) = models.challenger().transpose() {
        try_model(checks, "challenger", challenger, &meter);
    }
    if let Some(fallback) = models.fallback().transpose() {
        try_model(checks, "fallback", fallback, &meter);
    }
    Ok(())
}

fn try_model(checks: &mut Checks, role: &'static str, model: Result<Arc<Model>>, meter: &Meter) {
    let found = model.and_then(|model| Ok((model.destination()?, model)));
    let found = checks.add(role, found, |(destination, model)| {
        match model.key_source() {
            Some(source) => format!("{} at {destination}, key from {source}", model.id),
            None => format!("{} at {destination}", model.id),
        }
    });
    if let Some((_, model)) = found {
        let answer = review::try_tool_call(&model, meter);
        checks.add("request", answer, |how| (*how).to_owned());
    }
}

fn print(console: &Console, checks: &[Check]) -> Result<()> {
    if console.presentation.format == Format::Json {
        let document = serde_json::json!({"schema": 1, "checks": checks});
        return console.print(&output::pretty(&document));
    }
    for check in checks {
        let detail = crate::text::inert_line(&check.detail);
        let mut text = format!("{:<8}{:<12}{detail}", check.status, check.name);
        if let Some(fix) = &check.fix {
            text.push_str(&format!("\n{:>19} {fix}", "fix:"));
        }
        console.say_indented(&text, 20)?;
    }
    Ok(())
}
