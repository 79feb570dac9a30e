#![no_main]

chiaro_fuzz::target!(preprocessor, text);
