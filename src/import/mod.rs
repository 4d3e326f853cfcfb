//! Other tools' files and prose to syntax trees, with spans in the original.
//!
//! Whatever cannot be carried over is a warning at its line, never dropped in silence.

pub(crate) mod build;
pub(crate) mod combinatorial;
pub(crate) mod dbc;
pub(crate) mod diagram;
pub(crate) mod names;
pub(crate) mod prose;
pub(crate) mod requirements;

use std::path::Path;

use crate::options::words;
use crate::syntax::Module;
use crate::text::Input;

words! {
    pub(crate) enum Format {
        Pict = "pict",
        Acts = "acts",
        Dot = "dot",
        GraphWalker = "graphwalker",
        GraphMl = "graphml",
        XState = "xstate",
        Mermaid = "mermaid",
        PlantUml = "plantuml",
        Scxml = "scxml",
        Matrix = "matrix",
        Reqif = "reqif",
        Table = "table",
        Owl = "owl",
        Prose = "prose",
    }
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
            "pict" => Self::Pict,
            "acts" | "xml" => Self::Acts,
            "dot" | "gv" => Self::Dot,
            "json" => Self::GraphWalker,
            "graphml" => Self::GraphMl,
            "mmd" | "mermaid" => Self::Mermaid,
            "puml" | "plantuml" | "pu" | "iuml" | "wsd" => Self::PlantUml,
            "scxml" => Self::Scxml,
            "matrix" => Self::Matrix,
            "reqif" | "reqifz" => Self::Reqif,
            "csv" | "tsv" | "xlsx" => Self::Table,
            "ofn" | "owl" => Self::Owl,
            "txt" | "md" | "markdown" => Self::Prose,
            _ => return None,
        })
    }
}

pub(crate) fn import(format: Format, input: &mut Input) -> Module {
    use Format::*;
    match format {
        Pict | Acts => combinatorial::import(format, input),
        Dot | GraphWalker | GraphMl | XState | Mermaid | PlantUml | Scxml | Matrix => {
            diagram::import(format, input, &[])
        }
        Reqif | Table | Owl => requirements::import(format, input),
        Prose => prose::import(input),
    }
}
