#![no_main]

chiaro_fuzz::target!(root_signature, text);
