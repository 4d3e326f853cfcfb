//! Generates the parser from `grammar/tspec.lalrpop`, and gathers the pages that `tspec explain` prints.

use std::fs;
use std::path::PathBuf;

const EXPLANATIONS: &str = "docs/diagnostics";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output = PathBuf::from(std::env::var("OUT_DIR")?);

    println!("cargo::rerun-if-changed={EXPLANATIONS}");
    let pages = fs::read_dir(EXPLANATIONS)?.map(|entry| Ok(entry?.path()));
    let mut pages = pages.collect::<std::io::Result<Vec<_>>>()?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    let texts = pages.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    fs::write(output.join("explanations.md"), texts.join("\n"))?;

    lalrpop::Configuration::new()
        .set_in_dir("grammar")
        .set_out_dir(output)
        .emit_rerun_directives(true)
        .emit_whitespace(false)
        .process()
}
