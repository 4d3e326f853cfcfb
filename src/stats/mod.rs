//! Results to effects of factors and failing combinations.
