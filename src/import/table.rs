//! The one reader of tables: CSV, TSV and xlsx as people save them.
