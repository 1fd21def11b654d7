//! Lines for a terminal or a pipe: colour, links and wrapping.

use std::path::Path;

use owo_colors::{OwoColorize, Style};
use textwrap::core::display_width;
use url::Url;

use super::quotes::Quote;
use super::words::Audience;
use crate::text::{inert, inert_line, quote_path, without_log_commands, wrapped};

/// What is cut to fit is cut to this where there is no terminal.
const WIDTH_OFF_A_TERMINAL: usize = 80;

#[derive(Clone, Copy, Default)]
pub struct Look<'a> {
    pub has_color: bool,
    /// `None` off a terminal, where nothing is wrapped and the reader may be an agent.
    pub width: Option<usize>,
    /// The error and the warnings go to standard error, so the report leaves them out.
    pub has_stderr: bool,
    /// For a push: short, since `show` has the rest.
    pub is_brief: bool,
    /// The working tree, if the terminal can link to its files.
    pub link_root: Option<&'a Path>,
}

impl Look<'_> {
    pub fn audience(&self) -> Audience {
        if self.width.is_some() {
            Audience::Person
        } else {
            Audience::Agent
        }
    }
}

pub struct Page<'a> {
    pub look: Look<'a>,
    text: String,
}

impl<'a> Page<'a> {
    pub fn new(look: Look<'a>) -> Self {
        let text = String::new();
        Self { look, text }
    }

    pub fn finish(self) -> String {
        without_log_commands(&self.text)
    }

    pub fn paint(&self, text: &str, style: Style) -> String {
        if self.look.has_color {
            text.style(style).to_string()
        } else {
            text.to_owned()
        }
    }

    /// `label` is already safe. It becomes an OSC 8 link to `file`, where there are links.
    pub fn link(&self, file: &str, label: &str) -> String {
        let label = self.paint(label, Style::new().bold());
        let path = self.look.link_root.map(|root| root.join(file));
        match path.and_then(|path| Url::from_file_path(path).ok()) {
            Some(url) => format!("\x1b]8;;{url}\x1b\\{label}\x1b]8;;\x1b\\"),
            None => label,
        }
    }

    pub fn place(&self, file: &str, line: u32) -> String {
        self.link(file, &format!("{}:{line}", quote_path(file)))
    }

    /// `lead` is ours, may hold colour and links, and is never broken; `prose` is anyone's.
    pub fn line(&mut self, lead: &str, indent: usize, prose: &str) {
        let (kept, space) = lead.split_at(lead.trim_end().len());
        let mut rest = format!("{space}{}", inert_line(prose));
        if let Some(width) = self.look.width {
            let stand_in = "x".repeat(display_width(kept));
            rest = wrapped(&format!("{stand_in}{rest}"), width, indent).split_off(stand_in.len());
        }
        self.push_line(format!("{kept}{rest}").trim_end());
    }

    /// Like `line`, but cut off after `most_lines`, on a terminal or not.
    pub fn cut_line(&mut self, lead: &str, prose: &str, most_lines: usize) {
        let indent = "    ";
        let width = self.look.width.unwrap_or(WIDTH_OFF_A_TERMINAL).max(40);
        let mut room = width.saturating_sub(display_width(lead));
        let mut line = lead.to_owned();
        let prose = inert_line(prose);
        let mut rest = prose.as_str();
        for _ in 1..most_lines {
            if display_width(rest) <= room {
                break;
            }
            // Break at the last space that fits, or else start on the next line.
            let space = start_of(rest, room).rfind(' ').unwrap_or(0);
            line += &format!("{}\n{indent}", &rest[..space]);
            rest = rest[space..].trim_start();
            room = width - indent.len();
        }
        self.push_line(&(line + &start_of(rest, room)));
    }

    /// `line` is already safe, and is not wrapped.
    pub fn push_line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    pub fn heading(&mut self, heading: &str) {
        let heading = self.paint(heading, Style::new().bold());
        self.push_line(&heading);
    }

    pub fn fact(&mut self, label: &str, prose: &str) {
        let label = self.paint(&format!("{label}:"), Style::new().dimmed());
        self.line(&format!("  {label} "), 4, prose);
    }

    pub fn note(&mut self, note: &str) {
        let mut note = inert_line(note);
        if let Some(width) = self.look.width {
            note = wrapped(&note, width, 2);
        }
        let note = self.paint(&note, Style::new().dimmed());
        self.push_line(&note);
    }

    /// Indented, so that no line of `text` passes for one of ours.
    pub fn verbatim(&mut self, heading: &str, text: &str) {
        self.heading(heading);
        for line in text.lines() {
            self.push_line(&format!("    {}", inert(line)));
        }
        self.gap();
    }

    pub fn quote(&mut self, quote: &Quote) {
        if let Some(caption) = &quote.caption {
            let caption = self.paint(&format!("{}:", quote_path(caption)), Style::new().dimmed());
            self.push_line(&format!("    {caption}"));
        }
        for (number, code) in &quote.lines {
            let gutter = self.paint(&format!("{number} |"), Style::new().blue());
            self.push_line(format!("    {gutter} {code}").trim_end());
        }
    }

    pub fn section(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().collect();
        if items.is_empty() {
            return;
        }
        self.heading(heading);
        for item in &items {
            self.line("  - ", 4, item);
        }
        self.gap();
    }
}

/// As much as fits in `columns`, with an ellipsis when there was more.
pub fn start_of(text: &str, columns: usize) -> String {
    if display_width(text) <= columns {
        return text.to_owned();
    }
    let mut start = String::new();
    for character in text.chars() {
        start.push(character);
        if display_width(&start) >= columns {
            start.pop();
            break;
        }
    }
    format!("{}…", start.trim_end())
}
