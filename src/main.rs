//! The `tspec` command.

fn main() -> std::process::ExitCode {
    tspec::command_line()
}
