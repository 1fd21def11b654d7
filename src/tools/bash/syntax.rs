//! Splits a command line into pipelines, commands and words. Nothing is expanded.

use std::mem::take;

const LONGEST_LINE: usize = 8 << 10;

/// The words of each of its commands.
pub type Pipeline = Vec<Vec<String>>;

#[derive(Default)]
struct Parser {
    pipelines: Vec<Pipeline>,
    commands: Pipeline,
    words: Vec<String>,
    word: Option<String>,
}

/// `None` for a line that writes, branches or is not closed.
pub fn parse(line: &str) -> Option<Vec<Pipeline>> {
    if line.len() > LONGEST_LINE {
        return None;
    }
    let line = line
        .replace(" 2>&1", "")
        .replace(" 2>/dev/null", "")
        .replace("\\\n", " ");
    let mut parser = Parser::default();
    let mut rest = line.as_str();
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match first {
            ' ' | '\t' | '\r' => parser.end_word(),
            '#' if parser.word.is_none() => rest = &rest[rest.find('\n').unwrap_or(rest.len())..],
            ';' | '\n' => parser.end_pipeline(),
            '&' => {
                rest = rest.strip_prefix('&')?;
                parser.end_pipeline();
            }
            '|' if !rest.starts_with('|') => parser.end_command(),
            '|' | '<' | '>' | '(' | ')' | '`' => return None,
            '\'' | '"' => {
                let (quoted, after) = rest.split_once(first)?;
                parser.push(quoted);
                rest = after;
            }
            // `$(git merge-base …)` stays one word, which can only stand for a revision.
            '$' if rest.starts_with('(') => {
                let (inner, after) = rest.split_once(')')?;
                parser.push(&format!("${inner})"));
                rest = after;
            }
            '\\' => {
                let (escaped, after) = rest.split_at(rest.chars().next()?.len_utf8());
                parser.push(escaped);
                rest = after;
            }
            other => parser.word.get_or_insert_default().push(other),
        }
    }
    parser.end_pipeline();
    Some(parser.pipelines)
}

impl Parser {
    fn push(&mut self, text: &str) {
        self.word.get_or_insert_default().push_str(text);
    }

    fn end_word(&mut self) {
        self.words.extend(self.word.take());
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.words.is_empty() {
            self.commands.push(take(&mut self.words));
        }
    }

    fn end_pipeline(&mut self) {
        self.end_command();
        if !self.commands.is_empty() {
            self.pipelines.push(take(&mut self.commands));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[a-zé|;&<$#( ]{0,6}", 1..5)) {
            let line: String = words.iter().map(|word| format!("'{word}' ")).collect();
            prop_assert_eq!(parse(&line), Some(vec![vec![words]]));
        }

        #[test]
        fn no_line_gives_an_empty_command(line in "[aé|;&'\"\\\\$()# \n]{0,20}") {
            let pipelines = parse(&line).unwrap_or_default();
            prop_assert!(pipelines.iter().all(|it| !it.is_empty() && !it.contains(&Vec::new())));
        }
    }
}
