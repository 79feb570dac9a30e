fn main() {
    chiaro_linking::link_program();
}
