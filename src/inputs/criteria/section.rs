//! The lines under a title of criteria.

use super::lines::Line;
use super::title::Title;

pub struct Section<'d> {
    /// `None` for a document that is read as a whole.
    pub title: Option<&'d Line>,
    /// What follows the title's colon.
    pub inline: &'d str,
    /// The indent of the section's own paragraphs.
    pub margin: usize,
    pub lines: &'d [Line],
    /// For each of the lines, what it is a title of.
    pub titles: &'d [Option<Title>],
}
