//! A Jupyter notebook without what running it wrote. Every line stays where it is.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::hunks::{Hunk, Sign};

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    #[serde(borrow, default, deserialize_with = "even_null")]
    outputs: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    execution_count: Option<&'a RawValue>,
}

fn even_null<'a, D: serde::Deserializer<'a>>(field: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

/// `None` for any other file, which is then shown as it is.
pub fn without_outputs(path: &str, text: &str) -> Option<String> {
    if !path.to_lowercase().ends_with(".ipynb") {
        return None;
    }
    let notebook: Notebook = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let fields = notebook
        .cells
        .iter()
        .flat_map(|cell| [cell.outputs, cell.execution_count]);
    let mut written: Vec<&str> = fields.flatten().map(RawValue::get).collect();
    written.sort_by_key(|value| value.as_ptr());

    let mut kept = String::new();
    let mut copied = 0;
    for value in written {
        // Each value is a slice of `text`.
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        kept += &text[copied..start];
        kept.extend(value.matches('\n'));
        copied = start + value.len();
    }
    Some(kept + &text[copied..])
}

/// Drops the lines that [`without_outputs`] has emptied, and the hunks that changed only those.
pub fn drop_emptied_lines(hunks: &mut Vec<Hunk>) {
    for hunk in &mut *hunks {
        hunk.lines.retain(|line| {
            !matches!(
                line.text.trim(),
                "" | "," | "\"outputs\":" | "\"outputs\": ,"
            )
        });
    }
    hunks.retain(|hunk| hunk.lines.iter().any(|line| line.sign != Sign::Context));
}
