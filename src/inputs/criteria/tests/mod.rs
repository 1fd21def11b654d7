//! The reader as a whole: documents in, criteria and warnings out.

mod properties;
mod shapes;
