#![no_main]

chiaro_fuzz::target!(manifest, text);
