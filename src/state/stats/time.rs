//! The start of a period, and weeks. All in UTC, as the journal is.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{Error, Result};

const DAY: u64 = 24 * 60 * 60;
/// The clock starts on a Thursday.
const DAYS_SINCE_MONDAY: u64 = 3;

/// Monday to Sunday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Week(u64);

impl Week {
    pub(super) fn of(time: SystemTime) -> Self {
        let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self((seconds.as_secs() / DAY + DAYS_SINCE_MONDAY) / 7)
    }

    /// Its date.
    pub fn monday(self) -> String {
        let days = (self.0 * 7).saturating_sub(DAYS_SINCE_MONDAY);
        let start = UNIX_EPOCH + Duration::from_secs(days * DAY);
        format!("{:.10}", timestamp(start))
    }

    /// The weeks from `first` to this one, or the last `most` of them.
    pub fn run_from(self, first: Self, most: u64) -> impl Iterator<Item = Self> {
        let start = first.0.max((self.0 + 1).saturating_sub(most));
        (start..=self.0).map(Self)
    }
}

pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

/// Takes a date, a date with a time, or a span that ends at `now`.
pub fn parse_since(text: &str, now: SystemTime) -> Result<SystemTime> {
    let text = text.trim();
    let time = humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")));
    if let Ok(time) = time {
        return Ok(time);
    }
    let span = text.strip_suffix(" ago").unwrap_or(text);
    // As typed first, because `M` is a month and `m` a minute.
    let span = humantime::parse_duration(span)
        .or_else(|_| humantime::parse_duration(&span.to_lowercase()));
    match span {
        Ok(span) => Ok(now.checked_sub(span).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH)),
        Err(_) => Err(
            Error::new(format!("--since `{text}` is neither a date nor a span"))
                .hint("Give a date such as 2026-12-01, or a span such as 30d, 2w or \"2 weeks\"."),
        ),
    }
}

#[cfg(test)]
mod tests {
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
}
