use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

/// Assembled here, so that no scanner takes this file for a leak.
fn token(prefix: &str, length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(length as u64);
    format!(
        "{prefix}{}",
        std::iter::repeat_with(|| random.alphanumeric())
            .take(length)
            .collect::<String>()
    )
}

fn key(separator: &str) -> String {
    let fence = |word: &str| format!("-----{word} RSA PRIVATE {}-----", "KEY");
    [
        fence("BEGIN"),
        token("M", 63),
        token("", 64),
        "c2hvcnQ=".into(),
        fence("END"),
    ]
    .join(separator)
}

#[test]
fn vendor_tokens_are_masked_and_are_leaks() {
    let aws = token("AKIA", 16).to_uppercase();
    for (secret, kind) in [
        (aws, "AWS access key"),
        (token("ghp_", 36), "GitHub token"),
        (token("sk-ant-api03-", 80), "Anthropic key"),
        (token("sk_live_", 24), "Stripe key"),
        (token("AIza", 35), "Google API key"),
    ] {
        let text = format!("first\napi_key = \"{secret}\"\n");
        assert_eq!(
            with_plain_masks(&mask(&text)),
            format!("first\napi_key = \"[masked {kind}]\"\n")
        );
        let leaks = added_leaks("a.py", "", &text);
        assert_eq!(
            leaks
                .iter()
                .map(|leak| (leak.line, leak.kind))
                .collect::<Vec<_>>(),
            [(2, kind)]
        );
        assert!(added_leaks("a.py", &format!("moved = {secret}"), &text).is_empty());
    }
}

#[test]
fn likely_secrets_are_masked_but_are_no_leaks() {
    let random = token("", 32);
    for (text, masked) in [
        (
            "postgres://app:hunter2@db/x".to_owned(),
            "postgres://app:[masked password]@db/x",
        ),
        (
            "redis://:p@ss@db".to_owned(),
            "redis://:[masked password]@db",
        ),
        (
            "DB_PASSWORD = 'hunter2'".to_owned(),
            "DB_PASSWORD = '[masked secret]'",
        ),
        (
            format!("client_secret: {random}"),
            "client_secret: [masked secret]",
        ),
        (
            format!("const TOKEN: &str = \"{random}\";"),
            "const TOKEN: &str = \"[masked secret]\";",
        ),
        (
            format!("Authorization: Bearer {random}"),
            "Authorization: Bearer [masked credentials]",
        ),
        (
            format!("{}IOSFODNN7EXAMPLE", "AKIA"),
            "[masked AWS access key]",
        ),
    ] {
        assert_eq!(with_plain_masks(&mask(&text)), masked);
        assert!(added_leaks("a.py", "", &text).is_empty(), "{text}");
    }
}

#[test]
fn each_usual_way_of_writing_a_secret_is_masked() {
    let random = token("", 32);
    let forms = [
        "SECRET_KEY = b\"{}\"",
        "export API_TOKEN={};",
        "const apiToken string = \"{}\"",
        "DB_PASS=\"{}\"",
        "aws_secret_access_key = /{}",
        "password: a.{}",
        "define('DB_PASSWORD', '{}');",
        "<password>{}</password>",
        "- name: DB_PASSWORD\n  value: {}",
        "ENV API_KEY {}",
        "environ.get(\"API_KEY\", \"{}\")",
        "x://a:%24{}@h",
        "x://a:b,{}@h/p",
        "x://a:b/{}@h",
    ];
    for text in forms.map(|form| form.replace("{}", &random)) {
        assert!(!mask(&text).contains(&random), "{text}");
    }
}

#[test]
fn a_mask_tells_the_length_and_is_equal_for_equal_values() {
    let value = token("", 32);
    let other: String = value.chars().rev().collect();
    let masked = mask(&format!("{value} {value} {other}")).into_owned();
    let masks: Vec<_> = masked.split_inclusive(']').map(str::trim).collect();
    assert!(
        masks[0].starts_with("[masked secret: 32 chars #"),
        "{masked}"
    );
    assert_eq!(masks[0], masks[1]);
    assert_ne!(masks[0], masks[2]);
    assert_eq!(mask(&masked), masked);
}

