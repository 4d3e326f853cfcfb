//! Results of a run as text, JSON and JUnit XML.
