//! A value that stands apart from its name: in a `value` field, or on the line below.

use super::cursor::Cursor;
use super::literal::Literal;

const VALUE_FIELDS: &[&str] = &[
    "value",
    "Value",
    "ParameterValue",
    "android:value",
    "default",
];
/// How far below `variable "name" {` its default may be.
const LINES_OF_BLOCK: usize = 4;

/// The value of the entry whose name ends at `cursor`, as in `name: DB_PASSWORD` and `value: …`.
pub fn value_of_entry(mut cursor: Cursor) -> Option<Literal> {
    cursor.eat_any(&["</name>", "</key>", ",", ":", " serializeAs=\"String\">"]);
    cursor.skip_blanks();
    let opens_block = cursor.eat("{");
    if !cursor.ends_line() {
        cursor.skip_blanks();
        return value_field(cursor);
    }
    for _ in 0..if opens_block { LINES_OF_BLOCK } else { 1 } {
        cursor = cursor.next_line()?;
        cursor.skip_blanks();
        if let Some(value) = value_field(cursor) {
            return Some(value);
        }
        if cursor.eat("}") {
            break;
        }
    }
    None
}

/// The value of an assignment that a formatter broke after its sign, which ends at `cursor`.
pub fn value_below(mut cursor: Cursor) -> Option<Literal> {
    let is_yaml_block = cursor.eat_any(&[">-", "|-", ">", "|"]);
    cursor.eat_any(&["(", "\\"]);
    if !cursor.ends_line() {
        return None;
    }
    cursor = cursor.next_line()?;
    cursor.skip_blanks();
    // After an empty value, a bare line is the next setting.
    let value = Literal::read(cursor).filter(|it| it.is_quoted || is_yaml_block)?;
    let mut after = value.after;
    after.eat_any(&[";", ","]);
    after.ends_line().then_some(value)
}

fn value_field(mut cursor: Cursor) -> Option<Literal> {
    if cursor.eat_any(&["<value>", "<string>"]) {
        return Literal::element_text(cursor);
    }
    cursor.eat_any(&["\"", "'"]);
    if !cursor.eat_any(VALUE_FIELDS) {
        return None;
    }
    cursor.eat_any(&["\"", "'"]);
    cursor.skip_blanks();
    if !cursor.eat_any(&[":", "="]) {
        return None;
    }
    cursor.skip_blanks();
    Literal::read(cursor)
}
