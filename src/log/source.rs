//! Where a log's bytes come from: a file, standard input or memory, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use tempfile::NamedTempFile;

use crate::diagnostic::{Code, Diagnostic};

const UNREADABLE: Code = Code::failure("E0720");

pub(super) type Reader = Box<dyn Read + Send>;

pub(super) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// As the user gave it.
    pub name: String,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Path(PathBuf),
    Bytes(Arc<[u8]>),
    StandardInput,
    /// A copy of a stream, which goes when the last clone does.
    Spooled(Arc<NamedTempFile>),
}

impl Source {
    pub fn path(path: &Path) -> Self {
        Self { name: path.display().to_string(), content: Content::Path(path.to_owned()) }
    }

    pub fn bytes(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), content: Content::Bytes(bytes.into()) }
    }

    pub fn standard_input() -> Self {
        Self { name: "<stdin>".to_owned(), content: Content::StandardInput }
    }

    pub(super) fn is_standard_input(&self) -> bool {
        matches!(self.content, Content::StandardInput)
    }

    pub(super) fn unreadable(&self, cause: impl std::fmt::Display) -> Diagnostic {
        UNREADABLE
            .message(format!("cannot read `{}`: {cause}", self.name))
            .hint("name a whole log file, plain or gzipped, or `-` for standard input")
    }

    /// The bytes of a source that can be read only once.
    pub(super) fn as_stream(&self) -> io::Result<Option<Reader>> {
        Ok(match &self.content {
            Content::StandardInput => Some(Box::new(io::stdin())),
            Content::Path(path) if !path.is_file() => Some(Box::new(File::open(path)?)),
            _ => None,
        })
    }

    /// A source that can be read again, to sort it or to quote from it. A stream is copied to disk.
    pub fn replayable(&self) -> Result<Self, Diagnostic> {
        let spool = || -> io::Result<Self> {
            let Some(mut stream) = self.as_stream()? else { return Ok(self.clone()) };
            let mut copy = NamedTempFile::new()?;
            io::copy(&mut stream, &mut copy)?;
            Ok(Self { name: self.name.clone(), content: Content::Spooled(Arc::new(copy)) })
        };
        spool().map_err(|error| self.unreadable(error))
    }

    pub(super) fn file(&self) -> Option<&Path> {
        match &self.content {
            Content::Path(path) => path.is_file().then_some(path),
            Content::Spooled(copy) => Some(copy.path()),
            Content::Bytes(_) | Content::StandardInput => None,
        }
    }

    /// The bytes as stored, of a source that is no stream.
    pub(super) fn stored(&self) -> io::Result<Box<dyn Seekable>> {
        Ok(match &self.content {
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            _ => Box::new(File::open(self.file().ok_or(io::ErrorKind::NotSeekable)?)?),
        })
    }

    pub(super) fn size(&self) -> u64 {
        self.stored().and_then(|mut stored| stored.seek(io::SeekFrom::End(0))).unwrap_or(0)
    }

    pub(super) fn is_gzip(&self) -> io::Result<bool> {
        Ok(BufReader::with_capacity(2, self.stored()?).fill_buf()? == [0x1f, 0x8b])
    }

    /// The text as UTF-8. `progress` counts the stored bytes that have been read.
    pub(super) fn open(&self, progress: Arc<AtomicU64>) -> io::Result<Reader> {
        let mut reader: Reader = Box::new(Counted { inner: self.stored()?, progress });
        if self.is_gzip()? {
            reader = Box::new(MultiGzDecoder::new(BufReader::with_capacity(1 << 16, reader)));
        }
        let mut decoding = DecodeReaderBytesBuilder::new();
        Ok(Box::new(decoding.utf8_passthru(true).strip_bom(true).build(reader)))
    }
}

struct Counted {
    inner: Box<dyn Seekable>,
    progress: Arc<AtomicU64>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.progress.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
