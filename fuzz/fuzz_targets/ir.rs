#![no_main]

chiaro_fuzz::target!(ir, text);
