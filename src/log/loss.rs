//! Logs of which a part is missing, or may be.

use super::Source;
use crate::diagnostic::{Code, Diagnostic, Undecided, counted};
use crate::options::Options;

const PART_MISSING: Code = Code::undecided("W0738", Undecided::Guessed);

#[derive(Debug)]
pub(crate) enum Loss {
    /// The file breaks off or is damaged, for this reason, and nothing after that is read.
    Cut(String),
    /// All that is there has been read, but its logger never marked it as finished.
    Unclosed,
    /// A followed file was emptied, and no copy shows what was written just before.
    Emptied,
}

impl Loss {
    /// Whether the last record is not the log's end, so that what still waits there is pending.
    pub fn leaves_end_open(&self, options: &Options) -> bool {
        match self {
            Self::Cut(_) => true,
            Self::Unclosed => !options.allow.contains(&Undecided::Guessed),
            Self::Emptied => false,
        }
    }

    pub(super) fn diagnostic(&self, source: &Source, records: u64) -> Diagnostic {
        let (name, records) = (&source.name, counted(records as usize, "record"));
        match self {
            Self::Cut(reason) => PART_MISSING
                .message(format!("`{name}` is cut short after {records}: {reason}"))
                .note("it was judged up to the cut, and what came later is not known")
                .hint("judge a whole copy, if there is one"),
            Self::Unclosed => PART_MISSING
                .message(format!("`{name}` was never closed, so it may be cut short"))
                .note(format!("all of it was judged, which is {records}"))
                .hint("if its logger never closes a file, pass `--allow guessed`"),
            Self::Emptied => PART_MISSING
                .message(format!("`{name}` was emptied while it was followed"))
                .note("no copy of it lies in its folder, so its last lines may not have been read")
                .hint("rotate it by renaming, or leave the copy uncompressed beside it"),
        }
    }
}
