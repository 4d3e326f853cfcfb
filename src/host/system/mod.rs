//! The computer that tspec runs on, as a [`World`].

#[cfg(feature = "cli")]
mod driver;
#[cfg(feature = "cli")]
mod process;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::{OpenFile, PathKind, Reader, ScratchFile, World};

/// Enough for every stage on the deepest expression that the parser accepts.
#[cfg(feature = "threads")]
const STACK: usize = 64 << 20;

pub(super) struct System;

impl OpenFile for File {
    fn length(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    #[cfg(unix)]
    fn identity(&self) -> Option<super::Identity> {
        use std::os::unix::fs::MetadataExt;
        let found = self.metadata().ok()?;
        let created = found.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Some(super::Identity { device: found.dev(), number: found.ino(), created })
    }

    fn modified(&self) -> Option<Duration> {
        self.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()
    }
}

impl World for System {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(File::open(path)?))
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        Ok(match fs::metadata(path)? {
            found if found.is_file() => PathKind::File { length: found.len() },
            found if found.is_dir() => PathKind::Folder,
            _ => PathKind::Stream,
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        Ok(paths)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        let absolute =
            std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
        let real = absolute.ancestors().find_map(|known| {
            let rest = absolute.strip_prefix(known).ok()?;
            Some(known.canonicalize().ok()?.components().chain(rest.components()).collect())
        });
        real.unwrap_or(absolute)
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn standard_input(&self) -> io::Result<Reader> {
        Ok(Box::new(io::stdin()))
    }

    fn scratch_file(&self) -> io::Result<Box<dyn ScratchFile>> {
        Ok(Box::new(tempfile::tempfile()?))
    }

    #[cfg(feature = "threads")]
    fn cores(&self) -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    #[cfg(feature = "threads")]
    fn install(&self, threads: usize, work: &mut (dyn FnMut() + Send)) -> io::Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build();
        pool.map(|pool| pool.install(work)).map_err(io::Error::other)
    }

    #[cfg(feature = "threads")]
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        use rayon::prelude::*;
        (0..count).into_par_iter().for_each(work);
    }

    #[cfg(feature = "threads")]
    fn with_helpers(&self, wanted: usize, help: &(dyn Fn() + Sync), lead: &mut dyn FnMut(usize)) {
        std::thread::scope(|scope| {
            let start = |_: &usize| {
                std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, help).is_ok()
            };
            lead((0..wanted).filter(start).count());
        });
    }

    #[cfg(feature = "threads")]
    fn detach(&self, work: Box<dyn FnOnce() + Send>) -> io::Result<()> {
        std::thread::Builder::new().spawn(work).map(drop)
    }

    fn now(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed()
    }

    fn date(&self) -> Option<String> {
        Some(format!("{:.0}", jiff::Timestamp::now()))
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }

    #[cfg(feature = "cli")]
    fn connect(&self, endpoint: &super::Endpoint, timeout: Duration) -> io::Result<super::Link> {
        driver::connect(endpoint, timeout)
    }
}
