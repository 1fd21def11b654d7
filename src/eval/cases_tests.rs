use super::*;

#[test]
fn there_are_40_labelled_pairs_and_in_half_the_diff_alone_cannot_tell_bug_from_twin() {
    let pairs = pairs();
    let prompts = [
        include_str!("../../agents/diff-reviewer.md"),
        include_str!("../../agents/security-reviewer.md"),
        include_str!("../../agents/challenger.md"),
    ];
    for pair in &pairs {
        assert!(
            !pair.labels().is_empty() && pair.files.len() >= 3,
            "{}",
            pair.name
        );
        assert!(
            !prompts
                .concat()
                .to_lowercase()
                .contains(&pair.name.replace('-', " "))
        );
    }
    let differs_only_outside = |pair: &&Pair| {
        pair.files.iter().all(|(_, lines)| {
            let is_changed = lines.iter().any(|line| line.change != b' ');
            let differs = lines.iter().any(|line| matches!(line.variant, b'b' | b't'));
            !is_changed || !differs
        })
    };
    assert_eq!(
        (
            pairs.len(),
            pairs.iter().filter(differs_only_outside).count()
        ),
        (40, 27)
    );
}

#[test]
#[ignore = "needs python3, node, go, cc and rustc"]
fn each_test_fails_on_the_bug_and_passes_on_the_twin() {
    for (pair, is_buggy) in pairs()
        .iter()
        .flat_map(|pair| [(pair, true), (pair, false)])
    {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in pair.files(true, is_buggy) {
            std::fs::write(folder.path().join(path), text).unwrap();
        }
        let (build, test) = match pair.files.last().unwrap().0 {
            "check.py" => ("python3 -m py_compile *.py", "python3 check.py"),
            "check.js" => (
                "for file in *.js; do node --check $file || exit; done",
                "node check.js",
            ),
            "check.go" => ("go build -o check *.go", "./check"),
            "check.c" => ("cc -o check *.c", "./check"),
            _ => ("rustc --edition 2021 -A warnings check.rs", "./check"),
        };
        let run = |script| {
            crate::system::process::shell(script)
                .current_dir(&folder)
                .output()
                .unwrap()
        };
        let built = run(build);
        assert!(
            built.status.success(),
            "{}: {}",
            pair.name,
            String::from_utf8_lossy(&built.stderr)
        );
        let tested = run(test);
        assert_eq!(
            tested.status.success(),
            !is_buggy,
            "{}: {}",
            pair.name,
            String::from_utf8_lossy(&tested.stderr)
        );
    }
}
