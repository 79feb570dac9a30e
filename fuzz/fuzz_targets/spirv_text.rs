#![no_main]

chiaro_fuzz::target!(spirv_text, text);
