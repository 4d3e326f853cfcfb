//! A file's SHA-256, by which a reader of a report can tell that a copy is the very same file.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::SharedWorld;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FileDigest {
    pub file: String,
    /// Of the bytes as stored, as `sha256sum` prints it. `None` if they could not be read again.
    pub sha256: Option<String>,
}

impl FileDigest {
    pub fn of(file: impl Into<String>, bytes: Option<impl Read>) -> Self {
        Self { file: file.into(), sha256: bytes.and_then(|bytes| sha256(bytes).ok()) }
    }

    pub fn of_path(path: &Path, world: &SharedWorld) -> Self {
        let bytes = world.is_file(path).then(|| world.open(path).ok()).flatten();
        Self::of(path.display().to_string(), bytes)
    }
}

fn sha256(bytes: impl Read) -> io::Result<String> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 16, bytes), Sha256::new());
    while let part @ [_, ..] = reader.fill_buf()? {
        let length = part.len();
        hasher.update(part);
        reader.consume(length);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
