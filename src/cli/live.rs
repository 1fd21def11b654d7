//! Progress: one moving line on a terminal, and an occasional plain one elsewhere.

use std::io::{IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::progress::Event;
use crate::system::parallel::lock;
use crate::text::{inert_line, without_log_commands};

const QUIET_FOR: Duration = Duration::from_secs(20);
const ONE_STEP: &str = "{spinner} {elapsed:>3} {prefix}{wide_msg}";
const MANY_STEPS: &str = "{spinner} {elapsed:>3} [{bar:20}] {pos}/{len} {prefix}{wide_msg}";

#[derive(Default)]
pub struct Live(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    bar: Option<ProgressBar>,
    ticker: Option<Sender<()>>,
    activity: String,
    tokens: String,
    planned: usize,
    done: usize,
}

impl State {
    fn draw_bar(&mut self) {
        let bar = self.bar.get_or_insert_with(|| {
            let bar = ProgressBar::new_spinner();
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        let template = if self.planned > 1 {
            MANY_STEPS
        } else {
            ONE_STEP
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style.progress_chars("=> "));
        }
        bar.set_length(self.planned as u64);
        bar.set_position(self.done as u64);
        bar.set_prefix(self.tokens.clone());
        bar.set_message(self.activity.clone());
    }

    fn print_plain_line(&self) {
        let line = format!(
            "diff-review: {} of {} done, {}{}\n",
            self.done, self.planned, self.tokens, self.activity
        );
        // Progress that cannot be shown is no reason to stop.
        let _ = std::io::stderr().write_all(without_log_commands(&line).as_bytes());
    }
}

impl Live {
    pub fn update(&self, event: Event) {
        let mut state = lock(&self.0);
        match event {
            Event::Started(_) | Event::Note(_) | Event::Planned(0) => return,
            Event::Activity(activity) => state.activity = inert_line(activity),
            Event::Used(usage) => {
                let tokens = usage.input_tokens.saturating_add(usage.output_tokens);
                state.tokens = format!("{tokens} tokens, ");
            }
            Event::Planned(steps) => {
                state.planned += steps;
                if state.activity.is_empty() {
                    state.activity = "reading the diff".into();
                }
            }
            Event::StepDone => state.done += 1,
        }
        if std::io::stderr().is_terminal() {
            state.draw_bar();
        } else if state.ticker.is_none() {
            state.ticker = Some(self.start_ticker());
        }
    }

    /// Prints a plain line now and then, until the sender is dropped.
    fn start_ticker(&self) -> Sender<()> {
        let state = self.0.clone();
        let (sender, receiver) = channel();
        std::thread::spawn(move || {
            while receiver.recv_timeout(QUIET_FOR) == Err(RecvTimeoutError::Timeout) {
                lock(&state).print_plain_line();
            }
        });
        sender
    }

    /// Runs `print` with the moving line out of the way.
    pub fn above<T>(&self, print: impl FnOnce() -> T) -> T {
        let bar = lock(&self.0).bar.clone();
        match bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    pub fn clear(&self) {
        let state = std::mem::take(&mut *lock(&self.0));
        if let Some(bar) = state.bar {
            bar.finish_and_clear();
        }
    }
}
