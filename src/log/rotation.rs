//! Reads a file as it grows, and across its rotations.
//!
//! A log is rotated by renaming it and starting another, or by copying it and emptying it. Either
//! way its last lines are then in a file of another name, and so may be whole generations that came
//! and went between two looks. A generation is known by its content, since its name keeps changing.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::host::{Identity, OpenFile, SharedWorld};

/// How many bytes are remembered of each end of what has been read.
const REMEMBERED: usize = 4096;

/// The error by which a reader says that the next bytes start a file, and so may be a header.
#[derive(Debug)]
pub(super) struct Rotated;

impl std::fmt::Display for Rotated {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the file was rotated")
    }
}

impl std::error::Error for Rotated {}

/// What has happened to a followed file.
#[derive(Default)]
pub(super) struct Rotations {
    pub has_rotated: AtomicBool,
    /// Whether it was emptied, and no copy was found.
    pub lacks_copy: AtomicBool,
}

fn read_at(file: &mut dyn OpenFile, start: u64, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(count);
    file.seek(SeekFrom::Start(start))?;
    file.take(count as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// How far a generation has been read, and the bytes just before that.
#[derive(Clone)]
struct Mark {
    identity: Option<Identity>,
    position: u64,
    tail: Vec<u8>,
}

impl Mark {
    fn at(file: &mut dyn OpenFile, position: u64) -> io::Result<Self> {
        let start = position.saturating_sub(REMEMBERED as u64);
        let tail = read_at(file, start, (position - start) as usize)?;
        Ok(Self { identity: file.identity(), position, tail })
    }

    fn is_in(&self, file: &mut dyn OpenFile) -> io::Result<bool> {
        Ok(read_at(file, self.position - self.tail.len() as u64, self.tail.len())? == self.tail)
    }
}

struct Generation {
    file: Box<dyn OpenFile>,
    head: Vec<u8>,
    mark: Mark,
}

impl Generation {
    fn new(file: Box<dyn OpenFile>) -> Self {
        let mark = Mark { identity: file.identity(), position: 0, tail: Vec::new() };
        Self { file, head: Vec::new(), mark }
    }

    /// Reads without moving on. `None` if the file has been emptied, even if it has grown again since.
    fn peek(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        self.file.seek(SeekFrom::Start(self.mark.position))?;
        let count = self.file.read(buffer)?;
        Ok(self.mark.is_in(&mut *self.file)?.then_some(count))
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.head.extend(bytes.iter().take(REMEMBERED - self.head.len()));
        let Mark { position, tail, .. } = &mut self.mark;
        *position += bytes.len() as u64;
        tail.extend(&bytes[bytes.len().saturating_sub(REMEMBERED)..]);
        tail.drain(..tail.len().saturating_sub(REMEMBERED));
    }
}

/// A file beside the followed one.
struct Neighbour {
    name: String,
    file: Box<dyn OpenFile>,
    modified: Option<Duration>,
    /// All of it.
    whole: Mark,
}

/// The followed file's folder, and what in it has been read or is older than the job.
struct Folder {
    world: SharedWorld,
    path: PathBuf,
    name: String,
    first_paths: BTreeSet<PathBuf>,
    older: Vec<Mark>,
    read: Vec<Mark>,
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Folder {
    fn new(followed: &Path, world: SharedWorld) -> Self {
        // A link may be turned to another file, but the copies lie where that file does.
        let real = world.canonical(followed);
        let path = real.parent().unwrap_or(&real).to_owned();
        let first_paths = world.list(&path).unwrap_or_default().into_iter().collect();
        let (name, older, read) = (file_name(&real), Vec::new(), Vec::new());
        let mut folder = Self { world, path, name, first_paths, older, read };
        folder.older = folder.look().into_iter().map(|it| it.whole).collect();
        folder
    }

    /// The files that have a like name or are new, the oldest first. Any may vanish meanwhile.
    fn look(&self) -> Vec<Neighbour> {
        let stem = self.name.split('.').next().unwrap_or_default();
        let open = |path: PathBuf| {
            let name = file_name(&path);
            let may_be_copy = name.starts_with(stem) || !self.first_paths.contains(&path);
            if name == self.name || !may_be_copy || !self.world.is_file(&path) {
                return None;
            }
            let mut file = self.world.open(&path).ok()?;
            let length = file.length().ok().filter(|&length| length > 0)?;
            let whole = Mark::at(&mut *file, length).ok()?;
            Some(Neighbour { name, modified: file.modified(), file, whole })
        };
        let paths = self.world.list(&self.path).unwrap_or_default();
        let mut found: Vec<_> = paths.into_iter().filter_map(open).collect();
        // Of `app.log.2` and `app.log.1`, written in one tick of the clock, the first is the older.
        found.sort_by_cached_key(|it| {
            (it.modified, std::cmp::Reverse((it.name.len(), it.name.clone())))
        });
        found
    }

    /// A file can be overlooked while a chain of them is renamed, so two looks must agree.
    fn neighbours(&self) -> Vec<Neighbour> {
        let key = |it: &Neighbour| (it.name.clone(), it.whole.identity);
        let mut found = self.look();
        for _ in 0..8 {
            let before = std::mem::replace(&mut found, self.look());
            if before.iter().map(key).eq(found.iter().map(key)) {
                break;
            }
        }
        found
    }

    /// The copy of a generation that has been emptied, at the place where reading is to go on.
    fn copy_of(&self, emptied: &Generation) -> io::Result<Option<Generation>> {
        for mut neighbour in self.neighbours() {
            if neighbour.is_among(&self.older) || neighbour.is_among(&self.read) {
                continue;
            }
            let Neighbour { mut file, whole, .. } = neighbour;
            let head = read_at(&mut *file, 0, emptied.head.len())?;
            // More may have been written, and read, after the copy was made.
            let position = whole.position.min(emptied.mark.position);
            let is_shorter = position < emptied.mark.position;
            if emptied.head.starts_with(&head) && (is_shorter || emptied.mark.is_in(&mut *file)?) {
                return Ok(Some(Generation { mark: Mark::at(&mut *file, position)?, file, head }));
            }
        }
        Ok(None)
    }

    /// The oldest generation that came and went unread. Only a name that rotation gives will do,
    /// since `app-errors.log` is another log than `app.log`.
    fn missed(&self, live: &mut dyn OpenFile) -> io::Result<Option<Generation>> {
        let shape = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
        let (mut shapes, mut unread) = (BTreeSet::new(), Vec::new());
        for mut neighbour in self.neighbours() {
            if neighbour.is_among(&self.read) {
                shapes.insert(shape(&neighbour.name));
            } else if !neighbour.is_among(&self.older) {
                unread.push(neighbour);
            }
        }
        for Neighbour { name, file, whole, .. } in unread {
            let is_numbered = name.strip_prefix(&self.name).is_some_and(|suffix| {
                suffix.starts_with(['.', '-', '_']) && !suffix.contains(char::is_alphabetic)
            });
            // A copy that has just been made holds nothing that the live file lacks.
            if (is_numbered || shapes.contains(&shape(&name))) && !whole.is_in(live)? {
                return Ok(Some(Generation::new(file)));
            }
        }
        Ok(None)
    }
}

impl Neighbour {
    fn is_among(&mut self, marks: &[Mark]) -> bool {
        marks.iter().any(|mark| match mark.position == self.whole.position {
            true => mark.tail == self.whole.tail,
            false => {
                mark.identity == self.whole.identity && mark.is_in(&mut *self.file).unwrap_or(false)
            }
        })
    }
}

/// Says `WouldBlock` while it waits for more, and ends once the job is cancelled.
pub(super) struct Growing {
    path: PathBuf,
    folder: Folder,
    current: Generation,
    /// Whether that was opened by the followed path, and not found beside it.
    is_live: bool,
    /// The one before. A program goes on writing to a renamed file until it is told of the new one.
    previous: Option<Generation>,
    /// Whether the log is rotated by copying, which may fall in the middle of a line.
    is_copied: bool,
    is_in_line: bool,
    /// Whether [`Rotated`] must come before the next bytes.
    owes_notice: bool,
    rotations: Arc<Rotations>,
    cancelled: Arc<AtomicBool>,
}

fn ends_line(bytes: &[u8]) -> bool {
    // The last is of UTF-16.
    matches!(bytes, [.., b'\n' | b'\r'] | [.., b'\n', 0])
}

impl Growing {
    pub fn new(
        path: &Path,
        world: SharedWorld,
        rotations: Arc<Rotations>,
        cancelled: Arc<AtomicBool>,
    ) -> io::Result<Self> {
        let current = Generation::new(world.open(path)?);
        Ok(Self {
            path: path.to_owned(),
            folder: Folder::new(path, world),
            current,
            is_live: true,
            previous: None,
            is_copied: false,
            is_in_line: false,
            owes_notice: false,
            rotations,
            cancelled,
        })
    }

    /// The file at the followed path, if it is not the one that is being read.
    fn successor(&mut self) -> io::Result<Option<Box<dyn OpenFile>>> {
        // Between the two steps of a rotation there is none.
        let Ok(mut file) = self.folder.world.open(&self.path) else { return Ok(None) };
        let mark = &self.current.mark;
        let is_other = match file.identity() {
            Some(identity) => Some(identity) != mark.identity,
            None => !mark.is_in(&mut *file)?,
        };
        // The rest of a line will come in the old file, unless the writer has moved on.
        let is_due = !self.is_in_line || self.is_copied || file.length()? > 0;
        Ok((is_due && (is_other || !self.is_live)).then_some(file))
    }

    fn turn_to(&mut self, live: Box<dyn OpenFile>) {
        let finished = std::mem::replace(&mut self.current, Generation::new(live));
        self.is_copied &= !self.is_live;
        self.is_live = true;
        if finished.mark.position > 0 {
            self.rotations.has_rotated.store(true, Ordering::Relaxed);
            self.owes_notice = !(self.is_copied && self.is_in_line);
            self.folder.read.push(finished.mark.clone());
            self.previous = Some(finished);
        }
    }

    fn turn_to_copy(&mut self) -> io::Result<()> {
        (self.is_live, self.is_copied) = (false, true);
        if let Some(copy) = self.folder.copy_of(&self.current)? {
            self.current = copy;
            return Ok(());
        }
        self.rotations.lacks_copy.store(true, Ordering::Relaxed);
        self.turn_to(self.folder.world.open(&self.path)?);
        Ok(())
    }

    /// Whole lines that have been added to the previous generation.
    fn late_lines(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_midway = self.previous.as_ref().is_some_and(|it| !ends_line(&it.mark.tail));
        let Some(previous) = self.previous.as_mut().filter(|_| !self.is_in_line || is_midway)
        else {
            return Ok(0);
        };
        let count = previous.peek(buffer)?.unwrap_or(0);
        if count < buffer.len() && !ends_line(&buffer[..count]) {
            return Ok(0);
        }
        previous.pass(&buffer[..count]);
        self.is_in_line = !ends_line(&buffer[..count]);
        Ok(count)
    }
}

impl Read for Growing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_cancelled = self.cancelled.load(Ordering::Relaxed);
        loop {
            if let count @ 1.. = self.late_lines(buffer)? {
                return Ok(count);
            }
            // Looking first makes sure that all that was written before the rotation is then read.
            let successor = self.successor()?;
            let Some(count) = self.current.peek(buffer)? else {
                self.turn_to_copy()?;
                continue;
            };
            if self.is_live
                && self.current.mark.position == 0
                && let Some(missed) = self.folder.missed(&mut *self.current.file)?
            {
                (self.current, self.is_live) = (missed, false);
                continue;
            }
            // A program that does not append leaves a hole of zeros where the file was emptied.
            let is_in_hole = self.is_copied && self.current.mark.tail.iter().all(|&byte| byte == 0);
            let zeros = buffer[..count].iter().take_while(|&&byte| is_in_hole && byte == 0).count();
            match (count, successor) {
                (0, Some(live)) => self.turn_to(live),
                (0, None) if is_cancelled => return Ok(0),
                (0, None) => return Err(ErrorKind::WouldBlock.into()),
                _ if zeros as u64 + self.current.mark.position > 1 && zeros > 0 => {
                    self.current.pass(&buffer[..zeros]);
                }
                _ if std::mem::take(&mut self.owes_notice) => {
                    self.is_in_line = false;
                    return Err(io::Error::other(Rotated));
                }
                _ => {
                    self.current.pass(&buffer[..count]);
                    self.is_in_line = !ends_line(&buffer[..count]);
                    return Ok(count);
                }
            }
        }
    }
}
