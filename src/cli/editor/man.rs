//! `tspec man`

use clap::CommandFactory;
use clap_mangen::Man;

use crate::api::Outcome;
use crate::cli::CommandLine;
use crate::cli::console::Console;

pub(super) fn run(console: &mut Console) -> Outcome {
    console.write(None, page().expect("writing to memory cannot fail"))
}

/// One page, with a section for each command.
fn page() -> std::io::Result<Vec<u8>> {
    let tspec = CommandLine::command();
    let mut page = Vec::new();
    let man = Man::new(tspec.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    for command in tspec.get_subcommands() {
        let name = format!("tspec {}", command.get_name());
        let man = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
        let mut section = Vec::new();
        man.render_description_section(&mut section)?;
        man.render_synopsis_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
        page.extend(format!(".SH \"{}\"\n{section}", name.to_uppercase()).bytes());
    }
    man.render_extra_section(&mut page)?;
    Ok(page)
}
