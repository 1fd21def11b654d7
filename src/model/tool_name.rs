//! A tool's name, without what a server's parser has left on it.

/// The most that the hosted APIs accept.
const LONGEST: usize = 64;

/// The result is never empty, and holds only what every API allows in a name.
pub fn clean(written: &str) -> String {
    // Template tokens or the arguments may follow, as in `Read<|channel|>commentary`.
    let head = written
        .split(['<', '(', '{', '\n'])
        .find(|piece| !piece.trim().is_empty())
        .unwrap_or_default();
    // A namespace may come before and a number after, as in `functions.Read:0`.
    let name = head
        .rsplit(['.', ':', '/', '=', '>', '|'])
        .find(|piece| piece.contains(char::is_alphabetic))
        .unwrap_or("unnamed");
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
    name.trim()
        .chars()
        .map(|c| if allowed(c) { c } else { '_' })
        .take(LONGEST)
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::clean;

    #[test]
    fn the_name_is_found_among_template_tokens() {
        for written in [
            "submit_review",
            "submit_review<|channel|>commentary",
            "functions.submit_review<|constrain|>json",
            "functions.submit_review:0",
            "default_api:submit_review",
            "<|tool_call_begin|>submit_review",
            "<function=submit_review>",
            " submit_review\n</function",
            "submit_review()",
            "submit review",
        ] {
            assert_eq!(clean(written), "submit_review", "{written}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_name_becomes_one_that_the_apis_accept(written in "(?s).{0,100}") {
            let name = clean(&written);
            prop_assert!((1..=64).contains(&name.len()));
            prop_assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)));
        }
    }
}
