//! What was understood of prose, as JSON, XMI and pictures.

mod json;
mod models;
mod picture;
mod xmi;

pub(crate) use json::json;
pub(crate) use picture::drawing;
pub(crate) use xmi::xmi;

crate::options::words! {
    /// Which of the paper's two models to show.
    pub(crate) enum View {
        /// Each sentence's conditions, conjunctions and clauses.
        Tree = "tree",
        /// The causes and effects of the whole document.
        Graph = "graph",
    }
}
