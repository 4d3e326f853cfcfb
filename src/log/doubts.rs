//! What a file leaves open about its own records, so that a pass would rest on a guess.

use std::collections::BTreeMap;

use super::cells::excerpt;
use super::{Feed, Reading};
use crate::diagnostic::{Code, Diagnostic, Undecided};
use crate::syntax::spell_duration;

const HIDDEN_RECORD: Code = Code::undecided("W0735", Undecided::Guessed);
const DOUBTFUL_STAMPS: Code = Code::undecided("W0736", Undecided::Guessed);
const BARE_HEXADECIMAL: Code = Code::undecided("W0737", Undecided::Guessed);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Doubt {
    /// A line of text holds a record that does not start it.
    Joined,
    /// A quoted cell holds a line that reads as a row.
    Quoted,
    /// A syslog daemon wrote one line for several records.
    Repeated,
    /// The file ends, with no line end, part of the way through a text that the spec looks for.
    CutShort,
    /// A J1939 message that a rule reads came in several frames.
    Transported,
    /// In this field of the log.
    Hexadecimal(usize),
}

/// The line and the text of the first doubt of each kind.
pub(super) type Doubts = BTreeMap<Doubt, (u64, String)>;

pub(super) fn review(feed: &Feed, reading: &Reading) -> Vec<Diagnostic> {
    let of_records = reading.doubts.iter().filter_map(|(&doubt, (line, text))| {
        of_record(feed, doubt, &format!("{}:{line}", feed.source.name), &excerpt(text))
    });
    of_records.chain(of_stamps(feed, reading)).collect()
}

fn of_record(feed: &Feed, doubt: Doubt, place: &str, text: &str) -> Option<Diagnostic> {
    Some(match doubt {
        Doubt::Joined => HIDDEN_RECORD
            .message(format!("{place}: another record seems to start inside this line"))
            .note(format!("on a line of its own, {text} would be an event that a rule reads"))
            .hint("start each record on a line of its own; `grep -h` leaves out the files' names"),
        Doubt::Quoted => HIDDEN_RECORD
            .message(format!("{place}: a quote joins this row to the one before"))
            .note(format!("as a row of its own, {text} would be an event that a rule reads"))
            .hint("if the quote is plain text, double it and put its cell in quotes"),
        Doubt::Repeated => HIDDEN_RECORD
            .message(format!(
                "{place}: this line stands for several records, and a rule counts them"
            ))
            .note("it gives neither their events nor their times")
            .hint("have each record logged, as `$RepeatedMsgReduction off` does in rsyslog"),
        Doubt::CutShort => HIDDEN_RECORD
            .message(format!("{place}: the last record may be cut short"))
            .note(format!("it has no line end, and {text} begins a text that the spec looks for"))
            .hint("if the record is whole, end the file with a line end"),
        Doubt::Transported => HIDDEN_RECORD
            .message(format!("{place}: a message that a rule reads comes in several frames"))
            .note(format!(
                "its PGN is {text}, and tspec does not join the transport protocol's frames"
            ))
            .hint("only the messages of that PGN which fit one frame have been judged"),
        Doubt::Hexadecimal(field) => {
            let name = feed.decoder.field_name(field);
            BARE_HEXADECIMAL
                .at(
                    feed.decoder.numerals.unsettled(field)?,
                    format!("{place}: `{name}` is {text}, which was read as a decimal number"),
                )
                .here("read as hexadecimal, it would compare otherwise")
                .hint(format!("if it is hexadecimal, read it with `hex({name})`"))
        }
    })
}

fn of_stamps(feed: &Feed, reading: &Reading) -> Option<Diagnostic> {
    let name = &feed.source.name;
    if reading.may_rise_by_chance() {
        return Some(
            DOUBTFUL_STAMPS
                .message(format!("the stamps of `{name}` were read as times since the start"))
                .note("`candump -td` writes gaps that look the same, and so few may rise by chance")
                .hint("record with `candump -l` or `candump -ta`"),
        );
    }
    let leap = reading.calendar.as_ref()?.doubtful_roll_over()?;
    let (line, length) = (leap.line, spell_duration(leap.length));
    Some(
        DOUBTFUL_STAMPS
            .at(
                feed.decoder.log.header.span,
                format!("{name}:{line}: the stamps step back, and were taken to roll over"),
            )
            .here("this log's stamps lack a full date")
            .note(format!("that makes a silence of {length}, so the clock may have been reset"))
            .hint("if the clock began again, add `restarts`"),
    )
}
