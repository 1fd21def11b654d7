//! The output of `--dry-run`.

use super::{json, markup, words};
use crate::config::Format;
use crate::inputs::guidance::Excerpt;
use crate::review::Preview;
use crate::text::{self, count, inert, inert_line};

pub fn preview(preview: &Preview, format: Format) -> String {
    let Preview {
        requests,
        guidance,
        report,
    } = preview;
    if format == Format::Json {
        let mut object = json::report(report);
        object["dry_run"] = serde_json::json!({
            "requests": requests,
            "guidance": guidance.excerpts,
            "readable": guidance.readable,
        });
        return json::pretty(&object);
    }
    let mut page = String::new();
    for (index, request) in requests.iter().enumerate() {
        let is_repeat = requests[..index]
            .iter()
            .any(|earlier| earlier.system == request.system);
        if !is_repeat {
            page += &format!(
                "--- Instructions for {}; tools: {}\n{}\n\n",
                inert_line(&request.reviewer),
                request.tools.join(", "),
                inert(&request.system)
            );
        }
        page += &format!(
            "--- Message {} of {}\n{}\n",
            index + 1,
            requests.len(),
            inert(&request.message)
        );
    }
    for line in words::skipped(report) {
        if !line.ends_with("(dry run)") {
            page += &format!("Skipped: {}\n", inert_line(&line));
        }
    }
    for excerpt in &guidance.excerpts {
        page += &format!("Guidance: {}\n", describe(excerpt));
    }
    for path in &guidance.readable {
        page += &format!("Named as readable: {}\n", inert_line(path));
    }
    for request in requests {
        let cost = request
            .cost_usd
            .map_or_else(|| "price unknown".to_owned(), words::dollars);
        let size = text::size(request.bytes);
        page += &inert_line(&format!(
            "To {} at {}: {size}, about {} tokens, {cost}",
            request.model, request.destination, request.input_tokens
        ));
        page.push('\n');
    }
    page += &format!(
        "Dry run: nothing was sent. {} planned; \
         tool results, replies and challenges come on top.\n",
        count(requests.len(), "first request")
    );
    if format == Format::Markdown {
        page = markup::text_block(&page);
    }
    text::without_log_commands(&page)
}

fn describe(excerpt: &Excerpt) -> String {
    let mut line = format!(
        "{}, {}",
        inert_line(&excerpt.path),
        text::size(excerpt.bytes)
    );
    if excerpt.cut_bytes > 0 {
        line += &format!(", with {} cut", text::size(excerpt.cut_bytes));
    }
    line
}
