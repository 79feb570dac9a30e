#![no_main]

chiaro_fuzz::target!(spirv, spirv);
