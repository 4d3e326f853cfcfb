//! Suites to results, over the driver protocol.
