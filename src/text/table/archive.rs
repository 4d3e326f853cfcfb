//! Zip archives, unpacked within the limit whatever sizes they declare.

use std::fmt::Display;
use std::io::{self, Cursor, Read};

use super::UNREADABLE;
use crate::diagnostic::{Code, Diagnostic};
use crate::options::Limit;
use crate::text::Input;

const TOO_LARGE: Code = Code::failure("E0902");

pub(crate) fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"PK\x05\x06")
}

/// Gives `visit` the name and bytes of each member whose name `is_wanted`.
pub(crate) fn unpack(
    input: &Input,
    is_wanted: impl Fn(&str) -> bool,
    mut visit: impl FnMut(&str, &mut dyn Read) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(input.bytes)).map_err(|error| damaged(input, error))?;
    let mut room = input.options.limit(Limit::Unpacked).saturating_add(1);
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(|error| damaged(input, error))?;
        let name = member.name().map_err(|error| damaged(input, error))?.into_owned();
        if !is_wanted(&name) {
            continue;
        }
        if member.size() >= room {
            return Err(too_large(input));
        }
        let mut bounded = member.take(room);
        visit(&name, &mut bounded).map_err(|error| damaged(input, error))?;
        room = bounded.limit();
        if room == 0 {
            return Err(too_large(input));
        }
    }
    Ok(())
}

pub(super) fn too_large(input: &Input) -> Diagnostic {
    let limit = indicatif::HumanCount(input.options.limit(Limit::Unpacked));
    TOO_LARGE
        .message(format!("`{}` unpacks to more than {limit} bytes", input.path.display()))
        .hint(Limit::Unpacked.hint())
}

pub(super) fn damaged(input: &Input, error: impl Display) -> Diagnostic {
    UNREADABLE
        .message(format!("cannot read `{}`: {error}", input.path.display()))
        .hint("save or export the file again; a workbook must be .xlsx")
}
