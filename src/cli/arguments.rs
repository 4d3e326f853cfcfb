//! The flags that several commands share.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command};

use super::console::DiagnosticFormat;
use crate::options::{
    Criterion, Design, Effort, Encoding, Engine, Limit, Options, Search, Strength, Undecided, Word,
};

/// Parses one of an enum's words, and lists them in the help.
pub(super) fn word<T: Word + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::words()).try_map(|word| T::from_word(&word).ok_or("no such word"))
}

/// What `--emit` says or, without it, the extension of the file after `-o`.
pub(super) fn format_of<T: Word>(emit: Option<T>, output: Option<&Path>) -> Option<T> {
    emit.or_else(|| {
        let extension = output.filter(|path| !path.is_dir())?.extension()?.to_str()?.to_lowercase();
        T::from_word(match extension.as_str() {
            "md" => "markdown",
            "ofn" => "owl",
            "xml" => "junit",
            other => other,
        })
    })
}

/// These say where a result goes or how it is come by, and do not change it. A driver's may hold a secret.
const UNRECORDED: [&str; 9] =
    ["output", "emit", "diagnostics", "results", "jobs", "engine", "follow", "driver", "connect"];

/// The other flags that were given, each with its value.
pub(super) fn recorded_flags(mut program: Command, matches: &ArgMatches) -> Vec<String> {
    let Some((name, given)) = matches.subcommand() else { return Vec::new() };
    program.build();
    let mut flags = Vec::new();
    for argument in program.find_subcommand(name).into_iter().flat_map(Command::get_arguments) {
        let id = argument.get_id().as_str();
        let is_given = given.ids().any(|known| known == id)
            && given.value_source(id) == Some(ValueSource::CommandLine);
        match argument.get_long().filter(|long| is_given && !UNRECORDED.contains(long)) {
            Some(long) if argument.get_action().takes_values() => {
                let values = given.get_raw(id).into_iter().flatten();
                flags.extend(values.map(|value| format!("--{long} {}", value.display())));
            }
            Some(long) => flags.push(format!("--{long}")),
            None => {}
        }
    }
    flags
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct Common {
    /// Exit with 1 on warnings, and on whatever is undecided
    #[arg(long, global = true)]
    pub strict: bool,
    /// Accept what is undecided in these ways, and so exit with 0 and not 3
    #[arg(long, global = true, value_name = "KINDS", value_delimiter = ',', value_parser = word::<Undecided>())]
    pub allow: Vec<Undecided>,
    /// The encoding of logs, tables and other tools' files, such as windows-1252, shift_jis or cp949 [default: utf-8]
    #[arg(long, global = true, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// Threads to use [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// What runs the spec's expressions
    #[arg(long, global = true, default_value = Engine::default().word(), value_parser = word::<Engine>())]
    engine: Engine,
    /// Change a limit, as in configurations=200_000_000
    #[arg(long = "limit", global = true, value_name = "NAME=N", value_parser = limit)]
    limits: Vec<(Limit, u64)>,
    /// How diagnostics are written to standard error
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", value_parser = word::<DiagnosticFormat>())]
    pub diagnostics: DiagnosticFormat,
}

impl Common {
    pub fn options(&self) -> Options {
        Options {
            engine: self.engine,
            jobs: self.jobs.map_or(0, usize::from),
            limits: self.limits.iter().copied().collect(),
            allow: self.allow.clone(),
            encoding: self.encoding,
            cancelled: super::interruption::CANCELLED.clone(),
            ..Options::default()
        }
    }
}

fn limit(written: &str) -> Result<(Limit, u64), String> {
    let (name, size) = written.split_once('=').ok_or("write NAME=N")?;
    let limit =
        Limit::from_word(name).ok_or_else(|| format!("the limits are {}", Limit::choices()))?;
    Ok((limit, size.replace(['_', ','], "").parse().map_err(|_| "N is a whole number")?))
}

/// The flags of every command that generates suites.
#[derive(Args, Clone)]
#[command(next_help_heading = "Generation")]
pub(super) struct Generation {
    /// Work only on the suite of this name; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Override every `cover` line; commas join criteria
    #[arg(long, value_name = "CRITERIA", value_delimiter = ',', value_parser = word::<Criterion>())]
    cover: Vec<Criterion>,
    /// Add a random walk of so many steps to each machine's suite
    #[arg(long, value_name = "N")]
    walk: Option<u64>,
    /// How machines' tests are found
    #[arg(long, default_value = "optimal", value_parser = word::<Search>())]
    search: Search,
    /// Override each `factors` block's strength: a number, or all
    #[arg(long, value_name = "N", value_parser = strength)]
    strength: Option<Strength>,
    /// Override each `factors` block's design
    #[arg(long, value_parser = word::<Design>())]
    design: Option<Design>,
    /// How hard the searches try
    #[arg(long, default_value = "normal", value_parser = word::<Effort>())]
    effort: Effort,
    /// Steer the searches
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// A table of rows that must appear in the suite of a PICT or ACTS model
    #[arg(long, value_name = "FILE")]
    seed_rows: Option<std::path::PathBuf>,
}

impl Generation {
    pub fn apply(self, options: Options) -> Options {
        let Self { only, cover, walk, search, strength, design, effort, seed, seed_rows } = self;
        let mut criteria = cover.into_iter();
        let (cover, also_cover) = (criteria.next(), criteria.collect());
        Options {
            only,
            cover,
            also_cover,
            walk,
            search,
            strength,
            design,
            effort,
            seed,
            seed_rows,
            ..options
        }
    }
}

pub(super) fn strength(written: &str) -> Result<Strength, &'static str> {
    match written.parse() {
        Ok(strength @ 1..) => Ok(Strength::Of(strength)),
        _ if written == "all" => Ok(Strength::All),
        _ => Err("write a number from 1, or all"),
    }
}
