//! `stats` for a person.

use std::collections::BTreeMap;

use owo_colors::OwoColorize;
use textwrap::core::display_width;

use super::page::{Look, start_of};
use super::words::dollars;
use crate::state::stats::{Fates, Row, Spending, Stats, timestamp};
use crate::text::{count, inert_line, without_log_commands, wrapped};

const LABEL_WIDTH: usize = 10;
const NARROWEST_NAME: usize = 12;
const MOST_WEEKS: u64 = 12;
const LONGEST_BAR: usize = 24;

pub fn stats_text(stats: &Stats, look: Look) -> String {
    let mut parts = vec![summary(stats, look)];
    if stats.is_empty() {
        let line = match stats.since {
            Some(_) => "Nothing is recorded in that time. Without --since, everything counts.\n",
            None => "Nothing is recorded yet. Run `diff-review install`, push, and look again.\n",
        };
        parts.push(line.to_owned());
    }
    parts.extend(by_name("Model", &stats.by_model, look));
    parts.extend(by_name("Reviewer", &stats.by_reviewer, look));
    if look.width.is_some() {
        parts.extend(chart(stats, look));
    }
    without_log_commands(&parts.join("\n"))
}

fn summary(stats: &Stats, look: Look) -> String {
    let Stats {
        all,
        reviews,
        waits,
        ..
    } = stats;
    let mut lines = Vec::new();
    if let Some(since) = stats.since {
        let time = timestamp(since).replace('T', " ");
        lines.push(("Since", format!("{time:.16} UTC")));
    }
    let triggers = [
        (reviews.at_push, "at a push"),
        (reviews.ahead, "in the background"),
        (reviews.by_hand, "by hand"),
    ];
    let mut of_reviews = breakdown(all.reviews, &triggers);
    if reviews.unfinished > 0 {
        of_reviews += &format!("; {} did not finish", reviews.unfinished);
    }
    lines.push(("Reviews", of_reviews));
    let outcomes = [
        (all.pushes.passed, "passed"),
        (all.pushes.blocked, "blocked"),
        (all.pushes.failed, "stopped by a failure"),
        (all.pushes.unreviewed, "let through unreviewed"),
        (all.pushes.skipped, "skipped"),
    ];
    lines.push(("Pushes", breakdown(all.pushes.total, &outcomes)));
    let fates = [
        (all.blockers.fixed, "fixed"),
        (all.blockers.dismissed, "dismissed"),
        (all.blockers.signed_off, "signed off"),
        (all.blockers.open, "open"),
    ];
    lines.push(("Blockers", breakdown(all.blockers.total(), &fates)));
    if all.blockers.settled() > 0 {
        let settled = count(all.blockers.settled(), "settled blocker");
        lines.push((
            "Fixed",
            format!("{} of {settled}", fixed_share(&all.blockers)),
        ));
    }
    if waits.total > 0.0 {
        let [total, median, longest] = [waits.total, waits.median, waits.longest].map(duration);
        let waited = format!("{total} at pushes; median {median}, longest {longest}");
        lines.push(("Waited", waited));
    }
    let usage = all.spending.usage;
    let [input, cached, output] = [
        usage.input_tokens,
        usage.cached_input_tokens,
        usage.output_tokens,
    ]
    .map(tokens);
    lines.push((
        "Tokens",
        format!("{input} in ({cached} cached), {output} out"),
    ));
    let mut of_cost = cost(&all.spending);
    if reviews.unpriced > 0 {
        let unpriced = count(reviews.unpriced, "review");
        of_cost += &format!(": {unpriced} used a model with no known price; see `prices`");
    }
    lines.push(("Cost", of_cost));

    let mut text = String::new();
    for (label, figures) in lines {
        let mut line = format!("{label:LABEL_WIDTH$}{figures}");
        if let Some(width) = look.width {
            line = wrapped(&line, width, LABEL_WIDTH);
        }
        text += &line.replacen(label, &bold(label, look), 1);
        text.push('\n');
    }
    text
}

