//! How data lies in memory.
