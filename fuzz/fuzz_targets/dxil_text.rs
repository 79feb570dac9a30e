#![no_main]

chiaro_fuzz::target!(dxil_text, text);
