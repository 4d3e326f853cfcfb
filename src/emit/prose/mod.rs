//! What was understood of prose, as JSON, XMI and pictures.
