use proptest::prelude::*;

use super::corpus::fill;
use super::*;
use crate::testing::seeded;
use crate::text::digest;

fn lines_of_leaks(path: &str, template: &str) -> Vec<u32> {
    let leaks = added_leaks(path, "", &fill(template, 1));
    leaks.iter().map(|leak| leak.line).collect()
}

#[test]
fn a_made_up_token_is_masked_but_is_no_leak() {
    let key_line = "QUJD".repeat(16);
    for text in [
        format!("ghp_{}", "a".repeat(36)),
        format!("AKIA{}", "FAKE".repeat(4)),
        format!("ghp_{}", "a1B2c3".repeat(6)),
        format!("ghp_{}", "1234567890abcdefghijklmnopqrstuvwxyz"),
        format!("AKIA{}", "ABCDEFGHIJKLMNOP"),
        format!("sk-ant-api03-{}", "0".repeat(40)),
        fill("sk_live_dummy{a20}", 1),
        format!("-----BEGIN PRIVATE KEY-----\n{key_line}\n{key_line}\n"),
    ] {
        assert_ne!(mask(&text), text);
        assert!(added_leaks("a.py", "", &text).is_empty(), "{text}");
    }
}

#[test]
fn a_firebase_key_for_clients_is_masked_but_is_no_leak() {
    for template in [
        "const firebaseConfig = {\n  apiKey: \"AIza{a35}\",\n};",
        "initializeApp({ apiKey: 'AIza{a35}', authDomain: 'shop.test' });",
        "\"api_key\": [\n  {\n    \"current_key\": \"AIza{a35}\"\n  }\n]",
        "<key>API_KEY</key>\n<string>AIza{a35}</string>\n<key>GCM_SENDER_ID</key>",
        "const web = FirebaseOptions(\n  apiKey: 'AIza{a35}',\n);",
        "VITE_FIREBASE_API_KEY=AIza{a35}",
    ] {
        assert!(!mask(&fill(template, 1)).contains("AIza"), "{template}");
        for path in ["app.js", ".env"] {
            assert!(lines_of_leaks(path, template).is_empty(), "{template}");
        }
    }
}

#[test]
fn another_key_beside_firebase_settings_is_a_leak() {
    for second_line in [
        "const ai = new GenAI({ apiKey: 'AIza{a35}' });",
        "const apiKey = 'AIza{a35}';",
        "FIREBASE_SERVER_KEY=AIza{a35}",
        "const firebaseConfig = { geminiKey: 'AIza{a35}' };",
        "const firebaseConfig = { apiKey: 'ghp_{a36}' };",
    ] {
        let text = format!("const firebaseConfig = {{ authDomain: 'shop.test' }};\n{second_line}");
        assert_eq!(lines_of_leaks("app.js", &text), [2], "{second_line}");
    }
}

#[test]
fn a_password_in_a_secret_file_is_one_leak() {
    for (path, line) in [
        (".env", "DB_PASSWORD=hunter2"),
        (".env", "DB_PASSWORD=swordfish"),
        (".env", "DB_PASSWORD=SuperSecret123!"),
        (".env", "DB_PASSWORD = \"blue kettle sings\" # home"),
        (".env", "SECRET_KEY=k{l9}(#{l20}"),
        (".env", "JWT_SECRET=moonlight"),
        (".env", "DB_PASSWORD=\"#Maple42xq\""),
        (".env", "DB_PASSWORD=.Maple42xq"),
        (".env", "DB_PASSWORD=Größe-Maple42"),
        (".env", "GITHUB_TOKEN=ghp_{a36}"),
        (".env.test", "GITHUB_TOKEN=ghp_{a36}"),
        (".env.test.local", "DB_PASSWORD=hunter2"),
        (
            "api/.env.production",
            "DATABASE_URL=postgres://app:{a12}@db/shop",
        ),
        (".envrc", "export API_KEY='{h32}'"),
        (".netrc", "machine shop.test login bot password swordfish"),
        (".pgpass", "db:5432:shop:app:swordfish"),
        (".pypirc", "password = swordfish"),
        (".git-credentials", "https://bot:{a20}@git.shop.test"),
        (".aws/credentials", "aws_secret_access_key = {b40}"),
        ("config/master.key", "{h32}"),
    ] {
        assert_eq!(lines_of_leaks(path, line), [1], "{line}");
        let as_windows_saves_it = format!("\u{feff}{line}\r\n\r\n");
        assert_eq!(lines_of_leaks(path, &as_windows_saves_it), [1], "{line}");
        let old = fill(line, 1);
        assert!(added_leaks(path, &old, &format!("# Note\n{old}")).is_empty());
    }
}

