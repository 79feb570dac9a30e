#![no_main]

chiaro_fuzz::target!(glsl, text);
