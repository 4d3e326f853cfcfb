//! Rules as native matchers.