/// `7: 5 passed, 2 blocked`.
fn breakdown(total: usize, parts: &[(usize, &str)]) -> String {
    if total == 0 {
        return "0".to_owned();
    }
    let parts = parts.iter().filter(|(number, _)| *number > 0);
    let parts: Vec<_> = parts
        .map(|(number, what)| format!("{number} {what}"))
        .collect();
    format!("{total}: {}", parts.join(", "))
}

fn by_name(heading: &str, rows: &BTreeMap<String, Row>, look: Look) -> Option<String> {
    if rows.is_empty() {
        return None;
    }
    let mut cells = Vec::new();
    for (name, row) in rows {
        let usage = row.spending.usage;
        cells.push([
            inert_line(name),
            row.reviews.to_string(),
            row.blockers.total().to_string(),
            fixed_share(&row.blockers),
            tokens(usage.input_tokens.saturating_add(usage.output_tokens)),
            cost(&row.spending),
        ]);
    }
    let headings = [heading, "Reviews", "Blockers", "Fixed", "Tokens", "Cost"];
    Some(table(headings, cells, look))
}

fn chart(stats: &Stats, look: Look) -> Option<String> {
    let (first, _) = stats.by_week.first_key_value()?;
    let (last, _) = stats.by_week.last_key_value()?;
    let quiet = Row::default();
    let mut weeks = Vec::new();
    for week in last.run_from(*first, MOST_WEEKS) {
        weeks.push((week, stats.by_week.get(&week).unwrap_or(&quiet)));
    }
    let most = weeks.iter().map(|(_, row)| row.reviews).max()?;
    let mut cells = Vec::new();
    for (week, row) in weeks {
        let bar = "█".repeat((row.reviews * LONGEST_BAR).div_ceil(most.max(1)));
        cells.push([
            format!("{} {bar}", week.monday()),
            row.reviews.to_string(),
            row.pushes.total.to_string(),
            row.pushes.blocked.to_string(),
            cost(&row.spending),
        ]);
    }
    let headings = ["Week of", "Reviews", "Pushes", "Blocked", "Cost"];
    Some(table(headings, cells, look))
}

/// A column of names, which gives way on a narrow terminal, and then columns of figures.
fn table<const N: usize>(headings: [&str; N], mut rows: Vec<[String; N]>, look: Look) -> String {
    rows.insert(0, headings.map(String::from));
    let mut widths = [0; N];
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = display_width(cell).max(*width);
        }
    }
    if let Some(room) = look.width {
        let figures: usize = widths[1..].iter().map(|width| width + 2).sum();
        widths[0] = widths[0].min(room.saturating_sub(figures).max(NARROWEST_NAME));
    }
    let mut text = String::new();
    for (number, row) in rows.iter().enumerate() {
        let mut line = start_of(&row[0], widths[0]);
        line += &" ".repeat(widths[0].saturating_sub(display_width(&line)));
        for (cell, width) in row.iter().zip(widths).skip(1) {
            line += &format!("  {cell:>width$}");
        }
        if number == 0 {
            line = bold(&line, look);
        }
        text += &line;
        text.push('\n');
    }
    text
}

fn bold(text: &str, look: Look) -> String {
    if look.has_color {
        text.bold().to_string()
    } else {
        text.to_owned()
    }
}

fn fixed_share(fates: &Fates) -> String {
    match fates.fixed_share() {
        Some(share) => format!("{:.0}%", share * 100.0),
        None => "-".to_owned(),
    }
}

fn cost(spending: &Spending) -> String {
    match spending.usage.cost_usd {
        Some(sum) => dollars(sum),
        None if spending.known_cost_usd > 0.0 => {
            format!("over {}", dollars(spending.known_cost_usd))
        }
        None => "unknown".to_owned(),
    }
}

fn tokens(number: u64) -> String {
    match number {
        0..10_000 => number.to_string(),
        10_000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

fn duration(seconds: f64) -> String {
    match seconds.round() as u64 {
        0 => format!("{seconds:.2} s"),
        1..60 => format!("{seconds:.1} s"),
        whole @ 60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole % 3600 / 60),
    }
}
