//! An output folder and its lock file: what would change there, and making it so.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::console::{Console, Outcome};
use super::files::{self, is_marked};
use crate::diagnostic::{Diagnostic, Sources};
use crate::emit::output::{File, Ownership};
use crate::host::{read_text, unreadable};
use crate::lock::{self, FILE_NAME, Lock, fingerprint};
use crate::model::Job;
use crate::options::Options;
use crate::suite::Suite;

/// The lock in a folder, or at this very path. An empty one if the folder has none.
pub(super) fn read_lock(path: &Path, options: &Options, console: &mut Console) -> Outcome<Lock> {
    let path = if path.is_file() { path.to_owned() } else { path.join(FILE_NAME) };
    if !path.exists() {
        return Ok(Lock::default());
    }
    let mut sources = Sources::default();
    let source = read_text(&path, options, &mut sources);
    let lock = source.and_then(|source| Lock::parse(source, &sources));
    console.located(lock, &sources)
}

/// The suites as the lock file in `folder` keeps them, or by default one beside the first spec.
pub(super) fn locked_suites(
    folder: Option<&Path>,
    specs: &[PathBuf],
    job: Job,
    console: &mut Console,
) -> Outcome<(Vec<Suite>, Lock)> {
    if let Some(path) = folder.filter(|path| !path.is_file()).map(|folder| folder.join(FILE_NAME)) {
        path.metadata().map_err(|error| unreadable(&path, &error, job.options))?;
    }
    let beside =
        if specs[0].is_dir() { &specs[0] } else { specs[0].parent().unwrap_or(Path::new(".")) };
    let lock = read_lock(folder.unwrap_or(beside), job.options, console)?;
    let suites = console
        .stage(job, |job, diagnostics| lock::generate(job, &lock, &|_| false, diagnostics))?;
    console.report(&lock.warnings(job.model, &suites), job.sources)?;
    Ok((suites, lock))
}

/// What must happen to a folder.
#[derive(Default)]
pub(super) struct Plan {
    writes: Vec<(PathBuf, Vec<u8>)>,
    skeletons: Vec<(PathBuf, Vec<u8>)>,
    orphans: Vec<PathBuf>,
    /// In the way, and not as tspec left them.
    obstacles: Vec<PathBuf>,
}

impl Plan {
    /// `next` is the lock to be written, whose files for `format` are still the old ones.
    pub fn new(folder: &Path, format: &str, files: Vec<File>, mut next: Lock) -> Self {
        let old = next.files.remove(format).unwrap_or_default();
        let is_ours = |name: &str, present: &[u8]| {
            is_marked(present) || old.get(name) == Some(&fingerprint(present))
        };
        let (mut plan, mut written) = (Self::default(), BTreeMap::new());
        for File { name, contents, ownership } in files {
            let path = folder.join(&name);
            if ownership == Ownership::Skeleton {
                plan.skeletons.extend(path.symlink_metadata().is_err().then_some((path, contents)));
                continue;
            }
            let print = fingerprint(&contents);
            match std::fs::read(&path) {
                Ok(present) if fingerprint(&present) == print => {}
                Ok(present) if !is_ours(&name, &present) => plan.obstacles.push(path),
                _ => plan.writes.push((path, contents)),
            }
            written.insert(name, print);
        }
        let is_wanted = |name: &String| {
            written.contains_key(name) || next.files.values().any(|other| other.contains_key(name))
        };
        // A name with a folder in it was put there by hand, and could lead anywhere.
        for name in old
            .keys()
            .filter(|name| !is_wanted(name) && Path::new(name).file_name() == Some(name.as_ref()))
        {
            let path = folder.join(name);
            plan.orphans.extend(
                std::fs::read(&path).is_ok_and(|present| is_ours(name, &present)).then_some(path),
            );
        }

        next.files.insert(format.to_owned(), written);
        let (path, text) = (folder.join(FILE_NAME), next.to_string());
        if std::fs::read(&path)
            .ok()
            .is_none_or(|present| fingerprint(present) != fingerprint(&text))
        {
            plan.writes.push((path, text.into_bytes()));
        }
        plan
    }

    /// A line for each file that is not as it should be.
    pub fn differences(&self) -> Vec<String> {
        let state = |path: &Path| if path.exists() { "stale" } else { "missing" };
        let writes = self.writes.iter().map(|(path, _)| (state(path), path));
        let others = [("edited", &self.obstacles), ("orphaned", &self.orphans)];
        let others = others
            .into_iter()
            .flat_map(|(state, paths)| paths.iter().map(move |path| (state, path)));
        writes
            .chain(others)
            .map(|(state, path)| format!("{state} file {}", path.display()))
            .collect()
    }

    /// Nothing changes unless every file can be written.
    pub fn apply(self, console: &Console) -> Result<(), Diagnostic> {
        if let Some(path) = self.obstacles.first() {
            return Err(
                files::not_ours(path).note("tspec did not write it, or it has been edited since")
            );
        }
        let all = self.skeletons.iter().chain(&self.writes);
        files::replace_all(all.map(|(path, contents)| (path.as_path(), contents.as_slice())))?;
        for (path, _) in &self.skeletons {
            console.say(format!("wrote {}: fill it in, it is yours", path.display()));
        }
        for path in &self.orphans {
            std::fs::remove_file(path).map_err(|error| files::unwritable(path, &error))?;
            console.say(format!("removed {}", path.display()));
        }
        Ok(())
    }
}