#[test]
fn a_value_is_masked_whatever_it_is_called_and_wherever_its_name_is() {
    for (form, value) in [
        (
            "data:\n  DATABASE_URL: VALUE",
            "cG9zdGdyZXM6Ly9hcHA6aHVudGVyMkBkYi9zaG9w",
        ),
        ("db_password: >-\n  VALUE\nport: 1", "Tiger!maple7"),
        ("nuget push -k VALUE", "oy2k7qzx4m9vbn3wj8trd5hc6fl1pgs0"),
        (
            "https://hooks.corp.test/deploy/VALUE",
            "9d1caa94b696aa66e2b085f987e1fbe9",
        ),
    ] {
        let masked = mask(&form.replace("VALUE", value)).into_owned();
        assert_eq!(
            with_plain_masks(&masked),
            form.replace("VALUE", "[masked secret]")
        );
    }
}

#[test]
fn what_only_names_a_credential_is_no_leak() {
    let key_id = corpus::fill("AKIA{U16}", 1);
    let address = format!("https://s3.corp.test/a?X-Amz-Credential={key_id}%2F20311201");
    assert!(added_leaks("a.md", "", &address).is_empty());
    assert_eq!(added_leaks("a.md", "", &key_id).len(), 1);
    assert!(added_leaks(".env", "", "TLS_SECRET=web-tls\n").is_empty());
}

#[test]
fn ordinary_code_is_left_alone() {
    for code in [
        "password = request.form['password']",
        "token = self.next_token_from_stream2(x)",
        "password = password1",
        "password = form.value1",
        "secret = self.oauth2Settings;",
        "const API_KEY_HEADER = \"X-Internal-Api-Key-V2\";",
        "url = f\"https://{user}:{password}@{host}/\"",
        "https://example.com:8080/@scope/name",
        "if pem.startswith(\"-----BEGIN PRIVATE KEY-----\"):\n    return load_unencrypted_private_key(pem)",
        "HEADER = 'BEGIN PRIVATE KEY'\nMD5 = ''",
        "password: String!",
        "WHERE password = @hashed",
        "docker://alpine:3.18@sha256:4bcff639",
        "const tokenRegex = \"^[A-Za-z0-9_-]{20,64}$\";",
        "load(Query, \"glGetQueryObjectui64vEXT\")",
        "CreateSecret(\"my-secret\", \"cluster1\")",
        "from_pretrained('meta-llama/Llama-3.1-8B')",
        "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
        "typeof secretKey === \"function\"",
        "tls_secret: wildcard",
        "password = supplied",
        "secret = TLS13_CHACHA20_POLY1305_SHA256",
        "Reset password instructions",
        "passwd=1:4.8.1-2ubuntu2",
        "The password reset flow was added in Release2024.",
        "user_agent = 'Chrome126'",
        "password: 'must be longer than that'",
        "docker run --secret=registry-login img",
        "task-management-board-column-header-title-wrapper",
    ] {
        assert_eq!(mask(code), code);
    }
}

#[test]
fn a_key_is_masked_however_it_is_embedded_and_is_one_leak() {
    for separator in ["\n", "\r\n", "\\n", "\\n\" +\n    \"", " "] {
        let text = key(separator);
        let masked = mask(&text);
        assert_eq!(
            masked.matches("[masked private key:").count(),
            3,
            "{masked}"
        );
        assert_eq!(added_leaks("a.py", "", &text).len(), 1, "{separator:?}");
    }
}

/// Read again from each of their triggers, these lines would take minutes.
#[test]
fn a_secret_is_found_after_a_long_line_of_triggers() {
    for trigger in [
        "BEGIN PRIVATE KEY ",
        "-eyJ",
        "-glpat-a",
        "f('key', ",
        "key",
        "key/",
    ] {
        let line = trigger.repeat(20_000);
        let text = format!("{line} {}", key("\\n"));
        assert_eq!(mask(&text).matches("[masked private key:").count(), 3);
    }
}

