#![no_main]

chiaro_fuzz::target!(command_line, text);
