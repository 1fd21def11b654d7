//! The standard streams: reports go to stdout, and everything else to stderr.

use std::fs::File;
use std::io::{BufRead, BufReader, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use owo_colors::{OwoColorize, Style};
use terminal_size::{Height, Width, terminal_size_of};

use super::live::Live;
use crate::config::{Color, Format, Presentation};
use crate::domain::Verdict;
use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::output::{self, Audience, Look};
use crate::progress::{Event, Progress};
use crate::review::Report;
use crate::system::environment::env_text;
use crate::system::parallel::lock;
use crate::text;

/// The exit code of any failure.
pub const FAILED: u8 = 2;

pub struct Console {
    pub presentation: Presentation,
    /// At a push the text report is short, since `show` has the rest.
    pub is_at_push: bool,
    live: Live,
    /// The verdict that the output files hold.
    written: Mutex<Option<Verdict>>,
    work_dir: OnceLock<Option<PathBuf>>,
}

impl Console {
    pub fn new(presentation: Presentation) -> Self {
        Self {
            presentation,
            is_at_push: false,
            live: Live::default(),
            written: Mutex::default(),
            work_dir: OnceLock::new(),
        }
    }

    fn has_color(&self, stream: &impl IsTerminal) -> bool {
        match self.presentation.color {
            Color::Auto => {
                stream.is_terminal()
                    && env_text("NO_COLOR").is_none()
                    && env_text("TERM").as_deref() != Some("dumb")
            }
            Color::Always => true,
            Color::Never => false,
        }
    }

    pub fn audience(&self) -> Audience {
        if std::io::stdout().is_terminal() {
            Audience::Person
        } else {
            Audience::Agent
        }
    }

    /// `text` is already safe. A reader that has gone, as `head` does, is no failure.
    pub fn print(&self, text: &str) -> Result<()> {
        self.live.clear();
        let mut stdout = anstream::AutoStream::always(std::io::stdout().lock());
        let written = stdout.write_all(text.as_bytes());
        match written.and_then(|()| stdout.flush()) {
            Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        }
    }

    pub fn say(&self, line: &str) -> Result<()> {
        self.say_indented(line, 2)
    }

    /// On a terminal, what does not fit goes on at column `indent`.
    pub fn say_indented(&self, lines: &str, indent: usize) -> Result<()> {
        let mut page = String::new();
        for line in text::inert(lines).split('\n') {
            page += &fitted(line, terminal_size_of(std::io::stdout()), indent);
            page.push('\n');
        }
        self.print(&text::without_log_commands(&page))
    }

    fn to_stderr(&self, label: &str, style: Style, message: &str) {
        let label = if self.has_color(&std::io::stderr()) {
            label.style(style).to_string()
        } else {
            label.to_owned()
        };
        let line = format!("{label} {}", text::inert_line(message));
        let line = fitted(&line, terminal_size_of(std::io::stderr()), 2) + "\n";
        let line = text::without_log_commands(&line);
        self.live.above(|| {
            let mut stderr = anstream::AutoStream::always(std::io::stderr().lock());
            // There is nowhere left to report a failure of this.
            let _ = stderr.write_all(line.as_bytes());
        });
    }

    pub fn note(&self, message: &str) {
        self.to_stderr("diff-review:", Style::new().dimmed(), message);
    }

    pub fn warn(&self, message: &str) {
        self.to_stderr("warning:", Style::new().yellow().bold(), message);
    }

    pub fn error(&self, error: &Error) {
        self.live.clear();
        self.to_stderr("error:", Style::new().red().bold(), &error.message);
        if let Some(hint) = &error.hint {
            self.hint(hint);
        }
    }

    pub fn hint(&self, hint: &str) {
        self.to_stderr("hint:", Style::new().bold(), hint);
    }

    pub fn look(&self) -> Look<'_> {
        let stdout = std::io::stdout();
        let width = if stdout.is_terminal() {
            let size = terminal_size_of(&stdout);
            Some(size.map_or(100, |(width, _)| width.0.into()))
        } else {
            None
        };
        Look {
            has_color: self.has_color(&stdout),
            width,
            has_stderr: true,
            is_brief: self.is_at_push,
            link_root: self.link_root(),
        }
    }

    fn link_root(&self) -> Option<&Path> {
        if !std::io::stdout().is_terminal() || !supports_hyperlinks::supports_hyperlinks() {
            return None;
        }
        let work_dir = self.work_dir.get_or_init(|| Repo::open().ok()?.work_dir);
        work_dir.as_deref()
    }

    pub fn print_report(&self, report: &Report) -> Result<()> {
        self.print(&output::render(
            report,
            self.presentation.format,
            self.look(),
        ))
    }

    /// Everything about a finished review, in every format asked for.
    pub fn show(&self, report: &Report) -> Result<()> {
        self.live.clear();
        for warning in &report.warnings {
            self.warn(warning);
        }
        match &report.error {
            Some(error) if report.is_deferred() => self.note(&error.to_string()),
            Some(error) => self.error(error),
            None => {}
        }
        // Each is tried, even after another has failed.
        let printed = self.print_report(report);
        let summarized = self.add_job_summary(report);
        let written = self.write_if_worst(report);
        printed.and(summarized).and(written)
    }

    /// A push of several refs has several reports, and the output files keep the worst.
    fn write_if_worst(&self, report: &Report) -> Result<()> {
        let mut written = lock(&self.written);
        if written.is_some_and(|worst| worst > report.verdict) {
            return Ok(());
        }
        *written = Some(report.verdict);
        self.write_outputs(|format| output::render(report, format, Look::default()))
    }

    /// Tries every file, even after one has failed, and returns the first failure.
    pub fn write_outputs(&self, render: impl Fn(Format) -> String) -> Result<()> {
        let mut outcome = Ok(());
        for (format, path) in &self.presentation.outputs {
            let written = write_with_folders(path, &render(*format))
                .context(format_args!("cannot write {}", path.display()));
            outcome = outcome.and(written);
        }
        outcome
    }

    fn add_job_summary(&self, report: &Report) -> Result<()> {
        if !self.presentation.formats().any(|it| it == Format::Github) {
            return Ok(());
        }
        let Some(path) = env_text("GITHUB_STEP_SUMMARY") else {
            return Ok(());
        };
        // GitHub drops a summary of more than 1 MiB.
        let page = output::cut_markdown(&output::markdown(report, Audience::Forge), 1_000_000);
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(page.as_bytes()))
            .context(format_args!("cannot write {path}"))
    }

    /// `None` when no person is there.
    pub fn ask(&self, question: &str, in_hook: bool) -> Option<bool> {
        let mut keyboard = keyboard(in_hook)?;
        let mut answer = String::new();
        let asked = self.live.above(|| {
            let line = format!("{} [y/N]", text::inert_line(question));
            write!(
                std::io::stderr(),
                "{} ",
                fitted(&line, terminal_size_of(std::io::stderr()), 2)
            )?;
            keyboard.read_line(&mut answer)
        });
        if asked.is_err() {
            return None;
        }
        Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}

impl Progress for Console {
    fn report(&self, event: Event) {
        match event {
            Event::Note(note) => self.note(note),
            // A pass at a push is two lines, and the verdict names the model.
            Event::Started(what) if self.is_at_push => self.live.update(Event::Activity(what)),
            Event::Started(what) => self.note(what),
            event => self.live.update(event),
        }
    }

    fn confirm(&self, question: &str) -> bool {
        self.ask(question, true) == Some(true)
    }
}

fn fitted(line: &str, size: Option<(Width, Height)>, indent: usize) -> String {
    match size {
        Some((Width(columns), _)) => text::wrapped(line, columns.into(), indent),
        None => line.to_owned(),
    }
}

/// Where a person types. In the hook git owns stdin, so the terminal itself is opened.
fn keyboard(in_hook: bool) -> Option<Box<dyn BufRead>> {
    if std::io::stdin().is_terminal() {
        return Some(Box::new(std::io::stdin().lock()));
    }
    if in_hook && std::io::stderr().is_terminal() && std::io::stdout().is_terminal() {
        let device = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
        let terminal = File::open(device).ok()?;
        return Some(Box::new(BufReader::new(terminal)));
    }
    None
}

fn write_with_folders(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(path, text)
}
