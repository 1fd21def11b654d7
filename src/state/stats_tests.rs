//! The start of a period, and weeks.

use super::*;

fn at(text: &str) -> SystemTime {
    humantime::parse_rfc3339(text).unwrap()
}

#[test]
fn dates_and_spans_are_read() {
    for (text, start) in [
        ("2026-12-01", "2026-12-01T00:00:00Z"),
        ("2026-12-01T08:30:00Z", "2026-12-01T08:30:00Z"),
        ("30d", "2026-11-26T10:00:00Z"),
        (" 2W ", "2026-12-12T10:00:00Z"),
        ("2 weeks", "2026-12-12T10:00:00Z"),
        ("2 weeks ago", "2026-12-12T10:00:00Z"),
        ("9000 years", "1970-01-01T00:00:00Z"),
    ] {
        let since = parse_since(text, at("2026-12-26T10:00:00Z")).unwrap();
        assert_eq!(timestamp(since), start, "{text}");
    }
}

#[test]
fn any_text_gives_an_error_or_a_time_that_can_be_shown() {
    let parts = [
        "2026", "9999", "-12", "-31", "T", ":", " ", "w", "y", "é", ".", "0",
    ];
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..5000 {
        let length = random.usize(..8);
        let text: String = (0..length).map(|_| random.choice(parts).unwrap()).collect();
        if let Ok(since) = parse_since(&text, at("2026-12-26T10:00:00Z")) {
            assert_eq!(timestamp(since).len(), 20, "{text}");
        }
    }
}

#[test]
fn a_week_starts_on_monday() {
    assert_eq!(Week::of(at("2026-12-20T23:59:59Z")).monday(), "2026-12-14");
    assert_eq!(Week::of(at("2026-12-21T00:00:00Z")).monday(), "2026-12-21");
}
