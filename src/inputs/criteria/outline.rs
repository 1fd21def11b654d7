//! Finds the criteria sections of a document.

use super::ending::{under_heading, under_label};
use super::lines::{Kind, Line, next_filled};
use super::marks;
use super::omissions::Omissions;
use super::section::Section;
use super::title::{self, Meaning, Title};

/// The level of a `<summary>`, for a `<details>` element that is never closed.
const SUMMARY_LEVEL: usize = 2;

pub struct Outline {
    lines: Vec<Line>,
    titles: Vec<Option<Title>>,
}

impl Outline {
    pub fn new(lines: Vec<Line>) -> Self {
        let titles = (0..lines.len()).map(|at| title::at(&lines, at)).collect();
        Self { lines, titles }
    }

    /// The whole document but for its front matter.
    pub fn whole(&self) -> Section<'_> {
        let start = front_matter_length(&self.lines);
        Section {
            title: None,
            inline: "",
            margin: 0,
            lines: &self.lines[start..],
            titles: &self.titles[start..],
        }
    }

    pub fn sections(&self, omissions: &mut Omissions) -> Vec<Section<'_>> {
        let has_name = self
            .titles
            .iter()
            .flatten()
            .any(|it| it.meaning == Meaning::Criteria);
        let wanted = if has_name {
            Meaning::Criteria
        } else {
            Meaning::Synonym
        };
        let mut sections = Vec::new();
        let mut taken_until = 0;
        for (at, (line, title)) in self.lines.iter().zip(&self.titles).enumerate() {
            let Some(title) = title.as_ref().filter(|_| at >= taken_until) else {
                continue;
            };
            if title.meaning != wanted {
                omissions.headings.insert(line.number);
                continue;
            }
            let section = self.section(at, title, omissions);
            // "Stories and acceptance criteria" only holds the real sections.
            let is_plain = |it: &Title| it.meaning == wanted && !it.is_qualified;
            if title.is_qualified && section.titles.iter().flatten().any(is_plain) {
                omissions.headings.insert(line.number);
                continue;
            }
            if wanted == Meaning::Synonym {
                omissions.synonyms.insert(line.number);
            }
            taken_until = at + 1 + section.lines.len();
            sections.push(section);
        }
        sections
    }

    fn section<'d>(
        &'d self,
        at: usize,
        title: &'d Title,
        omissions: &mut Omissions,
    ) -> Section<'d> {
        let line = &self.lines[at];
        let mut section = Section {
            title: Some(line),
            inline: &title.inline,
            margin: line.indent,
            lines: &self.lines[at + 1..],
            titles: &self.titles[at + 1..],
        };
        let child = next_filled(section.lines).filter(|it| it.indent > line.indent);
        let length = match line.kind {
            Kind::Heading(level) => under_heading(&section, level, omissions),
            Kind::Summary => under_heading(&section, SUMMARY_LEVEL, omissions),
            Kind::Item if child.is_some() || !title.inline.is_empty() => {
                if title.inline.is_empty() {
                    section.margin = child.map_or(line.indent, |it| it.indent);
                }
                let is_inside = |it: &&Line| it.kind == Kind::Blank || it.indent > line.indent;
                section.lines.iter().take_while(is_inside).count()
            }
            _ => under_label(&section, marks::label(&line.text), omissions),
        };
        section.lines = &section.lines[..length];
        section.titles = &section.titles[..length];
        section
    }
}

fn front_matter_length(lines: &[Line]) -> usize {
    let [first, second, later @ ..] = lines else {
        return 0;
    };
    if first.kind != Kind::Rule || second.kind == Kind::Item || !marks::is_key(&second.text) {
        return 0;
    }
    // The closing rule may have been read as the underline of the last key.
    let closes = |it: &Line| matches!(it.kind, Kind::Rule | Kind::Heading(_));
    if closes(second) {
        return 2;
    }
    later.iter().position(closes).map_or(0, |at| at + 3)
}
