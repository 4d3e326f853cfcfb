//! Rules in the IR, run by either engine.