#[test]
fn a_secret_file_with_defaults_and_stand_ins_holds_no_leak() {
    for (path, text) in [
        (
            ".env",
            "PORT=8080\nDEBUG=true\nPASSWORD_MIN_LENGTH=12\nCOMMIT={h40}",
        ),
        (
            ".env",
            "DB_PASSWORD=\nNEXT_SETTING=something1\nSMTP_PASS= # fill in",
        ),
        (".env", "DB_PASSWORD=changeme\nAPI_SECRET=your-secret-here"),
        (
            ".env",
            "DB_PASSWORD=${VAULT_PW}\nSMTP_PASSWORD=op://team/smtp/password",
        ),
        (
            ".env",
            "POSTGRES_PASSWORD=postgres\nURL=postgres://shopdb:shopdb@db/x",
        ),
        (".env", "DB_USER=shopfront\nDB_PASSWORD=shopfront"),
        (
            ".env",
            "NEXT_PUBLIC_SEARCH_KEY={h32}\nDB_PASSWORD=\"encrypted:{b60}\"",
        ),
        (".envrc", "export DB_PASSWORD=$(pass show shop/db1)"),
        (".env", "SENTRY_DSN=https://{h32}@o1.ingest.shop.test/5"),
        (".env", "SUPABASE_ANON_KEY=eyJ{a30}.{a60}.{a43}"),
        (".env", "REQUIRE_PASSWORD=always"),
        // Forms that are only guessed at.
        (".env", "# OLD_PASSWORD=swordfish\nHASH_SALT={a20}"),
        (".envrc", "echo 'Maple42!x' | docker login --password-stdin"),
        ("ca.pem", "-----BEGIN CERTIFICATE-----\n{a9}7Pw+{a51}\n"),
        (".env.test", "SECRET_KEY={h64}"),
        (".env.example", "DB_PASSWORD=hunter2"),
        (
            "ca.pem",
            "-----BEGIN CERTIFICATE-----\n{b64}\n{b20}key{b19}==\n",
        ),
    ] {
        assert!(lines_of_leaks(path, text).is_empty(), "{text}");
    }
}

/// Stored dismissals hold ids made from these.
#[test]
fn a_fingerprint_is_made_from_the_token_and_the_rest_of_its_plainly_assigned_value() {
    let token = fill("glpat-{a20}", 1);
    for (line, named_by) in [
        ("use('TOKEN')", "TOKEN"),
        ("api_token = 'TOKEN'", "TOKEN"),
        ("api_token = 'oauth2:TOKEN'", "oauth2:TOKEN"),
        (
            "https://gitlab-ci-token:TOKEN@shop.test/a",
            "TOKEN@shop.test/a",
        ),
        ("define('API_KEY', 'oauth2:TOKEN')", "TOKEN"),
    ] {
        let leaks = added_leaks("a.py", "", &line.replace("TOKEN", &token));
        let expected = digest::short([named_by.replace("TOKEN", &token)]);
        assert_eq!(leaks[0].fingerprint, expected, "{line}");
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_random_token_is_never_taken_for_a_made_up_one(seed: u64) {
        let template = "AKIA{U16}\nghp_{a36}\ndop_v1_{h64}\nxoxb-{d12}-{d13}-{a24}\n";
        prop_assert_eq!(added_leaks("a.py", "", &fill(template, seed)).len(), 4);
    }
}
