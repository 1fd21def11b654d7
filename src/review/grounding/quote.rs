//! Finds a quote in a file, whitespace aside.

use memchr::memmem;

/// A quote this long identifies code even if it occurs more than once.
const DISTINCTIVE: usize = 8;

/// Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    pub first: u32,
    pub last: u32,
    pub is_whole_lines: bool,
}

pub struct Haystack {
    text: String,
    /// Where each line starts in `text`.
    starts: Vec<usize>,
    squashed: String,
    /// Where each line ends in `squashed`.
    ends: Vec<usize>,
}

pub fn squash(text: &str) -> String {
    crate::secrets::with_plain_masks(text)
        .chars()
        .filter(|c| !c.is_whitespace() && *c != '␍')
        .collect()
}

impl Haystack {
    pub fn new(text: String) -> Self {
        let mut starts = Vec::new();
        let mut squashed = String::new();
        let mut ends = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            starts.push(start);
            start += line.len();
            squashed.push_str(&squash(line));
            ends.push(squashed.len());
        }
        Self {
            text,
            starts,
            squashed,
            ends,
        }
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        let index = (number as usize).checked_sub(1)?;
        let start = *self.starts.get(index)?;
        self.text[start..].lines().next()
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// How many earlier lines have the same text as this one.
    pub fn copies_before(&self, number: u32) -> usize {
        let same = self
            .occurrences(self.line(number).unwrap_or_default())
            .into_iter();
        same.filter(|found| {
            found.is_whole_lines && found.first == found.last && found.first < number
        })
        .count()
    }

    pub fn occurrences(&self, quote: &str) -> Vec<Occurrence> {
        let needle = squash(quote);
        if needle.is_empty() {
            return Vec::new();
        }
        let finder = memmem::Finder::new(&needle);
        let mut found = Vec::new();
        let mut from = 0;
        while let Some(start) = finder
            .find(&self.squashed.as_bytes()[from..])
            .map(|at| from + at)
        {
            let end = start + needle.len();
            let first = self.ends.partition_point(|line_end| *line_end <= start);
            let last = self.ends.partition_point(|line_end| *line_end < end);
            let line_start = first
                .checked_sub(1)
                .map_or(0, |previous| self.ends[previous]);
            let is_whole_lines = start == line_start && end == self.ends[last];
            found.push(Occurrence {
                first: first as u32 + 1,
                last: last as u32 + 1,
                is_whole_lines,
            });
            // One for each line is enough, and keeps a long repetitive line cheap.
            from = self.ends[first];
        }
        found
    }

    /// The occurrence nearest to `stated`. The error says what is wrong with the quote.
    pub fn locate(&self, quote: &str, stated: Option<u32>) -> Result<Occurrence, &'static str> {
        let mut problem = "does not occur in that file";
        for reading in readings(quote) {
            let found = self.occurrences(&reading);
            let Some(nearest) = nearest(&found, stated.unwrap_or(1)) else {
                continue;
            };
            let length = squash(&reading).chars().count();
            let is_only = found.len() == 1;
            let identifies = length >= DISTINCTIVE
                || (length >= 4 && is_only)
                || (length >= 3
                    && nearest.is_whole_lines
                    && (is_only || stated == Some(nearest.first)));
            if identifies && reading.contains(char::is_alphanumeric) {
                return Ok(nearest);
            }
            problem = "is too short to identify a line";
        }
        Err(problem)
    }
}

pub fn nearest(found: &[Occurrence], line: u32) -> Option<Occurrence> {
    found.iter().copied().min_by_key(|occurrence| {
        let lines_after = occurrence.first.saturating_sub(line);
        let lines_before = line.saturating_sub(occurrence.last);
        (lines_after.max(lines_before), !occurrence.is_whole_lines)
    })
}

/// The quote as written; without a fence or ellipses at its ends; and without the prefixes that we showed.
fn readings(quote: &str) -> Vec<String> {
    let unfenced: Vec<_> = quote
        .trim()
        .lines()
        .filter(|line| !line.trim_start().starts_with("```"))
        .collect();
    let bare = unfenced.join("\n");
    let bare = bare
        .trim_matches(['`', '…'])
        .trim_start_matches("...")
        .trim_end_matches("...");
    fn unnumbered(line: &str) -> &str {
        let rest = line
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit());
        let had_number = rest.len() < line.trim_start().len();
        if had_number {
            rest.strip_prefix([' ', '\t', ':', '|', '→'])
                .unwrap_or(rest)
        } else {
            line
        }
    }
    let without_sign = |kept: char, other: char| {
        let lines = bare
            .lines()
            .map(unnumbered)
            .filter(|line| !line.starts_with(other));
        lines
            .map(|line| line.strip_prefix(kept).unwrap_or(line))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let plain = bare.lines().map(unnumbered).collect::<Vec<_>>().join("\n");
    let mut readings = vec![
        quote.to_owned(),
        bare.to_owned(),
        plain,
        without_sign('+', '-'),
        without_sign('-', '+'),
    ];
    readings.dedup();
    readings
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const CODE: &str = "def f(n):\n    total = add(n)\n\n    if n <= 0:\n        return\n    total = add(n)\n    return total\n}\n";

    fn line_of(quote: &str, stated: u32) -> Result<u32, &'static str> {
        Haystack::new(CODE.into())
            .locate(quote, Some(stated))
            .map(|found| found.first)
    }

    #[test]
    fn the_nearest_occurrence_wins() {
        assert_eq!(line_of("total = add(n)", 1), Ok(2));
        assert_eq!(line_of("total=add( n )", 90), Ok(6));
    }

    #[test]
    fn what_we_put_in_front_of_a_line_is_taken_off_again() {
        for quote in [
            "4 +    if n <= 0:",
            "+    if n <= 0:",
            "4\t    if n <= 0:",
            "`if n <= 0:`",
            "```py\nif n <= 0:\n```",
        ] {
            assert_eq!(line_of(quote, 1), Ok(4), "{quote}");
        }
        assert_eq!(
            line_of("4 -    if n < 0:\n4 +    if n <= 0:\n5          return", 1),
            Ok(4)
        );
    }

    #[test]
    fn a_quote_must_be_enough_to_identify_a_line() {
        for quote in ["}", "n", "total", "return"] {
            assert_eq!(
                line_of(quote, 1),
                Err("is too short to identify a line"),
                "{quote}"
            );
        }
        assert_eq!(line_of("return", 5), Ok(5));
        assert_eq!(line_of("n <= 0", 1), Ok(4));
        assert_eq!(line_of("if n < 0:", 4), Err("does not occur in that file"));
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn real_lines_are_found_where_they_are_however_they_are_spaced(
            lines in prop::collection::vec("( {0,4}[a-cé]{8,10}[ =(]{0,2})?", 1..20),
            pick in any::<prop::sample::Index>(),
            line_end in prop::sample::select(&["\n", "\r\n"][..]),
        ) {
            let at = pick.index(lines.len());
            prop_assume!(!lines[at].is_empty());
            let respaced: String = lines[at].chars().flat_map(|c| [c, ' ']).collect();
            let found = Haystack::new(lines.join(line_end)).locate(&respaced, Some(at as u32 + 1));
            prop_assert_eq!(found, Ok(Occurrence { first: at as u32 + 1, last: at as u32 + 1, is_whole_lines: true }));
        }
    }
}
