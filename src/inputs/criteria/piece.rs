//! A part of a section, with its wrapped lines joined.

/// The level of a label or a `<summary>`: below every heading.
pub const LABEL_LEVEL: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A sub-heading or label, with its level.
    Group(usize),
    /// A criterion by its form.
    Item,
    /// A criterion if the section has no items.
    Paragraph,
}

#[derive(Clone)]
pub struct Piece {
    pub number: usize,
    pub indent: usize,
    pub role: Role,
    pub text: String,
}

impl Piece {
    pub fn append(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text += text;
    }
}
