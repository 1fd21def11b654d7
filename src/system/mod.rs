//! The machine: its variables, files, network, processes and threads.

pub mod environment;
pub mod files;
pub mod http;
pub mod parallel;
pub mod process;
