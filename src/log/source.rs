//! Where a log's bytes come from: a file, standard input or memory, gzipped or not.

use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::chunks::Trouble;
use super::recording::Kind;
use crate::diagnostic::{Code, Diagnostic};
use crate::host::{FileDigest, Reader, ScratchFile, Seekable, SharedWorld};
use crate::options::{Encoding, Limit, Options};

const UNREADABLE: Code = Code::failure("E0720");

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// As the user gave it.
    pub name: String,
    /// What its bytes are in, unless a byte order mark says otherwise. `None` is UTF-8.
    pub(super) encoding: Option<Encoding>,
    content: Content,
}

#[derive(Clone, Debug)]
enum Content {
    Path(PathBuf, SharedWorld),
    Bytes(Arc<[u8]>),
    StandardInput(SharedWorld),
    /// A copy of a stream.
    Spooled(Spool),
}

#[derive(Clone)]
struct Spool(Arc<Mutex<Box<dyn ScratchFile>>>);

impl std::fmt::Debug for Spool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Spool")
    }
}

impl Source {
    pub fn path(path: &Path, world: &SharedWorld) -> Self {
        Self {
            name: path.display().to_string(),
            encoding: None,
            content: Content::Path(path.to_owned(), world.clone()),
        }
    }

    pub fn bytes(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        Self { name: name.into(), encoding: None, content: Content::Bytes(bytes.into()) }
    }

    /// A log that is text already, to which no `encoding` applies.
    pub fn text(name: impl Into<String>, text: String) -> Self {
        Self {
            encoding: Some(Encoding(encoding_rs::UTF_8)),
            ..Self::bytes(name, text.into_bytes())
        }
    }

    pub fn in_encoding(self, encoding: Option<Encoding>) -> Self {
        Self { encoding: self.encoding.or(encoding), ..self }
    }