#[test]
fn secret_files_are_known_by_name() {
    for path in [
        ".env",
        "app/.env.production",
        "prod.env",
        "certs/tls.KEY",
        ".ssh/id_ed25519",
    ] {
        assert!(is_secret_file(path), "{path}");
    }
    for path in [
        ".env.example",
        "example.env",
        ".env.local.sample",
        "src/env.py",
        "id_rsa.pub",
        "key.rs",
    ] {
        assert!(!is_secret_file(path), "{path}");
    }
}

/// The share of a file's cases that masking gets wrong, in percent. It prints them.
fn percent_wrong(file: &str) -> f64 {
    let cases = corpus::cases(file, 10);
    let wrong: Vec<_> = cases.iter().filter(|it| !it.is_masked_rightly()).collect();
    for case in &wrong {
        println!("{}", mask(&case.text));
    }
    println!("{file}: {} of {} wrong", wrong.len(), cases.len());
    100.0 * wrong.len() as f64 / cases.len() as f64
}

#[test]
fn the_corpus_is_masked_and_its_look_alikes_are_not() {
    assert!(percent_wrong("secrets") <= 5.0);
    assert!(percent_wrong("look-alikes") <= 2.0);
}

/// The corpus allows a few misses, so each mechanism also has a case that must hold.
#[test]
fn a_secret_with_weak_signs_is_masked_but_is_no_leak() {
    for (form, value) in [
        ("open_vault(\"VALUE\")", "T1xeHpwGVI5mPhbLIGJPZQZc"),
        ("Client(sid, 'VALUE')", "9d1caa94b696aa66e2b085f987e1fbe9"),
        ("join('HomeNet', 'VALUE')", "Rocket2024!"),
        ("open(host, 'root', 'VALUE', 'shop')", "tiger123"),
        ("  password: VALUE", "pepperdragon"),
        ("echo 'deploy:VALUE' | chpasswd", "Maple2019"),
        ("tool authtoken VALUE", "T1xeHpwGVI5mPhbLIGJPZQZc"),
        (
            "SECRET_KEY = 'VALUE'",
            "w4_qzk7t_b90jr$(%x5ph^d861-mmvc2fy@n!^uqxj^7tkkwe",
        ),
        (
            "otpauth://totp/shop?secret=VALUE&digits=6",
            "KQZXW3JHBVMF7RTC",
        ),
        ("wpa_psk = 'VALUE'", "seven green bottles"),
        ("passcode: 'VALUE'", "73019442"),
        ("password VALUE", "PurpleOtterLadder"),
        ("user ops { password VALUE; }", "Rout3rBox"),
        ("sqlcmd -S db -U sa -P VALUE", "Velvet7Rabbit"),
        (
            "INSERT INTO users (name, password)\nvalues ('ann', 'VALUE');",
            "Bluebell22",
        ),
        (
            "jwt.encode(claims, 'VALUE', algorithm='HS256')",
            "topdrawer",
        ),
        ("activate VALUE", "7QXKD-M2VZJ-9HWQB-KT4XP"),
    ] {
        let text = form.replace("VALUE", value);
        assert_eq!(
            with_plain_masks(&mask(&text)),
            form.replace("VALUE", "[masked secret]")
        );
        assert!(added_leaks("a.py", "", &text).is_empty(), "{text}");
    }
}

#[test]
fn the_corpus_files_would_stop_no_push() {
    for file in std::fs::read_dir(corpus::FOLDER).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(added_leaks("corpus.txt", "", &text).is_empty());
    }
}

/// The diff is masked a hunk at a time and a tool's result as a whole, and a quote must fit both.
fn assert_lines_are_masked_as_in_their_file(text: &str) {
    let masked = mask(text);
    assert_eq!(masked.lines().count(), text.lines().count());
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for (at, in_file) in masked.lines().enumerate() {
        let window = lines[at.saturating_sub(LINES_TO_NAME)..=at].concat();
        if !needs_whole_file(text) {
            assert_eq!(mask(&window).lines().last(), Some(in_file), "{text}");
        }
    }
}

