use proptest::prelude::*;

use super::outline::Outline;
use crate::testing::seeded;

/// A path, an owner, and a text in which `|` marks the lines of the definition of `target`.
const SAMPLES: [(&str, Option<&str>, &str); 18] = [
    (
        "a.go",
        None,
        "const sep = `\\`\n\n|func target() {\n|}\n\nvar tag = `json`\n",
    ),
    (
        "a.py",
        Some("Cart"),
        "class Cart:\n    # def target(): (\n    x = target(a // 2)\n\n|    @route(\n|        '/a(',\n|    )\n|    @cached\n|    async def target(\n|        self,\n|    ) -> int:\n|        text = \"\"\"\n|def target():\n|\"\"\"\n|\n|        return 1\n\n    def other(self):\n        pass\nclass Box:\n    def target(self):\n        pass\n",
    ),
    ("a.py", None, "|target = (\n|    1,\n|)\nprint(target)\n"),
    (
        "a.rs",
        Some("Cart"),
        "impl<'a, T> Show<T> for Cart<'a> {\n|    /// Says so.\n|    #[inline]\n|    pub(crate) fn target<'b>(\n|        x: &'b str,\n|    ) -> char\n|    where\n|        T: Copy,\n|    {\n|        '{'\n|    }\n    fn other() {\n        match target(1) {\n        }\n    }\n}\n",
    ),
    (
        "a.rs",
        None,
        "|#[derive(Clone)]\n|pub struct target {\n|    a: u8,\n|}\nimpl target {\n}\n",
    ),
    (
        "a.c",
        None,
        "int target(int a);\n\n|static struct node *\n|target(int a,\n|       int b)\n|{\n|#if A\n|    if (a) {\n|#else\n|    if (b) {\n|#endif\n|        goto fail;\n|    }\n|fail:\n|    return 0; /* } */\n|}\n\nvoid other(void)\n{\n    if (a &&\n        target(1)) {\n    }\n    if (a &&\n        target() - a < 1)\n    {\n    }\n    target(2);\n}\n",
    ),
    (
        "a.c",
        None,
        "|struct node *target(void) {\n|    return 0;\n|}\nstruct target *p;\n",
    ),
    (
        "a.c",
        None,
        "int a;\n|typedef struct {\n|    int b;\n|} target;\nint c;\n",
    ),
    (
        "a.cpp",
        Some("Cart"),
        "|int Cart::target(int a) const\n|{\n|    return a;\n|}\nint Box::target() { return 1; }\n",
    ),
    (
        "a.go",
        Some("Cart"),
        "|func (c *Cart) target(\n|    a int,\n|) (int, error) {\n|    s := `\n|}\n|`\n|    return 1, nil\n|}\nfunc target() {\n}\n",
    ),
    (
        "a.ts",
        Some("Cart"),
        "export class Cart {\n|    @Get()\n|    private async target<T>(a: T): Promise<void> {\n|        a.split(/[{]/)\n|    }\n    other() {\n        target(1)\n        if (a) {\n        }\n    }\n}\n",
    ),
    (
        "a.js",
        None,
        "import { target } from 'a'\n|export const target = async ({\n|    a,\n|}) => {\n|    return `${a}}`\n|}\ntarget(() => {\n})\n",
    ),
    (
        "a.js",
        None,
        "const all = {\n|    target: (a) => a + 1,\n    other: target(2),\n}\n",
    ),
    (
        "a.js",
        None,
        "|export default function target(a) {\n|    return a\n|}\n/*\nfunction target() {}\n*/\n",
    ),
    (
        "A.java",
        Some("Cart"),
        "public class Cart {\n|    @Override\n|    public Map<String, int[]> target(int a)\n|            throws IOException {\n|        return new target(a) {\n|        };\n|    }\n    int other;\n}\n",
    ),
    (
        "a.rb",
        Some("Cart"),
        "class Cart\n|    def self.target(a)\n|        if a\n|            1\n|        end\n|    rescue Error\n|        2\n|    end\n    target(1) { 2 }\nend\n",
    ),
    ("a.sh", None, "|target() {\n|    echo $# */*\n|}\ntarget\n"),
    (
        "a.h",
        None,
        "|#define target(a) \\\n|    ((a) + 1)\nint b;\n",
    ),
];

fn unmarked(sample: &str) -> (String, std::ops::Range<usize>) {
    let start = sample.lines().position(|it| it.starts_with('|')).unwrap();
    let count = sample.lines().filter(|it| it.starts_with('|')).count();
    (sample.replace('|', ""), start..start + count)
}

#[test]
fn a_definition_is_found_whole_however_the_file_is_saved() {
    for (path, owner, sample) in SAMPLES {
        let (text, lines) = unmarked(sample);
        for text in [text.replace('\n', "\r\n"), text.replace("    ", "\t"), text] {
            let found = Outline::of(path, &text).definitions("target", owner);
            assert_eq!(found, std::slice::from_ref(&lines), "{text}");
        }
    }
}

#[test]
fn each_line_of_a_definition_leads_to_all_of_it() {
    for (path, _, sample) in SAMPLES {
        let (text, lines) = unmarked(sample);
        let outline = Outline::of(path, &text);
        for line in lines.clone() {
            assert_eq!(outline.around(line)[0], lines, "line {line} of {text}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_definition_moves_with_the_code_above_it(sample in 0..SAMPLES.len(), above in 0..30_usize) {
        let (path, owner, sample) = SAMPLES[sample];
        let (text, lines) = unmarked(sample);
        let text = "call(\"{ target(\");\n\n".repeat(above) + &text;
        let moved = lines.start + 2 * above..lines.end + 2 * above;
        prop_assert_eq!(Outline::of(path, &text).definitions("target", owner), [moved]);
    }

    #[test]
    fn any_text_gives_blocks_that_hold_the_line(
        path in "a\\.(py|rs|c|js)",
        text in r#"(def f|fn f|f\(|f = |end|@|[ \t\n\n(){}'"`/*#\\é:;]|\n){0,60}"#,
    ) {
        let outline = Outline::of(&path, &text);
        let count = text.lines().count();
        for line in 0..count {
            let blocks = outline.around(line);
            prop_assert!(!blocks.is_empty());
            prop_assert!(blocks.iter().all(|it| it.contains(&line) && it.end <= count));
        }
        prop_assert!(outline.definitions("f", None).iter().all(|it| !it.is_empty() && it.end <= count));
    }
}
