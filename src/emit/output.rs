//! The formats of `gen`, and the files that each makes.

use heck::ToSnakeCase;

use super::{document, json, owl};
use crate::diagnostic::Diagnostic;
use crate::import::names::{Names, identifier};
use crate::model::Job;
use crate::options::words;
use crate::suite::Suite;

words! {
    pub(crate) enum Format {
        Text = "text",
        Json = "json",
        Csv = "csv",
        Xlsx = "xlsx",
        Markdown = "markdown",
        Owl = "owl",
    }
}

pub(crate) struct File {
    pub name: String,
    pub contents: Vec<u8>,
}

/// All the suites as one file, unless the format cannot hold that many.
pub(crate) fn single(
    format: Format,
    job: Job,
    suites: &[Suite],
) -> Result<Option<Vec<u8>>, Diagnostic> {
    let text = match (format, suites) {
        (Format::Text, _) => document::text(job, suites),
        (Format::Json, _) => json::pretty(&json::suites(job, suites)),
        (Format::Markdown, _) => document::markdown(job, suites),
        (Format::Owl, _) => owl::ontology(job, suites),
        (Format::Xlsx, _) => return document::xlsx(job, suites).map(Some),
        (Format::Csv, []) => String::new(),
        (Format::Csv, [suite]) => document::csv(job, suite),
        (Format::Csv, _) => return Ok(None),
    };
    Ok(Some(text.into_bytes()))
}

/// A file for each suite.
pub(crate) fn folder(format: Format, job: Job, suites: &[Suite]) -> Result<Vec<File>, Diagnostic> {
    let extension = match format {
        Format::Text => "txt",
        Format::Json => "json",
        Format::Csv => "csv",
        Format::Xlsx => "xlsx",
        Format::Markdown => "md",
        Format::Owl => "ofn",
    };
    let file = |(suite, stem)| {
        let contents = single(format, job, std::slice::from_ref(suite))?.unwrap_or_default();
        Ok(File { name: format!("{stem}.{extension}"), contents })
    };
    suites.iter().zip(stems(suites)).map(file).collect()
}

/// Lower-case names that are distinct on any file system, and lead out of no folder.
pub(super) fn stems(suites: &[Suite]) -> Vec<String> {
    const LONGEST: usize = 60;
    let mut names = Names::default();
    let stem = |suite: &Suite| {
        identifier(
            &suite.header.name.to_snake_case().chars().take(LONGEST).collect::<String>(),
            "suite",
        )
    };
    suites.iter().map(|suite| names.fresh(&stem(suite))).collect()
}
