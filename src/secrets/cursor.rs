//! A place in a text, which moves by short steps.

/// No step goes further than this, which keeps the scan linear on a long line.
pub const REACH: usize = 256;

#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub text: &'t str,
    pub at: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at }
    }

    pub fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    /// Moves over the ASCII characters that `accept` takes, and returns them.
    pub fn take(&mut self, accept: impl Fn(u8) -> bool) -> &'t str {
        self.take_up_to(REACH, accept)
    }

    pub fn take_up_to(&mut self, most: usize, accept: impl Fn(u8) -> bool) -> &'t str {
        let start = self.at;
        let ahead = self.rest().iter().take(most);
        self.at += ahead.take_while(|it| it.is_ascii() && accept(**it)).count();
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// Whether there were any.
    pub fn skip_blanks(&mut self) -> bool {
        !self.take(|byte| matches!(byte, b' ' | b'\t')).is_empty()
    }

    /// Moves over `word`, if it comes next.
    pub fn eat(&mut self, word: &str) -> bool {
        // Most attempts end at the first byte, before a call to compare the rest.
        let is_next =
            self.peek() == word.bytes().next() && self.rest().starts_with(word.as_bytes());
        if is_next {
            self.at += word.len();
        }
        is_next
    }

    pub fn eat_any(&mut self, words: &[&str]) -> bool {
        words.iter().any(|word| self.eat(word))
    }

    /// Whether only blanks or a comment are left of the line.
    pub fn ends_line(mut self) -> bool {
        let has_gap = self.skip_blanks();
        match self.peek() {
            None | Some(b'\r' | b'\n') => true,
            Some(byte) => has_gap && byte == b'#',
        }
    }

    pub fn next_line(self) -> Option<Self> {
        let ahead = &self.rest()[..self.rest().len().min(REACH)];
        let end = memchr::memchr(b'\n', ahead)?;
        Some(Self::new(self.text, self.at + end + 1))
    }

    /// What stands before it on its line, as far as a step reaches.
    pub fn line_before(&self) -> &'t str {
        let start = self.text.ceil_char_boundary(self.at.saturating_sub(REACH));
        let before = &self.text[start..self.at];
        let line = before.rsplit('\n').next().unwrap_or(before);
        line.trim_start_matches('\u{feff}')
    }
}
