#![no_main]

chiaro_fuzz::target!(dxil, bits);
