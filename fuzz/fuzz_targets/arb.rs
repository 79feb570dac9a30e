#![no_main]

chiaro_fuzz::target!(arb, text);
