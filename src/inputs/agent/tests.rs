use proptest::prelude::*;

use super::Definition;
use crate::domain::Effort;
use crate::error::Result;
use crate::testing::seeded;
use crate::tools::Tool;

fn parse(frontmatter: &str) -> Result<Definition> {
    Definition::parse(
        &format!("---\n{frontmatter}\n---\n\nReview it.\n"),
        "test.md",
        "test",
    )
}

#[test]
fn every_way_of_listing_tools_reads_alike_in_strict_and_broken_yaml() {
    let broken =
        "description: Use it when: the user says \"review\". Example: <a>\nuser: tools: none";
    for description in ["description: |\n  Two: lines\n  model: wrong", broken] {
        for tools in [
            "tools: [Read, \"Grep\"]",
            "tools: Read, Grep",
            "Tools: read grep",
            "tools:\n  - Read\n  - 'Grep'",
            "tools:\n- Read # first\n- Grep",
            "tools: [\n  Read,\n  Grep\n]",
            "disallowedTools: Bash, Glob",
        ] {
            let definition = parse(&format!(
                "name: strict\n{description}\n{tools}\nmodel: \"opus\""
            ))
            .unwrap();
            assert_eq!(definition.tools, [Tool::Read, Tool::Grep], "{tools}");
            assert_eq!(
                (definition.name.as_str(), definition.model.as_deref()),
                ("strict", Some("opus"))
            );
            assert_eq!(definition.prompt, "Review it.");
        }
    }
}

#[test]
fn an_empty_list_of_tools_and_the_limits_read_alike_in_strict_and_broken_yaml() {
    for description in ["description: fine", "description: Use it: now"] {
        let read = |keys: &str| parse(&format!("{description}\n{keys}")).unwrap();
        assert_eq!(read("tools: []").tools, []);
        assert_eq!(read("tools: \"\"").tools, []);
        assert_eq!(read("tools:").tools, Tool::ALL);
        assert_eq!(read("Effort: XHigh").effort, Some(Effort::Xhigh));
        assert_eq!(read("effort: 60").effort, Some(Effort::Medium));
        assert_eq!(read("maxTurns: 7").max_turns, Some(7));
        assert_eq!(read("max_turns: '7'").max_turns, Some(7));
        let bad = read("effort: lots\nmaxTurns: 0");
        assert_eq!((bad.effort, bad.max_turns), (None, None));
        assert!(bad.warnings[0].contains("ignored `effort: \"lots\"`"));
        assert!(bad.warnings[1].contains("ignored `maxTurns: "));
    }
}

#[test]
fn tools_that_write_are_dropped_and_named() {
    let definition =
        parse("tools: Bash(git diff:*, git log:*), Edit, Agent(a, b), mcp__x__y").unwrap();
    assert_eq!(definition.tools, [Tool::Bash]);
    assert!(definition.warnings[0].contains("Edit, Agent(a, b), mcp__x__y"));
}

#[test]
fn a_reviewer_that_cannot_read_code_is_refused() {
    assert!(
        parse("tools: Glob, Write")
            .unwrap_err()
            .message
            .contains("no tool that can read")
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_description_disturbs_the_other_fields(description in "[ -~é]{0,60}") {
        let definition = parse(&format!("name: n\ndescription: {description}\ntools: Grep")).unwrap();
        prop_assert_eq!((definition.name.as_str(), definition.tools), ("n", vec![Tool::Grep]));
    }
}
