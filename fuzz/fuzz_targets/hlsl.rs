#![no_main]

chiaro_fuzz::target!(hlsl, text);
