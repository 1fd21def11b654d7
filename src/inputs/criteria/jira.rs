//! Jira's wiki markup as Markdown, line for line.

/// The level and text of a heading such as `h2. Notes`.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    match line.as_bytes() {
        [b'h', level @ b'1'..=b'6', b'.', ..] => Some((usize::from(level - b'0'), &line[3..])),
        _ => None,
    }
}

/// Changes nothing before the first heading or panel, nor in a document with a Markdown fence.
pub fn as_markdown(document: &str) -> String {
    if document.contains("```") {
        return document.to_owned();
    }
    let mut markdown = String::new();
    let mut is_jira = false;
    let mut has_bullets = false;
    let mut follows_item = false;
    for line in document.lines() {
        let text = line.trim();
        if heading(text).is_some() || text.starts_with("{panel") {
            is_jira = true;
            has_bullets = false;
        }
        let (marker, rest) = text.split_once(' ').unwrap_or_default();
        let is_marker = !marker.is_empty() && marker.chars().all(|c| "#*".contains(c));
        has_bullets |= marker == "*" || marker == "-";
        // A section from Jira may be pasted into Markdown, where `#` starts a heading.
        let is_item = is_marker && (follows_item || marker == "#" && !has_bullets);
        if !is_jira {
            markdown += line;
        } else if is_item && marker != "*" {
            markdown += &format!("{}- {rest}", "  ".repeat(marker.len() - 1));
        } else {
            markdown += &block_macro(text).unwrap_or_else(|| line.to_owned());
        }
        markdown.push('\n');
        follows_item = is_item || marker == "*";
    }
    markdown
}

fn block_macro(line: &str) -> Option<String> {
    let inside = line.strip_prefix('{')?.strip_suffix('}')?;
    let (name, options) = inside.split_once(':').unwrap_or((inside, ""));
    let title = options.split('|').find_map(|it| it.strip_prefix("title="));
    match (name, title) {
        ("code" | "noformat", _) => Some(format!("```{options}")),
        ("panel", Some(title)) => Some(format!("<summary>{title}</summary>")),
        ("panel", None) if options.is_empty() => Some("</details>".into()),
        ("panel" | "quote", _) => Some(String::new()),
        _ => None,
    }
}
