//! The formatting in a workbook that changes what a cell says.

use std::io::{Cursor, Write};
use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;
use zip::result::ZipResult;

use crate::text::xml::child;

/// Around words that are struck out.
pub(crate) const DELETED: [&str; 2] = ["[deleted: ", "]"];

/// Around raised text: 10³ must not read as 103.
pub(crate) fn superscript(text: &str) -> [&'static str; 2] {
    let unsigned = text.trim().trim_start_matches(['-', '−']);
    if unsigned.chars().all(char::is_alphanumeric) { ["^", ""] } else { ["^(", ")"] }
}

/// A part of the workbook with marks in its rich text, which calamine would flatten; `None` if it needs none.
pub(super) fn with_marks(part: &[u8]) -> Option<String> {
    let has = |word: &str| memchr::memmem::find(part, word.as_bytes()).is_some();
    let text = str::from_utf8(part).ok().filter(|_| has("strike") || has("vertAlign"))?;
    let (mut marked, mut copied) = (String::new(), 0);
    for run in Document::parse(text).ok()?.descendants().filter(|node| node.has_tag_name("r")) {
        let Some(words) = child(run, "t").and_then(|words| words.first_child()) else { continue };
        let (Some([opening, closing]), range) = (marks(run, words), words.range()) else {
            continue;
        };
        marked.extend([text.get(copied..range.start)?, opening, &text[range.clone()], closing]);
        copied = range.end;
    }
    (copied > 0).then(|| marked + &text[copied..])
}

fn marks(run: Node, words: Node) -> Option<[&'static str; 2]> {
    let words = words.text().filter(|words| !words.trim().is_empty())?;
    let looks = child(run, "rPr")?;
    let value = |name| Some(child(looks, name)?.attribute("val").unwrap_or("1"));
    match (value("strike"), value("vertAlign")) {
        (Some("1" | "true"), _) => Some(DELETED),
        (_, Some("superscript")) => Some(superscript(words)),
        (_, Some("subscript")) => Some(["_", ""]),
        _ => None,
    }
}

/// The archive with other contents for the parts of these names.
pub(super) fn repacked(bytes: &[u8], parts: &FxHashMap<String, String>) -> ZipResult<Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut copy = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index)?;
        let name = member.name()?.into_owned();
        match parts.get(&name) {
            Some(contents) => {
                let stored = zip::CompressionMethod::Stored;
                copy.start_file(
                    name,
                    zip::write::SimpleFileOptions::default().compression_method(stored),
                )?;
                copy.write_all(contents.as_bytes())?;
            }
            None => copy.raw_copy_file(member)?,
        }
    }
    Ok(copy.finish()?.into_inner())
}

/// A number under a format that only pads it and adds words, as `"REQ-"000` and `0.00` do.
pub(super) fn padded(number: &str, format: &str) -> Option<String> {
    static FORMAT: LazyLock<Regex> = LazyLock::new(|| {
        let words = r#"((?:"[^"]*"|\\.|[- ])*)"#;
        Regex::new(&format!(r"^{words}(0+)((?:\.0+)?){words}$")).expect("the pattern is valid")
    });
    let (_, [before, digits, decimals, after]) = FORMAT.captures(format)?.extract();
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let (digits, decimals) = (digits.len(), decimals.len().saturating_sub(1));
    let point = if decimals > 0 || !fraction.is_empty() { "." } else { "" };
    let [before, after] = [before, after].map(|words| words.replace(['"', '\\'], ""));
    (!number.starts_with('-') && format.len() < 256)
        .then(|| format!("{before}{whole:0>digits$}{point}{fraction:0<decimals$}{after}"))
}
