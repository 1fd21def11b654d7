//! Finding quotes, and telling code from comments.

use proptest::prelude::*;

use super::code_only;
use super::source::{Occurrence, SourceFile};
use crate::domain::Side;
use crate::testing::seeded;

fn source(text: String) -> SourceFile {
    SourceFile::new("a.py".into(), Side::New, text)
}

const CODE: &str = "def f(n):\n    total = add(n)\n\n    if n <= 0:\n        return\n    total = add(n)\n    return total\n}\n";

fn line_of(quote: &str, stated: u32) -> Result<u32, &'static str> {
    source(CODE.into())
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
        let found = source(lines.join(line_end)).locate(&respaced, Some(at as u32 + 1));
        prop_assert_eq!(found, Ok(Occurrence { first: at as u32 + 1, last: at as u32 + 1, is_whole_lines: true }));
    }
}

#[test]
fn a_mark_inside_a_word_opens_no_comment() {
    for (path, code) in [
        (
            "Makefile",
            "SOURCES = $(wildcard src/*.c)\nCFLAGS += -DSAFE\n",
        ),
        (
            "Dockerfile",
            "RUN curl https://a/b#c && rm -rf /*\nUSER app\n",
        ),
        (".gitignore", "/*\n!/src\n"),
        ("a.sh", "[ $# = 1 ] && echo ${1#x} ok\n"),
        (
            "a.css",
            "#main { background: url(http://a/b); color: #fff }\n",
        ),
        ("a.js", "ok = /^https?:\\/\\//.test(a) && b;\n"),
        ("a.py", "f(start=begin)\ng()\n"),
        ("a.cu", "#define SAFE 1\n"),
    ] {
        assert_eq!(code_only(path, code), code, "{path}");
    }
    assert_eq!(code_only("Makefile", "#safe\nA = 1 # safe\n"), "\nA = 1 \n");
    assert_eq!(
        code_only("a.php", "  /* safe\n */ f(); // safe"),
        "  \n f(); "
    );
}

#[test]
fn comments_go_and_strings_and_lines_stay() {
    assert_eq!(
        code_only("a.c", "#if X\nf(\"http://a\"); // safe\n/* a\n b */ g();"),
        "#if X\nf(\"http://a\"); \n\n g();"
    );
    assert_eq!(
        code_only(
            "a.py",
            "\"\"\"Safe.\nReally.\"\"\"\nq = \"\"\"x\"\"\" # ok\na // b"
        ),
        "\n\nq = \"\"\"x\"\"\" \na // b"
    );
}