#[test]
fn a_line_of_the_corpus_is_masked_as_in_its_file_whatever_the_line_ends() {
    for case in corpus::cases("secrets", 1) {
        let with_crlf = case.text.replace('\n', "\r\n") + "\r\n";
        assert_lines_are_masked_as_in_their_file(&with_crlf);
        assert!(mask(&with_crlf).lines().eq(mask(&case.text).lines()));
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn masking_keeps_the_lines_and_hides_the_token(
        pieces in prop::collection::vec("\\PC{0,6}|\n|password|=|\"|://|:|@|BEGIN PRIVATE KEY|Bearer |[a-zA-Z0-9]{30}", 0..16),
        at in 0usize..16,
    ) {
        let secret = token("ghp_", 36);
        let (before, after) = pieces.split_at(at.min(pieces.len()));
        let text = format!("{} {secret} {}", before.concat(), after.concat());
        let masked = mask(&text);
        prop_assert!(!masked.contains(&secret[4..]));
        prop_assert_eq!(masked.matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn any_line_is_masked_as_in_its_file(
        pieces in prop::collection::vec(
            r#"password|key|value|hunter22|[ =:"'\\<>(){},#@]|: |</|\r?\n|mysql -p|://|é{1,200}|[a-zA-Z0-9]{20}"#,
            0..24,
        ),
    ) {
        assert_lines_are_masked_as_in_their_file(&pieces.concat());
    }
}

/// Prints each line that masking changes in the present repository.
#[test]
#[ignore = "needs a large repository in GIT_DIR"]
fn masking_is_rare_in_a_real_repository() {
    let repo = crate::git::Repo::open().unwrap();
    let snapshot = crate::git::Snapshot::of_commit(&repo, repo.resolve("HEAD").ok()).unwrap();
    let (mut lines, mut masked, mut leaks) = (0, 0, 0);
    for (path, entry) in snapshot
        .files()
        .unwrap()
        .iter()
        .filter(|(path, entry)| entry.is_file() && !is_secret_file(path))
    {
        let text = crate::text::decode_owned(
            snapshot
                .objects
                .local_blob(entry.id)
                .unwrap()
                .unwrap_or_default(),
        )
        .unwrap_or_default();
        for (before, after) in text
            .lines()
            .zip(mask(&text).lines())
            .filter(|(before, after)| before != after)
        {
            println!("{path}: {:.120} => {:.120}", before.trim(), after.trim());
            masked += 1;
        }
        lines += text.lines().count();
        leaks += added_leaks(path, "", &text).len();
    }
    println!("{masked} of {lines} lines masked; {leaks} would block a push");
    assert!(masked * 20 < lines);
}

#[test]
fn a_password_is_masked_in_pipes_calls_braces_and_phrases() {
    for (text, secret) in [
        ("mnemonic = \"legal winner credit year wave\"", "winner"),
        (
            "echo swordfish | docker login --password-stdin",
            "swordfish",
        ),
        ("echo \"root:swordfish\" | chpasswd", "swordfish"),
        (
            "mysqli_connect(\"localhost\", \"root\", \"tiger_123\")",
            "tiger_123",
        ),
        ("std::string password{\"swordfish\"};", "swordfish"),
        (
            "variable \"db_password\" {\n  nullable = false\n  default = \"tiger123\"\n}",
            "tiger123",
        ),
        ("auth: \"admin:tiger123\"", "tiger123"),
    ] {
        assert!(!mask(text).contains(secret), "{text}");
    }
    for text in [
        "echo \"$TOKEN\" | docker login",
        "connect(button, \"clicked\")",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn only_text_that_no_mask_can_hold_is_searched_for_before_masking() {
    let masked = mask(&format!("{} {}", token("ghp_", 36), token("", 40))).into_owned();
    for (start, _) in masked.char_indices() {
        for piece in (start + 1..=masked.len()).map(|end| &masked[start..end]) {
            assert!(could_be_part_of_mask(piece), "{piece}");
        }
    }
    assert!(!could_be_part_of_mask("cartTotal"));
}
