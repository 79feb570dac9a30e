fn main() {
    chiaro_linking::link_library();
}
