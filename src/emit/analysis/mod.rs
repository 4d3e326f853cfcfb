//! An analysis of results as text, JSON and a plot.