    pub(super) fn encoding_name(&self) -> &'static str {
        self.encoding.map_or(encoding_rs::UTF_8, |encoding| encoding.0).name()
    }

    pub fn standard_input(world: &SharedWorld) -> Self {
        Self {
            name: "<stdin>".to_owned(),
            encoding: None,
            content: Content::StandardInput(world.clone()),
        }
    }

    /// Patterns that overlap name a file twice, and its events must count once.
    pub fn distinct(sources: &[Self]) -> Vec<Self> {
        let mut seen = rustc_hash::FxHashSet::default();
        let is_new = |source: &&Self| match &source.content {
            Content::Path(path, world) => seen.insert(world.canonical(path)),
            _ => true,
        };
        sources.iter().filter(is_new).cloned().collect()
    }

    pub(super) fn is_standard_input(&self) -> bool {
        matches!(self.content, Content::StandardInput(_))
    }

    pub(super) fn unreadable(&self, cause: impl std::fmt::Display) -> Diagnostic {
        UNREADABLE
            .message(format!("cannot read `{}`: {cause}", self.name))
            .hint("name a whole log file, plain or gzipped, or `-` for standard input")
    }

    /// For a sound recording that has something which tspec does not read.
    pub(super) fn unsupported(&self, cause: &str) -> Diagnostic {
        UNREADABLE
            .message(format!("cannot read `{}`: {cause}", self.name))
            .hint("save it as MDF 4.1 with plain channels, or as CSV; asammdf writes both")
    }

    pub(super) fn cannot_be_followed(&self) -> Diagnostic {
        UNREADABLE
            .message(format!("`{}` is a binary recording, which cannot be followed", self.name))
            .hint("judge it without `--follow`")
    }

    /// `None` for text, and for what cannot be read: opening it then tells why.
    pub(super) fn recording_kind(&self) -> Option<Kind> {
        let mut head = Vec::new();
        self.unpacked(Arc::default())
            .ok()?
            .take(Kind::TOLD_BY as u64)
            .read_to_end(&mut head)
            .ok()?;
        Kind::of(&head)
    }

    /// The bytes of a source that can be read only once.
    pub(super) fn as_stream(&self) -> io::Result<Option<Reader>> {
        Ok(match &self.content {
            Content::StandardInput(world) => Some(world.standard_input()?),
            Content::Path(path, world) if !world.is_file(path) => Some(world.open(path)?),
            _ => None,
        })
    }

    /// A source that can be read again, to sort it or to quote from it. A stream is copied to disk,
    /// and so is a gzipped recording, since that is not read from start to end.
    pub fn replayable(&self, options: &Options) -> Result<Self, Diagnostic> {
        let unreadable = |error| self.unreadable(error);
        let source = match self.as_stream().map_err(unreadable)? {
            Some(stream) => self.spooled(stream, options)?,
            None => self.clone(),
        };
        if source.recording_kind().is_none() || !source.is_gzip().map_err(unreadable)? {
            return Ok(source);
        }
        source.spooled(source.unpacked(Arc::default()).map_err(unreadable)?, options)
    }

    fn spooled(&self, stream: Reader, options: &Options) -> Result<Self, Diagnostic> {
        let unreadable = |error| self.unreadable(error);
        let uncopied = |error| {
            let reason = crate::diagnostic::reason(&error);
            UNREADABLE
                .message(format!("cannot keep a temporary copy of `{}`: {reason}", self.name))
                .hint("set TMPDIR to a folder with room, or pass `--follow`, which keeps none")
        };
        let mut stream = BufReader::with_capacity(1 << 16, stream);
        let mut copy = options.world.scratch_file().map_err(uncopied)?;
        let limit = options.limit(Limit::LineLength);
        let (mut lines, mut unbroken) = (0, 0);
        while let bytes @ [_, ..] = stream.fill_buf().map_err(unreadable)? {
            let length = bytes.len();
            copy.write_all(bytes).map_err(uncopied)?;
            lines += memchr::memchr_iter(b'\n', bytes).count() as u64;
            unbroken =
                memchr::memrchr2(b'\n', b'\r', bytes).map_or(unbroken + length as u64, |_| 0);
            // A line with no end must not fill the disk. The margin is for UTF-16 and gzip.
            if unbroken / 2 > limit.max(1 << 20) {
                return Err(Trouble::TooLong(lines).diagnostic(self, 0, limit));
            }
            stream.consume(length);
        }
        Ok(Self {
            name: self.name.clone(),
            encoding: self.encoding,
            content: Content::Spooled(Spool(Arc::new(Mutex::new(copy)))),
        })
    }

    pub(super) fn file(&self) -> Option<&Path> {
        match &self.content {
            Content::Path(path, world) => world.is_file(path).then_some(path),
            _ => None,
        }
    }

    /// The bytes as stored, of a source that is no stream.
    pub(super) fn stored(&self) -> io::Result<Box<dyn Seekable>> {
        Ok(match &self.content {
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
            Content::Spooled(file) => Box::new(Replay { file: file.clone(), position: 0 }),
            Content::Path(path, world) if world.is_file(path) => world.open(path)?,
            _ => return Err(io::ErrorKind::NotSeekable.into()),
        })
    }

    pub(super) fn size(&self) -> u64 {
        self.stored().and_then(|mut stored| stored.seek(io::SeekFrom::End(0))).unwrap_or(0)
    }

    /// Of the bytes as stored or, for a stream, of its `copy`. With more than `largest`, it has only a name.
    pub fn digest(&self, copy: &Self, largest: u64) -> FileDigest {
        let source = if self.stored().is_ok() { self } else { copy };
        FileDigest::of(&self.name, source.stored().ok().filter(|_| source.size() <= largest))
    }

    pub(super) fn is_gzip(&self) -> io::Result<bool> {
        Ok(BufReader::with_capacity(2, self.stored()?).fill_buf()? == [0x1f, 0x8b])
    }

    /// The text as UTF-8. `progress` counts the stored bytes that have been read.
    pub(super) fn open(&self, progress: Arc<AtomicU64>) -> io::Result<Reader> {
        Ok(self.decoded(self.unpacked(progress)?))
    }

    fn unpacked(&self, progress: Arc<AtomicU64>) -> io::Result<Reader> {
        let mut reader: Reader = Box::new(Counted { inner: self.stored()?, progress });
        if self.is_gzip()? {
            reader = Box::new(MultiGzDecoder::new(BufReader::with_capacity(1 << 16, reader)));
        }
        Ok(reader)
    }

    /// Bytes that are not of a named encoding become U+FFFD. With none named, UTF-8 passes unchecked.
    pub(super) fn decoded(&self, bytes: Reader) -> Reader {
        let mut decoding = DecodeReaderBytesBuilder::new();
        decoding.encoding(self.encoding.map(|encoding| encoding.0)).bom_override(true);
        Box::new(decoding.utf8_passthru(self.encoding.is_none()).strip_bom(true).build(bytes))
    }
}

/// One reader's place in a file that others read too.
struct Replay {
    file: Spool,
    position: u64,
}

impl Replay {
    fn in_turn<T>(
        &mut self,
        act: impl FnOnce(&mut dyn ScratchFile) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut file = self.file.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(io::SeekFrom::Start(self.position))?;
        let outcome = act(&mut **file)?;
        self.position = file.stream_position()?;
        Ok(outcome)
    }
}

impl Read for Replay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.in_turn(|file| file.read(buffer))
    }
}

impl Seek for Replay {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.in_turn(|file| file.seek(to))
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
