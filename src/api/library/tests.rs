//! The whole pipeline in a world that has a few files in memory, and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Monitor, Spec, Verdict};
use crate::host::{OpenFile, PathKind, SharedWorld, World};
use crate::options::{Engine, Options};

struct Memory(BTreeMap<&'static Path, &'static str>);

impl OpenFile for Cursor<&'static str> {
    fn length(&self) -> io::Result<u64> {
        Ok(self.get_ref().len() as u64)
    }
}

impl World for Memory {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        Ok(Box::new(Cursor::new(*self.0.get(path).ok_or(io::ErrorKind::NotFound)?)))
    }

    fn kind(&self, path: &Path) -> io::Result<PathKind> {
        if self.list(path)?.is_empty() {
            return Ok(PathKind::File { length: self.open(path)?.length()? });
        }
        Ok(PathKind::Folder)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let above = self.0.keys().flat_map(|file| file.ancestors());
        let inside: BTreeSet<_> = above.filter(|path| path.parent() == Some(folder)).collect();
        Ok(inside.into_iter().map(PathBuf::from).collect())
    }
}

const LAMP: &str = r#"
    use "m.pict"
    action press()
    observe lit: Bool
    machine Lamp {
        initial state Off expect not lit
        state On expect lit
        Off -> On on press
        On -> Off on press
    }
"#;

const LINK: &str = r#"
    log Link {
        time ms in ms
        event Ping() when type == "ping"
        event Pong() when type == "pong"
    }
    rule answered { when Ping then expect Pong within 50ms }
"#;

fn options(engine: Engine) -> Options {
    let files = [
        ("memory/lamp.tspec", LAMP),
        ("memory/m.pict", "A: 1, 2\nB: 1, 2\nIF [A] = 1 THEN [B] = 1;\n"),
        ("memory/rules/link.tspec", LINK),
        ("memory/.hidden/broken.tspec", "?"),
        ("run.csv", "ms,type\n0,ping\n75,pong\n"),
    ];
    let memory = Memory(files.map(|(path, text)| (Path::new(path), text)).into());
    Options { engine, world: SharedWorld(Arc::new(memory)), ..Options::default() }
}

#[test]
fn every_stage_runs_on_either_engine_without_the_real_world() {
    let [native, interpreted] = [Engine::Jit, Engine::Interpreter].map(|engine| {
        let options = options(engine);
        let spec = Spec::load(&["memory"], &options).unwrap();
        let verdicts = Monitor::new(&spec).file("run.csv").judge(&options).unwrap();
        assert_eq!((verdicts.verdict, verdicts.rules[0].failures[0].line), (Verdict::Failed, 2));
        let suites = spec.generate(&options).unwrap();
        let summaries = suites.summaries().join("\n");
        assert!(summaries.contains("Lamp: 1 test, 2 steps") && summaries.contains(": 3 tests"));
        suites.json().to_owned()
    });
    assert_eq!(native, interpreted);
}

#[test]
fn a_file_that_the_world_lacks_is_not_looked_for_on_disk() {
    let on_disk = Path::new(env!("CARGO_MANIFEST_DIR")).join("stdlib/ints.tspec");
    Spec::load(&[&on_disk], &Options::default()).unwrap();
    let problems = Spec::load(&[&on_disk], &options(Engine::default())).unwrap_err();
    assert_eq!(problems.as_slice()[0].code, "E0001");
}
