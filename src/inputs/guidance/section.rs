//! Picks the sections on review out of a Markdown file that is about more than that.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

const REVIEW_WORDS: [&str; 6] = [
    "review",
    "reviews",
    "reviewing",
    "reviewer",
    "reviewers",
    "codereview",
];
/// What else the title of a file on review may hold.
const TITLE_WORDS: &str = "a agent agents ai and changes checklist code for guidance guide \
    guidelines how instructions notes policy pr prs pull request requests rules standards to";

struct Heading {
    level: HeadingLevel,
    start: usize,
    text: String,
}

impl Heading {
    fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.text.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.is_empty())
    }

    /// A file's title is often a project's name, such as "Review Board", so it must say no more.
    fn is_on_review(&self, is_title: bool) -> bool {
        let is_review = |word: &str| REVIEW_WORDS.contains(&word);
        let is_plain = |word: &str| is_review(word) || TITLE_WORDS.split(' ').any(|it| it == word);
        self.words().any(is_review) && (!is_title || self.words().all(is_plain))
    }
}

/// Each section whose heading names review, with its subsections. Empty if there is none.
pub fn on_review(markdown: &str) -> String {
    let headings = headings(markdown);
    let mut sections = Vec::new();
    let mut taken_until = 0;
    for (index, heading) in headings.iter().enumerate() {
        if heading.start < taken_until {
            continue;
        }
        let mut later = headings[index + 1..].iter();
        let ends_it = |next: &&Heading| next.level <= heading.level;
        let is_title = index == 0
            && heading.level == HeadingLevel::H1
            && !later.clone().any(|it| ends_it(&it));
        if heading.is_on_review(is_title) {
            taken_until = later.find(ends_it).map_or(markdown.len(), |it| it.start);
            sections.push(markdown[heading.start..taken_until].trim());
        }
    }
    sections.join("\n\n")
}

/// Leaves out those inside a quotation or a list. Their text is in lower case.
fn headings(markdown: &str) -> Vec<Heading> {
    let parser = Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    let mut headings = Vec::new();
    let mut open = None;
    let mut depth = 0_usize;
    for (event, span) in parser.into_offset_iter() {
        match event {
            Event::Start(tag) => {
                if let (Tag::Heading { level, .. }, 0) = (tag, depth) {
                    open = Some(Heading {
                        level,
                        start: span.start,
                        text: String::new(),
                    });
                }
                depth += 1;
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                if matches!(tag, TagEnd::Heading(_)) {
                    headings.extend(open.take());
                }
            }
            Event::Text(text) | Event::Code(text) => {
                if let Some(heading) = &mut open {
                    heading.text += &text.to_lowercase();
                    heading.text.push(' ');
                }
            }
            _ => {}
        }
    }
    headings
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn headings_as_people_write_them() {
        for heading in [
            "## Code Review",
            "## Review guidelines ##",
            "## Reviewing PRs",
            "## 4. **CODE-REVIEW** :mag:",
            "## For `reviewers`",
            "Code review\n-----------",
        ] {
            let section = format!("{heading}\n\nRule.\n\n### Money\n\nCents.");
            let file = format!("# App\n\n## Build\n\nmake\n\n{section}\n\n## Release\n\ntag\n");
            assert_eq!(on_review(&file), section);
        }
    }

    #[test]
    fn what_only_looks_like_a_section_on_review() {
        for file in [
            "# App\n## Preview\nx\n",
            "# App\n```sh\n# review\n```\n",
            "# App\n\n    ## Review\n",
            "# App\n> ## Review\n> x\n",
            "# App\n<!--\n## Review\n-->\n",
            "---\ntopic: review\n---\n# App\n",
            "# Review Board\n## Build\nmake\n",
        ] {
            assert_eq!(on_review(file), "", "{file}");
        }
    }

    #[test]
    fn a_title_can_make_the_whole_file_a_section() {
        let file = "# Code review guidelines\n## Money\nCents.";
        assert_eq!(on_review(file), file);
        let named = "# diff-review\n## Build\nmake\n## Review\nCents.";
        assert_eq!(on_review(named), "## Review\nCents.");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn a_line_is_taken_once_if_a_heading_above_it_names_review(
            parts in prop::collection::vec((2..5_usize, any::<bool>()), 0..12),
        ) {
            let mut file = String::new();
            let mut above: Vec<(usize, bool)> = Vec::new();
            let mut wanted = Vec::new();
            for (number, (level, is_review)) in parts.into_iter().enumerate() {
                let name = if is_review { "Review" } else { "Préview" };
                file += &format!("{} {name}\n~~~\n# Review\n~~~\n({number})\n", "#".repeat(level));
                above.retain(|(outer, _)| *outer < level);
                above.push((level, is_review));
                wanted.push(above.iter().any(|(_, is_review)| *is_review));
            }
            let taken = on_review(&file);
            for (number, is_wanted) in wanted.into_iter().enumerate() {
                let times = taken.matches(&format!("({number})")).count();
                prop_assert_eq!(times, usize::from(is_wanted));
            }
        }
    }
}
