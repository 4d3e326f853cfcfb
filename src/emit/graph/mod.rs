//! Machines and cause-effect graphs as SVG, DOT and Mermaid.
