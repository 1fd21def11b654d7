use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::sections_on_review;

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
        assert_eq!(sections_on_review(&file), section);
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
        assert_eq!(sections_on_review(file), "", "{file}");
    }
}

#[test]
fn a_title_can_make_the_whole_file_a_section() {
    let file = "# Code review guidelines\n## Money\nCents.";
    assert_eq!(sections_on_review(file), file);
    let named = "# diff-review\n## Build\nmake\n## Review\nCents.";
    assert_eq!(sections_on_review(named), "## Review\nCents.");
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
        let taken = sections_on_review(&file);
        for (number, is_wanted) in wanted.into_iter().enumerate() {
            let times = taken.matches(&format!("({number})")).count();
            prop_assert_eq!(times, usize::from(is_wanted));
        }
    }
}
