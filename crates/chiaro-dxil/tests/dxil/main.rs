//! Tests of the writer, on IR files, and of the writer and the reader together, on what their shaders compute.

mod flow;
mod round_trip;
mod write;
