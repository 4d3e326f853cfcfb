//! A machine in the IR, run by either engine.
